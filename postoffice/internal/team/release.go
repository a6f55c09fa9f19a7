package team

import (
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// ReleaseJob ends the lease that the caller's attempt was given, if it still has one, and so frees the job.
// If the work was begun, that counts as a lease that ran out: a job that ends its workers must not go round for ever.
func (r Rules) ReleaseJob(ctx context.Context, c Call, attempt string, begun bool) error {
	if err := checkAttempt(attempt); err != nil {
		return err
	}
	for {
		seen, found, err := r.takenBy(ctx, c, attempt)
		if err != nil || !found {
			return err
		}
		if begun {
			err = r.free(ctx, c, seen)
		} else {
			err = r.stop(ctx, c, seen, nil, writer.reopen)
		}
		if err != nil && !errors.Is(err, errMoved) {
			return err
		}
	}
}

// takenBy looks as a writer, so as to come after a take that is being committed.
func (r Rules) takenBy(ctx context.Context, c Call, attempt string) (j job, found bool, err error) {
	err = r.update(ctx, store.Scope{Team: store.TeamWork, Priority: store.ForReading}, func(rows writer) error {
		j, found = get[job](rows.reader, "taken/"+c.Seat+"/"+attempt)
		return nil
	})
	return j, found, err
}

func (w writer) reopen(j *job) error {
	j.State, j.LeaseUntil, j.Attempt = postoffice.Open, time.Time{}, ""
	w.endReservations(j)
	w.put(j)
	w.tx.WakeWorkers()
	return nil
}
