package office

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// writer is what the ledger needs of this office.
func (o *Office) writer(ctx context.Context) (w ledger.Office, err error) {
	seats, err := o.seats(ctx)
	if err = cmp.Or(err, o.store.Damage()); err != nil { // a revocation may be among what is lost
		return w, err
	}
	w = ledger.Office{Now: o.now(), Statements: func(count int64) ([]roster.Statement, error) { return o.store.Statements(ctx, count) }}
	w.OldCopies = o.config.OldCopies
	w.Key, err = o.key(seats)
	return w, err
}

// Commit is the one way into the ledger. A caller submits only entries that it signed, and promotes only mail that it has opened.
func (o *Office) Commit(ctx context.Context, c Caller, submission promotion.Submission) ([]ledger.Written, error) {
	screened, err := promotion.Screen(submission)
	if err != nil {
		return nil, err
	}
	for _, verified := range screened.Entries() {
		if err := o.maySubmit(ctx, c, verified.Entry()); err != nil {
			return nil, err
		}
	}
	w, err := o.writer(ctx)
	if err != nil {
		return nil, err
	}
	policy, err := o.config.Policy()
	if err != nil {
		return nil, err
	}
	w.MemoryMaxAge = policy.RecallMaxAge
	w.Room = o.ledgerRoom(c, policy)
	intents, err := o.config.Ledger.Intend(screened)
	if err != nil {
		return nil, err
	}
	written, err := o.config.Ledger.Commit(ctx, w, screened)
	inDoubt := err != nil && refusal.From(err).Code.Temporary() // the entries may yet be on the disk
	if err == nil || errors.Is(err, refusal.StaleWrite) {       // a stale write is kept, as a conflict
		o.noteMatters(ctx, screened)
	}
	errElsewhere := o.eraseElsewhere(ctx, intents)
	if errElsewhere == nil && !inDoubt {
		o.fulfil(intents)
	}
	return written, cmp.Or(err, errElsewhere)
}

func (o *Office) maySubmit(ctx context.Context, c Caller, e promotion.Entry) error {
	if e.Seat != c.seat || c == (Caller{}) {
		return refusal.NotAllowed.New("an entry is submitted only by the seat that signed it")
	}
	if e.Record == nil || e.Record.Promotion == nil {
		return nil
	}
	m, err := o.sealedTo(ctx, c, op.ID(e.Record.Promotion.Envelope.Hex()))
	if err != nil {
		return err
	}
	return CheckOpened(postoffice.Item{ID: m.ID, OpenedAt: m.OpenedAt})
}

// CheckOpened refuses to promote or adopt what its recipient has not read.
func CheckOpened(item postoffice.Item) error {
	if item.OpenedAt.IsZero() {
		return refusal.NotOpened.New("%s has not been opened", item.ID.Short()).WithHint("Read it first: saipost open --as %s %s", item.To, item.ID.Short())
	}
	return nil
}

// Space is a space of the ledger that a caller may read. Office.Space is the one way to the ledger for a request.
type Space struct {
	Ledger *ledger.Ledger
	Name   string
}

// Space refuses a caller that is not a member. An empty name means the caller's default space.
func (o *Office) Space(ctx context.Context, c Caller, typed string) (Space, error) {
	seats, err := o.seats(ctx)
	if err != nil {
		return Space{}, err
	}
	name, err := spaceOf(c, seats, typed)
	if err != nil {
		return Space{}, err
	}
	if err := closedToSeats(c, o.config.Ledger.UnknownLoss()); err != nil {
		return Space{}, err
	}
	return Space{o.config.Ledger, name}, nil
}

func spaceOf(c Caller, seats roster.Roster, typed string) (string, error) {
	name, err := roster.ParseSpace(cmp.Or(typed, seats.Seat(c.seat).DefaultSpace()))
	if err == nil && c.seat == "" {
		err = c.mustBeOperator("read the ledger without a seat")
	}
	return name, cmp.Or(err, ledger.CheckMember(seats, c.seat, name))
}

// Receipt signs a claim's standing.
func (o *Office) Receipt(ctx context.Context, s Space, typed, policy string) ([]byte, error) {
	w, err := o.writer(ctx)
	if err != nil {
		return nil, err
	}
	return s.Ledger.Receipt(s.Name, typed, policy, w.Key)
}

// Export gives a member one space, and the operator the whole log if the span names no space.
func (o *Office) Export(ctx context.Context, c Caller, s Space, span ledger.Span) (ledger.Page, error) {
	if span.Space != "" || !c.operator {
		if err := o.checkExists(ctx, s); err != nil {
			return ledger.Page{}, err
		}
		span.Space = s.Name
	}
	return o.config.Ledger.Export(span)
}

// Head returns the newest checkpoint, with a proof that it extends the one of an earlier size.
func (o *Office) Head(ctx context.Context, earlier int64) (ledger.Head, error) {
	seats, err := o.seats(ctx)
	if err != nil {
		return ledger.Head{}, err
	}
	head, err := o.config.Ledger.Head(earlier)
	head.Key = seats.OfficeKey()
	return head, err
}

// CheckLog reads the ledger's file from end to end, and returns a report if it is damaged. It rebuilds an index that is wrong.
func (o *Office) CheckLog(ctx context.Context) (broken *ledger.Report, rebuilt bool, err error) {
	return o.config.Ledger.CheckLog(ctx, false)
}

// checkExists keeps a mistyped space, which the operator may read, from passing for an empty one.
func (o *Office) checkExists(ctx context.Context, s Space) error {
	seats, err := o.seats(ctx)
	isMember := func(seat roster.Seat) bool { return seats.Member(seat.Name, s.Name) }
	if err != nil || s.Name == roster.MainSpace || slices.ContainsFunc(seats.Seats(), isMember) {
		return err
	}
	first, err := s.Ledger.Log(s.Name, 0, 1)
	if err != nil || len(first.Items) > 0 {
		return err
	}
	return refusal.UnknownEntry.New("the space %s has no members and no entries", s.Name).WithHint("Check its name.")
}

// Handoff projects the space's decisions.
func (o *Office) Handoff(ctx context.Context, s Space, epoch *int64) (decision.Handoff, error) {
	if err := o.checkExists(ctx, s); err != nil {
		return decision.Handoff{}, err
	}
	return s.Ledger.Handoff(s.Name, epoch)
}

// Recall searches a space.
func (o *Office) Recall(ctx context.Context, c Caller, s Space, q recall.Query) (recall.Result, error) {
	policy, err := o.config.Policy()
	if err == nil {
		err = o.checkExists(ctx, s)
	}
	if err != nil {
		return recall.Result{}, err
	}
	q.MemoryMaxAge = policy.RecallMaxAge
	return s.Ledger.Recall(s.Name, c.seat, q, o.now())
}
