package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

const (
	maxRegistry = 16 << 20
	lockWait    = 30 * time.Second
)

// Binding gives a project its space.
type Binding struct {
	Key   string `json:"key"`
	Space string `json:"space"`
	// Folders are those in which a host has been set up.
	Folders []string `json:"folders"`
}

// Registry holds the bindings of one machine. It says where a command with no
// seat works, and where new seats go. A seat's own space is in the office's roster.
type Registry struct {
	Projects []Binding `json:"projects"`
}

func registryPath(home string) string { return filepath.Join(home, "projects", "spaces.json") }

// ReadRegistry returns the registry in an office's folder, which is empty if there is none.
func ReadRegistry(home string) (Registry, error) {
	var r Registry
	path := registryPath(home)
	text, err := disk.ReadFile(disk.OS{}, path, maxRegistry)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err != nil {
		return Registry{}, refusal.FileUnreadable.New("cannot read the list of projects in %s: %v", path, err).
			WithHint("Name the space with --space. To mend the list, delete it and run `saipost setup` again in each project.")
	}
	return r, nil
}

// UpdateRegistry stores what change makes of the registry. One update runs at a time, so two projects never take one name.
func UpdateRegistry(ctx context.Context, home string, change func(*Registry) error) error {
	path := registryPath(home)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(home, "projects.lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return refusal.OfficeBusy.New("another setup holds %s: %v", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }() // the lock ends with the process

	r, err := ReadRegistry(home)
	if err != nil {
		return err
	}
	if err := change(&r); err != nil {
		return err
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return disk.Replace(disk.OS{}, path, bytes.NewReader(append(text, '\n')))
}

func (r Registry) index(key string) int {
	return slices.IndexFunc(r.Projects, func(b Binding) bool { return b.Key == key })
}

// find also knows a plain folder that has become a repository since it was bound.
func (r Registry) find(key string) int {
	i := r.index(key)
	if i < 0 {
		return r.index(folderOf(key))
	}
	return i
}

// Around returns the binding that a command in p works under. A plain folder
// that has none is part of the nearest plain folder above it that has.
func (r Registry) Around(p Project) (Binding, bool) {
	for key := p.Key; ; key = filepath.Dir(key) {
		i := r.find(key)
		if i >= 0 {
			return r.Projects[i], true
		}
		if p.isRepository() || filepath.Dir(key) == key {
			return Binding{}, false
		}
	}
}

// Bind gives p a space, and notes a folder in which it has a host.
func (r *Registry) Bind(p Project, space, folder string) {
	i := r.find(p.Key)
	if i < 0 {
		// If the project has moved, whatever is made at its old path must not get its space.
		r.Projects = slices.DeleteFunc(r.Projects, func(b Binding) bool { return b.Space == space && isGone(b.Key) })
		i = len(r.Projects)
		r.Projects = append(r.Projects, Binding{Key: p.Key})
	}
	b := &r.Projects[i]
	b.Key, b.Space = p.Key, space
	b.Folders = slices.DeleteFunc(b.Folders, func(old string) bool { return old == folder || isGone(old) })
	b.Folders = append(b.Folders, folder)
}

func isGone(folder string) bool {
	_, err := os.Stat(folder)
	return errors.Is(err, fs.ErrNotExist)
}
