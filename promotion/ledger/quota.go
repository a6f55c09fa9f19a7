package ledger

import (
	"slices"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// Growth is what a commit would do to the bytes that its seat has in the ledger.
type Growth struct {
	Before, After int64
	// Retracts says that each entry only erases, withdraws, rejects or revokes.
	Retracts bool
}

// The tables of what seats have stored. Only an office keeps them, and no replay is held to them.
const (
	usageTable derived.Key = "U" // seat -> bytes
	payerTable derived.Key = "Y" // space, digest -> bytes, the seat that brought them
)

// entryOverhead stands for what an entry takes besides its leaf: its checkpoint, hashes and rows. It counts for good.
const entryOverhead = 1 << 10

// usage returns the bytes that a seat's entries, and the content that they brought and still have, count for.
func usage(v *derived.View, seat string) int64 { return index.Number(v, usageTable.Name(seat)) }

func charge(b *derived.Batch, seat string, size int64) {
	b.Put(usageTable.Name(seat), derived.Record(nil).Int(usage(b.View, seat)+size))
}

// chargeContent counts content towards the usage of the seat that brought it.
func chargeContent(b *derived.Batch, content derived.Key, seat string, size int64) {
	refund(b, content)
	charge(b, seat, size)
	b.Put(payerTable+content, derived.Record(nil).Int(size).Text(seat))
}

// refund gives the room of erased content back to the seat that brought it, whoever erased it.
func refund(b *derived.Batch, content derived.Key) {
	if payer, charged := b.Fields(payerTable + content); charged {
		size := payer.Int()
		charge(b, payer.Text(), -size)
		b.Delete(payerTable + content)
	}
}

// meter returns a check that the office has room for what the commit gains from here on. The entries are one seat's.
func (c commit) meter(entries []promotion.Verified) (check func() error) {
	if c.Room == nil || len(entries) == 0 {
		return func() error { return nil }
	}
	retractions := []promotion.Act{promotion.Erase, promotion.Withdraw, promotion.Reject, promotion.Revoke}
	adds := func(v promotion.Verified) bool { return !slices.ContainsFunc(retractions, v.Entry().Does) }
	seat := entries[0].Entry().Seat
	before := usage(c.log.View, seat)
	return func() error {
		return c.Room(Growth{before, usage(c.log.View, seat), !slices.ContainsFunc(entries, adds)})
	}
}
