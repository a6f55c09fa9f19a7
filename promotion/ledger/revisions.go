package ledger

import (
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// checkRevision judges what the entry at an index adds to its base, and to any open change whose place it takes.
func checkRevision(tx *tx, screened promotion.Screened, at int) error {
	return screened.CheckRevision(at, func() (texts []string) {
		e := screened.Entries()[at].Entry()
		r := &index.Reader{Space: index.In(tx.View.View, e.Space), Body: tx.Body}
		lineage := r.Lineage(e.Record.Class, e.Record.Name)
		sources := []index.Entry{lineage.Revision(min(e.Record.Base, lineage.Head()))}
		if at+1 < len(screened.Entries()) {
			next := screened.Entries()[at+1].Entry()
			if next.Does(promotion.Resolve) {
				sources = append(sources, targetOf(r.Space, next))
			}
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
