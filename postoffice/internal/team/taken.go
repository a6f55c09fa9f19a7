package team

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// TakenBy returns a job again to the worker that took it last. It changes nothing.
func (r Rules) TakenBy(ctx context.Context, c Call, id envelope.Prefix) (taken Taken, err error) {
	err = r.view(ctx, func(rows *reader) error {
		j, err := rows.job(c, id)
		if err != nil {
			return err
		}
		if j.Worker != c.Seat {
			return refusal.StaleLease.New("%s has no lease on job %s, and only its worker reads it", c.Seat, j.ID.Short())
		}
		held, holds := get[share](rows, shareName(j.Queue, c.Seat))
		if _, isForList := j.list(); isForList && !holds {
			return refusal.Forbidden.New("%s has no key of job %s, as %s has changed since", c.Seat, j.ID.Short(), j.To).
				WithHint("Ask %s, which added it, to send its text and files as mail.", j.From)
		}
		taken = Taken{Job: j.Job, Share: held.Container}
		return nil
	})
	return taken, err
}
