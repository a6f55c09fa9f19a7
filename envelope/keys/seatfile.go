package keys

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// stored is a key file, as spec/keys.md describes it.
type stored struct {
	Custody Custody `json:"custody"`
	secrets
	Public  envelope.PublicKeys `json:"public,omitzero"`
	Entries []entry             `json:"keyring_entries,omitempty"`
	Vault   *vault              `json:"vault,omitempty"`
	// Leftover are keyring entries that a move has still to remove.
	Leftover []entry `json:"keyring_leftover,omitempty"`
}

// valid demands exactly the fields of the custody named, so that none can stand in for another.
func (s stored) valid() bool {
	if slices.ContainsFunc(slices.Concat(s.Entries, s.Leftover), entry.malformed) {
		return false
	}
	noted := len(s.Public.Verifying)+len(s.Public.Sealing) > 0
	switch s.Custody {
	case File:
		return !noted && s.Entries == nil && s.Vault == nil
	case Keyring:
		return noted && s.count() == 0 && len(s.Entries) > 0 && s.Vault == nil &&
			!slices.ContainsFunc(s.Leftover, func(e entry) bool { return slices.Contains(s.Entries, e) })
	case Passphrase:
		return noted && s.count() == 0 && s.Entries == nil && s.Vault != nil && s.Vault.valid()
	}
	return false
}

// keyFile is a key file at one moment. It has no text if it does not exist.
type keyFile struct {
	stored
	seat, path string
	text       []byte
}

func (f keyFile) exists() bool { return f.text != nil }

// holding returns the same file with other text.
func (f keyFile) holding(text []byte) (keyFile, error) {
	next := keyFile{seat: f.seat, path: f.path, text: text}
	if decode(text, &next.stored) != nil || !next.valid() {
		return keyFile{}, refusal.BadKeyFile.New("%s is not a key file that this version wrote", f.path).
			WithHint("Put a copy of it back. It was left as it is.")
	}
	return next, nil
}

// storing returns the same file as a reader would find it once s is written.
func (f keyFile) storing(s stored) (keyFile, error) {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return keyFile{}, err
	}
	if len(text) >= maxKeyFile {
		return keyFile{}, refusal.BadKeyFile.New("%s has no room for more keys", f.path).WithHint("Nothing was changed. Give the keys to a new seat.")
	}
	return f.holding(append(text, '\n'))
}

// read looks at the disk each time, so that another process's change is seen at once.
func (d Dir) read(f keyFile) (keyFile, error) {
	text, err := disk.ReadFile(d.fs, f.path, maxKeyFile)
	if err != nil {
		return keyFile{}, err
	}
	last := d.memory.lastRead.Load()
	if last != nil && last.path == f.path && last.seat == f.seat && bytes.Equal(last.text, text) {
		return *last, nil
	}
	read, err := f.holding(text)
	if err == nil {
		d.memory.lastRead.Store(&read)
	}
	return read, err
}

func (d Dir) fileOf(seat string) keyFile {
	return keyFile{seat: seat, path: filepath.Join(d.path, seat+seatSuffix)}
}

// write needs the folder's lock. The old text stays until the new has been read back.
func (d Dir) write(f keyFile) error {
	return disk.Replace(readingBack{d.fs, f.text}, f.path, bytes.NewReader(f.text))
}

// readingBack renames only a file that holds the expected text.
type readingBack struct {
	disk.FS
	want []byte
}

func (r readingBack) Rename(from, to string) error {
	got, err := disk.ReadFile(r.FS, from, maxKeyFile)
	if err != nil {
		return err
	}
	if !bytes.Equal(got, r.want) {
		return refusal.KeysMismatch.New("the new text of %s did not read back as it was written", to).WithHint("Nothing was changed. Check the disk.")
	}
	return r.FS.Rename(from, to)
}
