package saimail

import (
	"cmp"
	"os"
	"path"
	"path/filepath"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

// Writer makes a folder beside its place, and moves it there once it is whole. It keeps its first failure for Publish.
type Writer struct {
	dir, staging string
	index        *os.File
	seats        map[string]bool
	err          error
}

// NewWriter refuses a place that holds anything.
func NewWriter(dir string) (*Writer, error) {
	dir, err := filepath.Abs(dir)
	if held, errRead := os.ReadDir(dir); len(held) > 0 || disk.IgnoreMissing(errRead) != nil {
		return nil, refusal.OutputFailed.New("%s is in the way", dir).WithHint("Name a folder that is new or empty.")
	}
	w := &Writer{dir: dir, seats: map[string]bool{}}
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(dir), 0o700)); err == nil {
		w.staging, err = os.MkdirTemp(filepath.Dir(dir), ".saimail-")
	}
	if err != nil {
		return nil, refusal.OutputFailed.New("%v", err)
	}
	for _, name := range []string{"inbox", "read", "expired", "quarantine", "promoted"} {
		w.folder(name)
	}
	w.file("", "index.lock", []byte{0})
	w.file("", "lifecycle.lock", []byte{0})
	return w, nil
}

func (w *Writer) folder(name string) {
	w.err = cmp.Or(w.err, os.MkdirAll(filepath.Join(w.staging, name), 0o700))
}

func (w *Writer) file(dir, name string, data []byte) {
	w.folder(dir)
	w.err = cmp.Or(w.err, os.WriteFile(filepath.Join(w.staging, dir, name), data, 0o600))
}

// Message adds a row, and a bundle or a tombstone.
func (w *Writer) Message(m mail.Moved) {
	if w.err = cmp.Or(w.err, m.Check()); w.err == nil && w.index == nil {
		w.index, w.err = os.OpenFile(filepath.Join(w.staging, indexFile), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if w.err != nil {
		return
	}
	_, w.err = w.index.Write(line(rowOf(m)))
	if !w.seats[m.To] {
		w.seats[m.To] = true
		w.folder(path.Join("inbox", m.To))
		w.folder(path.Join("read", m.To))
		w.folder(path.Join("expired", m.To))
	}
	if !m.ExpiredAt.IsZero() {
		w.file(path.Join("expired", m.To), m.ID.Hex()+".json", line(tombstoneOf(m)))
		return
	}
	w.file(bundleOf(m), containerFile, m.Container)
	w.file(bundleOf(m), receiptFile, line(receipt{m.ID, m.ReceivedAt.UTC(), 1}))
}

// Held adds an entry to the quarantine.
func (w *Writer) Held(held mail.MovedHeld) {
	id := quarantineID(held.Bytes)
	w.file(path.Join("quarantine", id.Hex()), objectFile, held.Bytes)
	w.file(path.Join("quarantine", id.Hex()), reasonFile, line(reason{id, held.Code, 1}))
}

// Legacy adds an entry, in the clear, for a seat that is enrolled.
func (w *Writer) Legacy(seat string, entry legacy.Entry) {
	w.file(path.Join("legacy", seat, entry.ID().Hex()), provenanceFile, entry.Provenance())
	w.file(path.Join("legacy", seat, entry.ID().Hex()), packetFile, entry.Packet().Bytes())
}

// Publish moves the folder to its place. After any failure, the caller's too, it removes it instead.
func (w *Writer) Publish(failed error) error {
	if w.index != nil {
		w.err = cmp.Or(w.err, w.index.Close())
	}
	if failed == nil && w.err == nil {
		_ = os.Remove(w.dir) // if it is there and empty
		w.err = os.Rename(w.staging, w.dir)
	}
	_ = os.RemoveAll(w.staging) // what is left is named as staging
	if failed == nil && w.err != nil {
		return refusal.OutputFailed.New("%v", w.err)
	}
	return failed
}
