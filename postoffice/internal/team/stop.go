package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// leasesPerTurn bounds how many leases that have run out are read at once.
const leasesPerTurn = 256

// FreeJobs opens each job whose lease has run out. At its last death it fails instead, and its author is told.
func (r Rules) FreeJobs(ctx context.Context, c Call) error {
	for {
		var dead []job
		err := r.view(ctx, func(rows *reader) error {
			dead = nil
			if earliest := rows.find(first("lease/")); len(earliest) == 0 || !hasRunOut(earliest[0], c.Now) {
				return nil
			}
			for _, found := range rows.find(store.Lookup{Prefix: "lease/", Limit: leasesPerTurn}) {
				if hasRunOut(found, c.Now) {
					dead = append(dead, decode[job](rows, found))
				}
			}
			return nil
		})
		for _, j := range dead {
			if err == nil {
				err = r.free(ctx, c, j)
			}
		}
		if err != nil || len(dead) < leasesPerTurn {
			return err
		}
	}
}

func (r Rules) free(ctx context.Context, c Call, seen job) (err error) {
	var notices []store.Carried
	if seen.Deaths+1 >= postoffice.MaxDeaths {
		const text = "Job %s has FAILED: it was taken %d times, last by %s, and each lease ran out."
		notices, err = c.notices(seen, fmt.Sprintf(text, seen.ID.Short(), seen.Lease, seen.Worker), seen.From)
		if err != nil {
			return err
		}
	}
	err = r.stop(ctx, c, seen, notices, func(rows writer, j *job) error {
		j.Deaths++
		if j.diedOut() {
			return rows.end(c, j, postoffice.Failed, idOfMailTo(j.From, notices))
		}
		return rows.reopen(j)
	})
	if errors.Is(err, errMoved) { // it was renewed, finished or freed meanwhile
		return nil
	}
	return err
}

// Cancel ends a job for its author or the operator, and tells the worker that has it.
// The jobs that come after it stay blocked.
func (r Rules) Cancel(ctx context.Context, c Call, id envelope.Prefix) (cancelled postoffice.Job, err error) {
	for err = errMoved; errors.Is(err, errMoved); {
		cancelled, err = r.cancel(ctx, c, id)
	}
	return cancelled, err
}

func (r Rules) cancel(ctx context.Context, c Call, id envelope.Prefix) (cancelled postoffice.Job, err error) {
	var seen job
	err = r.view(ctx, func(rows *reader) (err error) {
		seen, err = rows.job(c, id)
		return err
	})
	switch {
	case err != nil:
		return cancelled, err
	case !c.isOperator() && c.Seat != seen.From:
		return cancelled, refusal.Forbidden.New("only %s, which added job %s, and the operator may cancel it",
			seen.From, seen.ID.Short()).WithHint("A worker gives a job up with `saipost job fail`.")
	case seen.State.Ended() && seen.State != postoffice.Cancelled:
		return cancelled, refusal.JobEnded.New("job %s has ended as %s", seen.ID.Short(), seen.State).
			WithHint("There is nothing to cancel.")
	}
	by, told := c.Seat, []string{}
	if c.isOperator() && !seen.State.Ended() {
		by, told = "the operator", append(told, seen.From)
	}
	if seen.State == postoffice.Taken {
		told = append(told, seen.Worker)
	}
	text := fmt.Sprintf("Job %s was CANCELLED by %s. Any work on it is to stop.", seen.ID.Short(), by)
	notices, err := c.notices(seen, text, slices.Compact(told)...)
	if err != nil {
		return cancelled, err
	}
	err = r.stop(ctx, c, seen, notices, func(rows writer, j *job) (err error) {
		if j.State != postoffice.Cancelled {
			err = rows.end(c, j, postoffice.Cancelled, idOfMailTo(j.From, notices))
		}
		cancelled = j.Job
		return err
	})
	return cancelled, err
}

var errMoved = errors.New("the job is no longer as it was seen")

// stop changes a job and delivers the notices, if the job is still as it was seen. A store must know of
// mail before its transaction begins, so they were sealed for that.
func (r Rules) stop(ctx context.Context, c Call, seen job, notices []store.Carried, change func(writer, *job) error) error {
	scope := store.Scope{Arriving: notices, Team: store.TeamWork, Priority: store.ForReading}
	return r.update(ctx, scope, func(rows writer) error {
		j, err := rows.job(Call{Seats: c.Seats}, seen.ID.Prefix())
		if err != nil {
			return err
		}
		if j.State != seen.State || j.Lease != seen.Lease || !j.LeaseUntil.Equal(seen.LeaseUntil) {
			return errMoved
		}
		for _, notice := range notices {
			if _, _, err := mail.Deliver(rows.tx, notice, mail.Terms{}); err != nil {
				return err
			}
		}
		return change(rows, &j)
	})
}

// notices seals the office's own word about a job, in its thread, to each of the seats that mail can reach.
func (c Call) notices(j job, text string, to ...string) (notices []store.Carried, err error) {
	for _, name := range to {
		seat := c.Seats.Seat(name)
		if !reachable(seat) {
			continue
		}
		key, err := c.Key()
		if err != nil {
			return nil, err
		}
		header := envelope.Header{
			From: roster.OfficeSender, To: name, Kind: envelope.Warning, Topic: j.Topic,
			Created: c.Now, Ref: envelope.Ref(j.ID.String()),
		}
		sealing := seat.Current().Sealing
		sealed, err := envelope.Seal(header, []byte(text), key, sealing[len(sealing)-1])
		if err != nil {
			return nil, err
		}
		verified, err := sealed.Verify(c.Seats)
		if err != nil {
			return nil, err
		}
		notices = append(notices, (&mail.Posting{Envelope: verified}).Arriving(c.second()))
	}
	return notices, nil
}

func idOfMailTo(seat string, notices []store.Carried) envelope.Hash {
	for _, notice := range notices {
		if notice.To == seat {
			return notice.ID
		}
	}
	return envelope.Hash{}
}
