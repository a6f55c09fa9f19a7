package decisions

import (
	"slices"

	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
)

// weigh adds to a decision's state what its status does not tell: who still disputes it, and whether
// the signatures behind that status count. The status itself stays, as the moves are judged by it.
func (h history) weigh(d *decision.Detail, event decision.Logged, epoch int64) {
	if !event.Decides() {
		return
	}
	markers := h.until(epoch, h.marking(event.ID))
	d.DisputedBy = h.disputers(event, markers, epoch)
	d.SetAside = h.SetAside(h.entryOf(event), h.endOf(epoch))
	d.Lapsed, d.SelfRatified = h.backing(event, markers)
	disputedCheck := d.Authority == decision.Verified && len(d.DisputedBy) > 0
	if d.Lapsed || disputedCheck {
		d.Authority = decision.Provisional
	}
}

// backing judges the verifications or the ratifications that gave a decision its status.
func (h history) backing(event decision.Logged, markers []decision.Logged) (lapsed, selfRatified bool) {
	moves := slices.DeleteFunc(slices.Clone(markers), func(m decision.Logged) bool { return m.Type == decision.Vote })
	if len(moves) == 0 {
		return false, false
	}
	last := moves[len(moves)-1].Type
	if last != decision.Verification && last != decision.Ratification {
		return false, false
	}
	for _, move := range slices.Backward(moves) {
		if move.Type != last {
			break
		}
		if h.revoked(move) {
			continue
		}
		if !h.sameParty(move.Author, event.Author) {
			return false, false
		}
		selfRatified = last == decision.Ratification
	}
	return !selfRatified, selfRatified
}

// sameParty is false for an event of another system, which has no seat here.
func (h history) sameParty(a, b string) bool {
	return a != "" && b != "" && standing.SameParty(h.Reader, a, b)
}

// disputers names the seats whose contradictions and disputes of a decision are open. Another seat's
// verification answers none of them. An imported Stratum log has no seats, and keeps Stratum's rules.
func (h history) disputers(event decision.Logged, markers []decision.Logged, epoch int64) []string {
	open := slices.DeleteFunc(h.openLinks(event, markers, epoch), func(link standing.Edge) bool {
		return h.verifiedSince(link.Seat, link.Position, markers)
	})
	names := standing.Disputers(h.Reader, open)
	for _, marker := range markers {
		if marker.Author != "" && h.objects(event, marker, epoch) &&
			!h.verifiedSince(marker.Author, h.signedAs(marker).Position, markers) {
			names = append(names, marker.Author)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// endOf bounds the entries that an epoch sees. A past one is the log as it stood directly after its event.
// The newest is the present, as a link is no event and must not wait for one.
func (h history) endOf(epoch int64) int64 {
	if epoch >= h.count()-1 {
		return index.End
	}
	return h.signedAs(h.at(epoch).Logged).Position + 1
}

// verifiedSince reports whether a seat has changed its mind since a position.
func (h history) verifiedSince(seat string, position int64, markers []decision.Logged) bool {
	return slices.ContainsFunc(markers, func(m decision.Logged) bool {
		later := h.signedAs(m).Position > position
		return m.Type == decision.Verification && m.Author == seat && later && !h.revoked(m)
	})
}

// objects reports whether a marker is a dispute or a contradiction that was neither taken back nor invalidated.
func (h history) objects(event, marker decision.Logged, epoch int64) bool {
	switch marker.Type {
	case decision.Dispute:
		return !h.sameParty(marker.Author, event.Author) && !h.overturned(marker, epoch)
	case decision.Contradiction:
		return !h.linkWithdrawn(marker, epoch) && !h.invalidated(event, marker, epoch)
	}
	return false
}

// linkWithdrawn reports whether the author of a contradiction has since withdrawn the link that it checked.
func (h history) linkWithdrawn(contradiction decision.Logged, epoch int64) bool {
	check := h.signedAs(contradiction)
	if check.Verdict == nil { // an import
		return false
	}
	there := index.In(h.View, check.Space)
	link, _ := there.ByID(check.Verdict.Target)
	withdrawn := there.EndedBefore(link.ID, h.endOf(epoch)) && !there.EndedBefore(link.ID, check.Position)
	return withdrawn && link.Seat == check.Seat
}

// invalidated reports whether a contradiction's evidence was set aside by its author, or by an independent approver.
func (h history) invalidated(event, contradiction decision.Logged, epoch int64) bool {
	entitled := func(act decision.Logged) bool {
		impartial := h.Approver(act.Author) && !h.sameParty(act.Author, event.Author)
		return (act.Author == contradiction.Author || impartial) && !h.revoked(act)
	}
	ratifies := func(act decision.Logged) bool { return act.Type == decision.Ratification && entitled(act) }
	for _, ref := range contradiction.Refs {
		for _, invalidation := range h.voids(ref, epoch) {
			if entitled(invalidation) || slices.ContainsFunc(h.until(epoch, h.marking(invalidation.ID)), ratifies) {
				return true
			}
		}
	}
	return false
}

// A fork copies events, and neither links nor signatures. So what those say of a copy is read from its original.

// originalOf returns the entry that a fork copied as e, if e is a copy.
func (h history) originalOf(e index.Entry) (index.Entry, bool) {
	original, found := h.Original(e.Entry)
	return original, found && original.Position < e.Position
}

// signedAs returns the entry that an event's author signed, however often it was forked since.
func (h history) signedAs(event decision.Logged) index.Entry {
	e := h.entryOf(event)
	for {
		original, isCopy := h.originalOf(e)
		if !isCopy {
			return e
		}
		e = original
	}
}

func (h history) revoked(event decision.Logged) bool { return h.Revoked(h.signedAs(event)) }

// openLinks returns the links that stand against a decision, and those that its original had when it was copied.
func (h history) openLinks(event decision.Logged, markers []decision.Logged, epoch int64) []standing.Edge {
	e, end := h.entryOf(event), h.endOf(epoch)
	open := h.OpenContradictions(e, event.Author, end)
	// A contradiction is copied as a move, which can be answered in the fork as its link cannot.
	copiedAsMove := func(link standing.Edge) bool {
		return slices.ContainsFunc(markers, func(m decision.Logged) bool {
			check := h.signedAs(m).Verdict
			return m.Type == decision.Contradiction && check != nil && check.Target == link.Entry
		})
	}
	for {
		original, isCopy := h.originalOf(e)
		if !isCopy {
			return open
		}
		for _, link := range h.In(original.Space).OpenContradictions(original, event.Author, end) {
			if link.Position < e.Position && !copiedAsMove(link) {
				open = append(open, link)
			}
		}
		e = original
	}
}
