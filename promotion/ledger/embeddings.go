package ledger

import (
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/recall"
)

// Unembedded lists or counts the texts of a space that lack a vector of a model.
func (l *Ledger) Unembedded(space string, q recall.Unembedded, now time.Time) (recall.Backlog, error) {
	if q.Limit < 0 || q.Limit > recall.MaxLimit || q.From < 0 || q.Before < 0 {
		return recall.Backlog{}, refusal.BadBudget.New("a limit is at most %d, and no number is negative",
			recall.MaxLimit)
	}
	if err := q.Model.Check(); err != nil && q.Model != (recall.Model{}) {
		return recall.Backlog{}, err
	}
	if err := l.reach(); err != nil {
		return recall.Backlog{}, err
	}
	l.search.Lock()
	defer l.search.Unlock()
	return read(l, space, func(r *reader) (recall.Backlog, error) { return l.search.Unembedded(&r.Reader, q, now) })
}
