// Package rendered keeps the files of one folder in step with documents, and never loses an edit unasked.
package rendered

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

// lookBack is how many revisions a file with no header is compared with.
const lookBack = 50

// State is how a file compares with its document.
type State string

// The states.
const (
	Current State = "CURRENT"
	Missing State = "MISSING"
	Stale   State = "STALE" // it is untouched, and is an earlier revision or differs only in its header
	Edited  State = "CONTENT_MISMATCH"
)

// File is one document's file.
type File struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	State    State  `json:"state"`
	Revision int64  `json:"revision"`       // the document's
	Base     int64  `json:"base,omitempty"` // the one in the file's header
	Written  bool   `json:"written"`

	BaseErased bool `json:"base_erased,omitempty"` // so the file may be the last copy of what was erased

	found, want string
	mode        fs.FileMode
}

// Text is what the file holds.
func (f File) Text() string { return f.found }

// Diff shows the file against what it should hold.
func (f File) Diff() string {
	return document.Diff(fmt.Sprintf("%s, revision %d", f.Name, f.Revision), f.Path, f.want, f.found)
}

// Folder is where files are rendered. No name and no link leads out of it.
type Folder struct {
	Root      *os.Root
	Documents client.Documents
}

// Compare finds any changed byte.
func (d Folder) Compare(ctx context.Context, name string) (f File, err error) {
	doc, err := d.Documents.Get(ctx, name, 0)
	f = File{Name: cmp.Or(doc.Name, name), State: Edited, Revision: doc.Revision, want: document.Render(doc.Name, doc.Revision, doc.Text), mode: 0o644}
	if f.Path = filepath.Join(d.Root.Name(), f.Name); err != nil {
		return f, err
	}
	if doc.Erased {
		return f, refusal.ContentErased.New("the current revision of %s was erased", f.Name).WithHint("Write it anew, and mind that its file may still hold the erased text.")
	}
	if err = d.read(&f); errors.Is(err, fs.ErrNotExist) {
		f.State = Missing
		return f, nil
	} else if err != nil {
		return f, refusal.FileUnreadable.New("%v", err)
	}
	if _, f.Base, _ = document.Strip(f.Name, f.found); f.found == f.want {
		f.State = Current
		return f, nil
	}
	if text, _, _ := document.Strip(f.Name, f.found); text == doc.Text {
		f.State = Stale
	}
	newest, oldest := f.Revision, max(1, f.Revision-lookBack)
	if f.Base > 0 {
		newest, oldest = min(f.Base, f.Revision), f.Base
	}
	for n := newest; n >= oldest && f.State == Edited && err == nil; n-- {
		if doc, err = d.Documents.Get(ctx, name, n); !doc.Erased && (f.found == doc.Text || f.found == document.Render(f.Name, n, doc.Text)) {
			f.State = Stale
		}
		f.BaseErased = doc.Erased && n == f.Base
	}
	return f, err
}

func (d Folder) read(f *File) error {
	info, err := d.Root.Lstat(f.Name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > 2*document.MaxText {
		return fmt.Errorf("%s is a link, a folder, or far larger than any document", f.Path)
	}
	data, err := d.Root.ReadFile(f.Name)
	f.found, f.mode = string(data), info.Mode().Perm()
	return err
}

// Write gives a file that was compared its document's text, in one step.
func (d Folder) Write(f *File, readOnly bool) error {
	if readOnly {
		f.mode &^= 0o222
	}
	staging := path.Join(path.Dir(f.Name), ".saipost-"+rand.Text())
	err := d.Root.MkdirAll(path.Dir(f.Name), 0o755)
	if err == nil {
		err = d.stage(staging, *f)
	}
	if err == nil {
		err = d.Root.Rename(staging, f.Name)
	}
	if f.Written = err == nil; err != nil {
		_ = d.Root.Remove(staging) // it may never have been made
		return refusal.OutputFailed.New("%v", err)
	}
	return nil
}

func (d Folder) stage(name string, f File) error {
	out, err := d.Root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	_, err = out.WriteString(f.want)
	return errors.Join(err, out.Sync(), out.Close())
}
