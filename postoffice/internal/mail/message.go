package mail

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func find(r store.Reader, id envelope.Hash) (store.Message, error) {
	m, found := r.Message(id)
	if !found {
		return m, store.Unknown(id)
	}
	return m, nil
}

func findLive(r store.Reader, id envelope.Hash) (store.Message, error) {
	m, err := find(r, id)
	if err != nil {
		return m, err
	}
	return m, m.CheckLive()
}

// withParts returns a message and then its live parts, which are kept and expired with it.
func withParts(r store.Reader, m store.Message) []store.Message {
	return append([]store.Message{m}, r.Parts(m)...)
}

// Parts returns the live parts that a message's sender sent with it, oldest first.
func (r Rules) Parts(ctx context.Context, id envelope.Hash) (parts []store.Message, err error) {
	err = r.store.View(ctx, func(rows store.Reader) error {
		m, err := find(rows, id)
		if err != nil {
			return err
		}
		parts = rows.Parts(m)
		return nil
	})
	return parts, err
}

// MarkOpened records the first open. It leaves read and expired mail as it is.
func (r Rules) MarkOpened(ctx context.Context, id envelope.Hash, now time.Time) (m store.Message, err error) {
	scope := store.Scope{Message: id, Priority: store.ForReading}
	err = r.store.Update(ctx, scope, func(tx store.Tx) (err error) {
		m, err = find(tx, id)
		if err != nil || m.State() != postoffice.Unread {
			return err
		}
		m.OpenedAt = now
		return tx.SetOpened(id, now)
	})
	return m, err
}

// Keep raises KeptUntil, of the message and its parts. It never lowers it, and refuses expired mail.
func (r Rules) Keep(ctx context.Context, id envelope.Hash, until, now time.Time) (m store.Message, err error) {
	scope := store.Scope{Message: id, Priority: store.ForReading}
	err = r.store.Update(ctx, scope, func(tx store.Tx) (err error) {
		m, err = findLive(tx, id)
		if err != nil || !until.After(m.KeptUntil) {
			return err
		}
		for _, each := range withParts(tx, m) {
			if !until.After(each.KeptUntil) {
				continue
			}
			if err := tx.SetKept(each.ID, until, now); err != nil {
				return err
			}
		}
		m.KeptUntil = until
		return nil
	})
	return m, err
}

// MarkAudited records that the operator has taken a copy of live mail, and why.
func (r Rules) MarkAudited(
	ctx context.Context, id envelope.Hash, reason string, now time.Time,
) (m store.Message, err error) {
	err = r.store.Update(ctx, store.Scope{Message: id}, func(tx store.Tx) (err error) {
		m, err = findLive(tx, id)
		if err != nil {
			return err
		}
		m.AuditedAt = now
		return tx.AddAudit(id, reason, now)
	})
	return m, err
}
