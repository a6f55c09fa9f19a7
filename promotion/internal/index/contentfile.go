package index

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

const (
	// batchSize is the most entries that a ContentFile takes in with one write.
	batchSize    = 2000
	flushOnClose = 32 // more are dearer to take in again than to write

	startedKey derived.Key = "x" // how many erasures the log had when the file was started
)

// ContentFile holds tables that are made from content. It is apart from the log's index so that an erasure can
// delete it whole, since bbolt keeps what is deleted from it. It follows the log only when it is asked.
// The caller locks it before it takes a snapshot of the log, so that the file never sees an older one than before.
type ContentFile struct {
	sync.Mutex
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

// Feed is a list of the log that a ContentFile follows.
type Feed struct {
	List  derived.Key
	Cover derived.Key // where the file notes the position to go on from, and the id of the last entry taken in
	// Take enters the next entries, of which there are at most batchSize.
	Take func(*derived.Batch, []Entry)
	// OneStep takes in only one batch, for a reader that would rather have old tables than wait.
	OneStep bool
}

// step enters one batch, and says how many entries that had.
func (feed Feed) step(b *derived.Batch, r *Reader) (int, error) {
	cover, _ := b.Fields(feed.Cover)
	next, last := cover.Int(), cover.Text()
	if next > r.Size() || next > 0 && r.At(next-1).ID.Hex() != last {
		return 0, fmt.Errorf("%w: it was made from another log", derived.ErrDamaged)
	}
	body := r.Body
	defer func() { r.Body = body }()
	r.Body = r.InOrder()
	var batch []Entry
	for position := range Positions(r.View, feed.List, next) {
		e := r.At(position)
		batch, next, last = append(batch, e), position+1, e.ID.Hex()
		if len(batch) == batchSize {
			break
		}
	}
	feed.Take(b, batch)
	b.Put(feed.Cover, derived.Record(nil).Int(next).Text(last))
	return len(batch), r.Unreached
}

// Use brings the file up to r's snapshot of a feed, and then calls read. If the file is damaged it starts anew.
func (f *ContentFile) Use(r *Reader, feed Feed, read func(*derived.View)) (err error) {
	for range 2 {
		err = f.follow(r, feed)
		if err == nil {
			err = f.db.Read(func(v *derived.View) error {
				read(v)
				return nil
			})
		}
		if !errors.Is(err, derived.ErrDamaged) {
			break
		}
		err = cmp.Or(f.Drop(), err) // if it comes again, it is the log's index that is damaged
	}
	return err
}

func (f *ContentFile) follow(r *Reader, feed Feed) error {
	err := f.Forget(r.View)
	if err == nil && f.db == nil {
		f.db, err = derived.Create(f.Path, f.Layout)
		if disk.Full(err) {
			f.db, err = derived.Scratch(), nil
		}
	}
	for taken := batchSize; taken == batchSize && err == nil; {
		err = f.db.Write(func(b *derived.Batch) (err error) {
			b.Put(startedKey, derived.Record(nil).Int(Number(r.View, ErasuresKey)))
			taken, err = feed.step(b, r)
			return err
		})
		f.unflushed += taken
		if err == nil && f.unflushed >= 4*batchSize {
			f.unflushed = 0
			_ = f.db.Flush(nil) // the changes stay in memory
		}
		if feed.OneStep {
			break
		}
	}
	return err
}
