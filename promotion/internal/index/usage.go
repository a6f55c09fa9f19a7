package index

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
)

// The tables of what seats have stored. Only an office keeps them, and no replay is held to them.
const (
	usageTable derived.Key = "U" // seat -> bytes
	payerTable derived.Key = "Y" // space, digest -> bytes, the seat that brought them
)

// entryOverhead stands for what an entry takes besides its leaf: its checkpoint, hashes and rows.
const entryOverhead = 1 << 10

// Usage returns the bytes that a seat's entries, and the content that they brought and still have, count for.
func Usage(v *derived.View, seat string) int64 { return Number(v, usageTable.Name(seat)) }

func charge(b *derived.Batch, seat string, size int64) {
	b.Put(usageTable.Name(seat), derived.Record(nil).Int(Usage(b.View, seat)+size))
}

// ChargeEntry counts a leaf of this size towards a seat's usage, for good.
func ChargeEntry(b *derived.Batch, seat string, size int) { charge(b, seat, int64(size)+entryOverhead) }

// ChargeContent counts content towards the usage of the seat of e, which brought it.
func ChargeContent(b *derived.Batch, e Entry, digest envelope.Hash, size int64) {
	RefundContent(b, e.Space, digest)
	charge(b, e.Seat, size)
	b.Put(payerTable+In(b.View, e.Space).ContentKey(digest), derived.Record(nil).Int(size).Text(e.Seat))
}

// RefundContent gives the room of erased content back to the seat that brought it, whoever erased it.
func RefundContent(b *derived.Batch, space string, digest envelope.Hash) {
	key := payerTable + In(b.View, space).ContentKey(digest)
	payer, charged := b.Fields(key)
	if !charged {
		return
	}
	size := payer.Int()
	charge(b, payer.Text(), -size)
	b.Delete(key)
}
