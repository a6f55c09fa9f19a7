package office

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// event is a line of the audit stream. It holds no query, text or reason. spec/views.md lists its types.
type event struct {
	At         time.Time             `json:"at"`
	Type       string                `json:"type"`
	Space      string                `json:"space"`
	Seat       string                `json:"seat"`
	Served     []string              `json:"served"`
	Considered int                   `json:"considered"`
	Denied     map[recall.Denial]int `json:"denied"`
	Gate       recall.Denial         `json:"gate,omitempty"`
	Override   envelope.Hash         `json:"override,omitzero"`

	IDs   []envelope.Hash `json:"ids,omitempty"`   // what it is about
	Added *int            `json:"added,omitempty"` // how many entries a write added
	Of    string          `json:"of,omitempty"`    // the type that a refusal would have had
	Code  refusal.Code    `json:"code,omitempty"`
}

// Request is one that the office has answered or refused.
type Request struct {
	Caller  Caller
	Space   string // empty unless the caller was let into one
	In, Out any    // of its operation
	Err     error
}

// Stream writes a request to the audit stream, if the policy asks for one and the request is an event.
// The router alone calls it, so what the office looks up for itself is never one.
// A read that cannot be written down is not served. A write is in the ledger by then, and stands.
func (o *Office) Stream(r Request) error {
	describe := o.describer(r)
	if describe == nil {
		return nil
	}
	policy, err := o.config.Policy()
	if err != nil || !policy.NoteRecalls {
		return nil //nolint:nilerr // the operation has asked for the policy too, if it needs one
	}
	e := event{At: o.now(), Space: r.Space, Seat: r.Caller.seat, Served: []string{}, Denied: map[recall.Denial]int{}}
	if in, ok := r.In.(interface{ SpaceName() string }); ok && e.Space == "" && in.SpaceName() != "" {
		e.Space, _ = roster.ParseSpace(in.SpaceName()) // what is no name is left out
	}
	describe(&e)
	if r.Err != nil {
		e.Type, e.Of, e.Code, e.Added = "refusal", e.Type, refusal.From(r.Err).Code, nil
	}
	line, _ := json.Marshal(e) // it holds nothing that could fail
	err = o.config.LogRecall(append(line, '\n'))
	if _, wrote := r.In.(promotion.Submission); err != nil && wrote {
		o.config.Log.Error("could not write to the audit stream", "error", err)
		return nil
	}
	return err
}

// describer returns what fills in the event that a request is, or nil if it is none.
func (o *Office) describer(r Request) func(*event) {
	switch in := r.In.(type) {
	case promotion.Submission:
		return func(e *event) { o.describeWrite(e, in, r.Out.(op.Committed).Entries) }
	case op.Recall:
		if in.For == op.ForLookup {
			return nil
		}
		return func(e *event) { e.describeRecall(in, r.Out.(recall.Result)) }
	case op.History:
		if in.For == op.ForLookup {
			return nil
		}
		return func(e *event) { e.describeHistory(in, r.Out.(op.List[ledger.Item]).Items) }
	case op.Briefing:
		if !in.Counts {
			return func(e *event) { e.describeBriefing(r.Out.(op.Material).Survey) }
		}
	case op.Unembedded:
		if in.Limit != 0 { // a count serves no text
			return func(e *event) { e.describeBacklog(r.Out.(recall.Backlog)) }
		}
	case op.Log:
		if in.For == op.ForExport {
			return func(e *event) { e.Type = string(op.ForExport) }
		}
	}
	return nil
}

func (e *event) describeRecall(in op.Recall, result recall.Result) {
	e.Type = cmp.Or(string(in.For), "recall")
	e.Considered, e.Gate, e.Override = result.Considered, result.Gate, in.Override
	maps.Copy(e.Denied, result.Denied)
	for _, item := range result.Items {
		if item.Text != "" {
			e.Served = append(e.Served, item.ID)
		}
	}
}

// describeBriefing lists as served all that the client was given to choose from.
func (e *event) describeBriefing(survey recall.Survey) {
	e.Type = "briefing"
	for item := range survey.Items() {
		if item.Text != "" && !slices.Contains(e.Served, item.ID) {
			e.Served = append(e.Served, item.ID)
		}
	}
}

// describeBacklog lists as served the entries whose texts the client was given for its model.
func (e *event) describeBacklog(backlog recall.Backlog) {
	e.Type = "unembedded"
	for _, text := range backlog.Texts {
		e.Served = append(e.Served, text.Entry.String())
	}
}

func (e *event) describeHistory(in op.History, entries []ledger.Item) {
	e.Type = cmp.Or(string(in.For), "explain")
	for _, entry := range entries {
		if entry.Record != nil {
			e.IDs = []envelope.Hash{idOf(entry.Record, entry.ID)}
			return
		}
	}
}
