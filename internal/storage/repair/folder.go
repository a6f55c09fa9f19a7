package repair

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"math"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

const listName = "found.jsonl"

// Record is a finding that was set aside.
type Record struct {
	At time.Time `json:"at"`
	ID string    `json:"id,omitempty"`
	refusal.Error
	File string `json:"file,omitempty"` // in the folder
	// Past means that the repair put an end to it, so that the same finding again is new damage.
	Past bool `json:"past,omitempty"`
}

// Key is the same for the same damage to the same thing.
type Key struct {
	id, file string
	code     refusal.Code
}

// Key identifies the damage.
func (r Record) Key() Key { return Key{r.ID, r.File, r.Code} }

// Key is that of its record.
func (f *Finding) Key() Key { return f.record().Key() }

func (f *Finding) record() Record {
	r := Record{ID: f.ID, Error: *f.Refusal}
	if len(f.Remains) > 0 {
		sum := sha256.Sum256(f.Remains)
		r.File = hex.EncodeToString(sum[:16])
	}
	return r
}

// Folder is where a repair sets damaged bytes aside, with a list of what it found. Its users take turns.
type Folder struct {
	FS    disk.FS
	Dir   string
	Clock func() time.Time
}

// KeepFile copies a file there, durably, and returns the copy's name. It never replaces an earlier one that differs.
func (d Folder) KeepFile(suffix string, content *io.SectionReader) (name string, err error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return "", err
	}
	name = hex.EncodeToString(sum.Sum(nil)[:16]) + suffix
	if err := disk.EnsureDir(d.FS, d.Dir); err != nil {
		return "", err
	}
	return name, disk.Replace(d.FS, filepath.Join(d.Dir, name), content)
}

// KeepBytes is KeepFile for bytes that are in memory.
func (d Folder) KeepBytes(suffix string, data []byte) error {
	_, err := d.KeepFile(suffix, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	return err
}

// Keep sets findings aside, durably. file is the copy that holds those without remains of their own.
func (d Folder) Keep(findings []*Finding, file string, past bool) error {
	if len(findings) == 0 {
		return nil
	}
	list, err := d.list()
	if err = errors.Join(err, disk.EnsureDir(d.FS, d.Dir)); err != nil {
		return err
	}
	type said struct {
		Key
		message string
	}
	listed := map[said]bool{} // by a repair that was cut short
	for _, r := range recordsIn(list) {
		listed[said{r.Key(), r.Message}] = true
	}
	if len(list) > 0 && list[len(list)-1] != '\n' {
		list = append(list, '\n')
	}
	for _, f := range findings {
		r := f.record()
		r.At, r.Past = d.Clock().UTC().Truncate(time.Second), past
		if r.File == "" {
			r.File = file
		} else if err := d.KeepBytes("", f.Remains); err != nil {
			return err
		}
		if r.File != "" && listed[said{r.Key(), r.Message}] {
			continue
		}
		line, err := json.Marshal(r)
		if err != nil {
			return err
		}
		list = append(append(list, line...), '\n')
	}
	return disk.Replace(d.FS, filepath.Join(d.Dir, listName), bytes.NewReader(list))
}

func (d Folder) list() ([]byte, error) {
	list, err := disk.ReadFile(d.FS, filepath.Join(d.Dir, listName), math.MaxInt64)
	return list, disk.IgnoreMissing(err)
}

// Records returns what was set aside, oldest first.
// A line that cannot be read is forgotten, so that its damage counts as new.
func (d Folder) Records() ([]Record, error) {
	list, err := d.list()
	return recordsIn(list), err
}

func recordsIn(list []byte) (records []Record) {
	for line := range bytes.Lines(list) {
		var r Record
		if json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	return records
}
