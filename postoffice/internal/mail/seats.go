package mail

import (
	"cmp"
	"context"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// MaxInterests is the most interest rules that a seat may have.
const MaxInterests = 1000

// Settings returns what a seat has chosen.
func (r Rules) Settings(ctx context.Context, seat string) (settings store.Settings, err error) {
	err = r.store.View(ctx, func(rows store.Reader) (err error) {
		settings, err = rows.Settings(seat)
		return err
	})
	return settings, err
}

// ChangeSettings applies the whole of a change, unless the seat would then have more than MaxInterests.
func (r Rules) ChangeSettings(ctx context.Context, seat string, change postoffice.SettingsChange, now time.Time) error {
	return r.store.Update(ctx, store.Scope{Seats: []string{seat}}, func(tx store.Tx) error {
		settings, err := tx.Settings(seat)
		if err != nil {
			return err
		}
		if len(settings.With(change).Interests) > MaxInterests {
			return refusal.TooManyRules.New("a seat has at most %d interest rules", MaxInterests)
		}
		return tx.ChangeSettings(seat, change, now)
	})
}

// SpendOpen counts one open against the UTC day of now. It reports false if budget were counted already.
func (r Rules) SpendOpen(ctx context.Context, seat string, budget int64, now time.Time) (allowed bool, err error) {
	scope := store.Scope{Seats: []string{seat}, Priority: store.ForReading}
	err = r.store.Update(ctx, scope, func(tx store.Tx) error {
		allowed = tx.Opens(seat).At(now, when.Day).Count < budget
		if !allowed {
			return nil
		}
		return tx.CountOpen(seat, now)
	})
	return allowed, err
}

// OpensSpent returns what SpendOpen has counted on its last day.
func (r Rules) OpensSpent(ctx context.Context, seat string) (opens store.Meter, err error) {
	err = r.store.View(ctx, func(rows store.Reader) error {
		opens = rows.Opens(seat)
		return nil
	})
	return opens, err
}

// Adopt keeps a legacy entry for good. A repeat changes nothing, unless replace asks for new bytes under the first entry.
func (r Rules) Adopt(ctx context.Context, entry store.Legacy, sealed []byte, replace bool) (repeat bool, err error) {
	err = r.store.Update(ctx, store.Scope{Seats: []string{entry.Seat}}, func(tx store.Tx) error {
		var first store.Legacy
		first, repeat = tx.Legacy(entry.Seat, entry.ID)
		if repeat && !replace {
			return nil
		}
		return tx.PutLegacy(cmp.Or(first, entry), sealed)
	})
	return repeat, err
}
