package logstore

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

// Health returns nil if a commit could succeed now: the writer is free before ctx
// ends, the journal's file ends as it was left, and the disk takes and syncs a block.
func (s *Store[E]) Health(ctx context.Context) error {
	return s.exclusiveWithin(ctx, func() error {
		if err := s.journal.Sound(); err != nil {
			return err
		}
		if err := s.bags.demandReserve(); err != nil {
			return err
		}
		return s.probe(blockSize)
	})
}

// scrubSize is how much of a journal's end Scrub reads, in a few milliseconds.
const scrubSize = 8 << 20

// Scrub is a quick look for damage, also where the index covers it: the store answers from a salvage,
// a line near the journal's end fails its checksum, or the mirror cannot be brought up to date.
func (s *Store[E]) Scrub(ctx context.Context) error {
	var j *journal.Journal
	var end journal.Position
	err := s.exclusiveWithin(ctx, func() error {
		j, end = s.journal, s.journal.End()
		return cmp.Or(s.Damage(), s.mirrorProblem())
	})
	if err != nil {
		return err
	}
	return j.Scrub(end, scrubSize)
}

// probe returns nil if the disk takes and syncs this many bytes more. The caller is the writer.
func (s *Store[E]) probe(size int) error {
	probe := filepath.Join(filepath.Dir(s.config.Journal), "probe")
	err := disk.Use(s.config.FS, probe, os.O_WRONLY|os.O_CREATE, func(f disk.File) error {
		return disk.WriteAt(f, make([]byte, size), 0)
	})
	return errors.Join(err, disk.IgnoreMissing(s.config.FS.Remove(probe)))
}
