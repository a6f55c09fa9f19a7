package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/glob"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// The limits on reservations.
const (
	defaultReservation = time.Hour
	maxOfSeat          = 2000
	maxOfProject       = 10_000
	MaxJobsReservedFor = 64 // of one reservation
)

// ForJobs picks the jobs that a reservation is for, of those that its seat has taken. The zero value picks all.
type ForJobs struct {
	Named []envelope.Prefix
	None  bool // unless some are named
}

// Reserve gives the caller all of the paths for span from now, or none if another holds any part of one.
// A span of zero is an hour. Asking again never makes a reservation end sooner.
//
// A new reservation also ends with the jobs that it is for.
func (r Rules) Reserve(
	ctx context.Context, c Call, p Paths, span time.Duration, jobs ForJobs,
) (shown []postoffice.Reservation, err error) {
	if len(p.projects) == 0 {
		return nil, refusal.BadPath.New("there is no path to reserve")
	}
	if err := checkSpan(span); err != nil {
		return nil, err
	}
	until := c.Now.Add(cmp.Or(span, defaultReservation))
	err = r.update(ctx, store.Scope{Team: store.TeamWork}, func(rows writer) error {
		taken, err := rows.jobsFor(c, jobs)
		if err != nil {
			return err
		}
		wanted := reservation{Conversation: p.in}
		wanted.Seat, wanted.Until = c.Seat, until
		for _, j := range taken {
			wanted.Jobs = append(wanted.Jobs, j.ID)
		}
		granted, void, err := rows.grant(c, p, wanted)
		if err != nil {
			return err
		}
		rows.deleteEach(void) // or those of a retired seat could come back with it, and overlap these
		for _, held := range granted {
			rows.put(held)
		}
		for _, j := range taken {
			if !j.Reserves {
				j.Reserves = true
				rows.put(j)
			}
		}
		shown = show(c, p.in, granted)
		return nil
	})
	return shown, err
}

// jobsFor returns those that are picked, of the jobs that the caller has a lease on.
func (r *reader) jobsFor(c Call, picked ForJobs) ([]job, error) {
	named := picked.Named
	if picked.None && len(named) == 0 {
		return nil, nil
	}
	taken := slices.DeleteFunc(all[job](r, every("taken/"+c.Seat+"/")), func(j job) bool {
		isIt := func(id envelope.Prefix) bool { return id.Matches(j.ID) }
		return !c.Now.Before(j.LeaseUntil) || len(named) > 0 && !slices.ContainsFunc(named, isIt)
	})
	switch {
	case len(named) > 0 && len(taken) == 0:
		return nil, refusal.StaleLease.New("%s has no lease on job %s", c.Seat, named[0])
	case len(taken) > MaxJobsReservedFor:
		return nil, refusal.RequestTooBig.New("%s has taken over %d jobs", c.Seat, MaxJobsReservedFor).
			WithHint("Name the one that the paths are for with --job.")
	}
	return taken, nil
}

// grant returns a row like wanted for each path, and the void rows that it came across. It writes nothing.
func (r *reader) grant(c Call, p Paths, wanted reservation) (granted, void []reservation, err error) {
	own, void := r.own(c)
	earlier := map[string]reservation{}
	for _, held := range own {
		earlier[held.key()] = held
	}
	m := newComparison()
	var conflicts []postoffice.Conflict
	for _, project := range p.projects {
		live, dead := r.inProject(c, project.name)
		void = append(void, slices.DeleteFunc(dead, func(held reservation) bool { return held.Seat == c.Seat })...)
		conflicts = append(conflicts, m.conflicts(c, p.in, project, live)...)
		before := len(earlier)
		for _, pattern := range project.patterns {
			held := wanted
			held.Path = postoffice.Path{Project: project.name, Pattern: pattern.String()}
			if old, found := earlier[held.key()]; found {
				held.extend(old)
			}
			earlier[held.key()] = held
			granted = append(granted, held)
		}
		if len(earlier) > maxOfSeat || len(live)+len(earlier)-before > maxOfProject {
			const text = "a seat holds at most %d reservations, and a project has at most %d"
			return nil, nil, refusal.QuotaExceeded.New(text, maxOfSeat, maxOfProject).
				WithHint("Reserve folders or globs instead of their files. `saipost reserve --release` ends those that you have.")
		}
	}
	return granted, void, cmp.Or(m.check(), refuseFor(conflicts))
}

// extend keeps whatever would have let old cover more, or last longer.
func (r *reservation) extend(old reservation) {
	if strings.HasSuffix(old.Pattern, "/") {
		r.Pattern = old.Pattern
	}
	if old.Until.After(r.Until) {
		r.Until = old.Until
	}
	jobs := slices.Clone(old.Jobs)
	for _, id := range r.Jobs {
		if len(jobs) > 0 && len(jobs) < MaxJobsReservedFor && !slices.Contains(jobs, id) {
			jobs = append(jobs, id)
		}
	}
	r.Jobs = jobs
}

// conflictsNamed is how many conflicts a refusal spells out.
const conflictsNamed = 5

// refuseFor quotes only the caller's own paths, as a model may take a refusal for the office's word.
func refuseFor(conflicts []postoffice.Conflict) error {
	if len(conflicts) == 0 {
		return nil
	}
	var parts []string
	for _, conflict := range conflicts[:min(len(conflicts), conflictsNamed)] {
		held := conflict.Held
		path := refusal.Quote(spelt(conflict.Asked))
		parts = append(parts, fmt.Sprintf("%s overlaps what %s holds until %s", path, held.Holder(), when.Stamp(held.Until)))
	}
	if more := len(conflicts) - conflictsNamed; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more of the paths are held too", more))
	}
	return refusal.Reserved.New("%s", strings.Join(parts, "; "))
}

// spelt writes a path from its project's top, or in full if that is the top of a file system.
func spelt(path postoffice.Path) string {
	top, _, isTop := strings.Cut(path.Project, "/#")
	if isTop && !strings.Contains(top, "/") {
		return top + "/" + glob.Unescape(path.Pattern)
	}
	return glob.Unescape(path.Pattern)
}

// mayRelease is true of the caller's own, and for the operator of all.
func (r reservation) mayRelease(c Call, in postoffice.Conversation) bool {
	return c.isOperator() || !r.isAnothers(c, in)
}

// Release ends the caller's reservations that are one of the paths or lie within one, or with no path all of them.
// The operator's are everybody's.
func (r Rules) Release(ctx context.Context, c Call, p Paths) (postoffice.Released, error) {
	return r.release(ctx, c, p.in, func(rows *reader) (ended, kept []reservation, err error) {
		if len(p.projects) == 0 {
			own, _ := rows.own(c)
			return slices.DeleteFunc(own, func(held reservation) bool { return !held.mayRelease(c, p.in) }), nil, nil
		}
		m := newComparison()
		for _, project := range p.projects {
			live, _ := rows.inProject(c, project.name)
			for _, held := range live {
				covers := func(outer glob.Pattern) bool { return m.Covers(outer, held.pattern) }
				if held.mayRelease(c, p.in) && slices.ContainsFunc(project.patterns, covers) {
					ended = append(ended, held)
				} else if m.overlapsAny(project.patterns, held) {
					kept = append(kept, held)
				}
			}
		}
		return ended, kept, m.check()
	})
}

// EndConversation ends the reservations that the caller made under one of a conversation's names.
func (r Rules) EndConversation(ctx context.Context, c Call, in postoffice.Conversation) (postoffice.Released, error) {
	return r.release(ctx, c, in, func(rows *reader) (ended, kept []reservation, err error) {
		own, _ := rows.own(c)
		return slices.DeleteFunc(own, func(held reservation) bool { return !held.isOf(in) }), nil, nil
	})
}

func (r Rules) release(
	ctx context.Context, c Call, in postoffice.Conversation, choose func(*reader) (ended, kept []reservation, err error),
) (released postoffice.Released, err error) {
	err = r.update(ctx, store.Scope{Team: store.TeamWork, Priority: store.ForReading}, func(rows writer) error {
		ended, kept, err := choose(rows.reader)
		if err != nil {
			return err
		}
		rows.deleteEach(ended)
		released = postoffice.Released{Released: show(c, in, ended), Kept: show(c, in, kept)}
		return nil
	})
	return released, err
}
