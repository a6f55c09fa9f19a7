package memories

import (
	"maps"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

const (
	hopShare = 0.6
	// pageBytes is where a list of the newest ends early.
	pageBytes = 8 << 20
)

var hopBonus = map[standing.Relation]float64{standing.Relates: 0.12, standing.DerivedFrom: 0.12, standing.Supports: 0.18, standing.Contradicts: -0.1}

// asking is one query on its way to a result.
type asking struct {
	reader
	q      recall.Query
	now    time.Time
	judged map[envelope.Hash]bool
	result recall.Result
	// matcher is set once byWords has been asked.
	matcher *matcher
}

func newAsking(r *index.Reader, q recall.Query, now time.Time) *asking {
	result := recall.Result{Space: r.Name, Items: []recall.Item{}, Denied: map[recall.Denial]int{}, Gate: q.Gate()}
	return &asking{readerOf(r), q, now, map[envelope.Hash]bool{}, result, nil}
}

// gated reports whether the query is turned away before any search.
func (a *asking) gated() bool { return a.result.Gate != "" && !a.overrides() }

// Recaller answers a settled query, whose Override the caller has checked.
type Recaller interface {
	Recall(r *index.Reader, q recall.Query, now time.Time) (recall.Result, error)
}

// Recall implements [Recaller] with the search file.
func (x *Search) Recall(r *index.Reader, q recall.Query, now time.Time) (recall.Result, error) {
	a := newAsking(r, q, now)
	switch {
	case a.gated():
		return a.result, nil
	case q.ID != "":
		first, err := a.firstNamed(q.ID)
		if err != nil {
			return a.result, err
		}
		if item, served := a.judge(first); served {
			item.Similar = x.similar(a, item)
			a.result.Items = append(a.result.Items, item)
		}
		return a.result, nil
	case q.Meaning != nil && q.Text != "" && len(q.Vector) == 0:
		return x.fused(r, q, now)
	}
	err := x.use(r, func(p postings) {
		a = newAsking(r, q, now)
		for position := range p.newest(damageTable.Name(r.Name), 0) {
			a.result.Damaged = append(a.result.Damaged, r.At(position).ID)
		}
		switch {
		case len(q.Vector) > 0:
			a.best(p.byCosine(q.Vector, q.Before, q.Budget+1), "", p.ceiling)
		case q.Text != "":
			a.best(a.withTypedID(a.byWords(p)), words.Fold(q.Text), p.ceiling)
		default:
			a.newest(p)
		}
	})
	return a.result, err
}

func (a *asking) overrides() bool { return a.q.Override != envelope.Hash{} }

// judge applies the filters and then the denials, once to each item, and reports whether it is served.
func (a *asking) judge(first index.Entry) (item recall.Item, served bool) {
	if a.judged[first.ID] {
		return item, false
	}
	a.judged[first.ID], item = true, a.item(first)
	if a.r.Err != nil && a.q.ID == "" { // it hides no other
		a.r.Err = nil
		if !slices.Contains(a.result.Damaged, item.Entry) {
			a.result.Damaged = append(a.result.Damaged, item.Entry)
		}
		return item, false
	}
	item.Denial = a.q.Deny(item, a.now)
	if !a.q.Fits(item) || a.q.Denial != "" && a.q.Denial != item.Denial {
		return item, false
	}
	a.result.Considered++
	if item.Denial != "" {
		a.result.Denied[item.Denial]++
	}
	shown := item.Denial == "" || a.overrides() || item.Denial == recall.Unapproved && (a.q.ID != "" || a.q.Denial != "") // whoever approves a merge must read it
	if !shown {
		item.Text, item.Alternatives = "", nil
	}
	if !shown || !a.q.Vectors {
		item.Vector = nil
	}
	return item, shown || a.q.ID != "" || a.q.Denial != ""
}

// firstNamed returns the first entry of what a typed id stands for.
func (m reader) firstNamed(typed string) (index.Entry, error) {
	unknown := refusal.UnknownEntry.New("the space %s has no memory, claim or decision %s", m.r.Name, refusal.Quote(typed)).
		WithHint("`saipost recall` lists the newest; --space chooses another space.")
	e, err := m.r.FindThat(typed, recallable, unknown)
	if err != nil {
		return e, err
	}
	return m.s.firstOf(e), nil
}

func (a *asking) newest(p postings) {
	last, read, skip := a.q.Before, a.r.BytesRead, a.q.Offset
	for position := range p.newest(itemTable.Name(a.r.Name), a.q.Before) {
		a.result.Partial = len(a.judged) == a.q.Budget+a.q.Offset
		if a.result.Partial || len(a.result.Items) == a.q.Limit || a.r.BytesRead-read > pageBytes {
			a.result.Next, a.result.More = last, len(a.result.Items) > 0
			return
		}
		item, served := a.judge(a.s.firstOf(a.r.At(position)))
		last = position
		if served && skip > 0 {
			skip, read = skip-1, a.r.BytesRead
		} else if served {
			item.Score = item.Rank(1, a.now)
			a.result.Items = append(a.result.Items, item)
		}
	}
}

func top(items []recall.Item, n int) []recall.Item {
	slices.SortFunc(items, bestFirst)
	return items[:min(len(items), n)]
}

// neighbours returns what is one link from a hit, in either direction, each by its best path.
func (a *asking) neighbours(hits []recall.Item) (found []recall.Item) {
	type path struct {
		match float64
		via   string
	}
	best, followed := map[string]path{}, slices.Collect(maps.Keys(hopBonus))
	for _, hit := range hits {
		for _, same := range append([]recall.Copy{hit.AsCopy()}, hit.Copies...) {
			for _, link := range append(a.links(a.s.OutOf(same.ID), followed...), a.links(a.s.Into(same.ID), followed...)...) {
				name, match := otherEnd(link, same.ID), (hopShare+hopBonus[link.Link.Relation])*hit.Score
				if have, known := best[name]; (!known || match > have.match) && (a.q.HopConflicts || link.Link.Relation != standing.Contradicts) {
					best[name] = path{match, hit.ID}
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(best)) {
		if first, exists := a.s.named(name); exists && len(a.judged) < 2*a.q.Budget {
			if item, served := a.judge(first); served {
				item.Score, item.Via = item.Rank(best[name].match, a.now), best[name].via
				found = append(found, item)
			}
		}
	}
	return found
}

// History returns the entries that bear on what a typed id stands for, oldest first.
func History(r *index.Reader, typed string) ([]index.Entry, error) {
	m := readerOf(r)
	first, err := m.firstNamed(typed)
	if err != nil {
		return nil, err
	}
	entries := r.All(r.Named(first.Record.Class, first.Name()))
	entries = append(entries, m.embeddingsOf(entries)...)
	entries = slices.Concat(entries, r.LinksOf(entries), r.All(m.s.MergedInto(first.Name())))
	return index.ByPosition(append(entries, r.VerdictsOn(entries)...)), nil
}
