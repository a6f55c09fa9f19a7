package team

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Job returns one job that the caller can see.
func (r Rules) Job(ctx context.Context, c Call, id envelope.Prefix) (shown postoffice.Job, err error) {
	err = r.view(ctx, func(rows *reader) error {
		j, err := rows.job(c, id)
		shown = rows.shown(j)
		return err
	})
	return shown, err
}

// AtWork returns every job that is taken now, whoever may see it.
func (r Rules) AtWork(ctx context.Context) (taken []postoffice.Job, err error) {
	err = r.view(ctx, func(rows *reader) error {
		taken = nil
		for _, j := range all[job](rows, every("taken/")) {
			taken = append(taken, j.Job)
		}
		return nil
	})
	return taken, err
}

// filter is a JobQuery whose values have their one spelling.
type filter postoffice.JobQuery

var cursorForm = regexp.MustCompile(`^([01]-[0-9a-f]{16,32})?$`)

func parseQuery(c Call, q postoffice.JobQuery) (f filter, err error) {
	f = filter(q)
	f.Limit = cmp.Or(q.Limit, postoffice.DefaultLimit)
	f.Cursor = strings.ToLower(strings.TrimSpace(q.Cursor))
	f.State = postoffice.JobState(strings.Replace(strings.ToUpper(string(q.State)), "CANCELED", "CANCELLED", 1))
	switch {
	case f.Limit < 1 || f.Limit > postoffice.MaxRows:
		return f, refusal.BadBudget.New("a limit is from 1 to %d", postoffice.MaxRows)
	case !cursorForm.MatchString(f.Cursor):
		return f, refusal.BadCursor.New("%s is not a cursor of a list of jobs", refusal.Quote(q.Cursor)).
			WithHint("Leave it out, to start from the first page.")
	case f.State != "" && !slices.Contains(postoffice.JobStates(), f.State):
		return f, refusal.BadState.New("%s is not a state of a job", refusal.Quote(string(q.State))).
			WithHint("The states are blocked, open, taken, done, failed and cancelled.")
	}
	for _, name := range []*string{&f.From, &f.To, &f.Worker} {
		if *name == "" || name == &f.To && strings.HasPrefix(f.To, "@") {
			continue
		}
		seat, err := c.Seats.Find(*name)
		if err != nil {
			return f, err
		}
		*name = seat.Name
	}
	return f, nil
}

func (f filter) matches(j job) bool {
	is := func(wanted, value string) bool { return wanted == "" || strings.EqualFold(wanted, value) }
	return is(string(f.State), string(j.State)) && is(f.From, j.From) && is(f.To, j.To) && is(f.Worker, j.Worker) &&
		(!f.Unfinished || !j.State.Ended())
}

// lookup selects the jobs that the filter may match, from its cursor on.
func (f filter) lookup() store.Lookup {
	lookup := store.Lookup{Prefix: listed, After: listed + strings.Replace(f.Cursor, "-", "/", 1)}
	if f.State.Ended() {
		lookup.Prefix = listedEnded
	} else if f.Unfinished || f.State != "" {
		lookup.Prefix = listedUnfinished
	}
	return lookup
}

// Jobs returns a page of the jobs that the caller can see. It looks at no more than postoffice.MaxRows,
// so a page can be empty and still have more after it.
func (r Rules) Jobs(ctx context.Context, c Call, q postoffice.JobQuery) (page postoffice.JobPage, err error) {
	f, err := parseQuery(c, q)
	if err != nil {
		return page, err
	}
	err = r.view(ctx, func(rows *reader) (err error) {
		page = postoffice.JobPage{Items: []postoffice.Job{}}
		if !f.Takeable {
			return rows.fill(c, f, &page)
		}
		open := rows.takeable(c, rows.find(every("takes/"+c.Seat+"/")), f.Limit+1)
		page.More = len(open) > f.Limit
		for _, j := range open[:min(len(open), f.Limit)] {
			if f.matches(j) {
				page.Items = append(page.Items, j.Job)
			}
		}
		return nil
	})
	return page, err
}

func (r *reader) fill(c Call, f filter, page *postoffice.JobPage) error {
	lookup, lists, examined := f.lookup(), listCache{}, 0
	for lookup.Limit = f.Limit + 1; ; lookup.Limit = min(4*lookup.Limit, postoffice.MaxRows+1-examined) {
		rows := r.find(lookup)
		for _, found := range rows {
			j := decode[job](r, found)
			visible, err := r.isVisible(c, j, lists)
			if err != nil {
				return err
			}
			wanted := visible && f.matches(j)
			if examined == postoffice.MaxRows || wanted && len(page.Items) == f.Limit {
				page.More = true
				page.Cursor = strings.Replace(strings.TrimPrefix(lookup.After, listed), "/", "-", 1)
				return nil
			}
			if wanted {
				page.Items = append(page.Items, r.shown(j))
			}
			examined++
			lookup.After = found.Name
		}
		if len(rows) < lookup.Limit {
			return nil
		}
	}
}
