// Package keys keeps private keys in files that only their owner can read,
// and reads and writes the cards by which public keys travel.
package keys

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	officeFile = "office.key"
	seatSuffix = ".json"
)

// stored is a key file.
type stored struct {
	Custody  string            `json:"custody"`
	Seeds    []envelope.Secret `json:"ed25519_seeds,omitempty"`
	Openings []envelope.Secret `json:"x25519_privates,omitempty"`
}

const fileCustody = "file"

// Dir is a folder of key files, safe to share between processes. A key, once written, is never replaced.
type Dir struct {
	fs   disk.FS
	path string
}

// In returns the folder at path, which need not exist yet.
func In(fsys disk.FS, path string) Dir { return Dir{fsys, path} }

// Office returns the office's own key.
func (d Dir) Office() (envelope.SigningKey, error) {
	id, err := d.read(officeFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id.keys.Seeds) == 0 {
		err = refusal.OfficeKeyMissing.New("there is no office key in %s", d.path)
	}
	if err != nil {
		return envelope.SigningKey{}, err
	}
	return id.Signing()
}

// EnsureOffice makes the office's key, unless there is one.
func (d Dir) EnsureOffice() (envelope.SigningKey, error) {
	err := d.locked(func() error {
		if _, err := d.read(officeFile); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return d.write(officeFile, Identity{keys: secrets{Seeds: newPair().Seeds}})
	})
	if err != nil {
		return envelope.SigningKey{}, err
	}
	return d.Office()
}

// Seats lists the seats that have private keys here.
func (d Dir) Seats() (names []string, err error) {
	files, err := d.fs.List(d.path)
	for file := range files {
		if name, ok := strings.CutSuffix(file, seatSuffix); ok && envelope.CheckSeat(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, disk.IgnoreMissing(err)
}

// Seat returns the keys of the seat that a typed name means, whatever its letter case.
func (d Dir) Seat(name string) (Identity, error) {
	if err := envelope.CheckSeat(name); err != nil {
		return Identity{}, err
	}
	names, err := d.Seats()
	if err != nil {
		return Identity{}, err
	}
	i := slices.IndexFunc(names, func(have string) bool { return strings.EqualFold(have, name) })
	if i < 0 {
		return Identity{}, refusal.PrivateKeyAbsent.New("there is no private key for %s in %s", name, d.path).Suggesting(name, names)
	}
	id, err := d.read(names[i] + seatSuffix)
	id.name = names[i]
	return id, err
}

// EnsureSeat makes keys for a seat, unless it has some here.
func (d Dir) EnsureSeat(name string) (Identity, error) {
	return d.change(name, func(id *Identity) {
		if len(id.keys.Seeds)+len(id.keys.Openings) == 0 {
			id.keys.Seeds, id.keys.Openings = []envelope.Secret{envelope.NewSecret()}, []envelope.Secret{envelope.NewSecret()}
		}
	})
}

// Add gives a seat whichever of these keys it lacks.
func (d Dir) Add(name string, more Identity) error {
	if len(more.keys.Seeds)+len(more.keys.Openings) == 0 {
		return nil
	}
	_, err := d.change(name, func(id *Identity) {
		id.keys.Seeds, id.keys.Openings = union(id.keys.Seeds, more.keys.Seeds), union(id.keys.Openings, more.keys.Openings)
	})
	return err
}

// change writes the seat's file if grow adds a key.
func (d Dir) change(name string, grow func(*Identity)) (id Identity, err error) {
	err = d.locked(func() error {
		switch id, err = d.Seat(name); {
		case errors.Is(err, refusal.PrivateKeyAbsent):
			id.name = name
		case err != nil:
			return err
		case id.name != name:
			return refusal.SeatNameConflict.New("%s differs from %s, whose keys are in %s, only in letter case", name, id.name, d.path)
		}
		before := len(id.keys.Seeds) + len(id.keys.Openings)
		if grow(&id); len(id.keys.Seeds)+len(id.keys.Openings) == before {
			return nil
		}
		return d.write(name+seatSuffix, id)
	})
	return id, err
}

func (d Dir) locked(f func() error) error {
	if err := disk.EnsureDir(d.fs, d.path); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(d.path, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(f(), lock.Unlock())
}

func (d Dir) read(file string) (Identity, error) {
	path := filepath.Join(d.path, file)
	data, err := disk.ReadFile(d.fs, path, maxKeyFile)
	if err != nil {
		return Identity{}, err
	}
	var s stored
	if decode(data, &s) != nil || s.Custody != fileCustody {
		return Identity{}, refusal.BadKeyFile.New("%s is not a key file that this version wrote", path).
			WithHint("Put a copy of it back. It was left as it is.")
	}
	return Identity{keys: secrets{s.Seeds, s.Openings}}, nil
}

func (d Dir) write(file string, id Identity) error {
	data, err := json.MarshalIndent(stored{Custody: fileCustody, Seeds: id.keys.Seeds, Openings: id.keys.Openings}, "", "  ")
	if err != nil {
		return err
	}
	return disk.Replace(d.fs, filepath.Join(d.path, file), bytes.NewReader(append(data, '\n')))
}

// Asking returns the same folder, with someone to ask for passphrases.
func (d Dir) Asking(Asker) Dir { return d }

// AskAtTerminal is the Asker of the command line.
func AskAtTerminal(string) (string, error) {
	return "", refusal.NoTerminal.New("no terminal is supported")
}

// Custody tells where a seat's keys are kept.
func (d Dir) Custody(seat string) (Custody, error) {
	_, err := d.Seat(seat)
	return File, err
}

// EnsureSeatIn makes keys for a seat in a custody, unless it has some here.
func (d Dir) EnsureSeatIn(seat string, custody Custody) (Identity, error) {
	if custody != File {
		return Identity{}, refusal.BadCustody.New("%s is not supported", custody)
	}
	return d.EnsureSeat(seat)
}

// Move puts a seat's keys in another custody.
func (d Dir) Move(_ string, to Custody) error {
	return refusal.BadCustody.New("%s is not supported", to)
}

// Grow gives a seat one new key of each sort.
func (d Dir) Grow(seat string) (Identity, error) {
	id, err := d.Seat(seat)
	if err != nil {
		return id, err
	}
	return d.change(id.name, func(id *Identity) { id.keys = id.keys.with(newPair()) })
}
