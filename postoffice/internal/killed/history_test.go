//go:build unix

package killed

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

// history is the steps of each job. Those under the zero id are the takes that found none, or got no answer.
type history map[envelope.Hash][]step

func newHistory(steps []step, jobs []postoffice.Job) history {
	slices.SortFunc(steps, func(a, b step) int { return a.call.Compare(b.call) })
	h := history{}
	for _, s := range steps {
		h[s.job] = append(h[s.job], s)
	}
	for _, j := range jobs {
		h.placeLostTakes(j.ID)
		for _, earlier := range j.After {
			h[j.ID] = append(h[j.ID], h.unblocking(earlier))
		}
	}
	return h
}

func (h history) find(id envelope.Hash, wanted func(step) bool) (_ step, found bool) {
	i := slices.IndexFunc(h[id], wanted)
	if i < 0 {
		return step{}, false
	}
	return h[id][i], true
}

// grant returns the first take that gave a lease.
func (h history) grant(id envelope.Hash, lease int64) (_ step, found bool) {
	return h.find(id, func(s step) bool { return s.verb == takes && s.lease == lease })
}

// placeLostTakes gives a job the takes that got no answer, but that a later answer shows to have leased it.
// A lease that none of them accounts for is left as it is, for Porcupine to refuse.
func (h history) placeLostTakes(id envelope.Hash) {
	for _, shown := range h[id] {
		lease := shown.saw.Lease
		granted, isPlaced := h.grant(id, lease)
		lost, found := h.find(envelope.Hash{}, func(s step) bool {
			wasRepeated := s.attempt == granted.attempt && s.call.Before(granted.call)
			return !s.answered() && s.seat == shown.saw.Worker && (!isPlaced || wasRepeated)
		})
		if !found {
			continue
		}
		lost.job, lost.lease = id, lease
		h[id] = append([]step{lost}, h[id]...)
	}
}

// unblocking is the finish of an earlier job, as those after it see it.
func (h history) unblocking(earlier envelope.Hash) step {
	first, _ := h.find(earlier, func(s step) bool { return s.verb == finishes && s.refused == "" })
	shown, _ := h.find(earlier, func(s step) bool { return s.saw.State == postoffice.Done })
	return step{verb: unblocks, call: first.call, answer: shown.answer}
}

// checkOrder covers what no one job's history shows. A take must not pass over a job that comes first, or find
// none, while that job is surely open from the take's call to its answer.
func (h history) checkOrder(jobs []postoffice.Job) (compared int, err error) {
	ranked := slices.Concat(
		slices.DeleteFunc(slices.Clone(jobs), func(j postoffice.Job) bool { return !j.Urgent }),
		slices.DeleteFunc(slices.Clone(jobs), func(j postoffice.Job) bool { return j.Urgent }),
		[]postoffice.Job{{Topic: "nothing"}})
	type opening struct {
		postoffice.Job
		from, until time.Time
	}
	var before []opening
	for _, j := range ranked {
		open := opening{Job: j}
		for _, s := range h[j.ID] {
			if (s.verb == adds || s.verb == unblocks) && s.answer.After(open.from) {
				open.from = s.answer
			}
			if s.verb != takes || !s.answered() {
				continue
			}
			if first, _ := h.grant(j.ID, s.lease); s.lease > 0 {
				s.call = first.call // a repeat chooses nothing
			}
			for _, other := range before {
				if other.from.Before(s.call) && other.until.After(s.answer) {
					return compared, fmt.Errorf("%s\ngave %s, and passed over %s:%s", s, j.Topic, other.Topic, listed(h[other.ID]))
				}
				if other.from.Before(s.call) {
					compared++
				}
			}
		}
		first, _ := h.grant(j.ID, 1)
		open.until = first.call
		before = append(before, open)
	}
	return compared, nil
}

// rejectLies is the control: the history that passed must fail with any one of these in it.
func (h history) rejectLies(t *testing.T, jobs []postoffice.Job) {
	isGrant := func(s step) bool { return s.verb == takes && s.answered() && s.lease > 0 }
	isStale := func(s step) bool { return s.verb == finishes && s.refused == refusal.StaleLease }
	isDone := func(s step) bool { return s.verb == finishes && s.saw.State == postoffice.Done }
	for lie, c := range map[string]struct {
		like func(step) bool
		tell func(*step)
	}{
		"two workers are given one lease": {isGrant, func(s *step) { s.attempt = "another" }},
		"a stale lease finishes a job": {isStale, func(s *step) {
			s.refused, s.saw = "", postoffice.Job{State: postoffice.Done, Lease: s.lease, Worker: s.seat}
		}},
		"a job has a second result": {isDone, func(s *step) { s.saw.Result[0]++ }},
		"a finished job is open again": {isDone, func(s *step) {
			s.verb, s.saw.State, s.call, s.answer = sees, postoffice.Open, time.Now(), time.Now()
		}},
		"a job is taken before an earlier one is done": {func(s step) bool { return s.verb == unblocks }, func(s *step) {
			s.verb, s.saw.After, s.call, s.answer = adds, make([]envelope.Hash, 1), epoch, epoch
		}},
	} {
		i := slices.IndexFunc(jobs, func(j postoffice.Job) bool { return slices.ContainsFunc(h[j.ID], c.like) })
		testrig.Equal(t, "the history has a place for the lie that "+lie, i >= 0, true)
		told, _ := h.find(jobs[i].ID, c.like)
		c.tell(&told)
		if linearize(append(slices.Clone(h[jobs[i].ID]), told)) == nil {
			t.Errorf("the model allows that %s", lie)
		}
	}
	backward := slices.Clone(jobs)
	slices.Reverse(backward)
	if _, err := h.checkOrder(backward); err == nil {
		t.Error("the order is right both ways round")
	}
}
