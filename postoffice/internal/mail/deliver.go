package mail

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Posting is an envelope on its way in.
type Posting struct {
	Envelope envelope.Verified
	Terms    Terms
}

// Terms are what a delivery is held to as it commits. The zero value has none.
type Terms struct {
	Limits
	Disk Disk
	Key  *store.SendKey
	// Closed, if set, refuses any mail but a repeat.
	Closed error
	// Roster, if set, is the count of statements that the mail was verified by.
	// If the store has another count, the mail fails with store.ErrStale.
	Roster int64
}

// Filed is what became of a Posting.
type Filed struct {
	store.Message
	Repeat bool
	Err    error
}

// Post files each envelope in its recipient's inbox, in order, and each stands or falls alone.
// A repeat, of the envelope or of the terms' key, returns the first message as it is now, and changes
// nothing except that it heals a damaged body. Only new mail is held to the rest of the terms.
func (r Rules) Post(ctx context.Context, now time.Time, postings ...Posting) []Filed {
	filed := make([]Filed, len(postings))
	arriving := make([]store.Carried, 0, len(postings))
	places := make([]int, 0, len(postings)) // of each that arrives, in postings
	for i := range postings {
		m := postings[i].Arriving(now)
		if m.To == "" {
			filed[i].Err = refusal.EmptyInput.New("the envelope was never verified")
			continue
		}
		arriving = append(arriving, m)
		places = append(places, i)
	}
	errs := r.store.UpdateEach(ctx, arriving, func(tx store.Tx, n int) (err error) {
		i := places[n]
		filed[i].Message, filed[i].Repeat, err = deliver(tx, &arriving[n], &postings[i].Terms)
		return err
	})
	for n, err := range errs {
		if err != nil {
			filed[places[n]] = Filed{Message: arriving[n].Message, Err: err}
		}
	}
	return filed
}

// Deliver is Post inside a transaction of the caller's, which has m, from Posting.Arriving, in its scope.
func Deliver(tx store.Tx, m store.Carried, terms Terms) (filed store.Message, repeat bool, err error) {
	return deliver(tx, &m, &terms)
}

// Arriving is the message that a posting becomes.
func (p *Posting) Arriving(now time.Time) store.Carried {
	container := p.Envelope.Bytes()
	m := store.Message{ID: p.Envelope.ID(), Header: p.Envelope.Header(), Size: len(container), ReceivedAt: now}
	return store.Carried{Message: m, Container: container, Key: p.Terms.Key}
}

// deliver looks and adds in one transaction, or two racing retries would both land.
func deliver(tx store.Tx, m *store.Carried, terms *Terms) (filed store.Message, repeat bool, err error) {
	if terms.Roster != 0 && terms.Roster != tx.StatementCount() {
		return filed, false, store.ErrStale
	}
	if first, found := tx.Message(m.ID); found {
		return first, true, heal(tx, first, m.Container)
	}
	if m.Key != nil {
		sent, err := sameContent(tx.SentUnder(m.From, m.Key.Key), *m.Key)
		if err != nil {
			return filed, false, err
		}
		for _, first := range sent {
			if first.To == m.To {
				return first, true, nil
			}
		}
	}
	if terms.Closed != nil {
		return filed, false, terms.Closed
	}
	if err := terms.check(m.Message, tx.Traffic(m.Message)); err != nil {
		return filed, false, err
	}
	return m.Message, false, tx.Add(*m)
}

// heal offers the store a good copy of a body, which must never bring back one that has expired.
func heal(tx store.Tx, first store.Message, container []byte) error {
	if container == nil || first.State() == postoffice.Expired {
		return nil
	}
	return tx.RestoreBody(first.ID, container)
}

// Sent returns what a seat sent under a key, and refuses as IDEMPOTENCY_CONFLICT if that was other content.
func (r Rules) Sent(ctx context.Context, from string, key store.SendKey) ([]store.Message, error) {
	sent, err := r.store.SentUnder(ctx, from, key.Key)
	if err != nil {
		return nil, err
	}
	return sameContent(sent, key)
}

func sameContent(sent []store.Sent, key store.SendKey) (messages []store.Message, err error) {
	for _, s := range sent {
		if err := key.Check(s.Content); err != nil {
			return nil, err
		}
		messages = append(messages, s.Message)
	}
	return messages, nil
}
