//go:build unix

package killed

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

type verb string

// What a step does to its job.
const (
	adds     verb = "adds"
	unblocks verb = "unblocks" // a job that it comes after is done
	takes    verb = "takes"
	renews   verb = "renews"
	finishes verb = "finishes"
	sees     verb = "sees"
)

// step is one request, and its answer.
type step struct {
	verb          verb
	job           envelope.Hash // zero for a take that found none, or got no answer
	seat, attempt string
	lease         int64
	span          int64 // in milliseconds

	// answer is zero if none came. The step may then take effect at any later time, or never.
	call, answer time.Time
	saw          postoffice.Job
	refused      refusal.Code
}

const never = math.MaxInt64

func (s step) answered() bool { return !s.answer.IsZero() }

// clock bounds what the office's clock said during the step, in milliseconds.
func (s step) clock() (from, to int64) {
	if !s.answered() {
		return s.call.UnixMilli(), never
	}
	return s.call.UnixMilli(), s.answer.UnixMilli()
}

func (s step) String() string {
	const form = "05.000"
	return fmt.Sprintf("%s to %s: %s %s lease %d, and is told %s%s, lease %d until %s", s.call.Format(form),
		s.answer.Format(form), s.seat, s.verb, s.lease, s.refused, s.saw.State, s.saw.Lease, s.saw.LeaseUntil.Format(form))
}

// job is the model of one job. No step makes a lease run out: the clock does, and an answer may show that it has.
type job struct {
	added   bool
	waiting int // for other jobs

	lease         int64
	seat, attempt string
	// The lease ends between these two times. They differ if the answer that said when was lost.
	soonest, latest int64
	freed           bool

	done   bool
	result envelope.Hash // zero until an answer has named it
}

// after reports whether the office may answer as it did, and returns the job after that.
func (j job) after(s step) (legal bool, _ job) {
	switch s.verb {
	case adds:
		j.added, j.waiting = true, j.waiting+len(s.saw.After)
		return true, j
	case unblocks:
		j.waiting--
		return true, j
	case takes:
		return j.taken(s)
	case sees:
		return j.seen(s)
	}
	holds := s.lease == j.lease && s.seat == j.seat
	from, _ := s.clock()
	mayLast := holds && !j.done && !j.freed && from < j.latest
	switch {
	case s.refused == refusal.StaleLease:
		return !holds || j.mayHaveRunOut(s), j
	case s.refused != "":
		return s.refused == refusal.JobEnded && s.verb == renews && holds && j.done, j
	case s.verb == finishes && (mayLast || holds && j.done):
		j.done = true
		return j.seen(s)
	case s.verb == renews && mayLast:
		return j.leased(s)
	}
	return !s.answered(), j
}

func (j job) mayHaveRunOut(s step) bool {
	_, to := s.clock()
	return j.lease > 0 && !j.done && to >= j.soonest
}

// mayBeOpen reports whether the job can be free for the taking by the end of a step.
func (j job) mayBeOpen(s step) bool {
	return j.added && j.waiting == 0 && (j.lease == 0 || j.mayHaveRunOut(s))
}

func (j job) taken(s step) (legal bool, _ job) {
	if s.lease == j.lease && s.seat == j.seat && s.attempt == j.attempt { // a repeat
		return j.seen(s)
	}
	if s.lease != j.lease+1 || !j.mayBeOpen(s) {
		return false, j
	}
	j.lease, j.seat, j.attempt, j.freed = s.lease, s.seat, s.attempt, false
	return j.leased(s)
}

// leased starts the span that a step asked for.
func (j job) leased(s step) (legal bool, _ job) {
	from, to := s.clock()
	if !s.answered() {
		j.soonest, j.latest = from+s.span, never
		return true, j
	}
	j.soonest = s.saw.LeaseUntil.UnixMilli()
	j.latest = j.soonest
	if start := j.soonest - s.span; start < from || start > to {
		return false, j
	}
	return j.seen(s)
}

// seen holds the job that an answer shows to the model.
func (j job) seen(s step) (legal bool, _ job) {
	if !s.answered() {
		return true, j
	}
	if !j.added || s.saw.Lease != j.lease || s.saw.Worker != j.seat {
		return false, j
	}
	switch until := s.saw.LeaseUntil.UnixMilli(); s.saw.State {
	case postoffice.Blocked:
		return j.waiting > 0, j
	case postoffice.Open:
		j.freed = true
		return j.mayBeOpen(s), j
	case postoffice.Taken:
		legal = !j.done && !j.freed && j.soonest <= until && until <= j.latest
		j.soonest, j.latest = until, until
		return legal, j
	case postoffice.Done:
		legal = j.done && (j.result == envelope.Hash{} || j.result == s.saw.Result)
		j.result = s.saw.Result
		return legal, j
	}
	return false, j
}

var jobModel = porcupine.Model{
	Init: func() any { return job{} },
	Step: func(state, input, _ any) (bool, any) { return state.(job).after(input.(step)) },
}

// epoch is what Porcupine's times count from, on the monotonic clock.
var epoch = time.Now()

func (s step) operation() porcupine.Operation {
	o := porcupine.Operation{Input: s, Call: int64(s.call.Sub(epoch)), Return: never}
	if s.answered() {
		o.Return = int64(s.answer.Sub(epoch))
	}
	return o
}

// linearize checks the steps of one job.
func linearize(steps []step) error {
	var history []porcupine.Operation
	for _, s := range steps {
		history = append(history, s.operation())
	}
	if porcupine.CheckOperations(jobModel, history) {
		return nil
	}
	return fmt.Errorf("no order of these steps follows the rules:%s", listed(steps))
}

func listed(steps []step) string {
	var lines strings.Builder
	for _, s := range slices.SortedFunc(slices.Values(steps), func(a, b step) int { return a.call.Compare(b.call) }) {
		fmt.Fprint(&lines, "\n", s)
	}
	return lines.String()
}
