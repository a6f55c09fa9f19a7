package ledger

import (
	"slices"

	"github.com/saipost/saipost/envelope"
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

// meter measures a commit, all of whose entries are one seat's.
type meter struct {
	seat   string
	growth Growth
}

func startMeter(v *derived.View, screened promotion.Screened) meter {
	entries := screened.Entries()
	retractions := []promotion.Act{promotion.Erase, promotion.Withdraw, promotion.Reject, promotion.Revoke}
	adds := func(verified promotion.Verified) bool {
		return !slices.ContainsFunc(retractions, verified.Entry().Does)
	}
	var m meter
	if len(entries) > 0 {
		m.seat = entries[0].Entry().Seat
	}
	m.growth = Growth{Before: index.Usage(v, m.seat), Retracts: !slices.ContainsFunc(entries, adds)}
	return m
}

// check asks the office whether there is room for all that v has gained.
func (m meter) check(v *derived.View, o Office) error {
	if o.Room == nil {
		return nil
	}
	m.growth.After = index.Usage(v, m.seat)
	return o.Room(m.growth)
}

// account keeps each seat's usage as a leaf is folded.
func account(b *derived.Batch, e index.Entry, ev event, erases []envelope.Hash) {
	index.ChargeEntry(b, e.Seat, len(ev.Leaf))
	for _, body := range ev.Bodies {
		index.ChargeContent(b, e, body.Digest, body.Size)
	}
	for _, digest := range erases {
		index.RefundContent(b, e.Space, digest)
	}
}
