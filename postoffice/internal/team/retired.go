package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// CancelJobsOfRetired cancels the unfinished jobs that are addressed to retired seats, and tells their authors.
// A list's jobs stay, as another member can take them.
func (r Rules) CancelJobsOfRetired(ctx context.Context, c Call) error {
	var lookups []store.Lookup
	for _, seat := range c.Seats.Seats() {
		if seat.CheckActive() != nil {
			queue := seatQueue(seat.Name)
			lookups = append(lookups, every("open/"+queue+"/"), every("held/"+queue+"/"))
		}
	}
	for again := len(lookups) > 0; again; {
		stranded, err := r.jobsUnder(ctx, lookups)
		if err != nil {
			return err
		}
		again = false
		for _, j := range stranded {
			err := r.cancelStranded(ctx, c, j)
			if errors.Is(err, errMoved) {
				again = true
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Rules) jobsUnder(ctx context.Context, lookups []store.Lookup) (jobs []job, err error) {
	err = r.view(ctx, func(rows *reader) error {
		jobs = nil
		for _, found := range slices.Concat(rows.store.Team(lookups...)...) {
			jobs = append(jobs, decode[job](rows, found))
		}
		return nil
	})
	return jobs, err
}

func (r Rules) cancelStranded(ctx context.Context, c Call, seen job) error {
	text := fmt.Sprintf("Job %s was CANCELLED, as it is for %s, which has been retired.", seen.ID.Short(), seen.To)
	notices, err := c.notices(seen, text, seen.From)
	if err != nil {
		return err
	}
	return r.stop(ctx, c, seen, notices, func(rows writer, j *job) error {
		return rows.end(c, j, postoffice.Cancelled, idOfMailTo(j.From, notices))
	})
}
