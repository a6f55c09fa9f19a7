package logstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/damage"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

// The suffixes of the indexes that a salvage makes: one for readers, and one for a moment.
const (
	salvaged = ".salvaged"
	trial    = ".trial"
)

func messageOf(err error) string { return refusal.From(err).Message }

func discard([][]byte) error { return nil }

// Damage is not nil while the store answers from what is left of a damaged journal, and takes no writes.
// It is also a damage.ErrUnknownLoss if the answers may lack an event that is not routine.
func (s *Store[E]) Damage() error {
	if why := s.damage.Load(); why != nil {
		return *why
	}
	return nil
}

// storedWitness opens the index's file, which a damaged store leaves as it was.
func (s *Store[E]) storedWitness() (w witness, release func()) {
	index, err := derived.Open(s.config.Index, s.config.Layout)
	if err != nil {
		return w, func() {}
	}
	cover, _ := index.Cover() // one that cannot be read covers nothing
	return witness{index, journal.DecodePosition(cover)}, func() { _ = index.Close() }
}

func (s *Store[E]) witness() (w witness, release func()) {
	if s.Damage() != nil {
		return s.storedWitness()
	}
	return witness{s.index, s.journal.End()}, func() {}
}

// degrade makes the store answer from what can be salvaged. It changes nothing that is stored. The caller is the writer.
func (s *Store[E]) degrade(why error) error {
	s.readers.Lock()
	defer s.readers.Unlock()
	_ = s.closeFiles() // they may be too damaged to close
	refused := refusal.JournalDamaged.New("%s", messageOf(why))
	s.damage.Store(new(error(unknownLoss{refused}))) // until the salvage knows better
	s.journal, s.unflushed = journal.Unwritable(s.config.FS, s.config.Journal, refused), 0
	if err := disk.EnsureDir(disk.OS{}, filepath.Dir(s.config.Index)); err != nil {
		return errors.Join(why, err)
	}
	w, release := s.storedWitness()
	defer release()
	x, err := s.salvage(context.Background(), salvaged, w, why, discard)
	if err != nil {
		return errors.Join(why, err)
	}
	s.index = x.index
	if !x.unknown {
		s.damage.Store(new(error(refused)))
	}
	return nil
}

// unknownLoss reads as the refusal that it holds.
type unknownLoss struct{ error }

func (u unknownLoss) Unwrap() []error { return []error{u.error, damage.ErrUnknownLoss} }

// Diagnose names what the damage that Audit refused with has touched. It changes nothing.
func (s *Store[E]) Diagnose(ctx context.Context, why error) (found []*damage.Finding, err error) {
	err = s.exclusive(func() error {
		w, release := s.witness()
		defer release()
		x, err := s.salvage(ctx, trial, w, why, discard)
		if err != nil {
			return err
		}
		found = x.all()
		return x.close(trial)
	})
	return found, err
}

// Repair replaces the journal that Audit refused with the sound one that a salvage gives. The old one, the bytes of
// bags that the new one does not name, and the findings go to shelf first. After a crash it is done or not begun.
func (s *Store[E]) Repair(ctx context.Context, why error, shelf damage.Shelf) error {
	s.auditMu.Lock()
	defer s.auditMu.Unlock()
	if err := disk.EnsureDir(s.config.FS, s.bags.dir); err != nil { // the store's whole folder may be gone
		return err
	}
	pin := s.bags.pin()
	if _, err := pin.TryLockContext(ctx, pinRetry); err != nil {
		return err
	}
	defer func() { _ = pin.Unlock() }() // the lock also ends with the process
	return s.exclusive(func() error {
		w, release := s.witness()
		var decided bool
		err := journal.Succeed(s.config.FS, s.config.Journal, func(commit func([][]byte) error) error {
			x, err := s.salvage(ctx, trial, w, why, commit)
			if err == nil {
				err = errors.Join(x.setAside(shelf), x.close(trial))
			}
			decided = err == nil
			return err
		})
		if release(); !decided {
			return err
		}
		return errors.Join(err, s.reopen()) // even after an error the successor may be there
	})
}

func (x *salvage[E]) setAside(shelf damage.Shelf) error {
	config := x.store.config
	owner := "-" + filepath.Base(filepath.Dir(config.Journal)) + "-"
	var copied string
	err := disk.Use(config.FS, config.Journal, os.O_RDONLY, func(f disk.File) error {
		size, err := f.Size()
		if err == nil {
			copied, err = shelf.KeepFile(owner+filepath.Base(config.Journal), io.NewSectionReader(f, 0, size))
		}
		return err
	})
	if err = disk.IgnoreMissing(err); err == nil && x.firstLossy > 0 {
		err = x.index.Read(func(v *derived.View) error {
			return x.store.bags.view(v).Unheld(func(bag int64, data []byte) error {
				_, err := shelf.KeepFile(owner+bagName(bag), io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
				return err
			})
		})
	}
	if err != nil {
		return err
	}
	return shelf.Keep(x.all(), copied, true)
}

// reopen opens the files afresh, under readers that have the store. The caller is the writer.
func (s *Store[E]) reopen() error {
	s.readers.Lock()
	defer s.readers.Unlock()
	_ = s.closeFiles() // they are being replaced
	fresh, err := Open(s.config)
	if err != nil {
		s.journal = journal.Unwritable(s.config.FS, s.config.Journal, err)
		return err
	}
	s.journal, s.index, s.unflushed = fresh.journal, fresh.index, fresh.unflushed
	s.behind = fresh.behind
	s.damage.Store(fresh.damage.Load())
	return nil
}

// forgetIndex removes the index of a journal that is being replaced, as it would be taken for a witness.
func (c Config[E]) forgetIndex() error {
	if err := disk.IgnoreMissing(os.Remove(c.Index)); err != nil {
		return err
	}
	return disk.IgnoreMissing(disk.OS{}.SyncDir(filepath.Dir(c.Index)))
}
