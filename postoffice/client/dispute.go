package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
)

// Dispute records that the seat holds a claim to be wrong, as a contradicts link to it, and withdraws the seat's
// checks in the claim's favour. The id is of the claim, or of evidence or a link that bears on only one.
// The link comes from against. With nil it comes from the reason, filed as a report that can refute nothing.
func (l Ledger) Dispute(ctx context.Context, id string, against *promotion.Exhibit, reason string) (Recorded, error) {
	if against == nil && strings.TrimSpace(reason) == "" {
		return Recorded{}, refusal.Usage.New("a dispute needs a reason, or evidence against the claim").
			WithHint("Say in the reason what you found.")
	}
	d, subject, err := l.draftOn(ctx, id)
	if err == nil && subject.Claim == nil {
		subject, err = l.claimOf(ctx, id, subject)
	}
	if err != nil {
		return Recorded{}, err
	}
	claim := subject.Claim
	filing := promotion.FilingOf(*subject.Entries[0].Record)
	filing.Domain, filing.Scope = claim.Domain, claim.Scope
	if against == nil {
		// With the seat and the claim in it, no two disputes share their bytes, and so their fate.
		words := fmt.Appendf(nil, "%s disputes %s: %s\n", d.Seat, ledger.ShortName(claim.ID), reason)
		against, filing.EvidenceKind = new(promotion.ExhibitOf(words)), standing.ModelSelfReport
		reason = ""
	}
	for _, check := range supportingChecks(subject, d.Seat) {
		d.Verdict(promotion.Judgment{Act: promotion.Withdraw, Target: check.ID}, "")
	}
	source := d.Evidence(*against, filing, "")
	d.Link(promotion.Link{Relation: standing.Contradicts, Source: source.Name, Target: claim.ID, Scope: claim.Scope}, reason)
	return l.record(ctx, d)
}

// claimOf shows the claim that the subject of an id bears on.
func (l Ledger) claimOf(ctx context.Context, id string, subject ledger.Subject) (_ ledger.Subject, err error) {
	uses := subject.Evidence
	if slices.ContainsFunc(uses, func(c ledger.Citation) bool { return c.Claim != uses[0].Claim }) {
		return subject, refusal.AmbiguousID.New("%s bears on several claims", refusal.Quote(id)).
			WithHint("Give the id of the claim.")
	}
	if len(uses) > 0 {
		subject, err = l.Show(ctx, uses[0].Claim)
	}
	if err == nil && subject.Claim == nil {
		err = refusal.NotAllowed.New("%s is not a claim", refusal.Quote(id)).
			WithHint("Object to a decision with its move dispute or contradict, and to a memory with hold or conflict.")
	}
	return subject, err
}

func supportingChecks(subject ledger.Subject, seat string) (checks []ledger.Item) {
	for _, v := range subject.Verdicts {
		supports := func(c ledger.Citation) bool { return c.Link == v.Verdict.Target && c.Relation == standing.Supports }
		if v.Seat == seat && v.Verdict.Act == promotion.Check && !v.Withdrawn && slices.ContainsFunc(subject.Evidence, supports) {
			checks = append(checks, v)
		}
	}
	return checks
}
