package index

import (
	"encoding/json"
	"slices"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// Gate is an entry that asks to follow the log. For an auditor, who keeps no content, its Body is nil.
type Gate struct {
	*Reader
	E        promotion.Entry
	Contents promotion.Contents
	// Target is what a verdict acts on.
	Target Entry
}

// Approver reports whether a seat is one.
func (r *Reader) Approver(seat string) bool { return r.Seats.Seat(seat).Role == roster.Approver }

// Revoked reports whether the key that signed an entry may be in other hands.
func (r *Reader) Revoked(e Entry) bool { return r.Seats.Seat(e.Seat).CheckUnrevoked(e.Key.ID()) != nil }

// MustApprove refuses a signer that is no approver.
func (g Gate) MustApprove() error {
	if !g.Approver(g.E.Seat) {
		return refusal.NotAllowed.New("%s is not an approver", g.E.Seat)
	}
	return nil
}

// MustOwn refuses a signer that is neither the author nor an approver.
func (g Gate) MustOwn(author, what string) error {
	if g.E.Seat != author && !g.Approver(g.E.Seat) {
		return refusal.NotAllowed.New("only its author or an approver may %s", what)
	}
	return nil
}

// MustDiffer refuses a signer that cannot be told apart from another seat.
func (g Gate) MustDiffer(other, whoDid string) error {
	if other != "" && standing.SameParty(g, g.E.Seat, other) {
		return refusal.NotIndependent.New("%s is not independent of %s, who %s", g.E.Seat, other, whoDid)
	}
	return nil
}

// Prose returns the content of a decision, a document or a memory, unless it was erased.
func (r *Reader) Prose(e Entry) (prose promotion.Prose, ok bool) {
	data, ok := r.Content(e.Record.Content)
	if !ok {
		return prose, false
	}
	prose, err := exactjson.Unmarshal[promotion.Prose](data)
	return prose, err == nil
}

// Words returns an entry's words, which are empty if it has none or they were erased.
func (r *Reader) Words(e Entry) (words promotion.Words) {
	if data, ok := r.Content(e.Words); ok {
		_ = json.Unmarshal(data, &words) // checked at the gate
	}
	return words
}

// CheckChanged refuses prose with the text of the revision before. An auditor cannot tell.
func (g Gate) CheckChanged(before Entry) error {
	if g.Body == nil || before.Record == nil {
		return nil
	}
	data, _ := g.Contents.Get(g.E.Record.Content)
	next, _ := exactjson.Unmarshal[promotion.Prose](data) // inspected already
	if last, ok := g.Prose(before); ok && last.Text == next.Text && slices.Equal(last.Vector, next.Vector) {
		return refusal.NoChange.New("revision %d has this very text", g.E.Record.Base)
	}
	return nil
}

// Stands reports whether an entry is neither withdrawn nor under a revoked key.
func (r *Reader) Stands(e Entry) bool { return !r.Withdrawn(e) && !r.Revoked(e) }
