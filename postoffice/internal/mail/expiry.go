package mail

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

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
			if err := tx.SetExpired(each.Buried(now, now), store.Forced); err != nil {
				return err
			}
		}
		return nil
	})
}
