package recall

import (
	"cmp"
	"iter"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/standing"
)

// The bounds of a Survey.
const (
	MaxShortlist = 100  // items in each list
	MaxChanges   = 50   // the newest
	MaxExcerpt   = 2000 // bytes of each text
)

// Survey is what a briefing chooses from, in one space. It has only what recall would serve.
type Survey struct {
	Space string `json:"space"`
	Size  int64  `json:"size"` // of the log, which is the position of its next entry

	Decisions Shortlist `json:"decisions"`
	RuledOut  Shortlist `json:"ruled_out"`
	Claims    Shortlist `json:"claims"`
	Memories  Shortlist `json:"memories"`
	Disputed  Shortlist `json:"disputed"` // of any kind, the latest objection first

	// Changes is what has changed since a position, oldest first. Ended counts what no longer holds since then.
	Changes []Change `json:"changes"`
	Ended   int      `json:"ended"`
	// Earlier says that more has changed before the first of them.
	Earlier bool `json:"earlier,omitempty"`
}

// Items yields every item that it has, to be read or changed. One may come more than once.
func (s Survey) Items() iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for _, list := range []Shortlist{s.Decisions, s.RuledOut, s.Claims, s.Memories, s.Disputed} {
			for i := range list.Items {
				if !yield(&list.Items[i]) {
					return
				}
			}
		}
		for _, change := range s.Changes {
			if change.Item != nil && !yield(change.Item) {
				return
			}
		}
	}
}

// Shortlist is the best-supported items of one sort. A text over MaxExcerpt is cut.
type Shortlist struct {
	Items []Item `json:"items"`
	Total int    `json:"total"`
	// Estimated says that Total counts items that were not judged, some of which recall may deny.
	Estimated bool `json:"estimated,omitempty"`
}

// Change is an item or a document, at the last entry that bore on it.
type Change struct {
	Position int64 `json:"position"`
	New      bool  `json:"new"` // it did not exist before
	// One of these is set.
	Item     *Item     `json:"item,omitempty"`
	Document *Revision `json:"document,omitempty"`
}

// Revision is the current one of a document.
type Revision struct {
	Entry  envelope.Hash `json:"entry"`
	Name   string        `json:"name"`
	Number int64         `json:"revision"`
	Author string        `json:"author"`
}

// Handle is an id of the item that no writer chose, as one did an imported id.
func (item Item) Handle() envelope.Hash {
	id, isHash := envelope.ParseHash(item.ID)
	if item.Imported || !isHash {
		return item.First
	}
	return id
}

// Decides reports whether the item is a decision or a foreclosure.
func (item Item) Decides() bool { return item.Kind == Decision || item.Kind == Foreclosure }

// Binds reports whether a decision or a foreclosure is declared or checked, and can be relied on as that.
func (item Item) Binds() bool {
	status := decision.Status(item.Status)
	agreed := status == decision.Ratified || status == decision.Validated && len(item.DisputedBy) == 0
	return item.Decides() && agreed && !item.Lapsed && !item.UnderReview && len(item.ProposedFor) == 0
}

// Disputed reports whether an objection to the item or a conflict with another is open, or it waits to replace one.
func (item Item) Disputed() bool {
	return len(item.DisputedBy)+len(item.ProposedFor) > 0 || item.Kind == Memory && len(item.ContradictedBy) > 0
}

// Overturned reports whether a decision was contradicted or revoked, or a claim refuted. Recall still serves those.
func (item Item) Overturned() bool {
	if item.Decides() {
		return decision.Status(item.Status).Overturned()
	}
	return standing.Status(item.Status) == standing.Refuted
}

// BySupport puts the better-supported item first, and of two equal ones the newer.
func BySupport(a, b Item) int {
	return cmp.Or(slices.Compare(b.support(), a.support()), cmp.Compare(b.Position, a.Position))
}

// support lists what speaks for an item, the weightiest first.
func (item Item) support() []float64 {
	var grade, lasting float64
	switch {
	case item.Status == string(standing.Settled), item.Binds() && item.Status == string(decision.Ratified):
		grade = 3
	case item.Status == string(standing.Supported), item.Binds(), item.Kind == Memory && item.Evidence == Checked:
		grade = 2
	case len(item.Attestations) > 0:
		grade = 1
	}
	if item.Class != Episodic {
		lasting = 1
	}
	evidence := slices.Index(EvidenceStates(), item.Evidence)
	if item.Evidence == Invalidated {
		evidence = -1
	}
	return []float64{grade, float64(len(item.Attestations)) + item.Reinforcement, float64(evidence), lasting}
}
