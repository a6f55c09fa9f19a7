package ledger

import (
	"cmp"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/standing"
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

func listing[T any](l *Ledger, name string, list func(*index.Reader) (derived.Key, error), from, limit int64, describe func(*reader, index.Entry) T) (Listing[T], error) {
	if limit = cmp.Or(limit, defaultLimit); limit < 0 || limit > maxLimit {
		return Listing[T]{}, refusal.BadBudget.New("a limit is from 1 to %d", maxLimit)
	}
	return read(l, name, func(r *reader) (Listing[T], error) {
		page := Listing[T]{Space: name, Items: []T{}, Next: max(from, r.Size())}
		key, err := list(&r.Reader)
		if err != nil {
			return page, err
		}
		for position := range index.Positions(r.View, key, from) {
			if int64(len(page.Items)) == limit || r.BytesRead > pageBytes {
				page.Next, page.More = position, true
				break
			}
			page.Items = append(page.Items, describe(r, r.At(position)))
		}
		return page, nil
	})
}

// Log lists a space's entries, from a position.
func (l *Ledger) Log(name string, from, limit int64) (Listing[Item], error) {
	var f effects
	everything := func(r *index.Reader) (derived.Key, error) { return r.Everything(), nil }
	return listing(l, name, everything, from, limit, func(r *reader, e index.Entry) Item {
		if f.reader != r {
			f = effectsOf(r)
		}
		item := r.item(e)
		item.Damaged = r.metDamage()
		item.NotCounted = f.notCounted(e)
		r.metDamage() // in what it bears on, whose own row says so
		return item
	})
}

// Claims lists a space's claims, from a position.
func (l *Ledger) Claims(name string, from, limit int64) (Listing[Claim], error) {
	var tiesOf func(index.Entry) standing.Ties
	claims := func(r *index.Reader) (derived.Key, error) {
		tiesOf = memories.TiesIn(r)
		return r.Claims(), nil
	}
	return listing(l, name, claims, from, limit, func(r *reader, e index.Entry) Claim {
		c := r.claim(r.All(r.Named(promotion.Claim, e.Record.Name)))
		c.Ties = tiesOf(e)
		c.Damaged = r.metDamage()
		return c
	})
}

// metDamage reports whether content has proved damaged since the last call, which then hides no other row.
func (r *reader) metDamage() bool {
	met := errors.Is(r.Err, refusal.ContentDamaged)
	if met {
		r.Err = nil
	}
	return met
}

// These lists let a client judge a sealed record without telling the office which one it has.

// FiledClaim is how a claim's first record was filed.
type FiledClaim struct {
	ID string `json:"id"`
	promotion.Filing
}

// Filings lists how each claim of a space is filed, from a position. It reads no content.
func (l *Ledger) Filings(space string, from, limit int64) (Listing[FiledClaim], error) {
	claims := func(r *index.Reader) (derived.Key, error) { return r.Claims(), nil }
	return listing(l, space, claims, from, limit, func(_ *reader, e index.Entry) FiledClaim {
		return FiledClaim{e.Record.Name, promotion.FilingOf(*e.Record)}
	})
}

// Barred returns the digests of the erased records and evidence that a seat may not bring back into a space.
func (l *Ledger) Barred(space, seat string) ([]envelope.Hash, error) {
	return read(l, space, func(r *reader) ([]envelope.Hash, error) {
		digests, erased := []envelope.Hash{}, index.ErasedTable.Name(space)
		for key := range r.Range(erased, "") {
			digest := envelope.Hash([]byte(key[len(erased):]))
			first, _ := r.First(r.Naming(digest))
			salted := promotion.OfAView(first.Entry) || first.Words == digest
			if !salted && r.Barred(digest, seat) {
				digests = append(digests, digest)
			}
		}
		return digests, nil
	})
}
