package logstore

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
)

const (
	// maxGroup is the most updates that share one commit.
	maxGroup = 512
	// maxGroupBytes is the size of bodies past which a commit takes no further update.
	maxGroupBytes = 64 << 20
)

type request[E any] struct {
	update func(*Tx[E]) error
	err    *error
	done   chan struct{} // nil unless it is the last of its caller's
}

// Tx is a commit under construction. It sees the updates before it in the same commit.
type Tx[E any] struct {
	*View
	fold   func(*Batch, E) error
	batch  *Batch
	events [][]byte
	start  Place  // where bodies goes; zero until the first Put
	bodies []byte // what the commit appends to one bag
}

func (s *folded[E]) begin(b *derived.Batch, from bodies) *Tx[E] {
	return &Tx[E]{View: &View{b.View, from}, fold: s.config.Fold, batch: &Batch{Batch: b}}
}

// Update implements [Log]. Concurrent updates share one commit, and a lone one waits for no timer.
func (s *Store[E]) Update(update func(*Tx[E]) error) error { return s.UpdateEach(update)[0] }

// UpdateEach is Update for several that take their turns in order, and share commits as if they were concurrent.
func (s *Store[E]) UpdateEach(updates ...func(*Tx[E]) error) []error {
	return s.enqueue(updates, func() {
		s.commitQueued(s.commit)
		if s.unflushed >= flushEvery && !s.closed {
			s.flush((*derived.Index).StartFlush)
		}
	})
}

// enqueue waits until the updates have been committed, and calls work whenever it is its turn to be the writer.
func (s *folded[E]) enqueue(updates []func(*Tx[E]) error, work func()) []error {
	errs, done := make([]error, len(updates)), make(chan struct{})
	if len(updates) == 0 {
		return errs
	}
	s.queueMu.Lock()
	for i, update := range updates {
		s.queue = append(s.queue, request[E]{update: update, err: &errs[i]})
	}
	s.queue[len(s.queue)-1].done = done
	s.queueMu.Unlock()
	for {
		select {
		case <-done:
			return errs
		case s.writer <- struct{}{}:
			s.asWriter(work)
		}
		select {
		case <-done: // rather than take another turn, for others, while its own caller waits
			return errs
		default:
		}
	}
}

// asWriter gives the token back whatever work does. A commit answers its own updates, also after a panic.
func (s *folded[E]) asWriter(work func()) {
	defer func() { <-s.writer }()
	_ = crash.Guard(func() error {
		work()
		return nil
	})
}

func (s *folded[E]) commitQueued(commit func(fill func(*Tx[E]) error) error) {
	s.queueMu.Lock()
	group := s.queue[:min(len(s.queue), maxGroup)]
	s.queue = slices.Clone(s.queue[len(group):])
	s.queueMu.Unlock()
	if len(group) == 0 {
		return
	}
	taken := len(group)
	fill := func(tx *Tx[E]) error { //nolint:unparam // each update has its own error
		for taken = 0; taken < len(group) && len(tx.bodies) < maxGroupBytes; {
			r := group[taken]
			taken++ // first, so that an update which is unwound every time still gets an answer
			*r.err = tx.try(func(tx *Tx[E]) error {
				return derived.Isolate(func() error { return r.update(tx) })
			})
		}
		return nil
	}
	err := crash.Guard(func() error { return commit(fill) })
	s.queueMu.Lock()
	s.queue = slices.Concat(group[taken:], s.queue)
	s.queueMu.Unlock()
	for _, r := range group[:taken] {
		if err != nil {
			*r.err = err // even a refusal may rest on an update that was not stored
		}
		if r.done != nil {
			close(r.done)
		}
	}
}

func (tx *Tx[E]) try(update func(*Tx[E]) error) error {
	events, size := len(tx.events), len(tx.bodies)
	err := tx.batch.Try(func() error { return update(tx) })
	if err != nil {
		tx.events, tx.bodies = tx.events[:events], tx.bodies[:size]
	}
	return err
}

// commit stores what fill emits. The caller is the writer.
func (s *Store[E]) commit(fill func(*Tx[E]) error) error {
	if s.closed {
		return errClosed
	}
	before := s.journal.End()
	err := s.rebuildingIfDamaged(func() error {
		return s.index.Write(func(b *derived.Batch) error {
			tx := s.begin(b, s.bags)
			if err := fill(tx); err != nil || len(tx.events) == 0 {
				return err
			}
			return s.write(tx)
		})
	})
	if errors.Is(err, refusal.Internal) && s.journal.End() != before { // the journal has what the index has dropped
		err = errors.Join(err, s.rebuildIndex(err))
	}
	return err
}

func (s *Store[E]) write(tx *Tx[E]) (err error) {
	if err := s.bags.demandReserve(); err != nil {
		return err
	}
	if len(tx.bodies) > 0 && !s.journal.Failed() {
		defer func() {
			// Bodies must stay if the lines that name them may have reached the disk.
			if err != nil && !s.journal.Failed() {
				err = errors.Join(err, s.bags.takeBack(tx.start))
			}
		}()
		if err := s.bags.append(tx.start, tx.bodies); err != nil {
			return err
		}
	}
	if err := s.journal.Append(tx.events); err != nil {
		return err
	}
	s.unflushed += len(tx.events)
	s.mirrorCommit(tx.events)
	return nil
}

// Emit adds an event to the commit and folds it into what tx sees.
func (tx *Tx[E]) Emit(event E) error { return emit(tx, event, tx.fold) }

func (tx *Tx[E]) emitBagEvent(event bagEvent) error { return emit(tx, event, foldBagEvent) }

func emit[E, V any](tx *Tx[E], event V, fold func(*Batch, V) error) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	tx.events = append(tx.events, line)
	return fold(tx.batch, event)
}

// Put adds a body to the commit. The event that names its place must Hold it when folded.
func (tx *Tx[E]) Put(body []byte) (Place, error) {
	if len(body) == 0 {
		return Place{}, errors.New("an empty body would share its place with the next")
	}
	if tx.start.Bag == 0 {
		start, err := tx.source.tail(tx.View.View)
		if err != nil {
			return Place{}, err
		}
		tx.start = start
	}
	place := Place{Bag: tx.start.Bag, Offset: tx.start.Offset + int64(len(tx.bodies)), Size: int64(len(body))}
	if len(body) > cap(tx.bodies)-len(tx.bodies) {
		// append would grow it by a quarter at a time.
		tx.bodies = slices.Grow(tx.bodies, max(len(body), min(3*len(tx.bodies), bagSize)))
	}
	tx.bodies = append(tx.bodies, body...)
	return place, nil
}

// Body is View.Body, and also finds a body that this commit has yet to write.
func (tx *Tx[E]) Body(owner derived.Key) ([]byte, error) {
	if place, ok := tx.Place(owner); ok && place.Bag == tx.start.Bag && place.Offset >= tx.start.Offset {
		return tx.bodies[place.Offset-tx.start.Offset:][:place.Size], nil
	}
	return tx.View.Body(owner)
}

// Rewrite stores a fresh copy of owner's body, and leaves the old one to be erased.
func (tx *Tx[E]) Rewrite(owner derived.Key, body []byte) error {
	from, ok := tx.Place(owner)
	if !ok {
		return errNoBody
	}
	to, err := tx.Put(body)
	if err != nil {
		return err
	}
	return tx.emitBagEvent(bagEvent{Moved: &moved{From: from, To: to}})
}
