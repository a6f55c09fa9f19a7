package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/postoffice/internal/office"
)

// survivesLosingItsJournals demands that after power loss the mirrors alone have all that was acknowledged,
// but for the delivery and opening of mail that is still live, steps of jobs and reservations.
func (w *workload) survivesLosingItsJournals(ctx context.Context, image disktest.Image, h history) error {
	if len(h.acknowledged) == 0 {
		return nil
	}
	image = withDerived(image, nil)
	delete(image, officeDir+"/mail/index.jsonl")
	delete(image, officeDir+"/ledger/log.jsonl")
	return boot(ctx, w.scratch, image, func(s *site) error {
		got := facts{}
		err := s.inOffice(func(o *office.Office) error {
			return errors.Join(s.noteSeats(o, got), s.noteTeam(o, got), s.noteMail(o, got), s.noteLedger(o, got))
		})
		if err = errors.Join(err, h.bansHold(got)); err != nil {
			return fmt.Errorf("without the journals: %w", err)
		}
		return nil
	})
}

// bansHold returns an error unless got has each acknowledged fact that is not routine, or what a begun act makes of it.
func (h history) bansHold(got facts) (err error) {
	after := func(acts []*act) facts {
		all := facts{}
		for _, a := range acts {
			for _, effect := range a.effects {
				maps.Copy(all, effect)
			}
		}
		return all
	}
	begun := after(h.begun)
	for name, want := range after(h.acknowledged) {
		routine := name == "office" || name == "backup" || strings.HasPrefix(name, "mail ") && want != "EXPIRED" ||
			strings.HasPrefix(name, "job ") || strings.HasPrefix(name, "reserved ")
		later, changing := begun[name]
		if !routine && got[name] != want && (!changing || got[name] != later) {
			err = errors.Join(err, fmt.Errorf("%s is %q, and should be %q", name, got[name], want))
		}
	}
	return err
}
