package logstore

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/repair"
)

// The suffixes of the indexes that a salvage makes: one for readers, and one for a moment.
const (
	salvagedSuffix = ".salvaged"
	trialSuffix    = ".trial"
)

// Damage is not nil while the store answers from what is left of a damaged journal, and takes no writes.
// It is also a repair.ErrUnknownLoss if the answers may lack an event that is not routine.
func (s *Store[E]) Damage() error {
	if why := s.damage.Load(); why != nil {
		return *why
	}
	return nil
}

// salvage returns a draft whose index is open, under the store's name for it and suffix. The caller is the writer.
func (s *Store[E]) salvage(
	ctx context.Context, suffix string, why error, commit func([][]byte) error,
) (*draft[E], error) {
	// The old index, from before the damage, knows what the journal said in its first commits.
	var covered journal.Position
	old := s.index
	if s.Damage() == nil {
		covered = s.journal.End()
	} else { // the open one is a salvage, and the file was left as it was
		var cover []byte
		old, cover, _ = s.openIndex() // one that cannot be read covers nothing
		covered = journal.DecodePosition(cover)
		if old != nil {
			defer func() { _ = old.Close() }()
		}
	}
	if covered.Commit > 0 {
		if _, err := digest(old); err != nil {
			covered.Commit = 0
		}
	}
	d := &draft[E]{store: s, salvager: s.config.Salvager(), old: old, commit: commit, path: s.config.Index + suffix}
	d.salvage = &repair.Salvage{
		FS: s.config.FS, Journal: s.config.Journal, Name: s.config.name(),
		Cause: why, Covered: covered.Commit, AtStake: d.salvager.AtStake(),
	}
	var err error
	d.index, err = derived.Create(d.path, s.config.Layout)
	if err != nil {
		return nil, err
	}
	if err := d.salvage.Run(ctx, d); err != nil {
		return nil, errors.Join(err, d.discard())
	}
	return d, nil
}

func storeNothing([][]byte) error { return nil }

// degrade makes the store answer from what can be salvaged. It changes nothing that is stored.
// The caller is the writer.
func (s *Store[E]) degrade(why error) error {
	s.readers.Lock()
	defer s.readers.Unlock()
	_ = s.closeFiles() // they may be too damaged to close
	refused := refusal.JournalDamaged.New("%s", refusal.From(why).Message)
	s.damage.Store(new(error(unknownLoss{refused}))) // until the salvage knows better
	s.journal, s.unflushed = journal.Unwritable(s.config.FS, s.config.Journal, refused), 0
	d, err := s.salvage(context.Background(), salvagedSuffix, why, storeNothing)
	if err != nil {
		return errors.Join(why, err)
	}
	s.index = d.index
	if !d.salvage.UnknownLoss() {
		s.damage.Store(new(error(refused)))
	}
	return nil
}

// unknownLoss reads as the refusal that it holds.
type unknownLoss struct{ error }

func (u unknownLoss) Unwrap() []error { return []error{u.error, repair.ErrUnknownLoss} }

// Diagnose names what the damage that Check refused with has touched. It changes nothing.
func (s *Store[E]) Diagnose(ctx context.Context, why error) (found []*repair.Finding, err error) {
	err = s.exclusive(func() error {
		d, err := s.salvage(ctx, trialSuffix, why, storeNothing)
		if err != nil {
			return err
		}
		found = d.salvage.All()
		return d.discard()
	})
	return found, err
}

// Repair replaces the journal that Check refused with the sound one that a salvage gives. The old one, the bytes of
// bags that the new one does not name, and the findings go to the folder first. After a crash it is done or not begun.
func (s *Store[E]) Repair(ctx context.Context, why error, folder repair.Folder) error {
	s.checkMu.Lock()
	defer s.checkMu.Unlock()
	if err := disk.EnsureDir(s.config.FS, s.bags.dir); err != nil { // the store's whole folder may be gone
		return err
	}
	pin := s.bags.pin()
	if _, err := pin.TryLockContext(ctx, pinRetry); err != nil {
		return err
	}
	defer func() { _ = pin.Unlock() }() // the lock also ends with the process
	return s.exclusive(func() error {
		var decided bool
		err := repair.Stage(s.config.FS, s.config.Journal, func(commit func([][]byte) error) error {
			d, err := s.salvage(ctx, trialSuffix, why, commit)
			if err == nil {
				err = errors.Join(s.setAside(d, folder), d.discard())
			}
			decided = err == nil
			return err
		})
		if !decided {
			return err
		}
		return errors.Join(err, s.reopen()) // even after an error the staged journal may be there
	})
}

func (s *Store[E]) setAside(d *draft[E], folder repair.Folder) error {
	config := s.config
	owner := "-" + filepath.Base(filepath.Dir(config.Journal)) + "-"
	var copied string
	err := disk.UseSized(config.FS, config.Journal, os.O_RDONLY, func(f disk.File, size int64) (err error) {
		copied, err = folder.KeepFile(owner+filepath.Base(config.Journal), io.NewSectionReader(f, 0, size))
		return err
	})
	err = disk.IgnoreMissing(err)
	if err == nil && d.salvage.Lossy() {
		keep := func(bag int64, data []byte) error { return folder.KeepBytes(owner+bagName(bag), data) }
		err = d.index.Read(func(v *derived.View) error { return s.bags.unheld(v, keep) })
	}
	if err != nil {
		return err
	}
	return folder.Keep(d.salvage.All(), copied, true)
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

// forgetIndex removes the index of a journal that is being replaced, as it would be trusted by a later salvage.
func (c Config[E]) forgetIndex() error {
	if err := disk.IgnoreMissing(os.Remove(c.Index)); err != nil {
		return err
	}
	return disk.IgnoreMissing(disk.OS{}.SyncDir(filepath.Dir(c.Index)))
}
