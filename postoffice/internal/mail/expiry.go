package mail

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Expiry is when m becomes due, under its receiver's TTL. Life counts from receipt. The sender's TTL
// can only shorten it, and the receiver's keep overrides both.
//
// A sweep is offered only the mail that has outlived its receiver's TTL or one of its store.Message.Deadlines,
// so any other way to be due needs a deadline there.
func Expiry(m store.Message, receiverTTL time.Duration) time.Time {
	if hours, ok := m.TTL.Hours(); ok {
		receiverTTL = min(receiverTTL, time.Duration(hours)*time.Hour)
	}
	due := m.ReceivedAt.Add(receiverTTL)
	if due.After(m.KeptUntil) {
		return due
	}
	return m.KeptUntil
}

// wholeOf returns m, or if that is a part the message that it belongs to. It reports false if that has not come.
func wholeOf(rows store.Reader, m store.Message) (whole store.Message, found bool) {
	if !m.IsPart() {
		return m, true
	}
	id, refers := m.Referent()
	if !refers {
		return whole, false
	}
	whole, found = rows.Message(id)
	return whole, found && !whole.IsPart() && whole.From == m.From && whole.To == m.To
}

// Outlives reports whether m is a job that has not ended, which no sweep expires.
func Outlives(m store.Message) bool { return m.IsJob() && m.State() == postoffice.Unread }

// dueAt returns when m became due, if it is live and has by that time.
func dueAt(rows store.Reader, m store.Message, ttls store.TTLs, at time.Time) (since time.Time, due bool) {
	if m.State() == postoffice.Expired {
		return since, false
	}
	ttl := ttls[m.To]
	whole, found := wholeOf(rows, m)
	if !found {
		ttl = store.OrphanLife
	} else if Outlives(whole) {
		return since, false
	}
	since = Expiry(m, ttl)
	return since, !since.After(at)
}

// tombstone is m once it has expired, having been due since then.
func tombstone(m store.Message, since, now time.Time) store.Message {
	m.ExpiredAt = now
	m.Life = max(0, since.Unix()-m.ReceivedAt.Unix())
	return m
}

// Due tallies the mail that Expire would expire at that time.
func (r Rules) Due(ctx context.Context, ttls store.TTLs, at time.Time) (store.Tally, error) {
	judge := func(rows store.Reader, m store.Message) (store.Message, bool) {
		_, due := dueAt(rows, m, ttls, at)
		return m, due
	}
	return r.store.Sweep(ctx, store.Sweep{TTLs: ttls, At: at, Judge: judge, DryRun: true})
}

// Expire writes a tombstone for each due message, each judged as its tombstone commits.
// On an error the tally says what it had done.
func (r Rules) Expire(ctx context.Context, ttls store.TTLs, now time.Time) (store.Tally, error) {
	judge := func(rows store.Reader, m store.Message) (store.Message, bool) {
		since, due := dueAt(rows, m, ttls, now)
		return tombstone(m, since, now), due
	}
	return r.store.Sweep(ctx, store.Sweep{TTLs: ttls, At: now, Judge: judge})
}

// ForceExpire expires a message and its parts at once, whatever their time. It leaves expired mail as it is.
func (r Rules) ForceExpire(ctx context.Context, id envelope.Hash, now time.Time) error {
	scope := store.Scope{Message: id, Priority: store.ForFreeing}
	return r.store.Update(ctx, scope, func(tx store.Tx) error {
		m, err := find(tx, id)
		if err != nil {
			return err
		}
		for _, each := range withParts(tx, m) {
			if each.State() == postoffice.Expired {
				continue
			}
			if err := tx.SetExpired(tombstone(each, now, now), store.Forced); err != nil {
				return err
			}
		}
		return nil
	})
}
