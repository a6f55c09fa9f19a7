package decisions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
)

// Handoff projects a space at an epoch, or with nil at its newest.
func Handoff(r *index.Reader, epoch *int64) (out decision.Handoff, err error) {
	h := historyOf(r)
	out = decision.Handoff{Space: r.Name, Details: []decision.Detail{}}
	if out.Epoch, err = h.epoch(epoch); err != nil {
		return out, err
	}
	for _, event := range h.until(out.Epoch, h.decided()) {
		out.Details = append(out.Details, h.detail(event, out.Epoch))
	}
	out.Authoritative = decision.Project(out.Details)
	return out, nil
}

// epoch refuses one that is yet to come, whose answer would change.
func (h history) epoch(asked *int64) (int64, error) {
	newest := h.count() - 1
	epoch := *cmp.Or(asked, &newest)
	if epoch < -1 || epoch > newest {
		return 0, refusal.UnknownEpoch.New("the space %s has the epochs -1 to %d, not %d", h.Name, newest, epoch)
	}
	return epoch, nil
}

// Show describes the event that a typed id stands for.
func Show(r *index.Reader, typed string, asked *int64) (decision.Detail, error) {
	h := historyOf(r)
	epoch, err := h.epoch(asked)
	if err != nil {
		return decision.Detail{}, err
	}
	e, is := h.Event(typed)
	if !is {
		found, err := r.Find(typed)
		if errors.Is(err, refusal.AmbiguousID) {
			return decision.Detail{}, err
		} else if err == nil {
			e, is = h.eventAt(found[0])
		}
	}
	if !is || e.Epoch > epoch {
		return decision.Detail{}, refusal.UnknownEntry.New("at epoch %d the space %s has no decision %s", epoch, r.Name, refusal.Quote(typed)).
			WithHint("`saipost decision handoff` lists them; --space chooses another space.")
	}
	return h.detail(e, epoch), nil
}

// Of describes the decision that a record is, as it stands now. Of its moves it tells only whether their keys were revoked.
func Of(r *index.Reader, e index.Entry) decision.Detail {
	h := historyOf(r)
	event, _ := h.Event(e.Name())
	d := h.summary(event, index.End)
	for _, marker := range h.Markers(event.ID) {
		if marker.Type != decision.Vote {
			d.Moves = append(d.Moves, decision.Move{Said: decision.Said{KeyRevoked: h.revoked(marker)}})
		}
	}
	return d
}

// Considered returns the alternatives and the reasoning of a decision, as one text.
func Considered(r *index.Reader, e index.Entry) string {
	h := historyOf(r)
	event, _ := h.Event(e.Name())
	if _, shadow := h.said(event); shadow != nil {
		return strings.Join(append(shadow.Alternatives, shadow.Trace), "\n")
	}
	return ""
}

func (h history) said(event decision.Logged) (said decision.Said, shadow *decision.Shadow) {
	e := h.entryOf(event)
	said = decision.Said{Author: event.Author, At: e.At, Imported: e.Import != nil, KeyRevoked: h.revoked(event), Erased: slices.ContainsFunc(e.Contents(), h.Erased)}
	switch {
	case e.From(promotion.FromStratum):
		stratum := h.StratumEvent(e)
		said.Author, said.Sources = stratum.Agent, stratum.Evidence
		said.Narrative, shadow = stratum.Words()
	case e.Record != nil:
		if prose, ok := h.Prose(e); ok {
			said.Narrative, shadow = &prose.Text, prose.Shadow
		}
	default:
		if reason := h.Words(e).Reason; reason != "" {
			said.Narrative = &reason
		}
	}
	return said, shadow
}

func (h history) move(e decision.Logged) decision.Move {
	if _, known := h.moves[e.Epoch]; !known {
		said, _ := h.said(e)
		if e.Type == decision.Invalidation {
			e.Refs = []envelope.Hash{e.Voids}
		}
		h.moves[e.Epoch] = decision.Move{ID: e.ID, Type: e.Type, Epoch: e.Epoch, Refs: e.Refs, By: cmp.Or(h.entryOf(e).Link, &promotion.Link{}).Source, Said: said}
	}
	return h.moves[e.Epoch]
}

// summary describes an event without its moves.
func (h history) summary(event decision.Logged, epoch int64) decision.Detail {
	e := h.entryOf(event)
	d := decision.Detail{ID: event.ID, Entry: e.ID, Type: event.Type, Epoch: event.Epoch, State: decision.StateOf(h, event, epoch)}
	d.Said, d.Shadow = h.said(event)
	if e.Record != nil && e.Record.Grounds != nil {
		d.Grounds = e.Record.Grounds
		d.Mandate, _ = mandateOf(h.Reader, *d.Grounds) // it passed the gate
	}
	h.weigh(&d, event, epoch)
	return d
}

func (h history) detail(event decision.Logged, epoch int64) decision.Detail {
	d := h.summary(event, epoch)
	d.Claimed, d.Moves, d.Invalidated, d.Legal = d.Imported, []decision.Move{}, []decision.Move{}, []decision.Type{}
	if event.Decides() {
		d.Legal = decision.Moves().From(d.Status)
	}
	if d.Status == decision.Ratified && d.Lapsed {
		d.Legal = append(d.Legal, decision.Ratification)
	}
	for _, marker := range h.until(epoch, h.marking(event.ID)) {
		overturned := h.overturned(marker, epoch)
		if marker.Type == decision.Vote && overturned {
			continue
		}
		move := h.move(marker)
		move.TakenBack = marker.Type == decision.Dispute && overturned
		d.Moves = append(d.Moves, move)
		if marker.Type != decision.Vote {
			d.Claimed = move.Imported
		}
	}
	for _, ref := range d.Evidence {
		if h.Withheld(ref) {
			d.Withheld = append(d.Withheld, ref)
		}
		d.Invalidated = append(d.Invalidated, index.Map(h.voids(ref, epoch), h.move)...)
	}
	return d
}

// Copies returns every event of a space, for a fork.
func Copies(r *index.Reader) []decision.Copy {
	h, copies := historyOf(r), []decision.Copy{}
	for epoch := range h.count() {
		e := h.at(epoch)
		said, shadow := h.said(e.Logged)
		copies = append(copies, decision.Copy{ID: e.ID, Entry: h.At(e.Position).ID, Event: e.Event, Narrative: *cmp.Or(said.Narrative, new("")), Shadow: shadow})
	}
	return copies
}

// Voided reports whether an invalidation of some evidence stands.
func Voided(r *index.Reader, ref envelope.Hash) bool {
	return len(historyOf(r).voids(ref, index.End)) > 0
}
