package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// Correction is what a seat says of a claim, a decision or a memory.
type Correction struct {
	Act    recall.Act
	Reason string
	// Evidence is what a confirmation examined, what a dispute holds against the item, or what a replacement rests on.
	Evidence []promotion.Exhibit

	Text    string // the words of a replacement
	Falsify string // what would disprove those, which makes a claim's replacement a hypothesis
	By      string // in place of Text: the id of an item that has the words

	// Read reports whether the seat has read some evidence whole. A confirmation then signs for each such piece in
	// the item's favour. With nil it signs for the one piece that the id or Evidence singles out, as Check does.
	Read func(digest envelope.Hash) bool
}

// Corrected is the answer to a correction. Recorded is its main entry, and is zero if there was nothing to enter.
type Corrected struct {
	Recorded
	recall.Effect
}

// Correct confirms, disputes, replaces or retracts the item with an id. For the first two the id may also be of evidence
// or a link that bears on one item, and to retract it may be of any entry of the seat's own.
//
// It is no error if the seat lacks the authority: the answer then is not Effective, and says who can make it so.
// A replacement is then entered as a proposal, which disputes the item. Every act is safe to repeat.
func (l Ledger) Correct(ctx context.Context, id string, c Correction) (Corrected, error) {
	act, err := c.check()
	if err != nil {
		return Corrected{}, err
	}
	defer l.client.KeepOpen()()
	w := &correcting{l: l, Correction: c, id: id}
	w.answer.Act = c.Act
	err = w.begin(ctx)
	if err == nil {
		err = act(w, ctx)
	}
	if err != nil {
		return Corrected{}, err
	}
	w.noteCopies()
	return w.answer, nil
}

// Follow is RecallOne, but for one that was replaced it returns the successor, which then says so in InPlaceOf.
func (l Ledger) Follow(ctx context.Context, id string) (recall.Item, error) {
	item, err := l.RecallOne(ctx, id)
	if err != nil || item.Successor == "" {
		return item, err
	}
	successor, err := l.RecallOne(ctx, item.Successor)
	if err != nil || successor.Denial != "" {
		return item, err
	}
	successor.InPlaceOf = item.ID
	return successor, nil
}

// check refuses what the act would pass over, and returns what does it.
func (c Correction) check() (func(*correcting, context.Context) error, error) {
	switch {
	case c.Act != recall.Replace && c.Text+c.By+c.Falsify != "":
		return nil, refusal.Usage.New("new words do not go with %s, so nothing was done", c.Act).
			WithHint("To put them in the item's place, replace it. Otherwise give only a reason.")
	case c.Act == recall.Retract && len(c.Evidence) > 0:
		return nil, refusal.Usage.New("evidence does not go with retract, so nothing was done").
			WithHint("Give only a reason, or dispute it with the evidence.")
	case c.Act == recall.Confirm && len(c.Evidence) > 1:
		return nil, refusal.Usage.New("a confirmation takes one piece of evidence").WithHint("Make one call for each.")
	}
	switch c.Act {
	case recall.Confirm:
		return (*correcting).confirm, nil
	case recall.Dispute:
		return (*correcting).dispute, nil
	case recall.Replace:
		return (*correcting).replace, nil
	case recall.Retract:
		return (*correcting).retract, nil
	}
	return nil, refusal.Usage.New("%s is not an act", refusal.Quote(string(c.Act))).
		WithHint("Give confirm, dispute, replace or retract.")
}

// correcting is one correction on its way.
type correcting struct {
	Correction
	l      Ledger
	id     string
	d      *promotion.Draft
	answer Corrected

	named    ledger.Subject // what the id stands for
	subject  ledger.Subject // the item: that, or what that bears on
	item     recall.Item    // zero if an entry is to be retracted
	copies   []string       // the ids of others with its words, if the act would end it
	approver bool
}

func (w *correcting) begin(ctx context.Context) (err error) {
	w.d, w.named, err = w.l.draftOn(ctx, w.id)
	if err != nil {
		return err
	}
	me, err := w.l.client.Seat(ctx, w.d.Seat)
	if err != nil {
		return err
	}
	w.approver, w.subject = me.Role == roster.Approver, w.named
	name, sort := w.named.Entries[0].ID.Hex(), sortOf(w.named.Entries[0])
	uses := w.named.Evidence
	switch {
	case sort.IsItem():
	case w.Act == recall.Retract && sort != SortChange:
		return nil
	case w.Act == recall.Replace || len(uses) == 0:
		return refusal.UnknownEntry.New("%s is not a claim, a decision or a memory", refusal.Quote(w.id))
	case slices.ContainsFunc(uses, func(c ledger.Citation) bool { return c.Claim != uses[0].Claim }):
		return refusal.AmbiguousID.New("%s bears on several items, such as %s", refusal.Quote(w.id),
			refusal.Quote(ledger.ShortName(uses[0].Claim))).WithHint("Give the id of the claim, the decision or the memory.")
	default:
		name = uses[0].Claim
	}
	ends := w.Act == recall.Replace || w.Act == recall.Retract
	w.item, err = w.l.partOf(op.ForLookup).one(ctx, recall.Query{ID: name, Similar: ends})
	w.copies, w.item.Similar = copiesOf(w.item), nil
	if err == nil && w.item.First != w.named.Entries[0].ID {
		w.subject, err = w.l.Show(ctx, w.item.First.Hex())
	}
	return err
}

// commit enters the draft, and reads the item again.
func (w *correcting) commit(ctx context.Context) (err error) {
	addedBefore, withheld := w.answer.Added, w.answer.Withheld
	w.answer.Recorded, err = w.l.record(ctx, w.d)
	if err != nil {
		return err
	}
	w.answer.Added = w.answer.Added || addedBefore
	w.answer.Withheld = append(w.answer.Withheld, withheld...)
	if w.item.ID == "" {
		return nil
	}
	w.item, err = w.l.Item(ctx, w.item.First.Hex())
	w.answer.Item = &w.item
	return err
}

// leave answers that nothing is entered.
func (w *correcting) leave(effective bool, format string, args ...any) {
	w.answer.Effective, w.answer.Item = effective, &w.item
	w.note(format, args...)
}

func (w *correcting) note(format string, args ...any) {
	w.answer.Notes = append(w.answer.Notes, fmt.Sprintf(format, args...))
}

// leaveEnded reports whether the item was replaced or retracted before, and then answers so.
func (w *correcting) leaveEnded() bool {
	switch {
	case w.item.Successor != "":
		w.leave(false, "It was replaced. Read its successor before you correct that.")
		w.answer.Next = &recall.Step{Act: w.Act, ID: w.item.Successor}
	case w.retracted():
		w.leave(w.Act == recall.Retract, "It was retracted before, so nothing is left to %s.", w.Act)
	default:
		return false
	}
	return true
}

func (w *correcting) retracted() bool {
	withdrawn := w.subject.Claim != nil && !slices.ContainsFunc(w.subject.Entries, stands)
	return withdrawn || w.item.Denial == recall.Forgotten || w.item.Denial == recall.Rejected
}

func stands(e ledger.Item) bool { return !e.Withdrawn }

func (w *correcting) isDecision() bool {
	return w.item.Kind == recall.Decision || w.item.Kind == recall.Foreclosure
}

// owners are the seats that may replace the item, besides the approvers.
func (w *correcting) owners() []string {
	first := w.subject.Entries[0]
	owners := []string{first.Seat}
	switch {
	case first.Record.Promotion != nil:
		owners = []string{first.Record.Promotion.Sender, first.Seat}
	case w.isDecision() && first.Imported:
		owners = []string{first.Record.Event.Author}
	}
	return slices.DeleteFunc(slices.Compact(owners), func(seat string) bool { return seat == "" })
}

func (w *correcting) entitled() bool { return w.approver || slices.Contains(w.owners(), w.d.Seat) }

// scope is that in which a link to the item counts.
func (w *correcting) scope() string {
	return cmp.Or(cmp.Or(w.subject.Claim, &ledger.Claim{}).Scope, promotion.DefaultScope)
}

// await answers that the act is for one of some seats, or for a quorum of approvers that leaves out those who have signed.
func (w *correcting) await(ctx context.Context, step recall.Step, signed ...string) error {
	all, err := call(ctx, w.l.client, op.ListSeats, op.SeatFilter{})
	step.Act, step.ID = w.Act, w.item.ID
	for _, seat := range all.Seats {
		member := w.d.Space == roster.MainSpace || slices.Contains(seat.Spaces, w.d.Space)
		switch {
		case !member || seat.CheckActive() != nil:
			step.Seats = slices.DeleteFunc(step.Seats, func(name string) bool { return name == seat.Name })
		case seat.Role == roster.Approver && !slices.Contains(signed, seat.Name):
			step.Approvers = append(step.Approvers, seat.Name)
		}
	}
	w.answer.Next = &step
	return err
}

// takeBack withdraws the seat's own verdicts on the item and its links that fit.
func (w *correcting) takeBack(fits func(promotion.Judgment) bool) {
	for _, v := range w.subject.Verdicts {
		if v.Seat == w.d.Seat && !v.Withdrawn && fits(*v.Verdict) {
			w.d.Verdict(promotion.Judgment{Act: promotion.Withdraw, Target: v.ID}, "")
		}
	}
}
