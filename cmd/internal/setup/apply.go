package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Apply carries the plan out. It writes every file in full beside its place
// before it replaces any, and refuses if one has changed since Make. After a
// crash each file is old or new, and the same request finishes the job.
func (p Plan) Apply() error {
	var s staging
	defer s.clear()
	for _, f := range p.files {
		if err := s.add(f, f.after()); err != nil {
			return err
		}
	}
	for _, f := range p.files {
		if err := f.checkUnchanged(); err != nil {
			return err
		}
	}
	for i, f := range p.files {
		if err := s.commit(f, f.gone); err != nil {
			return s.rollBack(p.files[:i], unwritable(f, err))
		}
	}
	if info, err := os.Lstat(p.vacate); err == nil && info.IsDir() {
		s.folders = append(s.folders, p.vacate)
	}
	return nil
}

func unwritable(f *file, err error) *refusal.Error {
	return refusal.SettingsUnwritable.New("cannot write %s: %v", f.path, err)
}

func (f *file) checkUnchanged() error {
	now, err := readFile(f.path, f.private)
	if err != nil || now.target != f.target || now.before != f.before || now.mode() != f.mode() || now.exists() != f.exists() {
		return refusal.SettingsChanged.New("%s has changed since setup read it", f.path)
	}
	return nil
}

func (f *file) mode() fs.FileMode {
	switch {
	case f.exists():
		return f.info.Mode().Perm()
	case f.private:
		return 0o600
	}
	return 0o666 // less the umask
}

// stagedPath has one name and is made exclusively, so it is also the lock between two setups.
func (f *file) stagedPath() string { return f.target + ".saipost-new" }

// staging is what Apply has put on disk that is not in its place yet.
type staging struct {
	files   []string
	folders []string // parents first
}

func (s *staging) add(f *file, content string) error {
	if err := s.makeFolder(filepath.Dir(f.target), f.private); err != nil {
		return unwritable(f, err)
	}
	out, err := os.OpenFile(f.stagedPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode())
	if errors.Is(err, fs.ErrExist) {
		return refusal.SettingsChanged.New("another setup is writing %s", f.path).
			WithHint("Run the command again. If no other setup is running, one was interrupted: remove %s first.", f.stagedPath())
	}
	if err != nil {
		return unwritable(f, err)
	}
	s.files = append(s.files, f.stagedPath())
	if err := userfile.Fill(out, f.info, content); err != nil {
		return unwritable(f, err)
	}
	return nil
}

func (s *staging) makeFolder(dir string, private bool) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return err
	}
	if err := s.makeFolder(filepath.Dir(dir), private); err != nil {
		return err
	}
	mode := fs.FileMode(0o777)
	if private {
		mode = 0o700
	}
	s.folders = append(s.folders, dir)
	return os.MkdirAll(dir, mode)
}

func (s *staging) commit(f *file, remove bool) error {
	var err error
	if remove {
		err = os.Remove(f.target)
	} else if err = os.Rename(f.stagedPath(), f.target); err == nil {
		s.files = slices.DeleteFunc(s.files, func(path string) bool { return path == f.stagedPath() })
	}
	if err == nil {
		_ = disk.OS{}.SyncDir(filepath.Dir(f.target)) // some file systems cannot, and the old file would do after a crash
	}
	return err
}

// rollBack restores the files that were replaced before another failed.
func (s *staging) rollBack(done []*file, cause *refusal.Error) error {
	s.clearFiles()
	for _, f := range done {
		err := s.add(f, f.before)
		if err == nil {
			err = s.commit(f, !f.exists())
		}
		if err != nil {
			cause.Message += "; " + f.path + " was changed and could not be put back"
		}
	}
	return cause
}

func (s *staging) clearFiles() {
	for _, path := range s.files {
		_ = os.Remove(path) // the next setup names one that stays
	}
	s.files = nil
}

func (s *staging) clear() {
	s.clearFiles()
	for _, dir := range slices.Backward(s.folders) {
		_ = os.Remove(dir) // fails, as it should, on a folder that holds anything
	}
}
