package office

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// held resolves typed ids among the quarantine's. None typed means all.
func (o *Office) held(ctx context.Context, c Caller, typed ...string) (ids []envelope.Hash, size postoffice.Held, err error) {
	if err := c.mustBeOperator("use the quarantine"); err != nil {
		return nil, size, err
	}
	all, size, err := o.store.Held(ctx)
	if err != nil || len(typed) == 0 {
		return all, size, err
	}
	if len(typed) > postoffice.DefaultLimit {
		return nil, size, refusal.RequestTooBig.New("name at most %d entries, or ask for all", postoffice.DefaultLimit)
	}
	for _, text := range typed {
		prefix, err := envelope.ParsePrefix(text)
		if err != nil {
			return nil, size, err
		}
		id, err := theOne(prefix, slices.DeleteFunc(slices.Clone(all), func(id envelope.Hash) bool { return !prefix.Matches(id) }),
			refusal.UnknownEnvelope.New("the quarantine has no entry %s", prefix).WithHint("`saipost quarantine list` shows the entries."))
		if err != nil {
			return nil, size, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, size, nil
}

// Quarantine lists the entries. A damaged one is listed as that, and hides no other.
func (o *Office) Quarantine(ctx context.Context, c Caller) (postoffice.Quarantine, error) {
	ids, size, err := o.held(ctx, c)
	list := postoffice.Quarantine{Held: size, Items: []postoffice.QuarantineEntry{}}
	for _, id := range ids {
		entry, _, err := o.store.Entry(ctx, id)
		if errors.Is(err, refusal.UnknownEnvelope) {
			continue // dropped since it was listed
		} else if err != nil {
			entry = postoffice.QuarantineEntry{ID: id, Error: *refusal.From(err)}
		}
		list.Items = append(list.Items, entry)
	}
	return list, err
}

// QuarantineEntry returns one entry and its bytes.
func (o *Office) QuarantineEntry(ctx context.Context, c Caller, typed string) (postoffice.QuarantineEntry, []byte, error) {
	ids, _, err := o.held(ctx, c, typed)
	if err != nil {
		return postoffice.QuarantineEntry{}, nil, err
	}
	return o.store.Entry(ctx, ids[0])
}

// Retry delivers entries again under today's keys, and removes those that reach an inbox.
func (o *Office) Retry(ctx context.Context, c Caller, in op.Entries) (op.Deliveries, error) {
	ids, _, err := o.held(ctx, c, in.IDs...)
	if err != nil {
		return op.Deliveries{}, err
	}
	deliveries := []postoffice.Delivery{}
	var delivered []envelope.Hash
	for _, id := range ids {
		d := postoffice.Delivery{ID: id, Status: postoffice.Refused}
		if _, raw, err := o.store.Entry(ctx, id); err != nil {
			d.Error = *refusal.From(err)
		} else if d = o.admit(ctx, nil, raw)[0]; d.Err() == nil {
			delivered = append(delivered, id)
		}
		deliveries = append(deliveries, d)
	}
	return op.Deliveries{Deliveries: deliveries}, o.store.Discard(ctx, delivered...)
}

// Purge removes entries, and returns how many.
func (o *Office) Purge(ctx context.Context, c Caller, in op.Entries) (op.Purged, error) {
	ids, _, err := o.held(ctx, c, in.IDs...)
	if err != nil {
		return op.Purged{}, err
	}
	return op.Purged{Purged: len(ids)}, o.store.Discard(ctx, ids...)
}

const (
	// maxHolding bounds the queue for the quarantine, which syncs one entry at a time. Forgeries
	// that queued without end would take the memory and connections that honest mail needs.
	maxHolding = 64
	// After holdBurst entries the quarantine takes one each holdEvery, as honest mail's syncs wait behind its own.
	holdBurst = 1000
	holdEvery = 100 * time.Millisecond
	// maxHoldWait is how long an entry waits for its turn. A sender of one at a time never has to wait longer.
	maxHoldWait = time.Second
	// maxBatchHolding is how long one batch may spend at the quarantine, while its good mail waits for the answer.
	maxBatchHolding = 5 * time.Second
)

// intake limits what goes into the quarantine. It goes by the monotonic clock, not by the office's.
type intake struct {
	mu      sync.Mutex
	holding int       // entries that are at the quarantine, or queue for it
	paidAt  time.Time // when the whole burst is to be had again
}

// enter waits for an entry's turn, or reports at once that it has none. After true, call leave.
func (in *intake) enter() bool {
	wait, ok := in.book(time.Now())
	time.Sleep(wait)
	return ok
}

func (in *intake) book(now time.Time) (wait time.Duration, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	owed := max(0, in.paidAt.Sub(now)) + holdEvery
	if wait = owed - holdBurst*holdEvery; wait > maxHoldWait || in.holding == maxHolding {
		return 0, false
	}
	in.holding, in.paidAt = in.holding+1, now.Add(owed)
	return wait, true
}

func (in *intake) leave() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.holding--
}
