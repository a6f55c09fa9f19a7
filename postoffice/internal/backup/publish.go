package backup

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/home"
)

func keysIn(h home.Home) string { return filepath.Join(h.Dir(), "keys") }

func hasKeys(h home.Home) bool {
	entries, err := os.ReadDir(keysIn(h))
	return len(entries) > 0 || disk.IgnoreMissing(err) != nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// checkVacant refuses a folder that holds anything but keys, and what locks and file systems leave.
func checkVacant(target home.Home) error {
	if info, err := os.Stat(target.Dir()); err == nil && !info.IsDir() {
		return refusal.HomeOccupied.New("%s is a file, not a folder", target.Dir())
	}
	if exists(filepath.Join(target.Dir(), "FORMAT")) {
		return refusal.HomeOccupied.New("%s holds an office, and a restore overwrites none", target.Dir())
	}
	entries, err := os.ReadDir(target.Dir())
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains([]string{"keys", "office.lock", "daemon.lock", "projects.lock", "lost+found"}, name) && !strings.HasPrefix(name, home.RestorePrefix) {
			return refusal.HomeOccupied.New("%s holds %s, and may hold only keys/", target.Dir(), refusal.Quote(name))
		}
	}
	return disk.IgnoreMissing(err)
}

// stage makes a folder on the target's file system: beside it, or if it exists
// in it, since it may be a mount point or all that this user can write.
func stage(target home.Home) (home.Home, error) {
	parent := target.Dir()
	if !exists(parent) {
		parent = filepath.Dir(parent)
	}
	dir := filepath.Join(parent, home.RestorePrefix+rand.Text())
	return home.On(target.FS(), dir), disk.EnsureDir(target.FS(), dir)
}

// publish makes the staged office the target: in one rename, or if that folder exists part by part, with FORMAT last.
func publish(staged, target home.Home) (err error) {
	if !exists(target.Dir()) {
		if err := staged.Publish(); err != nil {
			return err
		}
		if err := target.FS().Rename(staged.Dir(), target.Dir()); errors.Is(err, fs.ErrExist) {
			return refusal.HomeOccupied.New("%s was made while the backup was being verified", target.Dir())
		} else if err != nil {
			return err
		}
		if err := target.FS().SyncDir(filepath.Dir(target.Dir())); err != nil { // mail must not go into an office that may not last
			return errors.Join(err, target.FS().Rename(target.Dir(), staged.Dir()))
		}
		return nil
	}
	unlock, err := target.Lock()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if err := checkVacant(target); err != nil {
		return err
	}
	if exists(keysIn(staged)) {
		_ = target.FS().Remove(keysIn(target)) // only if it is empty; otherwise the move fails
	}
	var moved []string
	for _, name := range restoredParts() {
		if from := filepath.Join(staged.Dir(), name); err == nil && exists(from) {
			if err = target.FS().Rename(from, filepath.Join(target.Dir(), name)); err == nil {
				moved = append(moved, name)
			}
		}
	}
	if err == nil {
		err = target.FS().SyncDir(target.Dir())
	}
	if err == nil {
		if err = target.Publish(); err == nil {
			return nil
		}
		if stuck := disk.IgnoreMissing(target.FS().Remove(filepath.Join(target.Dir(), "FORMAT"))); stuck != nil {
			return errors.Join(err, stuck)
		}
	}
	if len(moved) > 0 { // FORMAT must be gone for good before any part is
		if stuck := target.FS().SyncDir(target.Dir()); stuck != nil {
			return errors.Join(err, stuck)
		}
	}
	for _, name := range moved {
		err = errors.Join(err, target.FS().Rename(filepath.Join(target.Dir(), name), filepath.Join(staged.Dir(), name)))
	}
	return err
}
