package office

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Status describes the seats that the caller owns.
func (o *Office) Status(ctx context.Context, c Caller) (status postoffice.Status, err error) {
	status = postoffice.Status{At: o.now(), DaemonPID: o.config.DaemonPID, Database: o.config.Database, LastSweep: o.store.LastNoted(ctx, store.Swept), Seats: []postoffice.SeatStatus{}}
	key, err := o.PublicKey(ctx)
	if err != nil {
		return status, err
	}
	status.Office = key.ID()
	seats, err := o.ownSeats(ctx, c)
	if err != nil {
		return status, err
	}
	policy, err := o.config.Policy()
	if err != nil {
		return status, err
	}
	if policy.Mistake != nil {
		status.ConfigError = refusal.From(policy.Mistake)
	}
	status.Sweeping, err = o.sweeping(ctx, policy)
	if err != nil {
		return status, err
	}
	if disk := o.disk(policy); disk.Floor > 0 {
		status.Disk = &postoffice.Disk{FreeBytes: disk.Free, FloorBytes: disk.Floor}
	}
	viewer, noted := o.viewer(c), o.presenceNotes(ctx, seats, store.Woken)
	for _, seat := range seats {
		line, err := o.seatStatus(ctx, viewer, seat, status.At)
		if err != nil {
			return status, err
		}
		line.LastScan, line.Sighting = noted[store.Scanned(seat.Name)].At, o.sight(seat.Name, noted, status.At)
		line.Wakes = wakesOf(noted[store.Woken(seat.Name)], policy.WakesPerHour, status.At)
		status.Seats = append(status.Seats, line)
	}
	if c.operator {
		status.Quarantine = new(postoffice.Held)
		_, *status.Quarantine, err = o.store.Held(ctx)
	}
	return status, err
}

func (o *Office) seatStatus(ctx context.Context, viewer *viewer, seat roster.Seat, now time.Time) (line postoffice.SeatStatus, err error) {
	prefs, err := viewer.preferences(ctx, seat.Name)
	if err != nil {
		return line, err
	}
	counts, err := o.store.Counts(ctx, seat.Name)
	if err != nil {
		return line, err
	}
	due, err := o.mail.Due(ctx, store.TTLs{seat.Name: prefs.ttl}, now)
	if err != nil {
		return line, err
	}
	line = postoffice.SeatStatus{
		Seat: seat.Name, Role: seat.Role, Unread: counts.Unread, Read: counts.Read, Expired: counts.Expired, Overdue: due.Count,
		Retired: seat.CheckActive() != nil, TTLSeconds: int64(prefs.ttl / time.Second),
	}
	if _, line.Audits, err = o.store.Audits(ctx, seat.Name, 0); err != nil {
		return line, err
	}
	if counts.Unread == 0 {
		return line, nil
	}
	if line.Urgent, err = o.countUrgent(ctx, seat.Name); err != nil {
		return line, err
	}
	oldest, err := o.store.Inbox(ctx, store.Span{Inbox: seat.Name, State: postoffice.Unread, Limit: 1})
	if len(oldest.Rows) > 0 {
		line.OldestUnread = oldest.Rows[0].ReceivedAt
	}
	return line, err
}

// Health returns nil if mail could be verified and stored now, and no journal is known to be damaged. It logs a fault.
func (o *Office) Health(ctx context.Context) error {
	err := o.store.Health(ctx)
	if err == nil {
		_, err = o.seats(ctx)
	}
	if err == nil {
		err = o.journalFault(ctx)
	}
	if err != nil {
		o.config.Log.Error("the health check failed", "error", err)
	}
	return err
}

// ConfigFault is not nil while config.toml has a mistake, or the settings cannot be read at all.
func (o *Office) ConfigFault() error {
	policy, err := o.config.Policy()
	return cmp.Or(err, policy.Mistake)
}

// CatchUp is for a daemon among others. It drops from its derived files what those have
// erased, finishes the erasures of one that died, and asks for the policy, which publishes an edit.
func (o *Office) CatchUp(ctx context.Context) error {
	return errors.Join(o.ConfigFault(), o.config.Ledger.FinishErasing(ctx), o.ResumeErasures(ctx))
}

// FinishErasing erases the bodies of mail that has expired already, and expires none.
func (o *Office) FinishErasing(ctx context.Context, c Caller) error {
	if err := c.mustBeOperator("erase what has expired"); err != nil {
		return err
	}
	return errors.Join(o.store.Erase(ctx)...)
}
