package ledger

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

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
