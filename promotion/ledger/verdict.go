package ledger

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/standing"
)

// actsOn gives the types of entry that an act may be done to. An act that is not here may be done to any.
var actsOn = map[promotion.Act][]string{
	promotion.Ratify:  {"claim", "link", "decision", "foreclosure", "document", "memory"},
	promotion.Reject:  {"invalidation", "revoke", "dispute", "decision", "foreclosure", "document", "memory"},
	promotion.Revoke:  {"invalidation", "decision", "foreclosure"},
	promotion.Dispute: {"decision", "foreclosure"},
	promotion.Resolve: {"document"},
}

// final reports whether an entry is beyond withdrawing: its effect is undone by a later act, or not at all.
func (g gate) final(e index.Entry) bool {
	return slices.ContainsFunc([]promotion.Act{promotion.Withdraw, promotion.Erase, promotion.Reject, promotion.Resolve, promotion.Hold, promotion.Expire, promotion.Release}, e.Does) ||
		e.Is(promotion.Document) || e.Is(promotion.Authorship) || e.Does(promotion.Ratify) && promotion.OfAView(g.TargetOf(e.Entry).Entry)
}

func (g gate) verdict() (*index.Entry, error) {
	v, target := g.E.Verdict, g.Target
	if target.ID != v.Target || v.Target == none {
		return nil, refusal.UnknownEntry.New("the space %s has no entry %s", g.Name, v.Target.Short())
	}
	invalidation := target.Link != nil && target.Link.Relation == standing.Invalidates
	if types := actsOn[v.Act]; types != nil && !slices.Contains(types, target.Type()) && (!invalidation || !slices.Contains(types, "invalidation")) {
		return nil, refusal.NotAllowed.New("to %s needs one of: %s; and %s is a %s", v.Act, strings.Join(types, ", "), target.ID.Short(), target.Type())
	}
	switch v.Act {
	case promotion.Check:
		if target.Link == nil {
			return nil, refusal.BadEntry.New("a check is of a link from evidence")
		}
		if source, ok := g.First(g.Named(promotion.Evidence, target.Link.Source)); !ok || source.Record.Digest != v.Digest {
			return nil, refusal.EvidenceMismatch.New("the bytes with digest %s are not the evidence of link %s", v.Digest.Short(), target.ID.Short())
		}
		if g.Has(g.Named(promotion.Decision, target.Link.Target)) {
			return nil, nil // a repeat may be a move
		}
		counts := func(check index.Entry) bool { return g.mine(check) && !g.Revoked(check) }
		return g.standing(g.Verdicts(v.Act, v.Target), counts), nil
	case promotion.Ratify:
		if v.Digest != none && !target.Is(promotion.Document) {
			return nil, refusal.BadEntry.New("only the approval of a change names a digest")
		}
		if promotion.OfAView(target.Entry) {
			return nil, nil
		}
		return nil, g.MustApprove() // under v5 a repeat answers the contradictions that came since
	case promotion.Withdraw:
		if !g.mine(target) || g.final(target) {
			return nil, refusal.NotAllowed.New("a seat withdraws only its own entries, and never an import, a change, or a verdict that has done its work")
		}
	case promotion.Erase:
		return g.erase(target)
	default:
		return nil, nil // for its view to judge
	}
	return g.standing(g.Verdicts(v.Act, v.Target), g.mine), nil
}

func (g gate) erase(target index.Entry) (*index.Entry, error) {
	if g.E.Seat == "" {
		return g.eraseCopy()
	}
	digests := g.WrittenErasure(target) // no seat keeps a text from its author by embedding it
	if len(digests) == 0 {
		return &target, nil
	}
	for _, digest := range digests {
		gaveUp := g.Erasers(digest)
		for _, e := range g.RelyingOn(digest) {
			if e.Seat != g.E.Seat && !g.approver() && !slices.Contains(gaveUp, e.Seat) {
				return nil, refusal.NotAllowed.New("entry %s, which %s did not sign, rests on that content, so only an approver may erase it", e.ID.Short(), g.E.Seat)
			}
		}
	}
	return nil, nil
}

// eraseCopy judges an erasure by the operator, who may erase only what a fork has copied.
func (g gate) eraseCopy() (*index.Entry, error) {
	if !g.Target.From(promotion.FromFork) {
		return nil, refusal.SeatRequired.New("the operator erases only what a fork has copied")
	}
	if len(g.Erasure(g.Target)) == 0 {
		return &g.Target, nil
	}
	return nil, nil
}

// refuseOwnRatification refuses an approver's signature on a claim, a link or a decision of its own party.
// Only the office asks this, of a new entry: a log may hold such a signature, and still verifies.
// An approver may declare a decision as it enters it, which overrules nobody.
func (g gate) refuseOwnRatification(withTarget bool) error {
	if g.Body == nil || !g.E.Does(promotion.Ratify) {
		return nil
	}
	hint := "Ask another approver to ratify it, or an independent seat to check its evidence."
	if g.Target.Is(promotion.Decision) {
		d := decisions.Of(g.Reader, g.Target)
		if withTarget && len(d.Moves) == 0 && len(d.DisputedBy) == 0 {
			return nil
		}
		hint += " To declare your own, enter it anew: `saipost decision supersede ID TEXT --ratify`."
	}
	for _, party := range g.partiesOfTarget() {
		if party == "" || !standing.SameParty(g, g.E.Seat, party) {
			continue
		}
		whose := "its own"
		if party != g.E.Seat {
			whose = "that of " + party + ", with whom it shares a key or an origin group"
		}
		return refusal.NotIndependent.New("%s may not ratify this %s, which is %s", g.E.Seat, g.Target.Type(), whose).
			WithHint("%s", hint)
	}
	return nil
}

// ratifiesWithin reports whether e ratifies an entry of its own submission.
func ratifiesWithin(screened promotion.Screened, e promotion.Entry) bool {
	isTarget := func(other promotion.Verified) bool { return other.ID() == e.Verdict.Target }
	return e.Does(promotion.Ratify) && slices.ContainsFunc(screened.Entries(), isTarget)
}

// partiesOfTarget names the seats that stand behind it. Changes and merges have this rule in their views.
func (g gate) partiesOfTarget() (names []string) {
	switch target := g.Target; {
	case target.Is(promotion.Claim):
		claim, _ := g.Claim(target.Record.Name)
		return claim.Parties()
	case target.Is(promotion.Decision) && target.Import != nil:
		return []string{target.Record.Event.Author}
	case target.Is(promotion.Decision), target.Link != nil:
		return []string{target.Seat}
	}
	return nil
}
