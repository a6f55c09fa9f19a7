package file

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Check(ctx context.Context, rebuild bool) (checked store.Checked, err error) {
	checked.Commits, checked.Rebuilt, err = s.log.Check(ctx, rebuild)
	if errors.Is(err, refusal.JournalDamaged) {
		found, err := s.log.Diagnose(ctx, err)
		for _, finding := range found {
			checked.Problems = append(checked.Problems, finding)
		}
		return checked, err
	} else if err != nil {
		return checked, err
	}
	pending, stray, err := s.log.Unerased()
	if err != nil {
		checked.Problems = append(checked.Problems, err)
	}
	checked.Unerased = len(pending)
	for _, path := range stray {
		problem := refusal.BundleInvalid.New("%s holds bytes where expired mail was erased", path).
			WithHint("An older copy of it may have been put back. They go when more of its mail expires.")
		checked.Problems = append(checked.Problems, problem)
	}
	return checked, nil
}

func (s *fileStore) Damage() error { return s.log.Damage() }

func (s *fileStore) Repair(ctx context.Context, folder repair.Folder) error {
	_, _, err := s.log.Check(ctx, false)
	if !errors.Is(err, refusal.JournalDamaged) {
		return err
	}
	defer s.AnnounceAll()
	return s.log.Repair(ctx, err, folder)
}

func (s *fileStore) Health(ctx context.Context) error { return s.log.Health(ctx) }

func (s *fileStore) Scrub(ctx context.Context) error { return s.log.Scrub(ctx) }
