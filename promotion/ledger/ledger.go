// Package ledger is the office's memory: one append-only Merkle log of entries
// that seats signed, with signed checkpoints. Everything that it answers is a
// fold over that log. Verify and CheckReceipt need no office, only its public key.
//
// spec/ledger.md defines the formats.
//
// An auditor starts with [Verify], and an office with [In].
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/repeats"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"golang.org/x/mod/sumdb/tlog"
)

var none envelope.Hash

// reader describes what one space holds.
type reader struct{ index.Reader }

// event is one line of the journal: a leaf with the places of its new content, a checkpoint, or bars.
type event struct {
	Leaf       json.RawMessage `json:"leaf,omitempty"`
	Bodies     []body          `json:"bodies,omitempty"`
	Checkpoint Checkpoint      `json:"checkpoint,omitempty"`
	Bars       *erasure.Bars   `json:"bars,omitempty"`
}

type body struct {
	Digest envelope.Hash `json:"digest"`
	logstore.Place
}

func foldEvent(b *logstore.Batch, ev event) error {
	if ev.Checkpoint != "" {
		b.Put(index.CheckpointKey, []byte(ev.Checkpoint))
		return nil
	}
	if ev.Bars != nil {
		ev.Bars.Fold(b.Batch)
		return nil
	}
	_, e, err := index.ParseLeaf(ev.Leaf, 0)
	if err != nil {
		return err
	}
	erases, err := fold(b.Batch, ev.Leaf, tlog.RecordHash(ev.Leaf), e)
	s := index.In(b.View, e.Space)
	if err == nil && e.Space != "" { // here and not in fold, as an auditor has no use for those lists
		e.Position = s.Size() - 1
		memories.Track(b.Batch, e)
	}
	charge(b.Batch, e.Seat, int64(len(ev.Leaf))+entryOverhead)
	for _, body := range ev.Bodies {
		chargeContent(b.Batch, s.ContentKey(body.Digest), e.Seat, body.Size)
		b.Hold(s.ContentKey(body.Digest), body.Place)
	}
	for _, digest := range erases {
		refund(b.Batch, s.ContentKey(digest))
		b.Release(s.ContentKey(digest))
	}
	return err
}

// Ledger is the ledger of an office, in its folder or in a Database. It opens its files at first
// use, so mail neither waits for it nor suffers its damage. It is safe for
// concurrent use; the caller keeps other processes out, and decides who may read.
type Ledger struct {
	// Statements, if set, gives the office's own list, which stands in for statements that a damaged log has lost.
	Statements func() []roster.Statement

	fs  disk.FS
	dir string
	log *slog.Logger

	backend
	recaller memories.Recaller // search, unless RankWith has put a database before it
	cache    contentCache      // stays empty unless the content is in a Database

	opening sync.Mutex
	opened  atomic.Pointer[store]

	mu    sync.Mutex
	seats knownSeats // a cache

	search memories.Search
	gists  index.ContentFile
}

// newLedger returns one without a backend. prefix starts the names of the files that are made from content.
func newLedger(fsys disk.FS, dir string, log *slog.Logger, prefix string) *Ledger {
	l := &Ledger{fs: fsys, dir: dir, log: log}
	l.recaller = &l.search
	start := filepath.Join(l.dir, "derived") + string(filepath.Separator) + prefix
	l.search.ContentFile = &index.ContentFile{Path: start + "search.db", Layout: memories.Layout}
	l.gists.Path, l.gists.Layout = start+"repeats.db", repeats.Layout
	return l
}

// eachContentFile takes its turn with each file that is made from content.
func (l *Ledger) eachContentFile(do func(*index.ContentFile) error) error {
	inTurn := func(file *index.ContentFile) error {
		file.Lock()
		defer file.Unlock()
		return do(file)
	}
	return errors.Join(inTurn(l.search.ContentFile), inTurn(&l.gists))
}

func (l *Ledger) open() (store, error) {
	l.opening.Lock()
	defer l.opening.Unlock()
	if opened := l.opened.Load(); opened != nil {
		return *opened, nil
	}
	s, err := l.openLog()
	if err != nil {
		return nil, err
	}
	l.opened.Store(&s)
	return s, nil
}

// Close waits for work in progress and closes the files.
func (l *Ledger) Close() error {
	l.opening.Lock()
	store := l.opened.Load()
	l.opening.Unlock()
	if store == nil {
		return nil
	}
	l.search.Lock()
	defer l.search.Unlock()
	l.gists.Lock()
	defer l.gists.Unlock()
	return errors.Join(l.search.Close(), l.gists.Close(), (*store).Close())
}

// knownSeats is a roster with the leaf of its last statement. Statements are chained, so it is good for any
// log that has that leaf. Their count would not do: a commit can fail, and a failover put another in its place.
type knownSeats struct {
	roster.Roster
	position int64
	leaf     string
}

// seatsOf returns the roster that the statements in v give.
func (l *Ledger) seatsOf(v *derived.View) (roster.Roster, error) {
	l.mu.Lock()
	known := l.seats
	l.mu.Unlock()
	if leaf, _ := v.Get(index.LeafTable.Int(known.position)); string(leaf) != known.leaf {
		known = knownSeats{}
	}
	if known.Count() == index.Log(v).Count() {
		return known.Roster, nil
	}
	var statements []roster.Statement
	for _, position := range slices.Collect(index.Positions(v, index.StatementList, 0))[known.Count():] {
		leaf, _ := index.LeafAt(v, position)
		statements, known.position = append(statements, *leaf.Statement), position
	}
	seats, err := known.With(statements)
	if err == nil {
		leaf, _ := v.Get(index.LeafTable.Int(known.position))
		l.mu.Lock()
		l.seats = knownSeats{seats, known.position, string(leaf)}
		l.mu.Unlock()
	}
	return seats, err
}

// read answers from one snapshot of a space. As the store may run it twice, answer keeps nothing.
func read[T any](l *Ledger, name string, answer func(*reader) (T, error)) (value T, err error) {
	store, err := l.open()
	if err != nil {
		return value, err
	}
	err = store.Read(func(v *logstore.View) (err error) {
		r := &reader{index.Reader{Space: index.In(v.View, name).Remembering()}}
		l.contentIn(v, &r.Reader)
		if r.Seats, err = l.seatsOf(v.View); err != nil {
			return err
		}
		value, err = answer(r)
		return cmp.Or(err, r.Err)
	})
	return value, err
}

func checkpointOf(v *derived.View) Checkpoint {
	text, _ := v.Get(index.CheckpointKey)
	return Checkpoint(text)
}

// Head returns the newest checkpoint and, if the log has that many leaves, the
// proof that it extends the checkpoint of an earlier size. It leaves Key to the caller.
func (l *Ledger) Head(earlier int64) (Head, error) {
	return read(l, "", func(r *reader) (head Head, err error) {
		head.Checkpoint = checkpointOf(r.View)
		if earlier > 0 && earlier <= r.Size() {
			head.Proof, err = tlog.ProveTree(r.Size(), earlier, r.Space)
		}
		return head, err
	})
}

// FinishErasing removes from the files whatever content an interrupted erasure left. It waits for a Copy to end.
// With a Database it costs one query when there is nothing to do, and finds what other daemons have erased.
func (l *Ledger) FinishErasing(ctx context.Context) error {
	store, err := l.open()
	if err != nil {
		return err
	}
	failures := store.EraseNow(ctx)
	err = l.eachContentFile(func(file *index.ContentFile) error {
		return store.Read(func(v *logstore.View) error {
			l.cache.follow(v)
			return file.Forget(v.View)
		})
	})
	return errors.Join(append(failures, err)...)
}
