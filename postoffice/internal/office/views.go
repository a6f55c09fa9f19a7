package office

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// checkExists keeps a mistyped space, which the operator may read, from passing for an empty one.
func (o *Office) checkExists(ctx context.Context, s Space) error {
	seats, err := o.seats(ctx)
	if err != nil || s.name == roster.MainSpace || slices.ContainsFunc(seats.Seats(), func(seat roster.Seat) bool { return seats.Member(seat.Name, s.name) }) {
		return err
	}
	if first, err := s.Log(0, 1); err != nil || len(first.Items) > 0 {
		return err
	}
	return refusal.UnknownEntry.New("the space %s has no members and no entries", s.name).WithHint("Check its name.")
}

// Handoff projects the space's decisions.
func (o *Office) Handoff(ctx context.Context, s Space, epoch *int64) (decision.Handoff, error) {
	if err := o.checkExists(ctx, s); err != nil {
		return decision.Handoff{}, err
	}
	return s.ledger.Handoff(s.name, epoch)
}

// Decision describes one decision event.
func (s Space) Decision(typed string, epoch *int64) (decision.Detail, error) {
	return s.ledger.Decision(s.name, typed, epoch)
}

// DecisionEvents returns every decision event.
func (s Space) DecisionEvents() ([]decision.Copy, error) { return s.ledger.DecisionEvents(s.name) }

// Documents lists the documents and the rules.
func (s Space) Documents() (document.Index, error) { return s.ledger.Documents(s.name) }

// Document returns a revision.
func (s Space) Document(name string, revision int64) (document.Document, error) {
	return s.ledger.Document(s.name, name, revision)
}

// Change returns one write of a document.
func (s Space) Change(typed string) (document.Document, error) { return s.ledger.Change(s.name, typed) }

// Changes lists writes of documents.
func (s Space) Changes(name string, from, limit int64) (ledger.Listing[document.Change], error) {
	return s.ledger.Changes(s.name, name, from, limit)
}

// OpenChanges lists the writes that wait for someone.
func (s Space) OpenChanges(from, limit int64) (ledger.Listing[document.Change], error) {
	return s.ledger.OpenChanges(s.name, from, limit)
}

// History lists the entries that bear on something that can be recalled.
func (s Space) History(typed string) ([]ledger.Item, error) { return s.ledger.History(s.name, typed) }

// Recall searches a space.
func (o *Office) Recall(ctx context.Context, c Caller, space string, q recall.Query) (recall.Result, error) {
	s, errSpace := o.Space(ctx, c, space)
	policy, err := o.config.Policy()
	if err = cmp.Or(errSpace, err); err == nil {
		err = o.checkExists(ctx, s)
	}
	if err != nil {
		return recall.Result{}, err
	}
	q.MemoryMaxAge = policy.RecallMaxAge
	result, err := s.ledger.Recall(s.name, c.seat, q, o.now())
	if err == nil && policy.RecallAudit {
		err = o.auditRecall(c, q, result)
	}
	return result, err
}

// auditRecall writes neither the query nor any text. What cannot be audited is not served.
func (o *Office) auditRecall(c Caller, q recall.Query, result recall.Result) error {
	served := []string{}
	for _, item := range result.Items {
		if item.Text != "" {
			served = append(served, item.ID)
		}
	}
	line, _ := json.Marshal(struct { // it holds nothing that could fail
		At         time.Time             `json:"at"`
		Space      string                `json:"space"`
		Seat       string                `json:"seat"`
		Served     []string              `json:"served"`
		Considered int                   `json:"considered"`
		Denied     map[recall.Denial]int `json:"denied"`
		Gate       recall.Denial         `json:"gate,omitempty"`
		Override   envelope.Hash         `json:"override,omitzero"`
	}{o.now(), result.Space, c.seat, served, result.Considered, result.Denied, result.Gate, q.Override})
	return o.config.AuditRecall(append(line, '\n'))
}
