package client

import (
	"context"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// revokers is how many approvers end a ratification.
const revokers = 2

// retract ends the item by whichever verdict the gate has for its sort. It enters nothing for a seat that may not.
func (w *correcting) retract(ctx context.Context) error {
	own := slices.DeleteFunc(slices.Clone(w.subject.Entries), func(e ledger.Item) bool {
		return e.Seat != w.d.Seat || e.Imported
	})
	switch {
	case w.item.ID == "":
		return w.retractEntry(ctx, own)
	case w.item.Kind == recall.Claim && (len(own) > 0 || !w.leaveEnded()):
		return w.retractClaim(ctx, own)
	case w.item.Kind == recall.Memory && len(own) > 0 && own[0].ID == w.item.First:
		w.withdraw(own[:1])
	case w.item.Kind == recall.Claim, w.leaveEnded():
		return nil
	case w.isDecision():
		return w.retractDecision(ctx)
	case !w.entitled() && w.item.Denial != recall.Unapproved:
		return w.leaveTo(ctx, recall.Step{Seats: w.owners(), Quorum: 1})
	default:
		w.d.Verdict(promotion.Judgment{Act: promotion.Reject, Target: w.item.First}, w.Reason)
	}
	w.answer.Effective = true
	return w.commit(ctx)
}

func (w *correcting) withdraw(entries []ledger.Item) {
	for _, e := range slices.Backward(entries) {
		w.d.Verdict(promotion.Judgment{Act: promotion.Withdraw, Target: e.ID}, w.Reason)
	}
}

func (w *correcting) leaveTo(ctx context.Context, step recall.Step, signed ...string) error {
	w.leave(false, "You may not retract it, so nothing was entered. Any seat can dispute it, or propose a replacement.")
	i := slices.IndexFunc(w.item.Disputes, func(d standing.Dispute) bool { return d.Seat == w.d.Seat })
	if i >= 0 {
		w.note("To take back your own dispute, retract %s.", w.item.Disputes[i].Link.Short())
	}
	return w.await(ctx, step, signed...)
}

// retractEntry takes back a link, a verdict or evidence. With evidence go the disputes that the seat made with it.
func (w *correcting) retractEntry(ctx context.Context, own []ledger.Item) error {
	disputes := slices.DeleteFunc(slices.Clone(w.subject.Links), func(link ledger.Item) bool {
		return link.Seat != w.d.Seat || link.Imported || link.Link.Relation != standing.Contradicts
	})
	own = append(own, disputes...)
	if len(own) == 0 {
		return refusal.NotAllowed.New("%s is a %s that you did not sign, and only its own seat takes it back",
			refusal.Quote(w.id), sortOf(w.subject.Entries[0])).WithHint("Dispute or replace the item that it bears on.")
	}
	w.withdraw(own)
	w.answer.Effective = true
	if slices.ContainsFunc(w.subject.Evidence, func(c ledger.Citation) bool { return c.Relation == standing.Supports }) {
		w.note("The checks of that evidence still count until it is invalidated.")
	}
	return w.commit(ctx)
}

// retractClaim withdraws the seat's assertions. Nobody withdraws another's, so an approver expires what those keep current.
func (w *correcting) retractClaim(ctx context.Context, own []ledger.Item) error {
	var others []string
	kept := false
	for _, e := range w.subject.Entries {
		kept = kept || stands(e) && (e.Seat != w.d.Seat || e.Imported)
		if stands(e) && e.Seat != w.d.Seat && !e.Imported {
			others = append(others, e.Seat)
		}
	}
	expires := kept && w.approver
	if len(own) == 0 && !expires {
		return w.leaveTo(ctx, recall.Step{Seats: others, Quorum: 1})
	}
	w.withdraw(own)
	if expires {
		w.d.Verdict(promotion.Judgment{Act: promotion.Expire, Target: w.item.First}, w.Reason)
		w.note("Only its own seat withdraws a claim, so it is marked as expired. Recall denies it until it is released.")
	}
	w.answer.Effective = !kept || expires
	err := w.commit(ctx)
	if err != nil || w.answer.Effective {
		return err
	}
	w.note("You no longer assert it, but it stands while another seat does.")
	return w.await(ctx, recall.Step{Seats: others, Quorum: 1})
}

// retractDecision rejects it, after the moves that the gate demands first.
func (w *correcting) retractDecision(ctx context.Context) error {
	d, err := w.l.Decision(ctx, w.item.ID, nil)
	if err != nil {
		return err
	}
	switch {
	case d.Status == decision.Ratified:
		before := votesOn(d)
		signed := w.revoke(d)
		step := recall.Step{Quorum: revokers - len(signed)}
		if !w.approver {
			return w.leaveTo(ctx, step, signed...)
		}
		if step.Quorum > 0 {
			return w.awaitRevoker(ctx, step, signed, len(signed) > len(before))
		}
	case !w.entitled():
		return w.leaveTo(ctx, recall.Step{Seats: w.owners(), Quorum: 1})
	case d.Status == decision.Validated && strings.TrimSpace(w.Reason) == "":
		return refusal.Usage.New("another seat verified this %s, so retracting it needs a reason", d.Type).
			WithHint("Say in the reason why it does not hold.")
	case d.Status == decision.Validated:
		report := w.report("retracts")[0]
		source := w.d.Evidence(report, promotion.Filing{EvidenceKind: standing.ModelSelfReport}, "")
		link := promotion.Link{Relation: standing.Contradicts, Source: source.Name, Target: d.ID, Scope: w.scope()}
		w.d.Verdict(promotion.Judgment{Act: promotion.Check, Target: w.d.Link(link, ""), Digest: report.Digest()}, "")
	}
	w.d.Verdict(promotion.Judgment{Act: promotion.Reject, Target: d.Entry}, w.Reason)
	w.answer.Effective = true
	return w.commit(ctx)
}

func (w *correcting) awaitRevoker(ctx context.Context, step recall.Step, signed []string, drafted bool) error {
	w.leave(false, "You have signed to revoke its ratification, which takes two approvers.")
	if drafted {
		err := w.commit(ctx)
		if err != nil {
			return err
		}
	}
	return w.await(ctx, step, signed...)
}

// votesOn names the approvers whose signatures stand toward revoking a ratified decision.
func votesOn(d decision.Detail) (signed []string) {
	for _, move := range d.Moves {
		if move.Type == decision.Vote {
			signed = append(signed, move.Author)
		} else {
			signed = nil
		}
	}
	return signed
}

// revoke adds an approver's signature toward ending a ratification, and returns all who have then signed.
func (w *correcting) revoke(d decision.Detail) (signed []string) {
	signed = votesOn(d)
	if !w.approver || slices.Contains(signed, w.d.Seat) {
		return signed
	}
	w.d.Verdict(promotion.Judgment{Act: promotion.Revoke, Target: d.Entry}, w.Reason)
	return append(signed, w.d.Seat)
}
