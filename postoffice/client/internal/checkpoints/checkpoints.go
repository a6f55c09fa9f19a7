// Package checkpoints keeps the last checkpoint that this machine saw of each office's ledger, so that a log which
// has gone back or forked is noticed. Start at [Files.Witness].
package checkpoints

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/promotion/ledger"
)

// Files has a folder for each place, which is a name for an office.
type Files struct {
	FS    disk.FS
	State string // empty means the user's state folder
	Home  string
	Log   *slog.Logger
}

// Fetch returns the office's newest checkpoint, with a proof that it extends the one of an earlier size.
type Fetch func(earlier int64) (ledger.Head, error)

// Witness returns the newest checkpoint and keeps it, unless it does not extend the one that is kept.
// With forget it takes the place of that one regardless.
//
// The places are all the names of one office. Each that has a file is witnessed, or if none has, the first.
func (f Files) Witness(places []string, forget bool, fetch Fetch) (head ledger.Head, err error) {
	paths, unlock, err := f.lockAll(places)
	defer unlock()
	if disk.Full(err) && !forget { // there is no file yet, and no room for one; reading goes on
		f.warn(err)
		return extending("", fetch)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		head, err = f.witness(paths[i], forget, fetch)
	}
	return head, err
}

func (f Files) witness(path string, forget bool, fetch Fetch) (head ledger.Head, err error) {
	seen, err := disk.ReadFile(f.FS, path, ledger.MaxCheckpoint)
	if disk.IgnoreMissing(err) != nil {
		return head, err
	}
	earlier := ledger.Checkpoint(seen)
	if forget {
		earlier = ""
	}
	head, err = extending(earlier, fetch)
	if err != nil || string(head.Checkpoint) == string(seen) {
		return head, err
	}
	if err := disk.Replace(f.FS, path, strings.NewReader(string(head.Checkpoint))); err != nil {
		f.warn(err)
		if forget {
			return head, err
		}
	}
	return head, nil
}

func extending(earlier ledger.Checkpoint, fetch Fetch) (ledger.Head, error) {
	head, err := fetch(max(0, earlier.Size()))
	if err != nil {
		return head, err
	}
	return head, head.Extends(earlier)
}

func (f Files) warn(err error) {
	f.Log.Warn("could not remember the ledger's checkpoint", "error", err)
}

// lockAll locks the files of an office. There is one, unless several of its URLs were used apart.
func (f Files) lockAll(places []string) (paths []string, unlock func(), err error) {
	var locks []*flock.Flock
	unlock = func() {
		for _, lock := range locks {
			_ = lock.Unlock() // it also ends with the process
		}
	}
	used := slices.DeleteFunc(slices.Clone(places), func(place string) bool {
		return !slices.ContainsFunc(f.folders(place), exists)
	})
	if len(used) == 0 {
		used = places[:1]
	}
	for _, place := range used {
		path, lock, err := f.lock(place)
		if err != nil {
			return nil, unlock, err
		}
		paths = append(paths, path)
		locks = append(locks, lock)
	}
	return paths, unlock, nil
}

func (f Files) lock(place string) (path string, lock *flock.Flock, err error) {
	for _, dir := range f.folders(place) {
		lock = flock.New(filepath.Join(dir, "lock"))
		err = errors.Join(disk.EnsureDir(f.FS, dir), lock.Lock())
		if err == nil {
			return filepath.Join(dir, "checkpoint"), lock, nil
		}
	}
	return "", nil, err
}

// folders starts outside the office, so that putting back a copy of the whole office
// does not put back the checkpoint too. Only a sandbox that forbids that place keeps it in Home.
func (f Files) folders(place string) (dirs []string) {
	user, _ := os.UserHomeDir()
	userState := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state"))
	for _, root := range []string{cmp.Or(f.State, filepath.Join(userState, "saipost")), f.Home} {
		if filepath.IsAbs(root) {
			dirs = append(dirs, filepath.Join(root, "seen", envelope.HashOf([]byte(place)).Hex()[:32]))
		}
	}
	return dirs
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
