package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	format = "saipost-backup 1"

	labelName   = "saipost-backup.json"
	digestsName = "SHA256SUMS"
	keysName    = "keys.sealed"

	maxLabel = 4 << 10
	// maxMembers is a full quarantine of the smallest entries, and a terabyte of bags.
	maxMembers = 400_000
	tarBlock   = 512
)

// label is an archive's first member.
type label struct {
	Format       string        `json:"format"`
	OfficeFormat string        `json:"office_format"`
	Office       envelope.Hash `json:"office"`
	TakenAt      time.Time     `json:"taken_at"`
}

// digests is an archive's last member, as sha256sum writes it.
type digests struct {
	text    bytes.Buffer
	members int
}

// add lists a member with the digest of all that use reads from content.
func (d *digests) add(name string, content io.Reader, use func(io.Reader) error) error {
	d.members++
	if d.members > maxMembers {
		return refusal.BackupUnsafe.New("a backup holds at most %d files", maxMembers)
	}
	sum := sha256.New()
	err := use(io.TeeReader(content, sum))
	fmt.Fprintf(&d.text, "%x  %s\n", sum.Sum(nil), name)
	return err
}

type writer struct {
	tar     *tar.Writer
	at      time.Time
	digests digests
}

func newWriter(out io.Writer, l label) (*writer, error) {
	w := &writer{tar: tar.NewWriter(out), at: l.TakenAt}
	text, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	return w, w.putBytes(labelName, append(text, '\n'))
}

func (w *writer) write(name string, size int64, content io.Reader) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.at, Format: tar.FormatGNU}); err != nil {
		return err
	}
	if _, err := io.CopyN(w.tar, content, size); err != nil {
		return fmt.Errorf("copy %s: %w", name, err)
	}
	return nil
}

func (w *writer) put(name string, size int64, content io.Reader) error {
	return w.digests.add(name, content, func(r io.Reader) error { return w.write(name, size, r) })
}

func (w *writer) putBytes(name string, data []byte) error {
	return w.put(name, int64(len(data)), bytes.NewReader(data))
}

func (w *writer) close() error {
	if err := w.write(digestsName, int64(w.digests.text.Len()), &w.digests.text); err != nil {
		return err
	}
	return w.tar.Close()
}

// reader takes an archive from its start to its end.
type reader struct {
	name    string // for messages
	in      io.Reader
	tar     *tar.Reader
	digests digests
	label   label
}

// newReader reads the label, and refuses any file that does not start with one.
func newReader(name string, in io.Reader, officeFormat string) (*reader, error) {
	r := &reader{name: name, in: in, tar: tar.NewReader(in)}
	header, err := r.tar.Next()
	if err != nil || header.Name != labelName || header.Size > maxLabel {
		return nil, refusal.NotABackup.New("%s does not start as a Saipost backup does", name)
	}
	var text []byte
	if err := r.digests.add(labelName, r.tar, func(content io.Reader) (err error) { text, err = io.ReadAll(content); return err }); err != nil {
		return nil, r.failed(err, labelName)
	}
	err = json.Unmarshal(text, &r.label)
	switch l := r.label; {
	case l.Format != format && strings.HasPrefix(l.Format, "saipost-backup ") || err == nil && l.Format == format && l.OfficeFormat != officeFormat:
		return nil, refusal.UnknownFormat.New("%s is a %s of a %s, and this saipost reads a %q of a %q", name, refusal.Quote(l.Format), refusal.Quote(l.OfficeFormat), format, officeFormat)
	case err != nil || l.Format != format:
		return nil, refusal.BackupDamaged.New("the label of %s is damaged", name)
	}
	return r, nil
}

func (r *reader) failed(err error, near string) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return refusal.BackupTruncated.New("%s is cut short, in or after %s", r.name, near)
	case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong):
		return refusal.BackupDamaged.New("%s is damaged after %s", r.name, near)
	}
	return err
}

// each hands use every member, which it must read whole. Only a nil error vouches for what use was given.
func (r *reader) each(use func(name string, size int64, content io.Reader) error) error {
	for last := labelName; ; {
		header, err := r.tar.Next()
		switch {
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return r.failed(err, last)
		// Extended records could describe a sparse file, far larger than the archive.
		case header.Typeflag != tar.TypeReg || len(header.PAXRecords) > 0 || header.Name != digestsName && !memberName().MatchString(header.Name):
			return refusal.BackupUnsafe.New("%s holds %s, which is no plain file of a backup", r.name, refusal.Quote(header.Name))
		case header.Name == digestsName:
			return r.finish(header.Size)
		}
		last = header.Name
		if err := r.digests.add(last, r.tar, func(content io.Reader) error { return use(last, header.Size, content) }); err != nil {
			return r.failed(err, last)
		}
	}
}

// finish compares the digests, and demands the archive's end after them.
func (r *reader) finish(size int64) error {
	listed, err := io.ReadAll(io.LimitReader(r.tar, int64(r.digests.text.Len())))
	if err != nil {
		return r.failed(err, digestsName)
	}
	for line := range bytes.Lines(r.digests.text.Bytes()) {
		var same bool
		if listed, same = bytes.CutPrefix(listed, line); !same {
			return refusal.BackupDamaged.New("in %s, %s does not have the digest that is listed for it", r.name, bytes.Fields(line)[1])
		}
	}
	if size != int64(r.digests.text.Len()) {
		return refusal.BackupDamaged.New("%s lacks a file that its digests list", r.name)
	}
	// Package tar takes an archive without its two closing blocks for a whole one.
	padding := -size&(tarBlock-1) + 2*tarBlock
	rest, err := io.ReadAll(io.LimitReader(r.in, padding+1))
	switch {
	case err != nil:
		return err
	case int64(len(rest)) < padding:
		return r.failed(io.ErrUnexpectedEOF, digestsName)
	case !bytes.Equal(rest, make([]byte, padding)):
		return refusal.BackupDamaged.New("%s has other bytes after its end", r.name)
	}
	return nil
}
