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

// dispute links evidence against the item, or else the reason, filed as a report that can refute nothing. It is a link
// for a decision too, as any seat may make one in any status, and as the move contradict would overturn the decision.
func (w *correcting) dispute(ctx context.Context) error {
	if w.leaveEnded() {
		return nil
	}
	against, filing, reason := w.Evidence, w.filing(), w.Reason
	if len(against) == 0 && strings.TrimSpace(reason) != "" {
		against, filing.EvidenceKind, reason = w.report("disputes"), standing.ModelSelfReport, ""
	}
	joined, err := w.joined()
	if err != nil {
		return err
	}
	if len(against) == 0 && joined == nil {
		return refusal.Usage.New("a dispute needs a reason, or evidence against the %s", w.item.Kind).
			WithHint("Say in the reason what you found.")
	}
	wasProposed := len(w.item.ProposedFor) > 0
	w.stopVouching()
	if joined != nil {
		w.contradictWith(joined.ID, "")
	}
	if joined != nil && !w.isDecision() {
		w.d.Verdict(promotion.Judgment{Act: promotion.Check, Target: joined.Link, Digest: joined.Digest}, "")
	}
	for _, x := range against {
		w.contradictWith(w.d.Evidence(x, filing, "").Name, reason)
	}
	err = w.commit(ctx)
	w.answer.Effective = slices.Contains(w.item.DisputedBy, w.d.Seat)
	if err == nil && wasProposed && len(w.item.ProposedFor) == 0 {
		w.note("That declines it as a replacement. Its objection to the old item stays open until it is retracted.")
	}
	if !w.answer.Effective {
		w.note("It does not count, as the same objection was closed before, or the item has no standing. Give new evidence.")
	}
	return err
}

// joined returns another's evidence against the item, if the id is of that and the seat has read it.
func (w *correcting) joined() (*ledger.Citation, error) {
	uses := w.named.Evidence
	if w.Read == nil || w.namesTheItem() || len(uses) != 1 || uses[0].Relation != standing.Contradicts {
		return nil, nil
	}
	_, err := w.onlyRead(uses)
	return &uses[0], err
}

func (w *correcting) namesTheItem() bool { return sortOf(w.named.Entries[0]).IsItem() }

// report makes evidence of the reason. With the seat and the item in it, no two share their bytes, and so their fate.
func (w *correcting) report(verb string) []promotion.Exhibit {
	words := fmt.Appendf(nil, "%s %s %s: %s\n", w.d.Seat, verb, ledger.ShortName(w.item.ID), w.Reason)
	return []promotion.Exhibit{promotion.ExhibitOf(words)}
}

// filing is that of new evidence about the item.
func (w *correcting) filing() promotion.Filing {
	filing := filingBeside(*w.subject.Entries[0].Record)
	if w.subject.Claim != nil {
		filing.Domain, filing.Scope = w.subject.Claim.Domain, w.subject.Claim.Scope
	}
	return filing
}

// filingBeside is how evidence about a record is filed. That a claim cites only a report makes none of later evidence.
func filingBeside(r promotion.Record) promotion.Filing {
	filing := promotion.FilingOf(r)
	if r.Class == promotion.Claim && filing.EvidenceKind == standing.ModelSelfReport {
		filing.EvidenceKind = ""
	}
	return filing
}

func (w *correcting) contradictWith(source, reason string) {
	w.d.Link(promotion.Link{Relation: standing.Contradicts, Source: source, Target: w.item.ID, Scope: w.scope()}, reason)
}

// stopVouching withdraws the seat's attestations, and its checks in the item's favour. A decision's are moves, and stay.
func (w *correcting) stopVouching() {
	w.takeBack(func(v promotion.Judgment) bool {
		supports := func(c ledger.Citation) bool { return c.Link == v.Target && c.Relation == standing.Supports }
		checks := v.Act == promotion.Check && !w.isDecision() && slices.ContainsFunc(w.subject.Evidence, supports)
		return checks || v.Act == promotion.Attest
	})
}
