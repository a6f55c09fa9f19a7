// Package rendered keeps the files of one folder in step with documents, and never loses an edit unasked.
//
// A Folder compares a file with its document, and then writes it. A Record says which files a project
// has taken as its own, as any writer of a space can name a document after any file.
package rendered

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

// lookBack is how many revisions a file is compared with, besides the one in its header.
const lookBack = 50

// State is how a file compares with its document.
type State string

// The states. None counts what formatters and checkouts do as an edit: see document.Shows.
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

	BaseErased bool   `json:"base_erased,omitempty"` // so the file may be the last copy of what was erased
	SharedWith string `json:"shared_with,omitempty"` // the document that a link makes this the file of

	target    string      // where its name leads in the folder
	info      fs.FileInfo // nil if it is missing
	found     string
	text      string // the document's
	converted bool   // a checkout or an editor changed its line ends or byte order mark
}

// Text is what the file holds.
func (f File) Text() string { return f.found }

// IsBehind reports whether the file has the text of an earlier revision.
func (f File) IsBehind() bool { return f.State == Stale && !document.Shows(f.Name, f.found, f.text) }

// Diff shows the file against what it should hold.
func (f File) Diff() string {
	want := document.Render(f.Name, f.Revision, f.text)
	if f.Base > 0 {
		want = document.SavedLike(f.found, want)
	}
	return document.Diff(fmt.Sprintf("%s, revision %d", f.Name, f.Revision), f.Path, want, f.found)
}

// CheckAdoptable refuses an edited file that cannot be taken as a change to the revision in its header.
func (f File) CheckAdoptable() error {
	const byHand = "If it is what you want, write it with `saipost doc put --base N`."
	switch {
	case hasMergeMarks(f.found) && !hasMergeMarks(f.text):
		return refusal.Drifted.New("%s holds the marks of an unfinished merge", f.Path).
			WithHint("Finish the merge, or discard it with `saipost doc render --force`.")
	case f.Base == 0:
		return refusal.MissingBase.New("%s has no header to say which revision was edited", f.Path).WithHint(byHand)
	case f.Base > f.Revision:
		return refusal.MissingBase.New("%s names revision %d, and the document is at %d: it comes from another "+
			"space or office", f.Path, f.Base, f.Revision).WithHint(byHand)
	}
	return nil
}

func hasMergeMarks(text string) bool {
	return strings.Contains("\n"+text, "\n<<<<<<< ") && strings.Contains(text, "\n>>>>>>> ")
}

// Folder is where files are rendered. No name and no link leads out of it.
type Folder struct {
	Documents client.Documents

	root     *os.Root
	resolved string // its absolute path, with links followed
	taken    []File
}

// Open returns the folder dir, which the caller must close.
func Open(dir string, documents client.Documents) (*Folder, error) {
	resolved, err := userfile.RealPath(dir)
	if err != nil {
		return nil, refusal.FileUnreadable.New("%v", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, refusal.FileUnreadable.New("%v", err)
	}
	return &Folder{Documents: documents, root: root, resolved: resolved}, nil
}

// Close cannot lose anything, as each write is finished when it returns.
func (d *Folder) Close() { _ = d.root.Close() }

// Compare says how a document's file stands. With an error, the File has as much as was learned.
func (d *Folder) Compare(ctx context.Context, name string) (File, error) {
	doc, err := d.Documents.Get(ctx, name, 0)
	f := File{Name: cmp.Or(doc.Name, name), Revision: doc.Revision, text: doc.Text}
	f.Path = filepath.Join(d.root.Name(), f.Name)
	if err != nil {
		return f, err
	}
	if err := d.read(&f); err != nil {
		return f, err
	}
	if doc.Erased {
		return f, refusal.ContentErased.New("the current revision of %s was erased", f.Name).
			WithHint("Write it anew, and mind that its file may still hold the erased text.")
	}
	f.SharedWith = d.owner(ctx, f)
	switch {
	case f.SharedWith != "" && !document.Shows(f.Name, f.found, f.text):
		return f, twoNames(f.Name, f.SharedWith)
	case f.SharedWith != "", f.found == document.Render(f.Name, f.Revision, f.text) && f.info != nil:
		f.State = Current
	case f.info == nil:
		f.State = Missing
	default:
		f.State, err = d.match(ctx, &f)
	}
	return f, err
}

func (d *Folder) read(f *File) (err error) {
	if f.target, err = d.follow(f.Name); err != nil {
		return err
	}
	f.info, f.found, err = d.load(f.target)
	if err != nil {
		return refusal.FileUnreadable.New("%s: %v", f.Path, err)
	}
	_, f.Base, _ = document.Strip(f.Name, f.found)
	return nil
}

// load returns no info and no error for a file that is missing.
func (d *Folder) load(target string) (fs.FileInfo, string, error) {
	info, err := d.root.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, "", nil
	case err != nil:
		return nil, "", err
	case !info.Mode().IsRegular() || info.Size() > 3*document.MaxText: // a checkout can double a text
		return nil, "", errors.New("it is no plain file, or far larger than any document")
	}
	data, err := d.root.ReadFile(target)
	return info, string(data), err
}

// match looks for the revision that a file shows: first the one in its header, and then the newest.
// An older one than its header's would be an edit that goes back.
func (d *Folder) match(ctx context.Context, f *File) (State, error) {
	var revisions []int64
	oldest := max(1, f.Revision-lookBack)
	if 0 < f.Base && f.Base <= f.Revision {
		revisions, oldest = []int64{f.Base}, max(oldest, f.Base+1)
	}
	for n := f.Revision; n >= oldest; n-- {
		revisions = append(revisions, n)
	}
	for _, n := range revisions {
		doc, err := d.Documents.Get(ctx, f.Name, n)
		if err != nil {
			return "", err
		}
		if doc.Erased {
			f.BaseErased = f.BaseErased || n == f.Base
			continue
		}
		if !document.Shows(f.Name, f.found, doc.Text) {
			continue
		}
		f.BaseErased = false
		rendering := document.Render(f.Name, n, doc.Text)
		f.converted = document.SavedLike(f.found, rendering) != rendering
		switch {
		case n < f.Revision:
			return Stale, nil
		case rendering == doc.Text:
			return d.matchBare(ctx, f)
		case n == f.Base:
			return Current, nil
		}
		return Stale, nil
	}
	return Edited, nil
}

// matchBare judges a file of a format with no header that shows the current revision, but not byte for byte.
// That revision may have changed nothing but line ends or a byte order mark, and then it must be written.
func (d *Folder) matchBare(ctx context.Context, f *File) (State, error) {
	if f.Revision == 1 {
		return Current, nil
	}
	before, err := d.Documents.Get(ctx, f.Name, f.Revision-1)
	if err != nil || before.Erased || before.Text != f.found {
		return Current, err
	}
	f.converted = false
	return Stale, nil
}
