package documents

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
)

// StaleResolution returns the refusal of a stale write that comes with a verdict to resolve a change,
// and nil if the entries have no such verdict. That write must not be queued: it would be a second
// conflict with the patch of the first, and settling both would apply it twice.
func StaleResolution(in index.Space, entries []promotion.Verified) error {
	s := space{in}
	for _, verified := range entries {
		e := verified.Entry()
		if !e.Does(promotion.Resolve) {
			continue
		}
		target, _ := s.ByID(e.Verdict.Target)
		if !target.Is(promotion.Document) {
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
