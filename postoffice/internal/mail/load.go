package mail

import (
	"context"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Load files, in order and as they are, those of the messages that the store lacks, and returns how many.
// It heals a damaged body, and is held to no terms.
func (r Rules) Load(ctx context.Context, messages []store.Carried) (added int, err error) {
	err = r.store.Update(ctx, store.Scope{Arriving: messages}, func(tx store.Tx) (err error) {
		added = 0
		for _, m := range messages {
			if first, found := tx.Message(m.ID); found {
				err = heal(tx, first, m.Container)
			} else {
				added++
				err = tx.Add(m)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// Import loads mail of another office. It refuses live mail that comes without its verified envelope.
func (r Rules) Import(ctx context.Context, messages []Imported) (added int, err error) {
	carried := make([]store.Carried, len(messages))
	for i, m := range messages {
		c := &carried[i]
		c.Message = m.Message
		c.Size, c.Imported = 0, true
		if m.State() == postoffice.Expired {
			continue
		}
		if m.Envelope.ID() != m.ID || m.Envelope.Header() != m.Header {
			return 0, refusal.EmptyInput.New("live mail is imported only with its verified envelope")
		}
		c.Container = m.Envelope.Bytes()
		c.Size = len(c.Container)
	}
	return r.Load(ctx, carried)
}

// LoadAudit records an audit of another store, also of mail that has expired since.
func (r Rules) LoadAudit(ctx context.Context, audit postoffice.Audit) error {
	return r.store.Update(ctx, store.Scope{Message: audit.ID}, func(tx store.Tx) error {
		return tx.AddAudit(audit.ID, audit.Reason, audit.At)
	})
}
