// Package backup copies a working office into one file, and makes an office of
// that file again. It works on the office's folder, with or without a daemon.
// spec/backup.md defines the archive.
package backup

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/store/file"
	"github.com/saipost/saipost/promotion/ledger"
)

const bufferSize = 256 << 10

var quiet = slog.New(slog.DiscardHandler)

// Office is what a backup asks of the working office, through its daemon if one runs.
type Office interface {
	OfficeKey(context.Context) (envelope.VerifyingKey, error)
	FinishErasing(context.Context) error
}

// Take writes a backup to path, which appears only when it is whole and synced, and is never replaced.
// With ask, it puts the key files in the archive, encrypted under the passphrase that ask returns.
func Take(
	ctx context.Context, h home.Home, running Office, path string, ask func() (string, error),
) (taken postoffice.Backup, err error) {
	if err := checkNew(path); err != nil { // first, so that nobody types a passphrase in vain
		return taken, err
	}
	var passphrase string
	if ask != nil {
		passphrase, err = ask()
		if err := cmp.Or(err, keys.CheckPassphrase(passphrase)); err != nil {
			return taken, err
		}
	}
	if h.InDatabase() {
		return taken, refusal.OfficeInDatabase.New("the office of %s lives in PostgreSQL, so its folder has nothing to back up but keys/", h.Dir()).
			WithHint("Use pg_dump or pg_basebackup, and keep a copy of keys/. Or move the office into its folder with `saipost migrate --back`.")
	}
	key, err := running.OfficeKey(ctx)
	if err != nil {
		return taken, err
	}
	taken = postoffice.Backup{File: path, Office: key.ID(), TakenAt: time.Now().UTC().Truncate(time.Second), WithKeys: passphrase != ""}
	taken.Bytes, err = writeNew(h.FS(), path, func(out io.Writer) error {
		w, err := newWriter(out, label{Format: format, OfficeFormat: home.Format, Office: taken.Office, TakenAt: taken.TakenAt})
		if err == nil {
			err = copyOffice(ctx, h, w, &taken)
			progress.Report(ctx, progress.Step{})
			_ = running.FinishErasing(ctx) // what this cannot erase, the next sweep does or reports
		}
		if err == nil && taken.WithKeys { // last, so that they are no older than the roster
			taken.InKeyring, err = copyKeys(h.Keys(), w, passphrase)
		}
		if err != nil {
			return err
		}
		return w.close()
	})
	return taken, err
}

// copyOffice takes the ledger before the mail. It copies the roster from the mail, so is never ahead of mail that is cut later.
func copyOffice(ctx context.Context, h home.Home, w *writer, taken *postoffice.Backup) error {
	put := func(path string, size int64, content io.Reader) error {
		name, err := filepath.Rel(h.Dir(), path)
		if err != nil {
			return err
		}
		return w.put(filepath.ToSlash(name), size, content)
	}
	for _, folder := range folders { // before the mail, so that what is sent meanwhile is in the outbox or an inbox
		if err := copyFolder(ctx, h, w, folder); err != nil {
			return err
		}
	}
	memory, err := ledger.In(h.FS(), h.Dir(), quiet).Copy(ctx, put)
	if err != nil {
		return err
	}
	mail, err := file.Copy(ctx, h.FS(), h.Dir(), put)
	if err != nil {
		return err
	}
	taken.LedgerCommits, taken.MailCommits, taken.ShortBags = memory.Commits, mail.Commits, slices.Concat(memory.Short, mail.Short)
	if err := disk.IgnoreMissing(copyFile(h, w, auditName)); err != nil {
		return err
	}
	taken.Strays = Strays(h.Dir())
	return copySettings(h, w)
}

func copyKeys(dir keys.Dir, w *writer, passphrase string) (inKeyring []string, err error) {
	bundle, err := dir.Bundle()
	if err != nil {
		return nil, err
	}
	sealed, err := bundle.Seal(passphrase)
	if err != nil {
		return nil, err
	}
	inKeyring, err = keyringSeats(dir)
	return inKeyring, cmp.Or(err, w.putBytes(keysName, sealed))
}

func keyringSeats(dir keys.Dir) (inKeyring []string, err error) {
	seats, err := dir.Seats()
	for _, seat := range seats {
		if custody, _ := dir.Custody(seat); custody == keys.Keyring {
			inKeyring = append(inKeyring, seat)
		}
	}
	return inKeyring, err
}

func checkNew(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return refusal.BackupExists.New("%s exists", path)
	}
	return nil
}

func writeNew(fsys disk.FS, path string, fill func(io.Writer) error) (size int64, err error) {
	partial := filepath.Join(filepath.Dir(path), ".saipost-backup-"+rand.Text()+".partial")
	f, err := fsys.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if disk.Full(err) || errors.Is(err, syscall.EIO) {
		return 0, err
	} else if err != nil {
		return 0, refusal.OutputFailed.New("cannot write %s: %v", path, errors.Unwrap(err)).WithHint("Name a new file in a folder that you can write to.")
	}
	defer func() { _, _ = f.Close(), fsys.Remove(partial) }() // by now it has its real name, or is of no use
	out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), bufferSize)
	if err := fill(out); err != nil {
		return 0, err
	}
	if err := cmp.Or(out.Flush(), f.Sync()); err != nil {
		return 0, err
	}
	size, err = f.Size()
	if err := cmp.Or(err, f.Close()); err != nil {
		return 0, err
	}
	// Unlike a rename, a link cannot replace. Some file systems, such as FAT, have none.
	if err = fsys.Link(partial, path); err != nil {
		if err = checkNew(path); err == nil {
			err = fsys.Rename(partial, path)
		}
	}
	if err != nil {
		return 0, err
	}
	if err := fsys.SyncDir(filepath.Dir(path)); err != nil { // a name that may not last would only stop the next try
		return 0, errors.Join(err, fsys.Remove(path))
	}
	return size, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
