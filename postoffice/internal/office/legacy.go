package office

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Adopt keeps for good an account that the caller has sealed to itself, from
// live mail that it has opened. The office cannot read it, so the client makes the other checks.
func (o *Office) Adopt(ctx context.Context, c Caller, in op.Adoption) (out op.Adopted, err error) {
	m, err := o.sealedTo(ctx, c, op.ID(in.Source.Hex()))
	if err != nil {
		return out, err
	}
	if err := cmp.Or(m.CheckLive(), CheckOpened(postoffice.Item{ID: m.ID, OpenedAt: m.OpenedAt})); err != nil {
		return out, err
	}
	seats, err := o.seats(ctx)
	if err != nil {
		return out, err
	}
	parsed, err := envelope.Parse(in.Sealed)
	if err == nil {
		_, err = parsed.Verify(seats)
	}
	h := parsed.Header()
	if err := cmp.Or(err, seats.CheckNew(h), seats.Seat(m.From).CheckUnrevoked(m.FromKey)); err != nil {
		return out, err
	}
	if h.From != c.seat || h.To != c.seat || m.Kind != legacy.Kind || m.Topic != legacy.Topic || len(in.Sealed) > 2*legacy.MaxPacket {
		return out, refusal.BadRequest.New("an entry is an account that its seat sealed to itself, from mail of the kind %s and the topic %s", legacy.Kind, legacy.Topic)
	}
	if err := o.spend(c, eventCost+len(in.Sealed)); err != nil {
		return out, err
	}
	entry := store.Legacy{Seat: c.seat, ID: in.ID, Subject: in.Subject, Source: in.Source, ReceivedAt: m.ReceivedAt}
	out.Repeat, err = o.mail.Adopt(ctx, entry, in.Sealed, in.Replace)
	return out, err
}

// Adopted lists the caller's entries of one subject, or with a zero hash of all.
func (o *Office) Adopted(ctx context.Context, c Caller, in op.LegacyFilter) (out op.List[store.Legacy], err error) {
	if c.seat == "" {
		return out, refusal.SeatRequired.New("legacy entries belong to a seat")
	}
	out.Items, err = o.store.Adopted(ctx, c.seat, in.Subject)
	return out, err
}

// Account returns the sealed bytes of one of the caller's entries, and the message that it came from.
func (o *Office) Account(ctx context.Context, c Caller, in op.Legacy) (op.Fetched, error) {
	entry, sealed, err := o.store.Account(ctx, c.seat, in.Entry)
	if err != nil {
		return op.Fetched{}, err
	}
	source, err := o.Trace(ctx, c, op.Message{ID: op.ID(entry.Source.Hex())})
	return op.Fetched{Item: source, Container: sealed}, err
}
