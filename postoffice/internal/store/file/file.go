// Package file is the embedded Store: an office in one folder.
//
//	mail/index.jsonl  the journal, and the only truth
//	mail/index.mirror a second copy of it, up to the last ban or further
//	mail/bags/        containers as delivered
//	derived/mail.db   the tables of index.go, folded from the journal
//	quarantine/       refused bytes, a file each
//	activity/         seats' presence, and the last sweep
//
// Start with tx.go, where each write is an event, and then event.go, which folds events into the tables.
// spec/storage.md defines the formats. The caller keeps other processes out.
package file

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

type (
	view = logstore.View
	tx   = logstore.Tx[event]
)

type fileStore struct {
	log *logstore.Store[event]
	*quarantine
	*activity
	*holds
	store.Arrivals
}

// routine are the events of sending, reading and working, which wait for no mirror. Any other may ban something.
var routine = []string{"delivered", "opened", "spent", "work"}

// JournalPath is the file that grows whenever the office in dir changes.
func JournalPath(dir string) string { return filepath.Join(dir, "mail", "index.jsonl") }

// Create makes an empty store in dir, unless there is one.
func Create(fsys disk.FS, dir string) error { return logstore.Create(fsys, JournalPath(dir)) }

func logIn(fsys disk.FS, dir string) logstore.Config[event] {
	index := filepath.Join(dir, "derived", "mail.db")
	return logstore.Config[event]{FS: fsys, Journal: JournalPath(dir), Index: index, Layout: layout, Fold: fold}
}

// Open opens the store in dir.
func Open(fsys disk.FS, dir string, logger *slog.Logger, spares Spares) (store.Store, error) {
	config := logIn(fsys, dir)
	config.Routine, config.Salvager, config.Begun, config.Log = routine, spares.salvager, spares.Founded, logger
	config.Copied = []string{"work"} // a job whose step is lost would be done twice, or never
	log, err := logstore.Open(config)
	if err != nil {
		return nil, err
	}
	return &fileStore{
		log:        log,
		quarantine: &quarantine{fs: fsys, dir: filepath.Join(dir, "quarantine")},
		activity:   &activity{fs: fsys, dir: filepath.Join(dir, "activity"), written: map[store.Activity]time.Time{}},
		holds:      &holds{fs: fsys, dir: filepath.Join(dir, "activity"), bySeat: map[string][]store.MailHold{}},
	}, nil
}

func (s *fileStore) Close() error { return s.log.Close() }

// query answers from one snapshot of the index. It asks again if the index had to be rebuilt.
func query[T any](s *fileStore, ask func(*derived.View) T) (answer T, err error) {
	err = s.log.Read(func(v *view) error {
		answer = ask(v.View)
		return nil
	})
	return answer, err
}

// Copy hands put the quarantine of the store in dir, and then its mail as of one
// commit. Another process may have the store open.
func Copy(ctx context.Context, fsys disk.FS, dir string, put logstore.Put) (logstore.Copied, error) {
	// The quarantine comes first: an entry that a retry delivers meanwhile is then in one or the other.
	q := &quarantine{fs: fsys, dir: filepath.Join(dir, "quarantine")}
	if err := q.load(); err != nil {
		return logstore.Copied{}, err
	}
	names := []string{droppedFile}
	for _, f := range q.files {
		names = append(names, f.name())
	}
	for _, name := range names {
		path := filepath.Join(q.dir, name)
		data, err := disk.ReadFile(fsys, path, envelope.MaxContainer+store.HeldBlock)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = put(path, int64(len(data)), bytes.NewReader(data))
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return logstore.Copied{}, err
		}
	}
	if _, err := fsys.Size(sweepsPath(dir)); !errors.Is(err, fs.ErrNotExist) {
		if err := errors.Join(err, put(sweepsPath(dir), 0, bytes.NewReader(nil))); err != nil {
			return logstore.Copied{}, err
		}
	}
	return logstore.Copy(ctx, logIn(fsys, dir), put)
}
