package file

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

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
