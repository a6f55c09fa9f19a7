package team

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// The length of a lease.
const (
	DefaultLease = 15 * time.Minute
	minLease     = 100 * time.Millisecond
	maxLease     = 7 * when.Day
)

func checkSpan(span time.Duration) error {
	if span != 0 && (span < minLease || span > maxLease) {
		return refusal.BadLease.New("a lease lasts from %s to %s", minLease, when.Rough(maxLease))
	}
	return nil
}

var attemptForm = regexp.MustCompile(`^[A-Za-z0-9_-]{16,64}$`)

func checkAttempt(attempt string) error {
	if !attemptForm.MatchString(attempt) {
		return refusal.BadRequest.New("an attempt is 16 to 64 random letters and digits")
	}
	return nil
}

// Taken is a job under a lease of the caller's.
type Taken struct {
	Job   postoffice.Job
	Share []byte // of the key that it is sealed to, if it is for a list
}

// Take gives the caller the first of the open jobs that it can open: urgent ones first, and then the oldest.
// It returns nil if there is none. A repeat of the attempt returns the same job, under the same lease.
// A span of zero is DefaultLease.
func (r Rules) Take(ctx context.Context, c Call, attempt string, span time.Duration) (taken *Taken, err error) {
	if err := cmp.Or(checkAttempt(attempt), checkSpan(span)); err != nil {
		return nil, err
	}
	var overdue, freed bool
	take := func(rows writer) error {
		taken, overdue = rows.take(c, attempt, cmp.Or(span, DefaultLease), freed)
		return nil
	}
	scope := store.Scope{Team: store.TeamWork, Priority: store.ForReading}
	err = r.update(ctx, scope, take)
	if err != nil || !overdue {
		return taken, err
	}
	if err := r.FreeJobs(ctx, c); err != nil {
		return nil, err
	}
	freed = true
	err = r.update(ctx, scope, take)
	return taken, err
}

// take reports overdue, and takes nothing, if a lease has run out: that job may be the one to go first.
func (w writer) take(c Call, attempt string, span time.Duration, freed bool) (taken *Taken, overdue bool) {
	mine := "taken/" + c.Seat + "/" + attempt
	found := w.store.Team(first("lease/"), named(mine), every("takes/"+c.Seat+"/"))
	earliest, repeats, shares := found[0], found[1], found[2]
	if !freed && len(earliest) > 0 && hasRunOut(earliest[0], c.Now) {
		return nil, true
	}
	var j job
	if len(repeats) > 0 && repeats[0].Name == mine {
		j = decode[job](w.reader, repeats[0])
	} else if open := w.takeable(c, shares, 1); len(open) > 0 {
		j = open[0]
		j.State, j.Worker, j.Attempt, j.Span = postoffice.Taken, c.Seat, attempt, span
		j.Lease++
		j.LeaseUntil = c.Now.Add(span)
		w.put(j)
	} else {
		return nil, false
	}
	taken = &Taken{Job: j.Job}
	for _, found := range shares {
		if found.Key == shareName(j.Queue, c.Seat) {
			taken.Share = decode[share](w.reader, found).Container
		}
	}
	return taken, false
}

// hasRunOut reads the time from the name that a job has under lease/.
func hasRunOut(lease store.Found, now time.Time) bool {
	return lease.Name < "lease/"+sortable(now.UnixMilli()+1)
}

// takeable returns the first open jobs of the caller's own queue, and of those that it has these shares for.
func (r *reader) takeable(c Call, shares []store.Found, limit int) (open []job) {
	lookups := []store.Lookup{{Prefix: "open/" + seatQueue(c.Seat) + "/", Limit: limit}}
	seat := c.Seats.Seat(c.Seat)
	for _, found := range shares {
		if queue := lastPart(found.Name); !r.isSpoiled(seat, queue) {
			lookups = append(lookups, store.Lookup{Prefix: "open/" + queue + "/", Limit: limit})
		}
	}
	heads := slices.Concat(r.store.Team(lookups...)...)
	slices.SortFunc(heads, func(a, b store.Found) int { return strings.Compare(lastPart(a.Name), lastPart(b.Name)) })
	for _, head := range heads {
		j := decode[job](r, head)
		id, isForList := j.list()
		if isForList && id.isEverybody() && id.Space != seat.DefaultSpace() { // it has left the project
			continue
		}
		open = append(open, j)
		if len(open) == limit {
			break
		}
	}
	return open
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// checkLease refuses any lease but the newest, if that is the caller's and has not run out.
func (j job) checkLease(c Call, lease int64) error {
	short := j.ID.Short()
	switch {
	case lease < 1 || lease > j.Lease:
		return refusal.StaleLease.New("job %s has no lease %d", short, lease).
			WithHint("Give the number that `saipost job take` printed.")
	case lease < j.Lease:
		return refusal.StaleLease.New("lease %d of job %s ran out, and %s took the job after that", lease, short, j.Worker)
	case j.Worker != c.Seat:
		return refusal.StaleLease.New("lease %d of job %s was given to %s", lease, short, j.Worker)
	case j.State == postoffice.Open, j.State == postoffice.Taken && !c.Now.Before(j.LeaseUntil), j.diedOut():
		return refusal.StaleLease.New("lease %d of job %s has run out", lease, short)
	case j.State.Ended():
		return refusal.JobEnded.New("job %s has ended as %s", short, j.State)
	}
	return nil
}

// diedOut reports whether the job failed because too many leases ran out.
func (j job) diedOut() bool { return j.Deaths >= postoffice.MaxDeaths }

// Renew has a lease last for span from now, or with zero for as long as it was last asked to.
func (r Rules) Renew(
	ctx context.Context, c Call, id envelope.Prefix, lease int64, span time.Duration,
) (renewed postoffice.Job, err error) {
	if err := checkSpan(span); err != nil {
		return renewed, err
	}
	err = r.update(ctx, store.Scope{Team: store.TeamWork, Priority: store.ForReading}, func(rows writer) error {
		j, err := rows.job(c, id)
		if err == nil {
			err = j.checkLease(c, lease)
		}
		if err != nil {
			return err
		}
		j.Span = cmp.Or(span, j.Span)
		j.LeaseUntil = c.Now.Add(j.Span)
		rows.put(j)
		renewed = j.Job
		return nil
	})
	return renewed, err
}

// Finish ends a job as Done or Failed, and delivers its result to its author: both, or neither.
// The result is needed unless no mail can reach the author. A repeat delivers nothing.
func (r Rules) Finish(
	ctx context.Context, c Call, id envelope.Prefix, lease int64, state postoffice.JobState, result *mail.Posting,
) (finished postoffice.Job, err error) {
	if state != postoffice.Done && state != postoffice.Failed {
		return finished, refusal.BadState.New("a worker ends a job as DONE or FAILED")
	}
	scope := store.Scope{Team: store.TeamWork}
	if result != nil {
		scope.Arriving = []store.Carried{result.Arriving(c.second())}
	}
	err = r.update(ctx, scope, func(rows writer) error {
		j, err := rows.job(c, id)
		if err != nil {
			return err
		}
		finished = j.Job
		if j.State == state && j.Lease == lease && j.Worker == c.Seat && !j.diedOut() {
			return nil
		}
		if err := j.checkLease(c, lease); err != nil {
			return err
		}
		var told store.Message
		if reachable(c.Seats.Seat(j.From)) {
			if result == nil || !j.isAnsweredBy(c, scope.Arriving[0].Header) {
				return refusal.BadRequest.New("a result is the worker's mail to %s, and refers to the job", j.From)
			}
			if told, _, err = mail.Deliver(rows.tx, scope.Arriving[0], result.Terms); err != nil {
				return err
			}
		}
		err = rows.end(c, &j, state, told.ID)
		finished = j.Job
		return err
	})
	return finished, err
}

func (j job) isAnsweredBy(c Call, h envelope.Header) bool {
	return h.From == c.Seat && h.To == j.From && string(h.Ref) == j.ID.String() && !postoffice.IsPartTopic(h.Topic)
}
