package memories

import (
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
)

// judgedPerItem bounds how many items a shortlist judges, for each that it wants.
const judgedPerItem = 4

// Surveyor judges the items of one space for a briefing, each once.
type Surveyor struct {
	reader
	q     recall.Query
	now   time.Time
	known map[envelope.Hash]recall.Item
}

// NewSurveyor returns one that denies what the query would.
func NewSurveyor(r *index.Reader, q recall.Query, now time.Time) *Surveyor {
	return &Surveyor{readerOf(r), q, now, map[envelope.Hash]recall.Item{}}
}

// Item describes what starts with first, with no vector and at most an excerpt.
func (v *Surveyor) Item(first index.Entry) recall.Item {
	item, known := v.known[first.ID]
	if !known {
		item = v.itemFor(first, v.q, v.now)
		item.Vector, item.Alternatives = nil, nil
		if len(item.Text) > recall.MaxExcerpt {
			item.Text = strings.ToValidUTF8(strings.Clone(item.Text[:recall.MaxExcerpt]), "") + "…"
		}
		item.ProposedFor = slices.DeleteFunc(item.ProposedFor, func(name string) bool {
			old, _ := v.s.named(name)
			return v.denial(old) != ""
		})
		v.known[first.ID] = item
	}
	return item
}

// BearsOn returns the first entries of the items that an entry is, or directly acts on.
func (v *Surveyor) BearsOn(e index.Entry) []index.Entry { return v.s.bearsOn(e) }

// Best returns the best-supported items of a kind. It leaves what is disputed to Disputed, unless it binds.
func (v *Surveyor) Best(kind recall.Kind, want int) recall.Shortlist {
	list := recall.Shortlist{Items: []recall.Item{}}
	unjudged, judged := int(index.Number(v.r.View, v.s.inUse(kind))), 0
	for weight, position := range v.s.listed(v.s.bySupport(kind)) {
		if len(list.Items) == want || judged == judgedPerItem*want {
			break
		}
		judged++
		if weight >= 0 {
			unjudged--
		}
		item := v.Item(v.r.At(position))
		if item.Denial == "" && !item.Overturned() && (!item.Disputed() || item.Binds()) {
			list.Items = append(list.Items, item)
		}
	}
	slices.SortFunc(list.Items, recall.BySupport)
	list.Total, list.Estimated = len(list.Items)+unjudged, unjudged > 0
	return list
}

// Disputed returns the items against which an objection is open, the latest first, and what is proposed in their place.
func (v *Surveyor) Disputed(want int) recall.Shortlist {
	list, judged := recall.Shortlist{Items: []recall.Item{}}, 0
	seen := map[envelope.Hash]bool{}
	add := func(item recall.Item) {
		if seen[item.First] || item.Denial != "" || !item.Disputed() || item.Binds() {
			return
		}
		seen[item.First] = true
		list.Total++
		if len(list.Items) < want {
			list.Items = append(list.Items, item)
		}
	}
	for _, position := range v.s.listed(v.s.unsettled()) {
		if judged == recall.MaxMatters {
			list.Estimated = true
			break
		}
		judged++
		item := v.Item(v.r.At(position))
		add(item)
		for _, proposal := range item.Proposals {
			if first, found := v.s.named(proposal.ID); found {
				add(v.Item(first))
			}
		}
	}
	return list
}
