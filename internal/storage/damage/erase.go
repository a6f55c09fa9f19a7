package damage

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk"
)

// hasRemains reports whether the record's file is the thing's own bytes, and not a copy of a journal.
func (r Record) hasRemains() bool { return r.File != "" && !strings.ContainsAny(r.File, "-./") }

// Discard removes, durably, the remains of each thing that is gone. Its record stays.
func (s Shelf) Discard(gone func(Record) (bool, error)) error {
	records, err := s.Records()
	if err != nil || len(records) == 0 {
		return err
	}
	names, err := s.FS.Names(s.Dir)
	if err != nil {
		return err
	}
	for _, r := range records {
		if !r.hasRemains() || !slices.Contains(names, r.File) {
			continue
		}
		isGone, err := gone(r)
		if isGone {
			err = disk.IgnoreMissing(s.FS.Remove(filepath.Join(s.Dir, r.File)))
		}
		if err != nil {
			return err
		}
	}
	return s.FS.SyncDir(s.Dir)
}

// HoldsMail reports whether a file of the shelf is a copy of one of the mail's bags.
func HoldsMail(name string) bool {
	return strings.Contains(name, "-mail-") && strings.HasSuffix(name, ".bag")
}

// HoldsContent reports whether a file of the shelf may hold a text that is not sealed. A copy of a journal has none.
func HoldsContent(name string) bool { return !strings.HasSuffix(name, ".jsonl") && !HoldsMail(name) }

// Blank lets blank overwrite bytes of each chosen file, and stores them in place, durably, if it says that it did.
func (s Shelf) Blank(chosen func(name string) bool, blank func(data []byte) (bool, error)) error {
	names, err := s.FS.Names(s.Dir)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	for _, name := range names {
		if !chosen(name) {
			continue
		}
		if err := s.blankFile(filepath.Join(s.Dir, name), blank); err != nil {
			return err
		}
	}
	return nil
}

func (s Shelf) blankFile(path string, blank func(data []byte) (bool, error)) error {
	data, err := disk.ReadFile(s.FS, path, math.MaxInt64)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	changed, err := blank(data)
	if err != nil || !changed {
		return err
	}
	return disk.Use(s.FS, path, os.O_WRONLY, func(f disk.File) error {
		if _, err := f.WriteAt(data, 0); err != nil {
			return err
		}
		return f.Sync()
	})
}
