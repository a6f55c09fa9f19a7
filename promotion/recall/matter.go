package recall

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
)

// MatterSort is why something in the ledger waits for a seat.
type MatterSort string

// The sorts. The first four wait for an approval.
const (
	PendingChange      MatterSort = "change"      // of a protected document
	PendingMerge       MatterSort = "merge"       // of memories
	PendingDecision    MatterSort = "decision"    // that awaits a check or a ratification
	PendingReplacement MatterSort = "replacement" // of a claim, a decision or a memory, by a seat that may only propose it
	OpenConflict       MatterSort = "conflict"    // a change whose base is not the document's current revision
	OpenDispute        MatterSort = "dispute"     // of a claim, a decision or a memory, by one seat
)

// MaxMatters is how many open changes of a space are looked at for matters, and how many unsettled items.
// They are the newest.
const MaxMatters = 500

// Matter is one thing in the ledger that waits for some seats. It is derived, so it ends when it is settled.
type Matter struct {
	Sort  MatterSort `json:"sort"`
	Space string     `json:"space"`
	// ID is the change, the merge, the decision, the replacement, or what is disputed.
	ID       envelope.Hash `json:"id"`
	Kind     Kind          `json:"kind,omitempty"`     // unless it is a change
	Document string        `json:"document,omitempty"` // of a change. A writer chose it, so it is data
	Replaces envelope.Hash `json:"replaces,omitzero"`
	// Other is the seat that proposed it, that disputes it, or whose revision it collided with. An import has none.
	Other string `json:"other,omitempty"`
	// Author wrote the change, or what is disputed or would be replaced.
	Author string `json:"author,omitempty"`
	// For lists the seats that it waits for, each of which can answer it. None may be left.
	For []string `json:"for"`

	// Entry made it a matter, at a time and a position in the log.
	Entry    envelope.Hash `json:"entry"`
	At       time.Time     `json:"at"`
	Position int64         `json:"position"`
}

// WaitsFor reports whether a seat is among For.
func (m Matter) WaitsFor(seat string) bool { return slices.Contains(m.For, seat) }

// String is one line that starts with the id. It holds no word that a writer chose: only ids and enrolled names.
func (m Matter) String() string {
	id, other := m.ID.Short(), cmp.Or(m.Other, "an import")
	switch m.Sort {
	case PendingChange:
		return fmt.Sprintf("%s document change by %s awaits approval", id, other)
	case PendingMerge:
		return fmt.Sprintf("%s merge of memories by %s awaits approval", id, other)
	case PendingDecision:
		return fmt.Sprintf("%s %s by %s awaits a check or approval", id, m.Kind, other)
	case PendingReplacement:
		return fmt.Sprintf("%s %s by %s awaits approval to replace %s", id, m.Kind, other, m.Replaces.Short())
	case OpenConflict:
		return fmt.Sprintf("%s document change by %s is a conflict, to be resolved or dropped", id, m.Author)
	}
	return fmt.Sprintf("%s %s by %s is disputed by %s", id, m.Kind, cmp.Or(m.Author, "an import"), other)
}

// Matters lists some, the newest first.
type Matters struct {
	Items []Matter `json:"items"`
	// Partial says that a space had more than MaxMatters to look at, so older ones may be missing.
	Partial bool `json:"partial,omitempty"`
}

// BySeat counts the matters that wait for each seat.
func (all Matters) BySeat() map[string]int {
	counts := map[string]int{}
	for _, m := range all.Items {
		for _, seat := range m.For {
			counts[seat]++
		}
	}
	return counts
}
