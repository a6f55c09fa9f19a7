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
//
// It judges by the roster that it knows, which spares good mail a question to
// the store, and again if the store or a refusal shows that there may be a newer.
func (o *Office) admit(ctx context.Context, raw []byte, key *store.SendKey) postoffice.Delivery {
	for seats := o.knownSeats(); ; {
		d, err := o.admitBy(ctx, seats, raw, key)
		if stale := errors.Is(err, store.ErrStale); stale || d.Status == postoffice.Quarantined {
			now, errSeats := o.seats(ctx)
			switch {
			case errSeats != nil:
				d.Status, err = postoffice.Refused, errSeats
			case now.Count() != seats.Count():
				seats = now
				continue
			case stale:
				err = errStatementsLost
			}
		}
		if err != nil {
			d.Error = *refusal.From(err)
		}
		return d
	}
}

var errStatementsLost = refusal.StorageFailed.New("the store has lost statements that this daemon has read").WithHint("Its database was put back to an earlier state. Restart the daemon.")

func (o *Office) admitBy(ctx context.Context, seats roster.Roster, raw []byte, key *store.SendKey) (d postoffice.Delivery, err error) {
	failed := func(status postoffice.Outcome, err error) (postoffice.Delivery, error) {
		d.Status = status
		return d, err
	}
	if err := envelope.CheckSize(raw); err != nil {
		return failed(postoffice.Refused, err)
	}
	d, verified, err := examine(raw, seats)
	if err != nil {
		return failed(postoffice.Quarantined, err)
	}
	policy, err := o.config.Policy()
	if err != nil { // a typing mistake must not stop the mail
		policy = DefaultPolicy()
	}
	terms := store.Terms{Limits: policy.Limits, Key: key, Closed: seats.CheckNew(verified.Header()), Roster: seats.Count()}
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
	return d, nil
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
