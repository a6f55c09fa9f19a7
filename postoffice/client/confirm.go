package client

import (
	"context"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// confirm signs for the item's evidence, which verifies a decision. If there is none to sign for, it attests the words.
func (w *correcting) confirm(ctx context.Context) error {
	if w.Read != nil && w.leaveEnded() {
		return nil
	}
	examined, err := w.examined(ctx)
	if err != nil {
		return err
	}
	if len(examined) == 0 && w.leaveEnded() {
		return nil
	}
	if len(examined) > 0 && examined[0].Relation == standing.Contradicts {
		w.answer.Act = recall.Dispute
		w.note("That evidence is against it, so you signed that it contradicts the %s.", w.item.Kind)
	} else if w.stopObjecting() && len(examined) == 0 && slices.Contains(w.owners(), w.d.Seat) {
		w.answer.Effective = true
		return w.commit(ctx)
	}
	if len(examined) == 0 {
		err = w.attest(ctx)
	} else {
		err = w.sign(ctx, examined)
	}
	if err == nil && w.answer.Act == recall.Confirm {
		w.noteWhatStaysOpen()
	}
	return err
}

// examined returns the links that the seat is to sign for.
func (w *correcting) examined(ctx context.Context) ([]ledger.Citation, error) {
	given := len(w.Evidence) > 0
	all := w.named.Evidence
	support := slices.DeleteFunc(slices.Clone(all), func(c ledger.Citation) bool {
		ofOldWords := w.item.Kind == recall.Memory && c.Claim != w.item.Entry.String()
		return c.Relation != standing.Supports || ofOldWords
	})
	known := given && slices.ContainsFunc(all, func(c ledger.Citation) bool { return c.Digest == w.Evidence[0].Digest() })
	switch {
	case decision.Status(w.item.Status) == decision.Ratified && !given: // which no verification moves
		return nil, nil
	case given && !known && w.item.Kind != recall.Claim:
		return w.bring(ctx)
	case given && !known && w.Read != nil:
		return nil, refusal.Usage.New("a check that confirms is of the claim's own evidence").
			WithHint("Leave evidence out, and say what you saw in reason.")
	case len(support) == 0 && !given && w.namesTheItem():
		return nil, nil
	case w.Read == nil:
		return w.singledOut(ctx, support)
	case len(support) == 0:
		return nil, refusal.NoCheckedEvidence.New("%s is no evidence that supports an item", refusal.Quote(w.id)).
			WithHint("To agree with an objection, dispute with its id.")
	}
	return w.onlyRead(support)
}

func (w *correcting) singledOut(ctx context.Context, support []ledger.Citation) ([]ledger.Citation, error) {
	var file *promotion.Exhibit
	among := w.named.Evidence
	if len(w.Evidence) > 0 {
		file = &w.Evidence[0]
	} else if w.namesTheItem() {
		among = support
	}
	c, err := w.l.singleOut(ctx, w.id, among, file)
	return []ledger.Citation{c}, err
}

// bring adds the seat's own evidence for a decision or a memory.
func (w *correcting) bring(ctx context.Context) ([]ledger.Citation, error) {
	x, name := w.Evidence[0], w.item.ID
	if w.item.Kind == recall.Memory {
		name = w.item.Entry.String()
	}
	c := ledger.Citation{Link: bearOn(w.d, x, standing.Supports, name), Relation: standing.Supports, Digest: x.Digest()}
	return []ledger.Citation{c}, w.l.confirm(ctx, c, &x)
}

// onlyRead returns the evidence that the seat has read whole or brought, and refuses if there is none.
func (w *correcting) onlyRead(all []ledger.Citation) ([]ledger.Citation, error) {
	return OnlyRead(all, func(digest envelope.Hash) bool {
		return w.Read(digest) || len(w.Evidence) > 0 && w.Evidence[0].Digest() == digest
	})
}

// OnlyRead returns the evidence that a seat has read, and refuses if there is none, so that nobody signs for it unseen.
func OnlyRead(all []ledger.Citation, read func(envelope.Hash) bool) ([]ledger.Citation, error) {
	seen := slices.DeleteFunc(slices.Clone(all), func(c ledger.Citation) bool { return !read(c.Digest) })
	if len(seen) > 0 {
		return seen, nil
	}
	i := slices.IndexFunc(all, func(c ledger.Citation) bool { return c.Available })
	if i < 0 {
		return nil, refusal.ContentAbsent.New("the ledger lacks the exact bytes of the evidence, so you cannot sign for it").
			WithHint("Ask whoever brought it for the bytes.")
	}
	return nil, refusal.NotOpened.New("you have not read the evidence to its end, so nothing was signed").
		WithHint("Read every page with the ledger tool, id %s, and then decide.", all[i].Digest.Short())
}

func (w *correcting) sign(ctx context.Context, examined []ledger.Citation) error {
	for _, c := range examined {
		w.d.Verdict(promotion.Judgment{Act: promotion.Check, Target: c.Link, Digest: c.Digest}, w.Reason)
	}
	err := w.commit(ctx)
	if err == nil {
		w.answer.Subject, err = w.l.Show(ctx, examined[len(examined)-1].Link.Hex())
	}
	why := "its own party does not vouch for it"
	for _, c := range w.answer.Subject.Evidence {
		for _, check := range c.Checks {
			w.answer.Effective = w.answer.Effective || check.Seat == w.d.Seat && check.Counts
			if check.Seat == w.d.Seat && check.Reason != "" {
				why = strings.ReplaceAll(string(check.Reason), "_", " ")
			}
		}
	}
	if !w.answer.Effective {
		w.note("Your check does not count: %s. Any seat that is independent of it can make the same call.", why)
	}
	return err
}

func (w *correcting) attest(ctx context.Context) error {
	if w.item.Denial != "" { // nobody vouches for words that were kept from them
		return w.item.Err()
	}
	attested := slices.IndexFunc(w.item.Attestations, func(a recall.Attestation) bool { return a.Seat == w.d.Seat })
	level, _ := recall.ParseLevel("") // the default cannot fail
	if attested >= 0 {
		level = w.item.Attestations[attested].Level
	}
	w.d.Verdict(promotion.Judgment{Act: promotion.Attest, Target: w.item.Entry, Level: level}, w.Reason)
	w.answer.Effective = true
	w.note("There was no evidence to sign for, so you attested its words. That changes no standing or status.")
	return w.commit(ctx)
}

// stopObjecting withdraws the seat's disputes that were only its word, and its proposals. It reports whether there were any.
func (w *correcting) stopObjecting() (objected bool) {
	for _, link := range w.subject.Links {
		l := link.Link
		inWords := slices.ContainsFunc(w.subject.Evidence, func(c ledger.Citation) bool {
			return c.Link == link.ID && c.Kind == standing.ModelSelfReport && c.Relation == standing.Contradicts
		})
		proposed := slices.Contains(w.item.Proposals, standing.Proposal{ID: l.Source, Seat: link.Seat}) &&
			(l.Relation == standing.Contradicts || l.Relation == standing.Supersedes && !w.isDecision())
		if link.Seat == w.d.Seat && stands(link) && l.Target == w.item.ID && (inWords || proposed) {
			w.d.Verdict(promotion.Judgment{Act: promotion.Withdraw, Target: link.ID}, "")
			objected = true
		}
	}
	if objected {
		w.note("You had disputed it, and have taken that back.")
	}
	return objected
}

// noteWhatStaysOpen names what a seat may have meant to settle by confirming.
func (w *correcting) noteWhatStaysOpen() {
	own := slices.IndexFunc(w.item.Disputes, func(d standing.Dispute) bool { return d.Seat == w.d.Seat })
	switch {
	case own >= 0:
		w.note("Your own dispute of it stays open.")
		w.answer.Next = &recall.Step{Act: recall.Retract, ID: w.item.Disputes[own].Link.String()}
	case len(w.item.ProposedFor) > 0:
		w.note("It is proposed in place of another, and confirming does not accept that. The other's author or an approver can.")
		w.answer.Next = &recall.Step{Act: recall.Replace, ID: w.item.ProposedFor[0], By: w.item.ID}
	case len(w.item.Proposals) > 0 && w.entitled():
		w.note("A replacement is proposed, and confirming does not decline that. Disputing the replacement does.")
		w.answer.Next = &recall.Step{Act: recall.Dispute, ID: w.item.Proposals[0].ID}
	}
}
