package documents

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
)

type gate struct {
	index.Gate
	s space
}

// Admit refuses a rule, a change or a verdict on one that may not follow. A stale change passes, and is queued: see Stale.
func Admit(in index.Gate) (*index.Entry, error) {
	switch g := (gate{in, space{in.Space}}); {
	case g.E.Is(promotion.Rule):
		return nil, g.rule()
	case g.E.Is(promotion.Document):
		r := g.E.Record
		if err := g.mayWrite(g.E.Seat, r.Name); err != nil {
			return nil, err
		}
		if lineage := g.s.lineage(r); lineage.Head() == r.Base {
			return nil, cmp.Or(g.CheckChanged(lineage.Current()), g.fits(r))
		}
	case g.Target.Is(promotion.Document):
		return nil, g.verdict()
	}
	return nil, nil
}

func (g gate) rule() error {
	if g.E.Seat != "" {
		return refusal.Forbidden.New("only the operator says who may write what")
	}
	for _, name := range g.E.Record.Rule.Writers {
		if g.Seats.Seat(name).Name == "" {
			return refusal.UnknownSeat.New("this office has no seat named exactly %s", refusal.Quote(name))
		}
	}
	return g.s.lineage(g.E.Record).CheckBase(g.E.Record.Base)
}

func (g gate) mayWrite(seat, name string) error {
	if rule := g.s.ruling(name); len(rule.Writers) > 0 && !slices.Contains(rule.Writers, seat) {
		return refusal.WriteDenied.New("%s may not write %s", seat, name)
	}
	return nil
}

func (g gate) fits(r *promotion.Record) error {
	before := cmp.Or(g.s.lineage(r).Current().Record, &promotion.Record{})
	return g.s.ruling(r.Name).CheckLength(before.Length, r.Length)
}

func (g gate) verdict() error {
	change, f := g.Target.Record, g.s.fate(g.Target)
	switch act := g.E.Verdict.Act; {
	case act == promotion.Erase && f.state == document.Applied && g.s.ruling(change.Name).Protected:
		return g.MustApprove()
	case act == promotion.Erase:
		return nil
	case !f.isOpen():
		return settled(g.Target, f.state)
	case act == promotion.Ratify:
		return g.approves(f)
	case f.state == document.Conflict && g.mayWrite(g.E.Seat, change.Name) == nil:
		return nil
	}
	return g.MustOwn(g.Target.Seat, "settle this change")
}

func (g gate) approves(f fate) error {
	change := g.Target.Record
	if err := cmp.Or(g.MustApprove(), g.MustDiffer(g.Target.Seat, "wrote the change")); err != nil {
		return err
	}
	switch {
	case f.state == document.Conflict:
		return refusal.StaleWrite.New("the change was made to revision %d of %s, which is at %d, so it is a conflict", change.Base, change.Name, f.revision).
			WithHint("Settle it with `saipost doc resolve %s --base %d`, and approve what that gives.", g.Target.ID.Short(), f.revision)
	case g.E.Verdict.Digest != change.Content:
		return refusal.ApprovalUnconfirmed.New("an approval names the content that its approver saw")
	case g.Erased(change.Content):
		return refusal.ContentErased.New("the text of the change was erased")
	}
	return cmp.Or(g.Seats.Seat(g.Target.Seat).CheckUnrevoked(g.Target.Key.ID()), g.mayWrite(g.Target.Seat, change.Name), g.fits(change))
}
