package ledger

import (
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// checkRevision judges what the entry at an index adds to its base, and to any open change whose place it takes.
func (c commit) checkRevision(screened promotion.Screened, at int) error {
	return screened.CheckRevision(at, func() (texts []string) {
		entries := screened.Entries()
		e := entries[at].Entry()
		r := c.log.In(e.Space)
		lineage := r.Lineage(e.Record.Class, e.Record.Name)
		sources := []index.Entry{lineage.Revision(min(e.Record.Base, lineage.Head()))}
		if at+1 < len(entries) && entries[at+1].Entry().Does(promotion.Resolve) {
			sources = append(sources, r.TargetOf(entries[at+1].Entry()))
		}
		for _, source := range sources {
			if source.Is(e.Record.Class) {
				prose, _ := r.Prose(source) // what was erased allows nothing
				texts = append(texts, prose.Text)
			}
		}
		return texts
	})
}
