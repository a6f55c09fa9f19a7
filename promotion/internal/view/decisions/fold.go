// Package decisions is the view of a space as decision events: which entries
// are such events, which may follow, and what they add up to at an epoch.
package decisions

import (
	"encoding/json"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
)

// history implements decision.History. Its lists hold epochs.
type history struct {
	*index.Reader
	read  map[int64]stored // as many decisions share their parents and invalidations
	moves map[int64]decision.Move
}

func historyOf(r *index.Reader) history {
	return history{r, map[int64]stored{}, map[int64]decision.Move{}}
}

// stored is an event as the index has it.
type stored struct {
	decision.Logged
	Position int64
}

func (h history) epochs() derived.Key                   { return h.List("", "epochs") }
func (h history) decided() derived.Key                  { return h.List("", "decided") }
func (h history) named(id string) derived.Key           { return h.List(id, "epoch") }
func (h history) marking(id string) derived.Key         { return h.List(id, "markers") }
func (h history) voiding(ref envelope.Hash) derived.Key { return h.List(ref.String(), "voided") }

// count is one past the newest epoch.
func (h history) count() int64 { return index.Number(h.View, h.epochs()) }

func (h history) at(epoch int64) stored {
	e, known := h.read[epoch]
	if known {
		return e
	}
	data, _ := h.Get(h.epochs().Int(epoch))
	e, err := exactjson.Unmarshal[stored](data)
	if err != nil {
		panic(err) // the fold wrote it, and its chunk has a checksum
	}
	h.read[epoch] = e
	return e
}

func (h history) entryOf(e decision.Logged) index.Entry { return h.At(h.at(e.Epoch).Position) }

// until returns the events of a list that are not past an epoch.
func (h history) until(epoch int64, list derived.Key) (events []decision.Logged) {
	for at := range index.Positions(h.View, list, 0) {
		if at > epoch {
			break
		}
		events = append(events, h.at(at).Logged)
	}
	return events
}

func (h history) Event(id string) (decision.Logged, bool) {
	for epoch := range index.Positions(h.View, h.named(id), 0) {
		return h.at(epoch).Logged, true
	}
	return decision.Logged{}, false
}

func (h history) Markers(target string) []decision.Logged {
	return h.until(index.End, h.marking(target))
}

// Invalidations knows which an approver signed. A seat's role never changes.
func (h history) Invalidations(ref envelope.Hash) []decision.Logged {
	events := h.until(index.End, h.voiding(ref))
	for i, e := range events {
		events[i].Bare = e.Bare && !h.Approver(e.Author)
	}
	return events
}

// voids returns the invalidations of some evidence that stand at an epoch.
func (h history) voids(ref envelope.Hash, epoch int64) []decision.Logged {
	return slices.DeleteFunc(h.until(epoch, h.voiding(ref)), func(e decision.Logged) bool { return h.overturned(e, epoch) })
}

func (h history) overturned(e decision.Logged, epoch int64) bool {
	return decision.StatusOf(h, e, epoch).Overturned()
}

func (h history) status(e decision.Logged) decision.Status { return decision.StatusOf(h, e, index.End) }

// votes returns the signatures that stand toward revoking an event now. One more, of another party, is the quorum.
func (h history) votes(target string) (votes []decision.Logged) {
	for _, marker := range h.Markers(target) {
		if marker.Type != decision.Vote {
			votes = nil
		} else if !h.overturned(marker, index.End) {
			votes = append(votes, marker)
		}
	}
	return votes
}

func idOf(e index.Entry) string {
	if e.Record != nil {
		return e.Name()
	}
	return e.ID.String()
}

// eventAt returns the event that an entry of the log is, if it is one.
func (h history) eventAt(e index.Entry) (decision.Logged, bool) {
	event, found := h.Event(idOf(e))
	return event, found && h.at(event.Epoch).Position == e.Position
}

var (
	markerOfAct = map[promotion.Act]decision.Type{
		promotion.Ratify: decision.Ratification, promotion.Reject: decision.Rejection, promotion.Withdraw: decision.Rejection,
		promotion.Dispute: decision.Dispute, promotion.Revoke: decision.Revocation,
	}
	markerOfCheck = map[standing.Relation]decision.Type{standing.Supports: decision.Verification, standing.Contradicts: decision.Contradiction}
)

// eventOf returns the event that a new entry would be, if any. target is what a verdict acts on.
func (h history) eventOf(e promotion.Entry, target index.Entry) (event decision.Event, is bool) {
	event = decision.Event{Birth: decision.Asserted, Author: e.Seat}
	var aimedAt decision.Logged
	switch l := e.Link; {
	case e.Is(promotion.Decision):
		event = *e.Record.Event
		if e.Import == nil {
			event.Author = e.Seat
		}
		return event, true
	case e.Import != nil:
	case l != nil && l.Relation == standing.Invalidates:
		evidence, found := h.First(h.Named(promotion.Evidence, l.Target))
		if found && evidence.Record.Digest != (envelope.Hash{}) {
			event.Type, event.Voids, event.Bare = decision.Invalidation, evidence.Record.Digest, true
		}
		return event, event.Type != ""
	case l != nil && l.Relation == standing.Supersedes:
		aimedAt, is = h.Event(l.Target)
		event.Type, is = decision.Supersession, is && aimedAt.Decides()
	case e.Does(promotion.Check):
		aimedAt, is = h.Event(target.Link.Target)
		event.Type, event.Refs, is = markerOfCheck[target.Link.Relation], []envelope.Hash{e.Verdict.Digest}, is && aimedAt.Decides()
	case e.Verdict != nil:
		aimedAt, is = h.eventAt(target)
		event.Type = markerOfAct[e.Verdict.Act]
		if event.Type == decision.Revocation && len(h.votes(aimedAt.ID)) == 0 {
			event.Type = decision.Vote
		}
	}
	event.Target = aimedAt.ID
	return event, is && event.Type != ""
}

// Fold gives an entry that is a decision event the next epoch.
func Fold(b *derived.Batch, e, target index.Entry) {
	h := historyOf(&index.Reader{Space: index.In(b.View, e.Space)})
	if e.Is(promotion.Authorship) {
		b.Put(h.mapsOf(e.Record.Digest).Int(e.Position), nil)
	}
	event, is := h.eventOf(e.Entry, target)
	if !is {
		return
	}
	epoch := h.count()
	data, _ := json.Marshal(stored{decision.Logged{Event: event, ID: idOf(e), Epoch: epoch}, e.Position}) // it was decoded from JSON
	list := h.decided()
	if event.Marks() {
		list = h.marking(event.Target)
	} else if !event.Decides() {
		list = h.voiding(event.Voids)
	}
	b.Put(h.epochs(), derived.Record(nil).Int(epoch+1))
	b.Put(h.epochs().Int(epoch), data)
	b.Put(h.named(idOf(e)).Int(epoch), nil)
	b.Put(list.Int(epoch), nil)
}
