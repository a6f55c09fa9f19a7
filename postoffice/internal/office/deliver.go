package office

import (
	"context"
	"errors"
	"runtime"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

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
	if !o.intake.enter() {
		d.Status = postoffice.Refused
		return d
	}
	defer o.intake.leave()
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
	seats, errSeats := o.seats(ctx)
	d, verified, err := examine(raw, seats)
	if errSeats != nil {
		return failed(postoffice.Refused, errSeats)
	} else if err != nil {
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

// largeContainer is the size from which hashing a container costs more than all the rest of its request.
const largeContainer = 32 << 10

// largeTurns leaves a processor to other work. Were every large forgery of a flood hashed at once,
// an honest letter would wait behind them all after each of its reads and syncs.
var largeTurns = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))

// examine parses and verifies raw. The delivery has its id and recipient, as far as they can be told.
func examine(raw []byte, seats roster.Roster) (postoffice.Delivery, envelope.Verified, error) {
	if len(raw) >= largeContainer {
		largeTurns <- struct{}{}
		defer func() { <-largeTurns }()
	}
	parsed, err := envelope.Parse(raw)
	if err != nil {
		return postoffice.Delivery{ID: envelope.HashOf(raw)}, envelope.Verified{}, err
	}
	verified, err := parsed.Verify(seats)
	if err == nil {
		err = verified.CheckRecipient(seats)
	}
	return postoffice.Delivery{ID: parsed.ID(), To: parsed.Header().To}, verified, err
}
