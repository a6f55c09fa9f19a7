package saimail

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

// Folder is a mail/ folder whose files agree with each other. Its containers stay on disk.
type Folder struct {
	fs       fs.FS
	Messages []mail.Moved // in the order of the index, then any that a crash left out of it
	Held     []string     // the folders of its quarantine
	Legacies []Legacy
}

// Legacy is an adopted account, with the mail that it came in.
type Legacy struct {
	legacy.Entry
	Source mail.Moved
}

// Read reads a mail/ folder, or the folder that holds one. It finishes in memory what a crash left half done.
func Read(files fs.FS) (f *Folder, err error) {
	has := func(name string) bool { _, err := fs.Stat(files, name); return err == nil }
	if !has(indexFile) && has("mail") {
		files, _ = fs.Sub(files, "mail") // the name is valid
	}
	if !has("inbox") && !has("index.lock") && !has("expired") && !has("read") {
		return nil, refusal.NotSaimail.New("the folder is not one that SAIMAIL wrote")
	}
	f = &Folder{fs: files}
	places, err := f.readIndex()
	if err != nil {
		return nil, err
	}
	bodies := map[envelope.Hash]bool{}
	for _, state := range []string{"inbox", "read"} { // a read copy wins
		err = cmp.Or(err, f.each(state+"/*/*", true, func(dir string) error { return f.readBundle(dir, places, bodies) }))
	}
	err = cmp.Or(err,
		f.each("expired/*/*", false, func(file string) error { return f.readTombstone(file, places) }),
		f.each("legacy/*/*", true, func(dir string) error { return f.readLegacy(dir, places) }),
		f.each("quarantine/*", true, func(dir string) error {
			_, err := f.Object(dir)
			f.Held = append(f.Held, dir)
			return err
		}))
	for _, m := range f.Messages {
		if err == nil && m.ExpiredAt.IsZero() && !bodies[m.ID] {
			err = refusal.IndexBodyMissing.New("the index has %s, which is neither in a bundle nor a tombstone", m.ID.Short())
		}
	}
	return f, err
}

// each visits the folders, or else the files, that match, and names in a refusal the one that it was at. It passes over staging leftovers.
func (f *Folder) each(pattern string, folders bool, visit func(name string) error) error {
	first, rest, _ := strings.Cut(pattern, "/*")
	entries, err := fs.ReadDir(f.fs, first)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return refusal.FileUnreadable.New("%v", err)
	}
	for _, e := range entries {
		name := path.Join(first, e.Name())
		switch deeper := rest != ""; {
		case strings.HasPrefix(e.Name(), "."):
		case e.Type()&fs.ModeSymlink != 0 || strings.Contains(e.Name(), "*"):
			return refusal.NotSaimail.New("%s is a link, or has no name that SAIMAIL gives", refusal.Quote(name))
		case deeper && e.IsDir():
			if err := f.each(name+rest, folders, visit); err != nil {
				return err
			}
		case !deeper && e.IsDir() == folders:
			if err := visit(name); err != nil {
				return At(name, err)
			}
		}
	}
	return nil
}

// At says in a refusal where it arose.
func At(place string, err error) error {
	refused := *refusal.From(err)
	refused.Message = fmt.Sprintf("%q: %s", place, refused.Message)
	return &refused
}

// file stops one byte past limit.
func (f *Folder) file(dir, name string, limit int64) ([]byte, error) {
	in, err := f.fs.Open(path.Join(dir, name))
	var data []byte
	if err == nil {
		defer func() { _ = in.Close() }() // it was only read
		data, err = io.ReadAll(io.LimitReader(in, limit+1))
	}
	if err != nil {
		return nil, refusal.FileUnreadable.New("%v", err)
	}
	return data, nil
}

func (f *Folder) readIndex() (places map[envelope.Hash]int, err error) {
	places = map[envelope.Hash]int{}
	in, err := f.fs.Open(indexFile)
	if err != nil {
		return places, disk.IgnoreMissing(err)
	}
	defer func() { _ = in.Close() }() // it was only read
	lines, number := bufio.NewScanner(textfile.NewReader(in)), 1
	for ; lines.Scan(); number++ {
		r, ok := parse[row](lines.Bytes())
		_, repeat := places[r.ID]
		switch m := r.moved(); {
		case len(bytes.TrimSpace(lines.Bytes())) == 0:
		case !ok || r.Schema != 1 || m.Check() != nil || r.ReceivedAt.IsZero():
			return nil, refusal.IndexCorrupt.New("line %d of %s is not a row", number, indexFile)
		case len(f.Messages) == maxMessages:
			return nil, refusal.ContentOversize.New("%s has over %d rows", indexFile, maxMessages).WithHint("Nothing was imported. Split the folder by seat, and import each part.")
		case repeat:
			return nil, refusal.IndexDuplicate.New("line %d of %s repeats %s", number, indexFile, r.ID.Short())
		default:
			places[r.ID], f.Messages = len(f.Messages), append(f.Messages, m)
		}
	}
	if lines.Err() != nil {
		return nil, refusal.IndexCorrupt.New("line %d of %s is too long, or cannot be read", number, indexFile)
	}
	return places, nil
}

func (f *Folder) readBundle(dir string, places map[envelope.Hash]int, bodies map[envelope.Hash]bool) error {
	if _, err := fs.Stat(f.fs, path.Join("expired", path.Base(path.Dir(dir)), path.Base(dir)+".json")); err == nil {
		return nil // a sweep stopped before it had deleted all of this
	}
	container, errContainer := f.file(dir, containerFile, envelope.MaxContainer)
	text, err := f.file(dir, receiptFile, maxLine)
	if err := cmp.Or(errContainer, err); err != nil {
		return err
	}
	parsed, err := envelope.Parse(container)
	if err != nil {
		return err
	}
	r, ok := parse[receipt](text)
	m := mail.Moved{ID: parsed.ID(), Header: parsed.Header(), ReceivedAt: r.ReceivedAt.UTC(), Read: strings.HasPrefix(dir, "read/")}
	place, indexed := places[m.ID]
	switch {
	case bundleOf(m) != dir:
		return refusal.BundleInvalid.New("its container has another id, or is to another seat").WithHint("Nothing was imported. Copy the folder again byte for byte.")
	case !ok || r.Schema != 1 || r.ID != m.ID || m.Check() != nil:
		return refusal.ReceiptCorrupt.New("its receipt is unreadable, or of another message")
	case !indexed:
		place, f.Messages = len(f.Messages), append(f.Messages, m)
	case rowOf(f.Messages[place]) != rowOf(m):
		return refusal.IndexRowConflict.New("its row of the index does not say what its container and its receipt do")
	}
	f.Messages[place], places[m.ID], bodies[m.ID] = m, place, true
	return nil
}

func (f *Folder) readTombstone(file string, places map[envelope.Hash]int) error {
	text, err := f.file(file, "", maxLine)
	t, ok := parse[tombstone](text)
	place, indexed := places[t.ID]
	switch {
	case err != nil:
		return err
	case !ok || t.Life < 0 || t.ExpiredAt.IsZero() || when.Check(t.ExpiredAt, t.ReceivedAt) != nil || file != path.Join("expired", t.To, t.ID.Hex()+".json"):
		return refusal.TombstoneCorrupt.New("it is not the tombstone that its name says")
	case !indexed:
		return refusal.TombstoneUnbound.New("the index has no row for it")
	}
	m := &f.Messages[place]
	m.ExpiredAt, m.Life = t.ExpiredAt, t.Life
	if !bytes.Equal(line(tombstoneOf(*m)), line(t)) {
		return refusal.TombstoneUnbound.New("it does not say what its row of the index does")
	}
	return nil
}

func (f *Folder) readLegacy(dir string, places map[envelope.Hash]int) error {
	provenance, errProvenance := f.file(dir, provenanceFile, maxLine)
	packet, err := f.file(dir, packetFile, legacy.MaxPacket)
	if err := cmp.Or(errProvenance, err); err != nil {
		return err
	}
	var named struct {
		Source envelope.Hash `json:"source_envelope_id"`
	}
	_ = json.Unmarshal(provenance, &named) // Load judges all of it
	var source mail.Moved
	if place, indexed := places[named.Source]; indexed {
		source = f.Messages[place]
	}
	id, _ := envelope.ParseHash("sha256:" + path.Base(dir))
	entry, err := legacy.Load(append(provenance, packet...), id, path.Base(path.Dir(dir)), legacy.Receipt{ID: source.ID, Header: source.Header, ReceivedAt: source.ReceivedAt})
	f.Legacies = append(f.Legacies, Legacy{entry, source})
	return err
}

// Whole returns a message with its container, unless it has expired.
func (f *Folder) Whole(m mail.Moved) (_ mail.Moved, err error) {
	if m.ExpiredAt.IsZero() {
		m.Container, err = f.file(bundleOf(m), containerFile, envelope.MaxContainer)
	}
	return m, err
}

// Object returns one of Held.
func (f *Folder) Object(dir string) (held mail.MovedHeld, err error) {
	text, errReason := f.file(dir, reasonFile, maxLine)
	held.Bytes, err = f.file(dir, objectFile, envelope.MaxContainer)
	if err := cmp.Or(errReason, err); err != nil {
		return held, err
	}
	r, ok := parse[reason](text)
	held.Code = r.Code
	if !ok || r.Schema != 1 || r.ID != quarantineID(held.Bytes) || r.ID.Hex() != path.Base(dir) {
		return held, refusal.QuarantineMisfit.New("its bytes, its reason and its name do not agree")
	}
	return held, held.Check()
}
