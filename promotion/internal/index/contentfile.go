package index

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

const (
	// BatchSize is the most entries that a ContentFile takes in with one write.
	BatchSize    = 2000
	flushOnClose = 32 // more are dearer to take in again than to write

	startedKey derived.Key = "x" // how many erasures the log had when the file was started
)

// ContentFile holds tables that are made from content. It is apart from the log's index so that an erasure can
// delete it whole, since bbolt keeps what is deleted from it. It follows the log only when it is asked.
// The caller makes calls take turns, and never gives it an older snapshot of the log than before.
type ContentFile struct {
	Path   string
	Layout string // must change whenever its tables do

	db        *derived.Index
	unflushed int
	disowned  atomic.Bool
}

// Disown says that the log has been replaced, so the file may hold the words of another. It need not wait its turn.
func (f *ContentFile) Disown() {
	f.disowned.Store(true)
	_ = os.Remove(f.Path) // Forget tries again
}

// Close writes what is worth keeping.
func (f *ContentFile) Close() error {
	if f.db == nil {
		return nil
	}
	if f.unflushed > flushOnClose {
		_ = f.db.Flush(nil) // the log has it all
	}
	db := f.db
	f.db, f.unflushed = nil, 0
	return db.Close()
}

// Drop deletes the file.
func (f *ContentFile) Drop() error {
	f.unflushed = 0
	_ = f.Close() // it may be too damaged to close
	err := os.Remove(f.Path)
	if err == nil { // or power loss could bring back what was erased
		err = disk.OS{}.SyncDir(filepath.Dir(f.Path))
	}
	return disk.IgnoreMissing(err)
}

// Forget deletes the file if the log has erased anything since it was started.
func (f *ContentFile) Forget(log *derived.View) (err error) {
	if f.disowned.Swap(false) {
		err = f.Drop()
		if err != nil {
			f.disowned.Store(true)
		}
		return err
	}
	_, missing := os.Stat(f.Path)
	if f.db == nil && missing == nil {
		f.db, err = derived.Open(f.Path, f.Layout)
	}
	current := f.db == nil && err == nil
	if f.db != nil {
		err = f.db.Read(func(v *derived.View) error {
			started, found := v.Fields(startedKey)
			current = found && started.Int() == Number(log, ErasuresKey)
			return nil
		})
	}
	if current && err == nil {
		return nil
	}
	return f.Drop()
}

// Take enters at most BatchSize more entries of the log, and says how many.
type Take func(*derived.Batch) (taken int, err error)

// Use calls take until it enters less than a whole batch, and then read. If the file is damaged it starts anew.
func (f *ContentFile) Use(log *derived.View, take Take, read func(*derived.View) error) (err error) {
	for range 2 {
		err = f.follow(log, take)
		if err == nil {
			err = f.db.Read(read)
		}
		if !errors.Is(err, derived.ErrDamaged) {
			break
		}
		err = cmp.Or(f.Drop(), err) // if it comes again, it is the log's index that is damaged
	}
	return err
}

func (f *ContentFile) follow(log *derived.View, take Take) error {
	err := f.Forget(log)
	if err == nil && f.db == nil {
		f.db, err = derived.Create(f.Path, f.Layout)
		if disk.Full(err) {
			f.db, err = derived.Scratch(), nil
		}
	}
	for taken := BatchSize; taken == BatchSize && err == nil; {
		err = f.db.Write(func(b *derived.Batch) (err error) {
			b.Put(startedKey, derived.Record(nil).Int(Number(log, ErasuresKey)))
			taken, err = take(b)
			return err
		})
		f.unflushed += taken
		if err == nil && f.unflushed >= 4*BatchSize {
			f.unflushed = 0
			_ = f.db.Flush(nil) // the changes stay in memory
		}
	}
	return err
}
