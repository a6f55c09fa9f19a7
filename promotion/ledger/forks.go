package ledger

import (
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
)

// anywhere returns the entry with an id, in whichever space.
func anywhere(v *derived.View, id envelope.Hash) (index.Entry, bool) {
	for _, space := range index.Spaces(v) {
		if e, found := index.In(v, space).ByID(id); found {
			return e, true
		}
	}
	return index.Entry{}, false
}

// originalOf returns the entry that a fork has copied as e.
func originalOf(v *derived.View, e promotion.Entry) (index.Entry, bool) {
	if !e.From(promotion.FromFork) {
		return index.Entry{}, false
	}
	return anywhere(v, e.Import.Hash)
}

func lostItsText(v *derived.View, e index.Entry) bool {
	return index.In(v, e.Space).Erased(erasure.Body(e.Entry))
}

// checkOriginals refuses to erase a fork's copy and leave its original, if the seat can read that.
func (x *eraser) checkOriginals(seat string, targets []index.Entry) error {
	v := x.tx.View.View
	for _, target := range targets {
		original, found := originalOf(v, target.Entry)
		if !found || !x.seats.Member(seat, original.Space) || !x.in(target.Space).Holds(target.Record.Content) {
			continue
		}
		if !lostItsText(v, original) {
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
	v := x.tx.View.View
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
		for _, copied := range slices.Collect(index.In(v, "").Entries(index.Forks(v, originals[i].ID))) {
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
	d := promotion.Draft{Office: x.seats.OfficeID(), Space: copied.Space, Key: x.office.Key}
	d.Verdict(promotion.Judgment{Act: promotion.Erase, Target: copied.ID}, "")
	submission, err := d.Submission()
	if err != nil {
		return err
	}
	screened, err := promotion.Screen(submission)
	if err != nil {
		return err
	}
	_, err = appendEntry(x.tx, x.seats, x.office, screened, 0)
	return err
}

// eraseCopy judges an erasure by the operator, who may erase only what a fork has copied.
func (g gate) eraseCopy() (*index.Entry, error) {
	if !g.Target.From(promotion.FromFork) {
		return nil, refusal.SeatRequired.New("the operator erases only what a fork has copied")
	}
	if len(g.Erasure(g.Target)) == 0 {
		return &g.Target, nil
	}
	return nil, nil
}
