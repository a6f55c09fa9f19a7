package ledger

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/entry"
)

const (
	defaultLimit = 100
	maxLimit     = 10_000
)

// Listing is one page of a list, oldest first.
type Listing[T any] struct {
	Space string `json:"space"`
	Items []T    `json:"items"`
	Next  int64  `json:"next"` // the position to go on from, now or later
	More  bool   `json:"more"`
}

func listing[T any](l *Ledger, name string, list func(space) derived.Key, from, limit int64, describe func(*reader, logged) T) (Listing[T], error) {
	if limit = cmp.Or(limit, defaultLimit); limit < 0 || limit > maxLimit {
		return Listing[T]{}, refusal.BadBudget.New("a limit is from 1 to %d", maxLimit)
	}
	return read(l, name, func(r *reader) (Listing[T], error) {
		page := Listing[T]{Space: name, Items: []T{}, Next: max(from, tree{r.View}.size())}
		for position := range positions(r.View, list(r.space), from) {
			if int64(len(page.Items)) == limit || r.bytesRead > pageBytes {
				page.Next, page.More = position, true
				break
			}
			_, e := leafAt(r.View, position)
			page.Items = append(page.Items, describe(r, e))
		}
		return page, nil
	})
}

// Log lists a space's entries, from a position.
func (l *Ledger) Log(name string, from, limit int64) (Listing[Item], error) {
	return listing(l, name, space.everything, from, limit, (*reader).item)
}

// Claims lists a space's claims, from a position.
func (l *Ledger) Claims(name string, from, limit int64) (Listing[Claim], error) {
	return listing(l, name, space.claims, from, limit, func(r *reader, e logged) Claim {
		return r.claim(slices.Collect(r.entries(r.named(entry.Claim, e.Record.Name))))
	})
}
