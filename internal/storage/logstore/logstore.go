// Package logstore keeps a journal of events, the bodies that they refer to,
// and an index folded from them, as one crash-safe store.
//
// What must hold:
//   - The journal is the truth. The index is a pure function of it, and is
//     rebuilt whenever it is missing, stale or damaged.
//   - A commit writes its bodies, syncs, appends its events, syncs, and only
//     then is seen by readers or acknowledged.
//   - A commit that is not routine is also synced in the journal's mirror,
//     with all before it, so that no one damaged place can undo it.
//   - Bodies live in bag files alone, so that erasing one leaves no copy.
//   - A store that needs a damaged part of its journal answers from what is
//     left, and changes nothing until it is repaired.
//
// Start at [Log]. [Open] gives one in files, whose caller holds a lock that keeps other processes out.
// [Follow] gives the same index over a log that several processes share.
package logstore

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/repair"
)

const (
	// flushEvery bounds, in events, both the index's memory and the replay after a crash.
	flushEvery = 8192
	// flushWhileBuilding is the same for an index that nobody reads yet.
	flushWhileBuilding = 4 * flushEvery
	// flushOnClose is the tail, in events, that is cheaper for the next opener to replay than to flush.
	flushOnClose = 32
)

// Config says where a store lives and what its events mean. E is marshalled
// as a JSON object, whose first member must not start with "bag_" or be "commit".
type Config[E any] struct {
	FS      disk.FS
	Journal string // bags/ and the reserve are beside it
	Index   string // always on the real file system: bbolt maps it
	Layout  string // names the index's tables; a new name has every index rebuilt
	// Fold applies one event to the index. Tables that start with an upper-case letter are the store's own.
	Fold func(*Batch, E) error
	// Routine names, by their first members, the events whose loss the owner can bear. A commit of those alone
	// does not wait for the mirror. If it is empty, every commit does.
	Routine []string
	// Copied names those of Routine that are still written to the mirror before they are acknowledged, with no sync.
	// So it takes both damage and power loss to undo one.
	Copied []string
	// Salvager is called only when the journal is damaged.
	Salvager func() Salvager[E]
	Log      *slog.Logger
	// Strict reports even a corrupt closing line, which could be written again, as damage.
	Strict bool
	// Begun says that the journal has had a commit, so that an empty one is damage even if its mark is lost too.
	Begun bool
	// BrokenHint says what to do about a break in the chain of a Shared log.
	BrokenHint string
}

// name is the journal's folder and file, as people know it.
func (c Config[E]) name() string {
	return filepath.Base(filepath.Dir(c.Journal)) + "/" + filepath.Base(c.Journal)
}

// folded is an index, and the turns that its readers and its writer take, wherever the log is.
type folded[E any] struct {
	config Config[E]
	// replaceIndex is for an index that has proved damaged, or to be of another history. The caller is the writer.
	replaceIndex func(why error) error

	// readers is held shared by each Read, and exclusively to replace the index or outwait them.
	readers sync.RWMutex
	index   *derived.Index
	closed  bool

	queueMu sync.Mutex
	queue   []request[E]

	checkMu sync.Mutex

	// writer holds one token, which guards unflushed and all writing.
	writer    chan struct{}
	unflushed int
}

func newFolded[E any](config Config[E]) folded[E] {
	return folded[E]{config: config, writer: make(chan struct{}, 1)}
}

// Store is a Log in files.
type Store[E any] struct {
	folded[E]
	journal *journal.Journal
	bags    *bags
	damage  atomic.Pointer[error]
	behind  mirrorFault // guarded by writer
}

func newStore[E any](config Config[E]) *Store[E] {
	s := &Store[E]{folded: newFolded(config), bags: newBags(config.FS, filepath.Dir(config.Journal))}
	s.replaceIndex = s.rebuildIndex
	return s
}

// Create makes an empty store at the journal's path, unless there is one.
func Create(fsys disk.FS, journalPath string) error {
	b := newBags(fsys, filepath.Dir(journalPath))
	if err := disk.EnsureDir(fsys, b.dir); err != nil {
		return err
	}
	if err := b.holdReserve(); err != nil {
		return err
	}
	return journal.Create(fsys, journalPath)
}

// Open opens a store, recovers from a torn last commit, and brings the index up to date.
func Open[E any](config Config[E]) (*Store[E], error) {
	if err := repair.Install(config.FS, config.Journal, config.forgetIndex); err != nil {
		return nil, err
	}
	s := newStore(config)
	var err error
	var toMirror journal.Position
	s.journal, err = journal.Open(config.FS, config.Journal)
	if err == nil {
		s.journal.Strict = config.Strict
		toMirror, err = s.catchUp()
		if errors.Is(err, derived.ErrDamaged) {
			err = s.rebuild(err, s.recoverJournal)
			toMirror = s.journal.End()
		}
	}
	if err == nil && config.Begun && s.journal.End().Commit == 0 {
		err = refusal.JournalDamaged.New("%s is empty", config.name())
	}
	if errors.Is(err, refusal.JournalDamaged) {
		err = s.degrade(err)
	}
	if disk.Full(err) && s.journal != nil && !s.journal.Failed() {
		err = s.openInMemory()
		toMirror = s.journal.End()
	}
	if err != nil {
		return nil, errors.Join(err, s.closeFiles())
	}
	s.mirrorOnOpening(toMirror)
	return s, nil
}

// openInMemory folds the whole journal into an index without a file, so that a full disk can be read and freed.
func (s *Store[E]) openInMemory() error {
	if s.index != nil {
		_ = s.index.Close() // it is being thrown away
	}
	s.index, s.unflushed = derived.Scratch(), 0
	return s.recoverJournal(func(events [][]byte, end journal.Position) error { return s.fold(s.index, events, end) })
}

// Read implements [Log].
func (s *Store[E]) Read(read func(*View) error) error {
	return s.read(func(index *derived.Index) error {
		return index.Read(func(v *derived.View) error { return read(s.bags.view(v)) })
	})
}

// read lends use the index, and again after a rebuild if that proves damaged.
func (s *folded[E]) read(use func(*derived.Index) error) error {
	index, err := s.tryRead(use)
	if !errors.Is(err, derived.ErrDamaged) {
		return err
	}
	err = s.exclusive(func() error {
		if s.index != index {
			return nil // another reader has rebuilt it
		}
		return s.replaceIndex(err)
	})
	if err == nil {
		_, err = s.tryRead(use)
	}
	return err
}

func (s *folded[E]) tryRead(use func(*derived.Index) error) (*derived.Index, error) {
	s.readers.RLock()
	defer s.readers.RUnlock()
	if s.closed {
		return nil, errClosed
	}
	return s.index, use(s.index)
}

var errClosed = refusal.OfficeBusy.New("the office is closing")

// exclusive runs f while nothing else writes.
func (s *folded[E]) exclusive(f func() error) error {
	return s.exclusiveWithin(context.Background(), f)
}

// exclusiveWithin is exclusive, but gives up waiting when ctx ends.
func (s *folded[E]) exclusiveWithin(ctx context.Context, f func() error) error {
	select {
	case s.writer <- struct{}{}:
		defer func() { <-s.writer }()
	case <-ctx.Done():
		return refusal.OfficeBusy.New("something has been holding up all writes to %s", s.config.name())
	}
	if s.closed {
		return errClosed
	}
	return f()
}

// rebuildingIfDamaged runs f, and again after a rebuild if it finds the index damaged.
// The caller is the writer.
func (s *folded[E]) rebuildingIfDamaged(f func() error) error {
	err := f()
	if !errors.Is(err, derived.ErrDamaged) {
		return err
	}
	if err := s.replaceIndex(err); err != nil {
		return err
	}
	return f()
}

// flush may fail without harm: the journal holds everything, and the changes stay in memory.
// The mirror follows, so that no later commit has much to copy.
func (s *Store[E]) flush(how func(*derived.Index, []byte) error) {
	s.mirror()
	err := s.rebuildingIfDamaged(func() error { return how(s.index, s.journal.End().Encode()) })
	if err != nil {
		s.config.Log.Warn("could not write the derived index", "error", err)
	}
	s.unflushed = 0
}

// Close waits for work in progress and closes the files.
func (s *Store[E]) Close() error {
	s.checkMu.Lock()
	defer s.checkMu.Unlock()
	return s.exclusive(func() error {
		if s.unflushed > flushOnClose {
			s.flush((*derived.Index).Flush)
		} else if s.behind.err != nil {
			s.mirror()
		}
		s.readers.Lock()
		defer s.readers.Unlock()
		s.closed = true
		return s.closeFiles()
	})
}

// rebuildIndex is for an index that has proved damaged. The caller is the writer.
func (s *Store[E]) rebuildIndex(why error) error {
	err := s.Damage()
	if err == nil {
		err = s.rebuild(why, s.reading(context.Background(), ""))
	}
	if errors.Is(err, refusal.JournalDamaged) {
		return s.degrade(err)
	}
	return err
}

func (s *Store[E]) closeFiles() error {
	var err error
	if s.index != nil {
		err = s.index.Close()
	}
	if s.Damage() != nil {
		err = errors.Join(err, disk.IgnoreMissing(os.Remove(s.config.Index+salvagedSuffix)))
	}
	if s.journal != nil {
		err = errors.Join(err, s.journal.Close())
	}
	return err
}
