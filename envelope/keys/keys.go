// Package keys keeps private keys in a file, in the operating system's keyring
// or under a passphrase, and reads and writes the cards by which public keys
// travel. Start with In. The formats are in spec/keys.md.
package keys

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/oskeyring"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

const (
	officeFile = "office.key"
	seatSuffix = ".json"
)

// Dir is a folder of key files, safe to share between processes. A key, once written, is never replaced.
// A Dir and its copies remember what they have unlocked, so they ask for each passphrase once.
type Dir struct {
	fs     disk.FS
	path   string
	ring   ring
	ask    Asker
	memory *memory
}

// In returns the folder at path, which need not exist yet.
func In(fsys disk.FS, path string) Dir {
	return Dir{fs: fsys, path: path, ring: ring{oskeyring.Of(keyringService)}, memory: newMemory()}
}

// Asking returns the same folder, with someone to ask for passphrases and nothing unlocked yet.
func (d Dir) Asking(ask Asker) Dir {
	d.ask, d.memory = ask, newMemory()
	return d
}

// Office returns the office's own key, which is always in file custody.
func (d Dir) Office() (envelope.SigningKey, error) {
	f, err := d.read(d.officeFile())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(f.Seeds) == 0 {
		err = refusal.OfficeKeyMissing.New("there is no office key in %s", d.path)
	}
	if err != nil {
		return envelope.SigningKey{}, err
	}
	return Identity{keys: f.secrets}.Signing()
}

// EnsureOffice makes the office's key, unless there is one.
func (d Dir) EnsureOffice() (envelope.SigningKey, error) {
	err := d.locked(func() error {
		if _, err := d.read(d.officeFile()); err == nil {
			return d.syncNames()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		f, err := d.officeFile().storing(stored{Custody: File, secrets: secrets{Seeds: newPair().Seeds}})
		if err != nil {
			return err
		}
		return d.write(f)
	})
	if err != nil {
		return envelope.SigningKey{}, err
	}
	return d.Office()
}

// syncNames comes before a file that was only found is relied on: its writer may have failed, or been killed, before it synced.
func (d Dir) syncNames() error { return d.fs.SyncDir(d.path) }

func (d Dir) officeFile() keyFile { return keyFile{path: filepath.Join(d.path, officeFile)} }

// Seats lists the seats that have private keys here.
func (d Dir) Seats() (names []string, err error) {
	files, err := d.fs.Names(d.path)
	for _, file := range files {
		if name, ok := strings.CutSuffix(file, seatSuffix); ok && envelope.CheckSeat(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, disk.IgnoreMissing(err)
}

// Seat returns the keys of the seat that a typed name means, whatever its letter case.
func (d Dir) Seat(name string) (Identity, error) {
	for {
		f, err := d.find(name)
		if err != nil {
			return Identity{}, err
		}
		keys, err := d.unlock(f)
		if err == nil {
			return Identity{name: f.seat, keys: keys, expanded: &d.memory.expanded}, nil
		}
		if !d.movedAway(f, err) {
			return Identity{}, err
		}
	}
}

// Custody tells where a seat's keys are kept. It asks neither a person nor the keyring.
func (d Dir) Custody(seat string) (Custody, error) {
	f, err := d.find(seat)
	return f.Custody, err
}

// find reads the file of the seat that a typed name means.
func (d Dir) find(name string) (keyFile, error) {
	if err := envelope.CheckSeat(name); err != nil {
		return keyFile{}, err
	}
	if spelled, known := d.memory.spellings.Load(name); known { // spares each call of a client the listing
		f, err := d.read(d.fileOf(spelled.(string)))
		if !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
	}
	names, err := d.Seats()
	if err != nil {
		return keyFile{}, err
	}
	i := slices.IndexFunc(names, func(have string) bool { return strings.EqualFold(have, name) })
	if i < 0 {
		return keyFile{}, refusal.PrivateKeyAbsent.New("there is no private key for %s in %s", name, d.path).Suggesting(name, names)
	}
	d.memory.spellings.Store(name, names[i])
	return d.read(d.fileOf(names[i]))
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

// Public returns the public halves of a seat's keys, without asking its custody for the private ones.
func (d Dir) Public(seat string) (envelope.PublicKeys, error) {
	f, err := d.find(seat)
	if f.Custody == File {
		return f.public(), err
	}
	return f.Public, err
}
