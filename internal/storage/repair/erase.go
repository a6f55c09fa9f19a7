package repair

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
func (d Folder) Discard(gone func(Record) (bool, error)) error {
	records, err := d.Records()
	if err != nil || len(records) == 0 {
		return err
	}
	names, err := d.FS.Names(d.Dir)
	if err != nil {
		return err
	}
	for _, r := range records {
		if !r.hasRemains() || !slices.Contains(names, r.File) {
			continue
		}
		isGone, err := gone(r)
		if isGone {
			err = disk.IgnoreMissing(d.FS.Remove(filepath.Join(d.Dir, r.File)))
		}
		if err != nil {
			return err
		}
	}
	return d.FS.SyncDir(d.Dir)
}

// Blank lets blank overwrite bytes of each chosen file, and stores them in place, durably, if it says that it did.
func (d Folder) Blank(chosen func(name string) bool, blank func(data []byte) (bool, error)) error {
	names, err := d.FS.Names(d.Dir)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	for _, name := range names {
		if !chosen(name) {
			continue
		}
		if err := d.blankFile(filepath.Join(d.Dir, name), blank); err != nil {
			return err
		}
	}
	return nil
}

func (d Folder) blankFile(path string, blank func(data []byte) (bool, error)) error {
	data, err := disk.ReadFile(d.FS, path, math.MaxInt64)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	changed, err := blank(data)
	if err != nil || !changed {
		return err
	}
	return disk.Use(d.FS, path, os.O_WRONLY, func(f disk.File) error { return disk.WriteAt(f, data, 0) })
}
