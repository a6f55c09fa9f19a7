package office

import (
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// maxHolding bounds the queue for the quarantine, which syncs one entry at a time. Forgeries
// that queued without end would take the memory and connections that honest mail needs.
const maxHolding = 64

// Deliver needs no caller and no private key: the envelope proves itself.
// What fails parsing, verification or addressing goes to the quarantine, or in a flood is only refused.
func (o *Office) Deliver(ctx context.Context, raw []byte) postoffice.Delivery {
	return o.deliver(ctx, raw, nil)
}

// DeliverOnce is Deliver under an idempotency key of the caller's, who must be
// the sender. If the key has been used for the same recipient, the answer is about that first message.
func (o *Office) DeliverOnce(ctx context.Context, c Caller, raw []byte, key store.SendKey) (postoffice.Delivery, error) {
	if parsed, err := envelope.Parse(raw); c.seat == "" || err == nil && parsed.Header().From != c.seat {
		return postoffice.Delivery{}, refusal.Forbidden.New("only its sender gives a message an idempotency key").WithHint("Log in as the sender.")
	}
	return o.deliver(ctx, raw, &key), nil
}

// Sent returns what the caller has sent under an idempotency key.
func (o *Office) Sent(ctx context.Context, c Caller, key store.SendKey) ([]postoffice.Delivery, error) {
	sent, err := o.store.Sent(ctx, c.seat, key)
	deliveries := []postoffice.Delivery{}
	for _, m := range sent {
		deliveries = append(deliveries, postoffice.Delivery{ID: m.ID, To: m.To, Status: postoffice.Duplicate, ReceivedAt: m.ReceivedAt})
	}
	return deliveries, err
}

func (o *Office) deliver(ctx context.Context, raw []byte, key *store.SendKey) postoffice.Delivery {
	d := o.admit(ctx, raw, key)
	if d.Status != postoffice.Quarantined {
		return d
	}
	defer o.holding.Add(-1)
	if o.holding.Add(1) > maxHolding {
		d.Status = postoffice.Refused
		return d
	}
	policy, err := o.config.Policy()
	if err == nil {
		err = o.store.Hold(ctx, postoffice.QuarantineEntry{ID: d.ID, At: o.now(), Size: len(raw), Error: d.Error}, raw, policy.QuarantineBytes)
	}
	if err != nil {
		o.config.Log.Error("could not quarantine", "id", d.ID.Short(), "error", err)
		d.Status = postoffice.Refused
	}
	return d
}

// admit files raw if it is good mail. It says what belongs in the quarantine, but puts nothing there.
func (o *Office) admit(ctx context.Context, raw []byte, key *store.SendKey) (d postoffice.Delivery) {
	failed := func(status postoffice.Outcome, err error) postoffice.Delivery {
		d.Status, d.Error = status, *refusal.From(err)
		return d
	}
	if err := envelope.CheckSize(raw); err != nil {
		return failed(postoffice.Refused, err)
	}
	parsed, err := envelope.Parse(raw)
	if err != nil {
		d.ID = envelope.HashOf(raw)
		return failed(postoffice.Quarantined, err)
	}
	d.ID, d.To = parsed.ID(), parsed.Header().To
	seats, err := o.seats(ctx)
	if err != nil {
		return failed(postoffice.Refused, err)
	}
	verified, err := parsed.Verify(seats)
	if err == nil {
		err = verified.CheckRecipient(seats)
	}
	if err != nil {
		return failed(postoffice.Quarantined, err)
	}
	policy, err := o.config.Policy()
	if err != nil { // a typing mistake must not stop the mail
		policy = DefaultPolicy()
	}
	terms := store.Terms{Limits: policy.Limits, Key: key, Closed: seats.CheckNew(verified.Header())}
	m, repeat, err := o.store.Deliver(ctx, verified, terms, o.now())
	if err != nil && errors.Is(err, terms.Closed) {
		return failed(postoffice.Quarantined, err)
	} else if err != nil {
		return failed(postoffice.Refused, err)
	}
	d.ID, d.Status, d.ReceivedAt = m.ID, postoffice.Accepted, m.ReceivedAt
	if repeat {
		d.Status = postoffice.Duplicate
	}
	return d
}
