package documents

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope"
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

// Waits reports whether a change is open in the state that a new one with its base would get.
func Waits(in index.Space, change index.Entry) bool {
	s := space{in}
	switch s.fate(change).state {
	case document.Pending:
		return s.ruling(change.Record.Name).Protected
	case document.Conflict:
		return s.lineage(change.Record).CheckBase(change.Record.Base) != nil
	}
	return false
}

// Stale returns the refusal of a change that was queued as it came.
func Stale(in index.Space, id envelope.Hash) error {
	e, _ := in.ByID(id)
	if f := (space{in}).fate(e); f.born == document.Conflict {
		return conflict(e, f, "queued")
	}
	return nil
}

// StillStale returns the refusal of a write that repeats a conflict, and nil for any other change.
func StillStale(in index.Space, earlier index.Entry) error {
	if f := (space{in}).fate(earlier); f.state == document.Conflict {
		return conflict(earlier, f, "already queued")
	}
	return nil
}

func conflict(change index.Entry, f fate, queued string) error {
	id := change.ID.Short()
	return refusal.StaleWrite.New("%s is at revision %d, and this write names %d; it is %s as the conflict %s",
		change.Record.Name, f.revision, change.Record.Base, queued, id).
		WithHint("See it with `saipost doc diff %s`, and settle it with `saipost doc resolve %[1]s --base %d`, or `--drop`.",
			id, f.revision)
}

// StaleResolution returns the refusal of a stale write that comes with a verdict to resolve a change,
// and nil if the entries have no such verdict. That write must not be queued: it would be a second
// conflict with the patch of the first, and settling both would apply it twice.
func StaleResolution(in index.Space, entries []promotion.Verified) error {
	s := space{in}
	for _, verified := range entries {
		e := verified.Entry()
		target := s.TargetOf(e)
		if !e.Does(promotion.Resolve) || !target.Is(promotion.Document) {
			continue
		}
		f, id := s.fate(target), target.ID.Short()
		if !f.isOpen() {
			return settled(target, f.state)
		}
		return refusal.StaleWrite.New("%s is at revision %d; nothing was stored, and the change %s is still open",
			target.Record.Name, f.revision, id).
			WithHint("Read that revision, and run `saipost doc resolve %s --base %d`.", id, f.revision)
	}
	return nil
}

func settled(change index.Entry, state document.State) error {
	return refusal.NotPending.New("the change %s is %s already", change.ID.Short(), state)
}
