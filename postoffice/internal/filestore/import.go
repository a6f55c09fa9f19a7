package filestore

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Import(_ context.Context, messages []store.Imported) (added int, err error) {
	err = s.log.Update(func(tx *tx) error {
		added = 0
		for _, m := range messages {
			if first, repeat := rowByID(tx.View.View, m.ID); repeat {
				if m.Envelope.ID() != m.ID {
					continue
				} else if err := heal(tx, first, m.Envelope.Bytes()); err != nil {
					return err
				}
				continue
			}
			if err := importOne(tx, m); err != nil {
				return err
			}
			added++
		}
		return nil
	})
	if err == nil && added > 0 {
		s.announceAll()
	}
	return added, err
}

func importOne(tx *tx, m store.Imported) (err error) {
	d := &delivered{
		ID: m.ID, Header: m.Header, ReceivedAt: m.ReceivedAt, Imported: true,
		Number: inboxOf(tx.View.View, store.Everyone).size() + 1, Ordinal: inboxOf(tx.View.View, m.To).size() + 1,
	}
	if m.State() == postoffice.Expired {
		return errors.Join(tx.Emit(event{Delivered: d}), tx.Emit(event{Expired: &tombstone{
			ID: m.ID, From: m.From, To: m.To, Kind: m.Kind, ReceivedAt: m.ReceivedAt, ExpiredAt: m.ExpiredAt, TTLSeconds: m.Life, Reason: "TTL_EXPIRED",
		}}))
	}
	if m.Envelope.ID() != m.ID || m.Envelope.Header() != m.Header {
		return refusal.EmptyInput.New("live mail is imported only with its verified envelope")
	}
	if d.Place, err = tx.Put(m.Envelope.Bytes()); err == nil {
		err = tx.Emit(event{Delivered: d})
	}
	if err == nil && m.State() == postoffice.Read {
		err = tx.Emit(event{Opened: &opened{ID: m.ID, At: m.OpenedAt}})
	}
	return err
}
