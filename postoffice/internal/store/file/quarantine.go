package file

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const droppedFile = "dropped"

// quarantine is a folder of files named NUMBER-HASH, each a JSON line and then the bytes.
type quarantine struct {
	fs  disk.FS
	dir string

	mu      sync.Mutex
	loaded  bool
	synced  bool       // no listed name is one that a failed or killed writer left unsynced
	files   []heldFile // oldest first
	dropped int64
}

type heldFile struct {
	number int64
	id     envelope.Hash
	size   int64
}

func (f heldFile) name() string { return fmt.Sprintf("%010d-%s", f.number, f.id.Hex()) }
func (f heldFile) cost() int64  { return store.HeldCost(f.size) }

// locked runs f on the listing, which is read from disk again after any failure.
func (q *quarantine) locked(f func() error) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.loaded {
		err = q.load()
	}
	if err == nil {
		err = f()
	}
	q.loaded, q.synced = err == nil, q.synced && err == nil
	return err
}

func (q *quarantine) load() error {
	sizes, err := q.fs.List(q.dir)
	q.files = nil
	for name, size := range sizes {
		digits, digest, _ := strings.Cut(name, "-")
		f := heldFile{size: size}
		f.number, _ = strconv.ParseInt(digits, 10, 64)
		f.id, _ = envelope.ParseHash("sha256:" + digest)
		if f.name() == name {
			q.files = append(q.files, f)
		}
	}
	slices.SortFunc(q.files, func(a, b heldFile) int { return cmp.Compare(a.number, b.number) })
	count, errCount := disk.ReadFile(q.fs, filepath.Join(q.dir, droppedFile), 32)
	q.dropped, _ = strconv.ParseInt(string(bytes.TrimSpace(count)), 10, 64)
	return errors.Join(disk.IgnoreMissing(err), disk.IgnoreMissing(errCount))
}

func (q *quarantine) find(id envelope.Hash) int {
	return slices.IndexFunc(q.files, func(f heldFile) bool { return f.id == id })
}

func (q *quarantine) cost() (total int64) {
	for _, f := range q.files {
		total += f.cost()
	}
	return total
}

func (q *quarantine) Hold(_ context.Context, entry postoffice.QuarantineEntry, raw []byte, limit int64) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	data := slices.Concat(line, []byte("\n"), raw)
	return q.locked(func() error {
		if q.find(entry.ID) >= 0 {
			return q.syncNames()
		}
		f := heldFile{number: 1, id: entry.ID, size: int64(len(data))}
		if len(q.files) > 0 {
			f.number += q.files[len(q.files)-1].number
		}
		if err := disk.EnsureDir(q.fs, q.dir); err != nil {
			return err
		}
		if err := disk.Replace(q.fs, filepath.Join(q.dir, f.name()), bytes.NewReader(data)); err != nil {
			return err
		}
		q.files = append(q.files, f)
		return q.evict(limit)
	})
}

func (q *quarantine) syncNames() error {
	if q.synced {
		return nil
	}
	q.synced = true
	return q.fs.SyncDir(q.dir)
}

func (q *quarantine) evict(limit int64) error {
	count := store.Evict(q.files[:len(q.files)-1], heldFile.cost, q.cost()-limit)
	if count == 0 {
		return nil
	}
	for _, f := range q.files[:count] {
		if err := q.remove(f); err != nil {
			return err
		}
	}
	q.files, q.dropped = q.files[count:], q.dropped+int64(count)
	return disk.Replace(q.fs, filepath.Join(q.dir, droppedFile), strings.NewReader(fmt.Sprintln(q.dropped)))
}

func (q *quarantine) remove(f heldFile) error {
	return disk.IgnoreMissing(q.fs.Remove(filepath.Join(q.dir, f.name())))
}

func (q *quarantine) Held(context.Context) (ids []envelope.Hash, held postoffice.Held, err error) {
	err = q.locked(func() error {
		if err := q.load(); err != nil { // an operator may have removed files by hand
			return err
		}
		for _, f := range q.files {
			ids = append(ids, f.id)
		}
		held = postoffice.Held{Entries: len(ids), Bytes: q.cost(), Dropped: q.dropped}
		return nil
	})
	return ids, held, err
}

func (q *quarantine) Entry(
	_ context.Context, id envelope.Hash,
) (entry postoffice.QuarantineEntry, raw []byte, err error) {
	var data []byte
	err = q.locked(func() error {
		i := q.find(id)
		if i < 0 {
			return fs.ErrNotExist
		}
		data, err = disk.ReadFile(q.fs, filepath.Join(q.dir, q.files[i].name()), envelope.MaxContainer+store.HeldBlock)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return entry, nil, store.NotHeld(id)
	} else if err != nil {
		return entry, nil, err
	}
	return store.ReadHeld(id, data)
}

func (q *quarantine) Discard(_ context.Context, ids ...envelope.Hash) error {
	if len(ids) == 0 {
		return nil
	}
	return q.locked(func() error {
		for _, id := range ids {
			if i := q.find(id); i >= 0 {
				if err := q.remove(q.files[i]); err != nil {
					return err
				}
				q.files = slices.Delete(q.files, i, i+1)
			}
		}
		return disk.IgnoreMissing(q.fs.SyncDir(q.dir))
	})
}
