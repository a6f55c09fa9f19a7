package office

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// countedItems of each sort are judged for counts. Past those the index's count stands.
	countedItems = 20
	// briefedRows is the most jobs of each sort, and the most questions.
	briefedRows = 20
	// briefedAccounts is the most that are adopted, and the most that are offered.
	briefedAccounts = 3
	// offerRows is how much of an inbox is searched for accounts, from its newest.
	offerRows = 1000
)

// Material gathers what a briefing chooses from. It changes nothing that a later one depends on.
func (o *Office) Material(ctx context.Context, c Caller, s Space, onlyCounts bool) (m op.Material, err error) {
	m = op.Material{Seat: c.seat, At: o.now()}
	policy, err := o.config.Policy()
	if err != nil {
		return m, err
	}
	if err := o.checkExists(ctx, s); err != nil {
		return m, err
	}
	if c.seat != "" {
		if err := o.addOwn(ctx, c, s, &m, onlyCounts); err != nil {
			return m, err
		}
	}
	q := ledger.Surveying{Since: m.Since, Want: recall.MaxShortlist, MemoryMaxAge: policy.RecallMaxAge, Now: m.At}
	if onlyCounts {
		q.Want = countedItems
	}
	m.Survey, err = s.Ledger.Survey(s.Name, q)
	if err != nil {
		return m, err
	}
	m.Matters, err = o.matters(c, c.seat, 0)
	if err != nil {
		return m, err
	}
	for item := range m.Items() {
		if onlyCounts {
			item.Text = ""
		}
	}
	return m, nil
}

// addOwn adds what a seat has outside the ledger.
func (o *Office) addOwn(ctx context.Context, c Caller, s Space, m *op.Material, onlyCounts bool) (err error) {
	m.Since, err = o.team.Briefed(ctx, c.seat, s.Name)
	if err != nil {
		return err
	}
	counts, err := o.store.Counts(ctx, c.seat)
	if err != nil {
		return err
	}
	m.Unread = counts.Unread
	m.Jobs, err = o.ownJobs(ctx, c)
	if err != nil {
		return err
	}
	m.Questions, err = o.scanShelves(ctx, c, postoffice.Query{Owed: true, Backward: true, Limit: briefedRows})
	if err != nil {
		return err
	}
	return o.addAccounts(ctx, c, m, onlyCounts)
}

// ownJobs lists the jobs that the caller holds, then those that it could take, then its other unfinished ones.
func (o *Office) ownJobs(ctx context.Context, c Caller) (all postoffice.JobPage, err error) {
	call, err := o.teamCall(ctx, c)
	if err != nil {
		return all, err
	}
	o.freeInPassing(ctx)
	all.Items = []postoffice.Job{}
	for _, q := range []postoffice.JobQuery{
		{State: postoffice.Taken, Worker: c.seat}, {Takeable: true}, {Unfinished: true, From: c.seat},
		{State: postoffice.Blocked, To: c.seat},
	} {
		q.Limit = briefedRows
		page, err := o.team.Jobs(ctx, call, q)
		if err != nil {
			return all, err
		}
		all.More = all.More || page.More && len(page.Items) > 0
		for _, job := range page.Items {
			if !slices.ContainsFunc(all.Items, func(listed postoffice.Job) bool { return listed.ID == job.ID }) {
				all.Items = append(all.Items, job)
			}
		}
	}
	return all, nil
}

func (o *Office) addAccounts(ctx context.Context, c Caller, m *op.Material, onlyCounts bool) error {
	adopted, err := o.store.Adopted(ctx, c.seat, envelope.Hash{})
	if err != nil {
		return err
	}
	slices.SortFunc(adopted, func(a, b store.Legacy) int {
		return cmp.Or(b.ReceivedAt.Compare(a.ReceivedAt), slices.Compare(b.ID[:], a.ID[:]))
	})
	subjects, sources := map[envelope.Hash]bool{}, map[envelope.Hash]bool{}
	for _, entry := range adopted {
		sources[entry.Source] = true
		if onlyCounts || subjects[entry.Subject] || len(m.Accounts) == briefedAccounts {
			continue
		}
		fetched, err := o.Account(ctx, c, op.Legacy{Entry: entry.ID})
		if errors.Is(err, refusal.LegacyEntryCorrupt) { // it is counted as left out, and reading it says why
			continue
		} else if err != nil {
			return err
		}
		subjects[entry.Subject] = true
		m.Accounts = append(m.Accounts, op.Account{Entry: entry.ID, Fetched: fetched})
	}
	m.OtherAccounts = len(adopted) - len(m.Accounts)

	offers, err := o.Scan(ctx, c, postoffice.Query{
		Kind: legacy.Kind, Topic: legacy.Topic, State: postoffice.AnyState,
		Backward: true, Peek: true, Limit: briefedRows, Budget: offerRows,
	})
	for _, item := range offers.Items {
		wanted := item.State != postoffice.Expired && item.Verdict != postoffice.Ignore && !sources[item.ID]
		if wanted && len(m.Offered) < briefedAccounts {
			m.Offered = append(m.Offered, item)
		}
	}
	return err
}

// MarkBriefed records from which position the caller's next briefing on a space lists changes.
func (o *Office) MarkBriefed(ctx context.Context, c Caller, s Space, position int64) error {
	if c.seat == "" {
		return refusal.SeatRequired.New("only a seat is told what has changed since its last briefing")
	}
	if position < 0 {
		return refusal.BadRequest.New("a position is not negative")
	}
	marked, err := o.team.Briefed(ctx, c.seat, s.Name)
	if err != nil || marked == position {
		return err
	}
	if err := o.spend(c, eventCost); err != nil {
		return err
	}
	return o.team.SetBriefed(ctx, c.seat, s.Name, position)
}
