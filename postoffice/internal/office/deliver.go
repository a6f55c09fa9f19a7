package office

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Deliver needs no caller and no private key: the envelope proves itself.
// What fails parsing, verification or addressing goes to the quarantine, or in a flood is only refused.
func (o *Office) Deliver(ctx context.Context, raw []byte) postoffice.Delivery {
	return o.deliver(ctx, nil, raw)[0]
}

// DeliverEach is Deliver for several containers, which are filed in their order and share commits. Each stands or falls alone.
func (o *Office) DeliverEach(ctx context.Context, containers [][]byte) []postoffice.Delivery {
	return o.deliver(ctx, nil, containers...)
}

// DeliverOnce is Deliver under an idempotency key of the caller's, who must be
// the sender. If the key has been used for the same recipient, the answer is about that first message.
func (o *Office) DeliverOnce(ctx context.Context, c Caller, raw []byte, key store.SendKey) (postoffice.Delivery, error) {
	if parsed, err := envelope.Parse(raw); c.seat == "" || err == nil && parsed.Header().From != c.seat {
		return postoffice.Delivery{}, refusal.Forbidden.New("only its sender gives a message an idempotency key").WithHint("Log in as the sender.")
	}
	return o.deliver(ctx, &key, raw)[0], nil
}

// Sent returns what the caller has sent under an idempotency key.
func (o *Office) Sent(ctx context.Context, c Caller, key store.SendKey) (op.Deliveries, error) {
	sent, err := o.mail.Sent(ctx, c.seat, key)
	deliveries := []postoffice.Delivery{}
	for _, m := range sent {
		deliveries = append(deliveries, postoffice.Delivery{ID: m.ID, To: m.To, Status: postoffice.Duplicate, ReceivedAt: m.ReceivedAt})
	}
	return op.Deliveries{Deliveries: deliveries}, err
}

func (o *Office) deliver(ctx context.Context, key *store.SendKey, containers ...[]byte) []postoffice.Delivery {
	deliveries := o.admit(ctx, key, containers...)
	start := time.Now()
	for i := range deliveries {
		d := &deliveries[i]
		if d.Status == postoffice.Quarantined && (time.Since(start) > maxBatchHolding || !o.hold(ctx, *d, containers[i])) {
			d.Status = postoffice.Refused
		}
	}
	o.markAbsent(ctx, deliveries)
	return deliveries
}

// hold reports whether raw is now in the quarantine.
func (o *Office) hold(ctx context.Context, d postoffice.Delivery, raw []byte) bool {
	if !o.intake.enter() {
		return false
	}
	defer o.intake.leave()
	policy, err := o.config.Policy()
	if err == nil {
		err = o.store.Hold(ctx, postoffice.QuarantineEntry{ID: d.ID, At: o.now(), Size: len(raw), Error: d.Error}, raw, policy.QuarantineBytes)
	}
	if err != nil {
		o.config.Log.Error("could not quarantine", "id", d.ID.Short(), "error", err)
	}
	return err == nil
}

// admission is one container, as it was last judged.
type admission struct {
	raw []byte
	*postoffice.Delivery
	err error
}

// admit files the good mail. It says what belongs in the quarantine, but puts nothing there.
//
// It judges by the roster that it knows, which spares good mail a question to
// the store, and again if the store or a refusal shows that there may be a newer.
func (o *Office) admit(ctx context.Context, key *store.SendKey, containers ...[]byte) []postoffice.Delivery {
	deliveries, open := make([]postoffice.Delivery, len(containers)), make([]admission, len(containers))
	for i, raw := range containers {
		open[i] = admission{raw: raw, Delivery: &deliveries[i]}
	}
	for seats := o.knownSeats(); ; {
		o.admitBy(ctx, seats, key, open)
		open = slices.DeleteFunc(open, func(a admission) bool { return a.Status != postoffice.Quarantined && !errors.Is(a.err, store.ErrStale) })
		if len(open) == 0 {
			return deliveries
		}
		now, err := o.seats(ctx)
		if err == nil && now.Count() != seats.Count() {
			seats = now
			continue
		}
		for i, a := range open {
			if err != nil {
				open[i].fail(postoffice.Refused, err)
			} else if errors.Is(a.err, store.ErrStale) {
				open[i].fail(postoffice.Refused, errStatementsLost)
			}
		}
		return deliveries
	}
}

func (a *admission) fail(status postoffice.Outcome, err error) {
	a.Status, a.Error, a.err = status, *refusal.From(err), err
}

var errStatementsLost = refusal.StorageFailed.New("the store has lost statements that this daemon has read").WithHint("Its database was put back to an earlier state. Restart the daemon.")

func (o *Office) admitBy(ctx context.Context, seats roster.Roster, key *store.SendKey, all []admission) {
	postings := make([]mail.Posting, 0, len(all))
	posted := make([]*admission, 0, len(all))
	for i := range all {
		a := &all[i]
		if err := envelope.CheckSize(a.raw); err != nil {
			a.fail(postoffice.Refused, err)
			continue
		}
		var verified envelope.Verified
		if *a.Delivery, verified, a.err = examine(a.raw, seats); a.err != nil {
			a.fail(postoffice.Quarantined, a.err)
			continue
		}
		terms := mail.Terms{Key: key, Closed: seats.CheckNew(verified.Header()), Roster: seats.Count()}
		postings = append(postings, mail.Posting{Envelope: verified, Terms: terms})
		posted = append(posted, a)
	}
	if len(postings) == 0 {
		return
	}
	policy, err := o.config.Policy()
	if err != nil { // mail is not let past limits that cannot be read
		for _, a := range posted {
			a.fail(postoffice.Refused, err)
		}
		return
	}
	disk := o.disk(policy)
	for i := range postings {
		postings[i].Terms.Limits = policy.Limits
		postings[i].Terms.Disk = disk
	}
	for i, filed := range o.mail.Post(ctx, o.now(), postings...) {
		a := posted[i]
		switch {
		case filed.Err != nil && errors.Is(filed.Err, postings[i].Terms.Closed):
			a.fail(postoffice.Quarantined, filed.Err)
		case filed.Err != nil:
			a.fail(postoffice.Refused, filed.Err)
		case filed.Repeat:
			a.ID, a.Status, a.ReceivedAt = filed.ID, postoffice.Duplicate, filed.ReceivedAt
		default:
			a.ID, a.Status, a.ReceivedAt = filed.ID, postoffice.Accepted, filed.ReceivedAt
		}
	}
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
