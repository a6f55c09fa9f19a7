package office

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// Deliver needs no caller and no private key: the envelope proves itself.
// What fails parsing, verification or addressing goes to the quarantine.
func (o *Office) Deliver(ctx context.Context, raw []byte) postoffice.Delivery {
	d := o.admit(ctx, raw)
	if d.Status != postoffice.Quarantined {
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
func (o *Office) admit(ctx context.Context, raw []byte) (d postoffice.Delivery) {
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
	m, repeat, err := o.store.Deliver(ctx, verified, o.now())
	if err != nil {
		return failed(postoffice.Refused, err)
	}
	d.Status, d.ReceivedAt = postoffice.Accepted, m.ReceivedAt
	if repeat {
		d.Status = postoffice.Duplicate
	}
	return d
}
