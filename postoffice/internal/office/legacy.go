package office

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Adopt keeps for good an account that the caller has sealed to itself, from
// live mail that it has opened. The office cannot read it, so the client makes the other checks.
func (o *Office) Adopt(ctx context.Context, c Caller, entry store.Legacy, sealed []byte, replace bool) (repeat bool, err error) {
	m, err := o.sealedTo(ctx, c, entry.Source.Hex())
	if err != nil {
		return false, err
	}
	if err := cmp.Or(m.CheckLive(), CheckOpened(postoffice.Item{ID: m.ID, OpenedAt: m.OpenedAt})); err != nil {
		return false, err
	}
	seats, err := o.seats(ctx)
	if err != nil {
		return false, err
	}
	parsed, err := envelope.Parse(sealed)
	if err == nil {
		_, err = parsed.Verify(seats)
	}
	h := parsed.Header()
	if err := cmp.Or(err, seats.CheckNew(h), seats.Seat(m.From).CheckUnrevoked(m.FromKey)); err != nil {
		return false, err
	}
	if h.From != c.seat || h.To != c.seat || m.Kind != legacy.Kind || m.Topic != legacy.Topic || len(sealed) > 2*legacy.MaxPacket {
		return false, refusal.BadRequest.New("an entry is an account that its seat sealed to itself, from mail of the kind %s and the topic %s", legacy.Kind, legacy.Topic)
	}
	if err := o.spend(c, eventCost+len(sealed)); err != nil {
		return false, err
	}
	entry.Seat, entry.ReceivedAt = c.seat, m.ReceivedAt
	return o.mail.Adopt(ctx, entry, sealed, replace)
}

// Adopted lists the caller's entries of one subject, or with a zero hash of all.
func (o *Office) Adopted(ctx context.Context, c Caller, subject envelope.Hash) ([]store.Legacy, error) {
	if c.seat == "" {
		return nil, refusal.SeatRequired.New("legacy entries belong to a seat")
	}
	return o.store.Adopted(ctx, c.seat, subject)
}

// Account returns the sealed bytes of one of the caller's entries, and the message that it came from.
func (o *Office) Account(ctx context.Context, c Caller, id envelope.Hash) (source postoffice.Item, sealed []byte, err error) {
	entry, sealed, err := o.store.Account(ctx, c.seat, id)
	if err != nil {
		return source, nil, err
	}
	source, err = o.Trace(ctx, c, entry.Source.Hex())
	return source, sealed, err
}

func (o *Office) checkLegacies(ctx context.Context, found func(envelope.Hash, error)) error {
	seats, err := o.Seats(ctx)
	for _, seat := range seats {
		entries, err := o.store.Adopted(ctx, seat.Name, envelope.Hash{})
		if err != nil {
			return err
		}
		for _, entry := range entries {
			_, _, err := o.store.Account(ctx, seat.Name, entry.ID)
			found(entry.ID, err)
		}
	}
	return err
}
