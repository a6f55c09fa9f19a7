package client

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// replace enters the replacement as any item is entered, and then links it. Each step adds nothing when it is
// repeated, so a call that broke off between them is finished by the next.
func (w *correcting) replace(ctx context.Context) error {
	err := w.checkReplacement()
	if err != nil {
		return err
	}
	by, found, err := w.knownReplacement(ctx)
	switch {
	case err != nil:
		return err
	case found && slices.Contains(w.item.SupersededBy, by.ID):
		w.answer.Replacement = &by
		w.leave(true, "It was replaced by that before, so nothing was added.")
		return nil
	case w.leaveEnded():
		return nil
	case found:
		err = w.checkFits(ctx, by)
	default:
		by, err = w.enterReplacement(ctx)
	}
	if err == nil {
		err = by.Err()
	}
	if err != nil {
		return err
	}
	return w.putInPlace(ctx, by)
}

func (w *correcting) checkReplacement() error {
	switch {
	case strings.TrimSpace(w.Text+w.By) == "":
		return refusal.Usage.New("a replacement needs its words, or the id of an item that has them").
			WithHint("Give the whole of the new text. If you know only that it is wrong, dispute it.")
	case w.By != "" && (w.Text+w.Falsify != "" || len(w.Evidence) > 0):
		return refusal.Usage.New("a replacement that is there already takes no text and no evidence").
			WithHint("Give either its id, or new words.")
	case w.Falsify != "" && w.item.Kind != recall.Claim:
		return refusal.Usage.New("only a claim says what would disprove it").WithHint("Put that in the text.")
	case w.subject.Claim != nil && w.subject.Claim.Standing == "":
		return refusal.NotAllowed.New("an imported claim that has no standing cannot be replaced").
			WithHint("Hold it, and state a claim of your own.")
	case w.By == "" && sameWords(w.Text, w.item.Text):
		return refusal.NoChange.New("the %s has these very words", w.item.Kind).WithHint("To say that it holds, confirm it.")
	}
	return nil
}

// sameWords passes over white space, and the mark that stands for a line break in a claim.
func sameWords(a, b string) bool {
	words := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, "¶", " ")) }
	return slices.Equal(words(a), words(b))
}

// knownReplacement returns the item that By names, or a successor or a proposal that has the words of Text.
func (w *correcting) knownReplacement(ctx context.Context) (by recall.Item, found bool, err error) {
	if w.By != "" {
		by, err = w.l.Item(ctx, w.By)
		return by, true, err
	}
	known := slices.Clone(w.item.SupersededBy)
	for _, proposal := range w.item.Proposals {
		if len(w.Evidence) == 0 { // or the new evidence would be lost
			known = append(known, proposal.ID)
		}
	}
	for _, id := range known {
		subject, err := w.l.Show(ctx, id)
		if err != nil {
			return by, false, err
		}
		if sameWords(w.Text, subject.Entries[len(subject.Entries)-1].Text) {
			by, err = w.l.Item(ctx, id)
			return by, true, err
		}
	}
	return by, false, nil
}

// checkFits refuses an item that no link would put in this one's place.
func (w *correcting) checkFits(ctx context.Context, by recall.Item) error {
	const hint = "Give the new words as text instead."
	byDecision := by.Kind == recall.Decision || by.Kind == recall.Foreclosure
	switch {
	case by.ID == w.item.ID:
		return refusal.Usage.New("nothing replaces itself").WithHint("Give the old item as the id, and the new one as by.")
	case w.isDecision() && !byDecision, w.item.Kind == recall.Claim && by.Kind != recall.Claim:
		return refusal.NotAllowed.New("a %s cannot take the place of a %s", by.Kind, w.item.Kind).WithHint(hint)
	case w.item.Kind != recall.Claim:
		return nil
	}
	record, err := w.l.end(ctx, by.First.Hex(), "")
	if err == nil && record.Scope != w.scope() {
		return refusal.NotAllowed.New("the two claims have different scopes").WithHint(hint)
	}
	return err
}

// enterReplacement enters an item of the same sort.
func (w *correcting) enterReplacement(ctx context.Context) (recall.Item, error) {
	switch w.item.Kind {
	case recall.Claim:
		return w.enterClaim(ctx)
	case recall.Memory:
		m := Memory{Text: w.Text, Semantic: w.item.Class == recall.Semantic, Evidence: w.Evidence, Reason: w.Reason}
		if w.item.ExpiresAt.After(time.Now()) {
			m.Expires = w.item.ExpiresAt
		}
		by, err := w.l.Remember(ctx, m)
		w.answer.Added = !by.Repeat
		return by, err
	}
	r := Resolution{Text: w.Text, Evidence: w.Evidence, Revises: w.item.ID, Foreclose: w.item.Kind == recall.Foreclosure}
	d, err := w.l.Decide(ctx, r)
	if err != nil {
		return recall.Item{}, err
	}
	w.answer.Added = !d.Repeat
	if r.Foreclose {
		w.note("The new words rule an option out, as the old did. To lift the ban, retract them.")
	}
	return w.l.Item(ctx, d.Entry.Hex())
}

// enterClaim keeps the old claim's kind, subject and filing. Only Falsify makes a hypothesis, as the old one's may not fit.
func (w *correcting) enterClaim(ctx context.Context) (recall.Item, error) {
	old := w.subject.Claim
	fields := sailang.Fields{Claim: w.Text, Falsify: w.Falsify}
	if old.Record != nil {
		fields.Subject = old.Record.Subject
	}
	a := Assertion{Reason: w.Reason, Filing: promotion.Filing{Scope: old.Scope}, Evidence: w.Evidence}
	if w.Falsify == "" && old.Kind != sailang.Hypothesis {
		fields.Kind, a.Filing = old.Kind, w.filing()
	}
	if len(a.Evidence) == 0 && w.Falsify == "" && old.Kind != sailang.Goal && old.Kind != sailang.Value {
		err := w.findGrounds(&a)
		if err != nil {
			return recall.Item{}, err
		}
	}
	for _, x := range a.Evidence {
		fields.Evidence = append(fields.Evidence, x.Digest())
	}
	record, err := sailang.Build(fields.WithDefaults(w.d.Seat, time.Now()))
	if err != nil {
		return recall.Item{}, err
	}
	w.answer.Recorded, err = w.l.Claim(ctx, record, a)
	if err != nil {
		return recall.Item{}, err
	}
	return w.l.Item(ctx, w.answer.Entry.Hex())
}

// findGrounds gives a fact that came without evidence what the seat last disputed the old one with, or else its reason.
func (w *correcting) findGrounds(a *Assertion) error {
	for _, dispute := range slices.Backward(w.item.Disputes) {
		i := slices.IndexFunc(w.subject.Evidence, func(c ledger.Citation) bool { return c.Link == dispute.Link })
		if dispute.Seat == w.d.Seat && i >= 0 {
			c := w.subject.Evidence[i]
			a.Evidence, a.EvidenceKind = []promotion.Exhibit{promotion.Cite(c.Digest)}, c.Kind
			w.note("The replacement cites what you disputed the claim with.")
			return nil
		}
	}
	if strings.TrimSpace(w.Reason) == "" {
		return refusal.Usage.New("the replacement of a claim needs evidence or a reason, so nothing was done").
			WithHint("Give evidence for the new words, or say in the reason how you know.")
	}
	a.Evidence, a.EvidenceKind = w.report("replaces"), standing.ModelSelfReport
	w.note("The replacement cites only your reason, so it stays Conjectured until it has evidence.")
	return nil
}

// putInPlace supersedes the item if the seat may. Otherwise it proposes to, which disputes the item.
func (w *correcting) putInPlace(ctx context.Context, by recall.Item) error {
	may, step := w.entitled(), recall.Step{Seats: w.owners(), Quorum: 1}
	var signed []string
	if w.isDecision() {
		d, errOld := w.l.Decision(ctx, w.item.ID, nil)
		next, err := w.l.Decision(ctx, by.ID, nil)
		if errOld != nil {
			return errOld
		}
		if err != nil {
			return err
		}
		may = may || confirmedRevision(next, d.ID)
		if d.Status == decision.Ratified {
			signed = w.revoke(d)
			may, step = len(signed) == revokers, recall.Step{Quorum: revokers - len(signed)}
		}
	}
	if !may {
		w.stopVouching()
		w.contradictWith(by.ID, w.Reason)
	}
	if may || !w.isDecision() { // the gate takes no such link to a decision unless it counts
		w.d.Link(promotion.Link{Relation: standing.Supersedes, Source: by.ID, Target: w.item.ID, Scope: w.scope()}, w.Reason)
	}
	err := w.commit(ctx)
	if err != nil {
		return err
	}
	by, err = w.l.Item(ctx, by.First.Hex())
	w.answer.Replacement, w.answer.Effective = &by, slices.Contains(w.item.SupersededBy, by.ID)
	if err != nil || w.answer.Effective {
		return err
	}
	w.note("The replacement is on record and disputes the %s, which stands until that is accepted.", w.item.Kind)
	step.By = by.ID
	return w.await(ctx, step, signed...)
}

// confirmedRevision reports whether a decision revises another and was verified or ratified, so that any seat may accept it.
func confirmedRevision(d decision.Detail, of string) bool {
	revises := len(d.Chain) > 1 && d.Chain[len(d.Chain)-2] == of
	return revises && !d.Lapsed && (d.Status == decision.Validated || d.Status == decision.Ratified)
}
