package rendered

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/document"
)

// follow returns the file of the folder that a name leads to. That must be one that a document could name.
func (d *Folder) follow(name string) (string, error) {
	path := filepath.Join(d.root.Name(), name)
	resolved, err := userfile.RealPath(filepath.Join(d.resolved, name))
	if err != nil {
		return "", refusal.FileUnreadable.New("%s: %v", path, err)
	}
	target, err := filepath.Rel(d.resolved, resolved)
	if err == nil {
		_, err = document.ParseName(filepath.ToSlash(target))
	}
	if err != nil {
		return "", refusal.FileUnreadable.New("a link leads %s out of the folder, or to a forbidden path", path).
			WithHint("Replace the link with a file, or render with --dir where the file is.")
	}
	return target, nil
}

// CheckInside refuses a name that leads to no file of the folder.
func (d *Folder) CheckInside(name string) error {
	_, err := d.follow(name)
	return err
}

// Take gives a file to its document, so that no other name for it is written afterwards.
func (d *Folder) Take(f File) {
	if f.SharedWith == "" && f.target != "" {
		d.taken = append(d.taken, f)
	}
}

// owner returns the other document whose file f is: the one in its header, or else the one that took it.
func (d *Folder) owner(ctx context.Context, f File) string {
	header, found := document.ReadHeader(f.Name, f.found)
	if found && header.IsOf(f.Name) {
		return ""
	}
	if found && d.leadsTo(header.Name, f) {
		if _, err := d.Documents.Get(ctx, header.Name, 0); !errors.Is(err, refusal.UnknownDocument) {
			return header.Name
		}
	}
	for _, other := range d.taken {
		if other.Name != f.Name && other.isSame(f) {
			return other.Name
		}
	}
	return ""
}

func (f File) isSame(other File) bool {
	// A file with one link may have been replaced since, and its number given to another.
	hardLinked := f.info != nil && other.info != nil && userfile.HasOtherLinks(f.info) && os.SameFile(f.info, other.info)
	return f.target == other.target || hardLinked
}

func (d *Folder) leadsTo(name string, f File) bool {
	target, err := d.follow(name)
	if err != nil {
		return false
	}
	info, _ := d.root.Lstat(target) // nil if it is missing
	return f.isSame(File{target: target, info: info})
}

// CheckUnshared refuses a new document whose name leads to the file of one that exists.
func (d *Folder) CheckUnshared(ctx context.Context, name string) error {
	target, _ := d.follow(name)
	if target == "" {
		return nil // it has no file here
	}
	info, _ := d.root.Lstat(target) // nil if it is missing
	index, err := d.Documents.List(ctx)
	for _, other := range index.Documents {
		if !strings.EqualFold(other.Name, name) && d.leadsTo(other.Name, File{target: target, info: info}) {
			return twoNames(name, other.Name)
		}
	}
	return err
}

func twoNames(name, owner string) error {
	return refusal.BadDocumentName.New("a link makes %s the file of the document %s", name, owner).
		WithHint("Change %s, which the link follows. To keep two texts, replace the link with a file.", owner)
}
