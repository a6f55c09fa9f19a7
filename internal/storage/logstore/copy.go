package logstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

const pinRetry = 10 * time.Millisecond

var errPinned = errors.New("the bags are being copied")

// pin is the lock of whoever erases bags or copies them. Appending needs none: it changes no byte that a commit names.
func (b *bags) pin() *flock.Flock { return flock.New(b.dir + ".lock") }

func (b *bags) tryPin() (unpin func(), err error) {
	pin := b.pin()
	locked, err := pin.TryLock()
	if err == nil && !locked {
		return nil, errPinned
	}
	if _, absent := os.Lstat(pin.Path()); err != nil && errors.Is(absent, fs.ErrNotExist) {
		err = nil // a disk too full to make the file must still be erased, and nobody holds what is not there
	}
	return func() { _ = pin.Unlock() }, err // the lock also ends with the process
}

// Put takes one file of a copy, by the path of its original. content has size bytes.
type Put func(path string, size int64, content io.Reader) error

// Copied says what a copy holds.
type Copied struct {
	Commits int64
	// Short lists the bags that are missing or cut short. The copy has zeros for what they lack.
	Short []string
}

// Copy hands put the files of a store as of one commit, no earlier than the last
// that was acknowledged before the call: the journal, its mark, and the bags with
// zeros for every byte that nothing holds. It verifies the journal on the way.
//
// It needs no open store, and holds up no writer, in this process or another.
// Only erasure is put off until it ends. Copies of one store take turns.
func Copy[E any](ctx context.Context, config Config[E], put Put) (copied Copied, err error) {
	s := newStore(config)
	pin := s.bags.pin()
	if _, err := pin.TryLockContext(ctx, pinRetry); err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, pin.Unlock()) }()

	// The store's own index belongs to whoever has it open, so what is live is folded anew.
	var end journal.Position
	scratch, reading := config.Index+".copy", "reading "+config.name()
	index, err := s.build(scratch, func(apply journal.Apply) (err error) {
		reporting := func(events [][]byte, at journal.Position, size int64) error {
			progress.Report(ctx, progress.Step{Doing: reading, Done: at.Offset, Total: size, Bytes: true})
			return errors.Join(ctx.Err(), apply(events, at))
		}
		end, err = journal.Peek(config.FS, config.Journal, reporting)
		return err
	})
	if err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, index.Close(), disk.IgnoreMissing(os.Remove(scratch))) }()
	copied.Commits = end.Commit
	err = index.Read(func(v *derived.View) (err error) {
		copied.Short, err = s.copyFiles(ctx, v, end, put)
		return err
	})
	return copied, err
}

func (s *Store[E]) copyFiles(
	ctx context.Context, v *derived.View, end journal.Position, put Put,
) (short []string, err error) {
	var live []bagFile
	total := end.Offset
	for key := range v.Range(bagTable, "") {
		_, bag := key.CutInt()
		if state, _ := stateOf(v, bag); state.live > 0 {
			live, total = append(live, bagFile{number: bag, size: state.end}), total+state.end
		}
	}
	path, mark := s.config.Journal, end.Encode()
	meter := progress.NewMeter(ctx, "copying "+filepath.Base(filepath.Dir(path))+"/", total)
	err = disk.Use(s.config.FS, path, os.O_RDONLY, func(f disk.File) error {
		return put(path, end.Offset, meter.Reader(io.NewSectionReader(f, 0, end.Offset)))
	})
	if err == nil {
		err = put(journal.MarkPath(path), int64(len(mark)), bytes.NewReader(mark))
	}
	for _, bag := range live {
		if err != nil {
			break
		}
		var whole bool
		bagPath := s.bags.path(bag.number)
		whole, err = s.bags.copyLive(v, bag, func(r io.Reader) error { return put(bagPath, bag.size, meter.Reader(r)) })
		if !whole {
			short = append(short, bagPath)
		}
	}
	return short, err
}

// copyLive calls use with a bag's live bodies in their places, and zeros between.
// It reports whether the file had them all.
func (b *bags) copyLive(v *derived.View, bag bagFile, use func(io.Reader) error) (whole bool, err error) {
	f, err := b.fs.OpenFile(b.path(bag.number), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return false, use(io.LimitReader(zeros{}, bag.size))
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return false, err
	}
	var parts []io.Reader
	var run Place // of bodies that lie end to end, and so are read together
	var done int64
	finish := func(next int64) {
		have := max(0, min(run.end(), size)-run.Offset)
		parts = append(parts, io.NewSectionReader(f, run.Offset, have), io.LimitReader(zeros{}, next-run.Offset-have))
		done = run.end()
	}
	for body := range extents(v, bag.number) {
		if body.Offset != run.end() {
			finish(body.Offset)
			run = Place{Offset: body.Offset}
		}
		run.Size += body.Size
	}
	finish(bag.size)
	return done <= size, use(io.MultiReader(parts...))
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
