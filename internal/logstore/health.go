package logstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/internal/refusal"
)

// Health returns nil if a commit could succeed now: the writer is free before ctx
// ends, the journal's file ends as it was left, and the disk takes and syncs a block.
func (s *Store[E]) Health(ctx context.Context) error {
	select {
	case s.writer <- struct{}{}:
		defer func() { <-s.writer }()
	case <-ctx.Done():
		return refusal.OfficeBusy.New("something has been holding up all writes to %s", s.config.name())
	}
	if s.closed {
		return errClosed
	}
	if err := s.journal.Sound(); err != nil {
		return err
	}
	if err := s.bags.demandReserve(); err != nil {
		return err
	}
	return s.probe(blockSize)
}

// probe returns nil if the disk takes and syncs this many bytes more. The caller is the writer.
func (s *Store[E]) probe(size int) error {
	probe := filepath.Join(filepath.Dir(s.config.Journal), "probe")
	err := disk.Use(s.config.FS, probe, os.O_WRONLY|os.O_CREATE, func(f disk.File) error {
		if _, err := f.WriteAt(make([]byte, size), 0); err != nil {
			return err
		}
		return f.Sync()
	})
	return errors.Join(err, disk.IgnoreMissing(s.config.FS.Remove(probe)))
}
