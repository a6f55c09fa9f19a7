package ledger

import (
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/standing"
)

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
