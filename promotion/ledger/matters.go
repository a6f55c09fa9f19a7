package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/documents"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/recall"
)

// in returns a reader of another space of the same snapshot.
func (r *reader) in(space string) *index.Reader {
	there := r.In(space)
	there.Space = there.Remembering()
	return there
}

// Matters lists what waits for a seat in all its spaces, and was raised after a position.
// With no seat it lists what waits for anybody.
func (l *Ledger) Matters(seat string, after int64, now time.Time) (recall.Matters, error) {
	return read(l, "", func(r *reader) (recall.Matters, error) {
		all := recall.Matters{Items: []recall.Matter{}}
		for _, space := range index.Spaces(r.View) {
			if !r.Seats.Member(seat, space) {
				continue
			}
			there := r.in(space)
			ofChanges, moreChanges := documents.Matters(there)
			ofItems, moreItems := memories.Matters(there, after, now)
			if there.Unreached != nil {
				return all, there.Unreached
			}
			all.Items = slices.Concat(all.Items, ofChanges, ofItems)
			all.Partial = all.Partial || moreChanges || moreItems
		}
		all.Items = append([]recall.Matter{}, slices.DeleteFunc(all.Items, func(m recall.Matter) bool {
			return m.Position <= after || seat != "" && !m.WaitsFor(seat)
		})...)
		slices.SortStableFunc(all.Items, func(a, b recall.Matter) int { return cmp.Compare(b.Position, a.Position) })
		return all, nil
	})
}

// MattersAround lists the matters of what a submission bore on, as far as the log has it.
// It does not read the ledger for one that could raise none.
func (l *Ledger) MattersAround(screened promotion.Screened, now time.Time) ([]recall.Matter, error) {
	raising := slices.DeleteFunc(slices.Clone(screened.Entries()), func(v promotion.Verified) bool {
		return !documents.Raises(v.Entry()) && !memories.Raises(v.Entry())
	})
	if len(raising) == 0 {
		return nil, nil
	}
	return read(l, "", func(r *reader) (matters []recall.Matter, _ error) {
		bySpace := map[string][]index.Entry{}
		for _, verified := range raising {
			space := verified.Entry().Space
			if e, entered := index.In(r.View, space).ByID(verified.ID()); entered {
				bySpace[space] = append(bySpace[space], e)
			}
		}
		for space, entries := range bySpace {
			there := r.in(space)
			matters = append(matters, documents.MattersAround(there, entries)...)
			matters = append(matters, memories.MattersAround(there, entries, now)...)
		}
		return matters, nil
	})
}
