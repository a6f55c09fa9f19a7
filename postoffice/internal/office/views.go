package office

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
)

// checkExists keeps a mistyped space, which the operator may read, from passing for an empty one.
func (o *Office) checkExists(ctx context.Context, s Space) error {
	seats, err := o.seats(ctx)
	isMember := func(seat roster.Seat) bool { return seats.Member(seat.Name, s.Name) }
	if err != nil || s.Name == roster.MainSpace || slices.ContainsFunc(seats.Seats(), isMember) {
		return err
	}
	first, err := s.Ledger.Log(s.Name, 0, 1)
	if err != nil || len(first.Items) > 0 {
		return err
	}
	return refusal.UnknownEntry.New("the space %s has no members and no entries", s.Name).WithHint("Check its name.")
}

// Handoff projects the space's decisions.
func (o *Office) Handoff(ctx context.Context, s Space, epoch *int64) (decision.Handoff, error) {
	if err := o.checkExists(ctx, s); err != nil {
		return decision.Handoff{}, err
	}
	return s.Ledger.Handoff(s.Name, epoch)
}

// Recall searches a space.
func (o *Office) Recall(ctx context.Context, c Caller, s Space, q recall.Query) (recall.Result, error) {
	policy, err := o.config.Policy()
	if err == nil {
		err = o.checkExists(ctx, s)
	}
	if err != nil {
		return recall.Result{}, err
	}
	q.MemoryMaxAge = policy.RecallMaxAge
	result, err := s.Ledger.Recall(s.Name, c.seat, q, o.now())
	if err == nil && policy.NoteRecalls {
		err = o.logRecall(c, q, result)
	}
	return result, err
}

// logRecall writes neither the query nor any text. What cannot be logged is not served.
func (o *Office) logRecall(c Caller, q recall.Query, result recall.Result) error {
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
	return o.config.LogRecall(append(line, '\n'))
}
