package rendered

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/document"
)

// What is new gets these permissions, less the umask.
const (
	newFileMode   = 0o666
	newFolderMode = 0o777
)

// Write gives a file that was compared its document's text, with the line ends that a checkout gave it.
// It leaves one that is current, and refuses one that has changed since it was compared.
func (d *Folder) Write(f *File) error {
	if f.State == Current {
		return nil
	}
	want := document.Render(f.Name, f.Revision, f.text)
	if f.converted {
		want = document.SavedLike(f.found, want)
	}
	return d.write(f, want)
}

// Overwrite is Write for the exact bytes of the rendering.
func (d *Folder) Overwrite(f *File) error {
	want := document.Render(f.Name, f.Revision, f.text)
	if f.SharedWith != "" || f.State == Current && f.found == want {
		return nil
	}
	return d.write(f, want)
}

// Protect takes away a file's write permission.
func (d *Folder) Protect(f File) error {
	info, err := d.root.Lstat(f.target)
	if err == nil {
		err = d.root.Chmod(f.target, info.Mode().Perm()&^0o222)
	}
	if err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	return nil
}

func (d *Folder) write(f *File, want string) error {
	_, found, err := d.load(f.target)
	switch {
	case err != nil:
	case found != f.found:
		return refusal.Drifted.New("%s changed while it was compared, and was left alone", f.Path).
			WithHint("Try again.")
	case f.info != nil && userfile.HasOtherLinks(f.info):
		err = d.rewrite(*f, want)
	default:
		err = d.replace(*f, want)
	}
	if err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	f.Written = true
	return nil
}

// replace writes a file in one step.
func (d *Folder) replace(f File, want string) error {
	folder := filepath.Dir(f.target)
	if err := d.root.MkdirAll(folder, newFolderMode); err != nil {
		return err
	}
	staging := filepath.Join(folder, ".saipost-"+rand.Text())
	err := d.stage(staging, f.info, want)
	if err == nil {
		err = d.root.Rename(staging, f.target)
	}
	if err != nil {
		_ = d.root.Remove(staging) // it may never have been made
	}
	return err
}

func (d *Folder) stage(name string, old fs.FileInfo, want string) error {
	mode := fs.FileMode(newFileMode)
	if old != nil {
		mode = 0o600 // until it has the old file's owner
	}
	out, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return userfile.Fill(out, old, want)
}

// rewrite writes a file in place, as replacing it would part it from its other hard links.
func (d *Folder) rewrite(f File, want string) (err error) {
	const ownerWrites = 0o200
	if mode := f.info.Mode().Perm(); mode&ownerWrites == 0 {
		if err := d.root.Chmod(f.target, mode|ownerWrites); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, d.root.Chmod(f.target, mode)) }()
	}
	out, err := d.root.OpenFile(f.target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = out.WriteString(want)
	return errors.Join(err, out.Truncate(int64(len(want))), out.Sync(), out.Close())
}
