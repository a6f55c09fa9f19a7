package logstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/spill"
	"github.com/saipost/saipost/internal/text/exactjson"
)

// openIndex opens the index's file, and returns what that covers. After an error nothing is open.
func (s *folded[E]) openIndex() (*derived.Index, []byte, error) {
	index, err := derived.Open(s.config.Index, s.config.Layout)
	if err != nil {
		return nil, nil, err
	}
	cover, err := index.Cover()
	if err != nil {
		_ = index.Close() // it may be too damaged to close
		return nil, nil, err
	}
	return index, cover, nil
}

// catchUp opens the index and folds in the commits that it lacks. It returns how far the mirror must reach.
func (s *Store[E]) catchUp() (toMirror journal.Position, err error) {
	var cover []byte
	s.index, cover, err = s.openIndex()
	if err != nil {
		return toMirror, err
	}
	from := journal.DecodePosition(cover)
	switch {
	case cover == nil:
		return toMirror, errIndexAbsent
	case !s.journal.Holds(from):
		s.journal.Seen = from
		return toMirror, fmt.Errorf("%w: it covers a commit that the journal does not have", derived.ErrDamaged)
	}
	toMirror = from
	err = s.recoverFrom(from, func(events [][]byte, end journal.Position) error {
		s.unflushed += len(events)
		if s.config.mustMirror(events) || s.config.mustCopy(events) {
			toMirror = end
		}
		return s.fold(s.index, events, end)
	})
	return toMirror, err
}

var errIndexAbsent = fmt.Errorf("%w: it is missing or empty", derived.ErrDamaged)

func (s *Store[E]) recoverFrom(from journal.Position, apply journal.Apply) error {
	setAside, err := s.journal.Recover(from, apply)
	if setAside != "" {
		s.config.Log.Warn("set aside a torn commit, which was never acknowledged", "file", setAside)
	}
	return err
}

func (s *Store[E]) recoverJournal(apply journal.Apply) error {
	return s.recoverFrom(journal.Position{}, apply)
}

// misfit is an event that the index cannot take. Which of the two is at fault
// shows only when the index is built from nothing.
type misfit struct {
	line  int64
	cause error
}

func (m misfit) Error() string { return fmt.Sprintf("line %d: %v", m.line, m.cause) }
func (misfit) Unwrap() error   { return derived.ErrDamaged }

func (s *folded[E]) fold(index *derived.Index, events [][]byte, end journal.Position) error {
	return index.Write(func(b *derived.Batch) error { return s.foldInto(b, events, end) })
}

func (s *folded[E]) foldInto(b *derived.Batch, events [][]byte, end journal.Position) error {
	for i, line := range events {
		var err error
		if bytes.HasPrefix(line, []byte(bagEventPrefix)) {
			err = foldLine(&Batch{Batch: b}, line, foldBagEvent)
		} else {
			err = foldLine(&Batch{Batch: b}, line, s.config.Fold)
		}
		if err != nil {
			return misfit{end.Lines - int64(len(events)-i), err}
		}
	}
	return nil
}

func foldLine[E any](b *Batch, line []byte, fold func(*Batch, E) error) error {
	event, err := exactjson.Unmarshal[E](line)
	if err != nil {
		return err
	}
	return fold(b, event)
}

// build folds a whole journal into a new index file, and returns it open.
func (s *folded[E]) build(path string, read replay) (*derived.Index, error) {
	index, err := derived.Create(path, s.config.Layout)
	if err != nil {
		return nil, err
	}
	var covered journal.Position
	unflushed := 0
	err = read(func(events [][]byte, end journal.Position) error {
		if err := s.fold(index, events, end); err != nil {
			return err
		}
		covered, unflushed = end, unflushed+len(events)
		if unflushed < flushWhileBuilding {
			return nil
		}
		unflushed = 0
		return index.Flush(end.Encode())
	})
	if err = s.blameJournal(err); err == nil {
		err = index.Flush(covered.Encode())
	}
	if err != nil {
		return nil, errors.Join(err, index.Close(), os.Remove(path))
	}
	return index, nil
}

// rebuild replaces the index, but only once the new one is whole. The caller is the writer.
func (s *folded[E]) rebuild(why error, read replay) error {
	staging := s.config.Index + ".new"
	fresh, err := s.build(staging, read)
	if err != nil {
		return err
	}
	if err := fresh.Close(); err != nil {
		return err
	}
	if why != nil && !errors.Is(why, errIndexAbsent) {
		s.config.Log.Warn("rebuilt the derived index from the journal", "reason", why)
	}
	s.readers.Lock()
	defer s.readers.Unlock()
	if s.index != nil {
		_ = s.index.Close() // it is being thrown away, and may be too damaged to close
	}
	if err := os.Rename(staging, s.config.Index); err != nil {
		return err
	}
	if fresh, err = derived.Open(s.config.Index, s.config.Layout); err == nil {
		s.index, s.unflushed = fresh, 0
	}
	return err
}

// Check implements [Log]. Writers wait only while the index is hashed or rebuilt.
// It then reads the mirror, and copies that again if it is damaged.
func (s *Store[E]) Check(ctx context.Context, force bool) (commits int64, rebuilt bool, err error) {
	s.checkMu.Lock()
	defer s.checkMu.Unlock()
	begin := func() (replay, error) {
		commits = s.journal.End().Commit
		return s.reading(ctx, "reading"), s.Damage()
	}
	rebuilt, err = s.checkIndex(force, begin, func() error { return s.rebuild(nil, s.reading(ctx, "rebuilding from")) })
	if err == nil {
		err = s.checkMirror()
	}
	return commits, rebuilt, err
}

// checkIndex reports whether it has rebuilt the index. Both of its steps run as the writer: begin returns a replay of
// all that the index then covers, and rebuild replaces an index that differs from that.
func (s *folded[E]) checkIndex(force bool, begin func() (replay, error), rebuild func() error) (bool, error) {
	var read replay
	var have [sha256.Size]byte
	err := s.exclusive(func() (err error) {
		if read, err = begin(); err == nil {
			have, err = digest(s.index)
		}
		return err
	})
	if err != nil && !errors.Is(err, derived.ErrDamaged) {
		return false, err
	}
	if err == nil && !force {
		if want, err := s.digestOfJournal(read); err != nil || have == want {
			return false, err
		}
	}
	err = s.exclusive(rebuild)
	return err == nil, err
}

// replay applies the commits of a log, from its start.
type replay func(journal.Apply) error

// reading replays the journal as it is now, reports how far it is, and stops when ctx does. The caller is the writer.
func (s *Store[E]) reading(ctx context.Context, doing string) replay {
	j, end := s.journal, s.journal.End()
	doing += " " + s.config.name()
	return func(apply journal.Apply) error {
		defer progress.Report(ctx, progress.Step{})
		return j.Read(end, func(events [][]byte, at journal.Position) error {
			progress.Report(ctx, progress.Step{Doing: doing, Done: at.Offset, Total: end.Offset, Bytes: true})
			return errors.Join(ctx.Err(), apply(events, at))
		})
	}
}

func (s *folded[E]) digestOfJournal(read replay) (sum [sha256.Size]byte, err error) {
	err = spill.Use(filepath.Dir(s.config.Index), func(b *derived.Batch) error {
		err := read(func(events [][]byte, end journal.Position) error { return s.foldInto(b, events, end) })
		if err == nil {
			sum = b.Digest()
		}
		return err
	})
	return sum, s.blameJournal(err)
}

// blameJournal is for the error of a fold that started from nothing.
func (s *folded[E]) blameJournal(err error) error {
	if bad, ok := errors.AsType[misfit](err); ok {
		return refusal.JournalDamaged.New("%s contradicts itself at %v", s.config.Journal, bad)
	}
	return err
}

func digest(index *derived.Index) (sum [sha256.Size]byte, err error) {
	err = index.Read(func(v *derived.View) error {
		sum = v.Digest()
		return nil
	})
	return sum, err
}
