package documents

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
)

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
