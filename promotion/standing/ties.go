package standing

import "github.com/saipost/saipost/envelope"

// Ties is what other items mean for a claim, a decision or a memory. No policy reads it. spec/views.md defines it.
type Ties struct {
	// Successor is the end of the chain of items that replaced it.
	Successor string `json:"successor,omitempty"`
	// Proposals are the replacements of it that wait for its author or an approver.
	Proposals []Proposal `json:"proposals,omitempty"`
	// ProposedFor lists the items that it waits to replace.
	ProposedFor []string `json:"proposed_for,omitempty"`
	// Disputes are the open contradicts links to it. An item that was replaced or retracted has none.
	Disputes []Dispute `json:"disputes,omitempty"`
	// Contradicts lists the items of which it is such a dispute.
	Contradicts []string `json:"contradicts,omitempty"`
	// Doubts are the items that it was derived from, however indirectly, and that cannot be relied on.
	Doubts []Doubt `json:"doubts,omitempty"`
}

// Proposal is a replacement by a seat that may not put it into effect.
type Proposal struct {
	ID   string `json:"id"`
	Seat string `json:"seat"`
}

// Dispute is one open objection to an item.
type Dispute struct {
	Seat     string        `json:"seat"` // who signed the link
	Link     envelope.Hash `json:"link"`
	With     string        `json:"with"`               // the id of the other side
	Evidence bool          `json:"evidence,omitempty"` // the other side is evidence, and no item
}

// Doubt is a source, and what has become of it.
type Doubt struct {
	Source string      `json:"source"`
	State  SourceState `json:"state"`
}

// SourceState is why a source cannot be relied on.
type SourceState string

// The states. A source has the first that applies.
const (
	SourceErased    SourceState = "erased"
	SourceRetracted SourceState = "retracted"
	SourceHeld      SourceState = "held"
	SourceExpired   SourceState = "expired"
	SourceReplaced  SourceState = "replaced"
	SourceDisputed  SourceState = "disputed"
	SourceUpdated   SourceState = "updated" // a memory has had new words since it was drawn on
)
