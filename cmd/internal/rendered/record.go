package rendered

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Record is the files that were added or rendered in a project, for all its worktrees. It is kept in the
// user's state folder, out of reach of the ledger and of git: an empty file for each, named by digests of its
// path and its space, so that commands which run at once need no lock.
type Record struct {
	dir    string
	folder string // the rendered one, from the project's root
	space  string
	spaces map[string][]string // by path, both as digests
}

func digest(text string) string { return envelope.HashOf([]byte(text)).Hex()[:32] }

// Record returns that of the folder's project, for the documents of a space.
func (d *Folder) Record(space string) (*Record, error) {
	p, err := project.Find(d.resolved)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Rel(p.Root, d.resolved)
	if err != nil {
		return nil, refusal.FileUnreadable.New("%v", err)
	}
	r := &Record{folder: folder, space: digest(space), spaces: map[string][]string{}}
	state := userfile.StateDir()
	if state == "" {
		return r, nil // Add says so
	}
	r.dir = filepath.Join(state, "rendered", digest(p.Key))
	entries, _ := os.ReadDir(r.dir) // a record that cannot be read allows nothing, and Add says why
	for _, entry := range entries {
		path, space, _ := strings.Cut(entry.Name(), "-")
		r.spaces[path] = append(r.spaces[path], space)
	}
	return r, nil
}

func (r *Record) path(name string) string {
	return digest(strings.ToLower(filepath.ToSlash(filepath.Join(r.folder, name))))
}

// IsEmpty reports whether nothing was ever added or rendered in the project, as in a fresh clone.
func (r *Record) IsEmpty() bool { return len(r.spaces) == 0 }

// Has reports whether a file is the project's for this space. One that the record lacks counts if it has
// its document's header. Its text proves nothing, as a seat can enter a copy of any file and then change that.
func (r *Record) Has(f File) bool {
	spaces, known := r.spaces[r.path(f.Name)]
	if !known {
		return f.Base > 0
	}
	return slices.Contains(spaces, r.space)
}

// Add makes a file the project's for this space, and for no other. Has and IsEmpty keep their answers.
func (r *Record) Add(name string) error {
	path := r.path(name)
	if slices.Equal(r.spaces[path], []string{r.space}) {
		return nil
	}
	if r.dir == "" {
		return errors.New("neither HOME nor XDG_STATE_HOME is set")
	}
	if err := disk.EnsureDir(disk.OS{}, r.dir); err != nil {
		return err
	}
	for _, space := range r.spaces[path] {
		if err := disk.IgnoreMissing(os.Remove(filepath.Join(r.dir, path+"-"+space))); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.dir, path+"-"+r.space), nil, 0o600)
}
