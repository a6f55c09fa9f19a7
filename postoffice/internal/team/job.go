package team

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// The limits on the graph of jobs.
const (
	MaxAfter     = 1000   // jobs that one comes after
	maxFollowers = 10_000 // jobs that come after one, which its last commit opens
)

// job is a job's row.
type job struct {
	postoffice.Job
	Number int64  `json:"n"`
	Space  string `json:"space,omitempty"` // of its list
	Queue  string `json:"queue"`           // from queueOf or seatQueue

	SealedTo envelope.SealingKey `json:"sealed_to,omitzero"` // as its author says

	Waiting   []envelope.Hash `json:"waiting,omitempty"` // those of After that are not done
	Followers int             `json:"followers,omitempty"`

	// Attempt is the worker's own name for the request that took it, and Span how long it asked for.
	Attempt string        `json:"attempt,omitempty"`
	Span    time.Duration `json:"span_ns,omitempty"`
	// Reserves says that reservations were made under its lease. Other jobs end without looking for any.
	Reserves bool `json:"reserves,omitempty"`
}

// seatQueue names the queue of the jobs that are for one seat.
func seatQueue(seat string) string { return "seat:" + seat }

// sortable writes a number that is not negative so that text sorts as numbers do.
func sortable(n int64) string { return fmt.Sprintf("%016x", n) }

// The names under which jobs are listed.
const (
	listed           = "jobs/"
	listedUnfinished = listed + "0/"
	listedEnded      = listed + "1/"
)

// rank sorts open jobs in the order that they are taken.
func (j job) rank() string {
	if j.Urgent {
		return "0" + sortable(j.Number)
	}
	return "1" + sortable(j.Number)
}

// filing has the number for the key, as the jobs that are at work then lie together, however many have ended.
func (j job) filing() []string {
	number := sortable(j.Number)
	names := []string{"work/" + number, "job/" + j.ID.Hex()}
	if j.State.Ended() {
		return append(names, listedEnded+sortable(math.MaxInt64-j.EndedAt.Unix())+sortable(math.MaxInt64-j.Number))
	}
	names = append(names, listedUnfinished+number)
	switch j.State {
	case postoffice.Open:
		return append(names, "open/"+j.Queue+"/"+j.rank())
	case postoffice.Blocked:
		// It is looked at again only when the first that it waits for is done.
		return append(names, "held/"+j.Queue+"/"+number, "after/"+j.Waiting[0].Hex()+"/"+number)
	default:
		return append(names, "held/"+j.Queue+"/"+number, "taken/"+j.Worker+"/"+j.Attempt,
			"lease/"+sortable(j.LeaseUntil.UnixMilli())+number)
	}
}

// list returns the list that the job is for, if it is for one.
func (j job) list() (id listID, isForList bool) {
	name, isForList := strings.CutPrefix(j.To, "@")
	return listID{j.Space, name}, isForList
}

// isVisible reports whether the caller added the job, took it, or is one of those that it is for.
func (r *reader) isVisible(c Call, j job, lists listCache) (bool, error) {
	if c.isOperator() || slices.Contains([]string{j.From, j.To, j.Worker}, c.Seat) {
		return true, nil
	}
	id, isForList := j.list()
	if !isForList {
		return false, nil
	}
	l, err := lists.get(r, c, id)
	return l.has(c.Seat), err
}

// job finds a job that the caller can see. Any other is unknown to it.
func (r *reader) job(c Call, prefix envelope.Prefix) (job, error) {
	lookup := every("job/" + prefix.String())
	lookup.Whole = len(prefix.String()) == len(envelope.Hash{}.Hex())
	var found []job
	for _, j := range all[job](r, lookup) {
		visible, err := r.isVisible(c, j, listCache{})
		if err != nil {
			return j, err
		}
		if visible {
			found = append(found, j)
		}
	}
	switch len(found) {
	case 0:
		return job{}, refusal.UnknownJob.New("no job that you can see has the id %s", prefix)
	case 1:
		return found[0], nil
	default:
		return job{}, refusal.AmbiguousID.New("%d ids start with %s", len(found), prefix)
	}
}

// jobs returns the jobs with these ids, in one round trip.
func (r *reader) jobs(ids []envelope.Hash) (jobs []job) {
	if len(ids) == 0 {
		return nil
	}
	lookups := make([]store.Lookup, len(ids))
	for i, id := range ids {
		lookups[i] = named("job/" + id.Hex())
	}
	for _, found := range slices.Concat(r.store.Team(lookups...)...) {
		jobs = append(jobs, decode[job](r, found))
	}
	return jobs
}

// shown adds to a job what blocks it.
func (r *reader) shown(j job) postoffice.Job {
	for _, earlier := range r.jobs(j.Waiting) {
		if earlier.State != postoffice.Done {
			j.BlockedBy = append(j.BlockedBy, postoffice.Blocker{ID: earlier.ID, State: earlier.State})
		}
	}
	return j.Job
}

// NewJob is a job on its way in. Its envelope is the caller's, and is addressed to roster.JobsInbox.
type NewJob struct {
	mail.Posting
	Space string // in which a list is named
	To    string // a seat, or @ and a list
	After []envelope.Prefix
	Cover envelope.Hash // the part that lists its files

	SealedTo envelope.SealingKey

	// Stamp is that of the list as the job was sealed. Shares go with the first job that is sealed to a key.
	Stamp  envelope.Hash
	Shares []envelope.Verified
}

// Add queues a job. As it can come only after jobs that are there already, no cycle can be made.
// A repeat, of the envelope or of its key, returns the first job as it is now.
func (r Rules) Add(ctx context.Context, c Call, n NewJob) (added postoffice.Job, err error) {
	m := n.Arriving(c.second())
	err = r.update(ctx, store.Scope{Arriving: []store.Carried{m}, Team: store.TeamWork}, func(rows writer) error {
		filed, repeat, err := mail.Deliver(rows.tx, m, n.Terms)
		if err != nil {
			return err
		}
		var j job
		if repeat {
			j, err = rows.job(c, filed.ID.Prefix())
		} else {
			j, err = rows.add(c, n, filed)
		}
		added = rows.shown(j)
		return err
	})
	return added, err
}

func (w writer) add(c Call, n NewJob, m store.Message) (j job, err error) {
	header, urgent := m.Unmarked()
	j.Job = postoffice.Job{ID: m.ID, From: m.From, Topic: header.Topic, Urgent: urgent, AddedAt: m.ReceivedAt}
	j.Cover = n.Cover
	if strings.HasPrefix(n.To, "@") {
		err = w.addressToList(c, &j, n, m.ToKey)
	} else {
		err = addressToSeat(c, &j, n.To, m.ToKey)
	}
	if err == nil {
		err = w.placeAfter(c, &j, n.After)
	}
	if err != nil {
		return j, err
	}
	j.SealedTo = n.SealedTo
	j.Number = w.next("jobs")
	j.State = postoffice.Open
	if len(j.Waiting) > 0 {
		j.State = postoffice.Blocked
	}
	w.put(j)
	return j, nil
}

func (w writer) addressToList(c Call, j *job, n NewJob, key envelope.Hash) error {
	l, err := w.existing(c, n.Space, n.To)
	if err != nil {
		return err
	}
	j.To, j.Space, j.Queue = "@"+l.Name, l.Space, queueOf(key)
	return w.admitKey(c, l, key, n.Stamp, n.Shares)
}

func addressToSeat(c Call, j *job, typed string, key envelope.Hash) error {
	seat, err := c.Seats.Find(typed)
	if err != nil {
		return err
	}
	j.To, j.Queue = seat.Name, seatQueue(seat.Name)
	if !slices.ContainsFunc(seat.Current().Sealing, func(k envelope.SealingKey) bool { return k.ID() == key }) {
		return refusal.RecipientKeyNotAccepted.New("key %s is not enrolled for %s", key.Short(), seat.Name)
	}
	return seat.CheckActive()
}

func (w writer) placeAfter(c Call, j *job, after []envelope.Prefix) error {
	for _, prefix := range after {
		earlier, err := w.job(c, prefix)
		if err != nil {
			return err
		}
		if slices.Contains(j.After, earlier.ID) {
			continue
		}
		j.After = append(j.After, earlier.ID)
		if earlier.State == postoffice.Done {
			continue
		}
		if earlier.Followers == maxFollowers {
			return refusal.RequestTooBig.New("%d jobs wait for %s already", maxFollowers, earlier.ID.Short()).
				WithHint("Add a job after it, and the rest after that one.")
		}
		j.Waiting = append(j.Waiting, earlier.ID)
		earlier.Followers++
		w.put(earlier)
	}
	return nil
}

// end gives a job its final state, and opens those that waited only for it to be done.
// result is the mail that tells its author, if any does.
func (w writer) end(c Call, j *job, state postoffice.JobState, result envelope.Hash) error {
	j.State, j.EndedAt, j.Result = state, c.second(), result
	j.Waiting, j.LeaseUntil, j.Attempt, j.Span = nil, time.Time{}, "", 0
	w.endReservations(j)
	w.put(j)
	if state == postoffice.Done && j.Followers > 0 {
		w.unblock(j.ID)
	}
	m, found := w.tx.Message(j.ID)
	if !found || m.State() != postoffice.Unread { // only after damage
		return nil
	}
	return w.tx.SetOpened(j.ID, c.second())
}

func (w writer) unblock(done envelope.Hash) {
	for _, follower := range all[job](w.reader, every("after/"+done.Hex()+"/")) {
		waitedFor := w.jobs(follower.Waiting)
		follower.Waiting = nil
		for _, earlier := range waitedFor {
			if earlier.State != postoffice.Done {
				follower.Waiting = append(follower.Waiting, earlier.ID)
			}
		}
		if len(follower.Waiting) == 0 {
			follower.State = postoffice.Open
		}
		w.put(follower)
	}
	w.tx.WakeWorkers()
}
