package ledger

import (
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
)

func lostItsText(v *derived.View, e index.Entry) bool {
	return index.In(v, e.Space).Erased(erasure.Body(e.Entry))
}

// checkOriginals refuses to erase a fork's copy and leave its original, if the seat can read that.
func (x *eraser) checkOriginals(seat string, targets []index.Entry) error {
	for _, target := range targets {
		original, found := x.log.Original(target.Entry)
		if !found || !x.log.Seats.Member(seat, original.Space) || !x.log.In(target.Space).Holds(target.Record.Content) {
			continue
		}
		if !lostItsText(x.log.View, original) {
			return refusal.CopiesRemain.New("%s is a fork's copy of %s in the space %s; nothing was erased",
				target.ID.Short(), original.ID.Short(), original.Space).
				WithHint("Erase that, which takes every fork's copy: `saipost ledger erase %s --space %s --as %s`.",
					original.ID.Short(), original.Space, seat)
		}
	}
	return nil
}

// eraseForks erases what forks have copied of the entries that lost their text with the targets, and their
// forks in turn. The operator made those copies, so the office signs. The seat, which may not read those spaces,
// is told nothing.
func (x *eraser) eraseForks(s survey, targets []index.Entry) error {
	v := x.log.View
	var originals []index.Entry
	for _, target := range targets {
		in := index.In(v, target.Space)
		originals = slices.AppendSeq(originals, in.Entries(in.Naming(erasure.Body(target.Entry))))
	}
	barred := map[string]bool{}
	for i := 0; i < len(originals); i++ {
		if !lostItsText(v, originals[i]) {
			continue
		}
		for _, copied := range x.log.All(index.Forks(v, originals[i].ID)) {
			originals = append(originals, copied)
			if err := x.eraseAsOffice(copied); err != nil {
				return err
			}
			if barred[copied.Space] {
				continue
			}
			barred[copied.Space] = true
			if err := x.bar(s, copied.Space); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *eraser) eraseAsOffice(copied index.Entry) error {
	d := promotion.Draft{Office: x.log.Seats.OfficeID(), Space: copied.Space, Key: x.Key}
	d.Verdict(promotion.Judgment{Act: promotion.Erase, Target: copied.ID}, "")
	submission, err := d.Submission()
	if err != nil {
		return err
	}
	screened, err := promotion.Screen(submission)
	if err != nil {
		return err
	}
	_, err = x.appendEntry(screened, 0)
	return err
}
