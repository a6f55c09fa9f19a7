package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

// Recorded is the result of a write: its main entry, and what the space now says about that.
type Recorded struct {
	ledger.Written
	Subject ledger.Subject `json:"subject"`
	// Withheld lists the evidence of this write that held a credential, so that a redacted copy went in its place.
	Withheld []envelope.Hash `json:"withheld_evidence,omitempty"`
}

// draft starts a write as the client's seat, from a log that has not gone back.
func (l Ledger) draft(ctx context.Context) (*promotion.Draft, error) {
	if l.client.seat == "" {
		return nil, errNoWriter
	}
	return l.draftAsAnyone(ctx)
}

// draftOn is draft for a write about what an id stands for.
func (l Ledger) draftOn(ctx context.Context, id string) (d *promotion.Draft, subject ledger.Subject, err error) {
	if d, err = l.draft(ctx); err == nil {
		subject, err = l.Show(ctx, id)
	}
	return d, subject, err
}

// draftAsAnyone is draft for a write that the operator may make too.
func (l Ledger) draftAsAnyone(ctx context.Context) (*promotion.Draft, error) {
	space, err := l.Space(ctx)
	if err != nil {
		return nil, err
	}
	return l.draftIn(ctx, space)
}

var errNoWriter = refusal.SeatRequired.New("only a seat can write to the ledger")

func (l Ledger) draftIn(ctx context.Context, space string) (*promotion.Draft, error) {
	head, err := l.client.Checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	seat, key, err := l.client.signer()
	return &promotion.Draft{Office: head.Key.ID(), Space: space, Seat: seat, Key: key, AllowSecret: l.AllowSecret}, err
}

func (l Ledger) submit(ctx context.Context, d *promotion.Draft) ([]ledger.Written, error) {
	submission, err := d.Submission()
	if err != nil {
		return nil, err
	}
	written, err := l.client.Submit(ctx, submission)
	if err == nil {
		l.client.Ledger(d.Space).embedWritten(ctx, written)
	}
	return written, err
}

// Submit commits entries that the client's seat signed with a promotion.Draft, all or none. A repeat adds nothing.
func (c *Client) Submit(ctx context.Context, submission promotion.Submission) ([]ledger.Written, error) {
	committed, err := call(ctx, c, op.CommitEntries, submission)
	if err == nil && len(committed.Entries) != len(submission.Entries) {
		err = refusal.OfficeUnreachable.New("the office answered for %d of %d entries",
			len(committed.Entries), len(submission.Entries))
	}
	return committed.Entries, err
}

// enter submits a draft, and says what became of its entry with an id. That of a repeat is the first one's.
func (l Ledger) enter(ctx context.Context, d *promotion.Draft, id envelope.Hash) (ledger.Written, error) {
	submission, err := d.Submission()
	if err != nil {
		return ledger.Written{}, err
	}
	written, err := l.submit(ctx, d)
	if err != nil {
		return ledger.Written{}, err
	}
	return written[slices.IndexFunc(submission.Entries, func(e promotion.Signed) bool { return e.ID() == id })], nil
}

// record submits a draft whose last entry is its main one.
func (l Ledger) record(ctx context.Context, d *promotion.Draft) (r Recorded, err error) {
	written, err := l.submit(ctx, d)
	if err != nil {
		return r, err
	}
	r.Written, r.Withheld = written[len(written)-1], d.Withheld()
	r.Added = slices.ContainsFunc(written, func(w ledger.Written) bool { return w.Added })
	r.Subject, err = l.Show(ctx, r.Entry.Hex())
	return r, err
}

// Assertion is what goes with a claim into the ledger.
type Assertion struct {
	Reason string
	promotion.Filing
	Evidence []promotion.Exhibit // bytes for digests that the record cites
}

// Claim enters a record of the seat's own. It passes the same gate as a promoted one.
// If the seat has entered the same under another date, the answer is that claim.
func (l Ledger) Claim(ctx context.Context, record sailang.Record, a Assertion) (Recorded, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return Recorded{}, err
	}
	known, err := l.askFilings(ctx, bearingOn(record))
	if err == nil {
		a.Filing, err = known.settle(record, a.Filing)
	}
	if err != nil {
		return Recorded{}, err
	}
	d.Claim(record, a.Reason, a.Filing, a.Evidence)
	return l.record(ctx, d)
}

// Promoted is what the gate made of a message and, unless it was a dry run, the entry.
type Promoted struct {
	promotion.Proposal
	Filed     *promotion.Filed  `json:"filed,omitempty"` // what this call would make permanent, or did
	Entry     envelope.Hash     `json:"entry,omitzero"`
	Citations []ledger.Citation `json:"citations,omitempty"` // the claim's evidence, as the space has it now
}

// Promote makes an opened message's record a claim, with the evidence that came
// with it. The gate runs here first, so its refusal or a dry run discloses
// nothing; otherwise the office gets the key of this one message. A repeat adds nothing.
func (l Ledger) Promote(ctx context.Context, id string, a Assertion, dryRun bool) (p Promoted, err error) {
	if l.client.seat == "" {
		return p, errNoWriter
	}
	defer l.client.KeepOpen()()
	d, err := l.draftIn(ctx, "") // the space comes with the message
	if err != nil {
		return p, err
	}
	g, err := l.gather(ctx, id)
	if errors.Is(err, refusal.AlreadyExpired) {
		if p, ok := l.promotedBefore(ctx, id, d.Seat); ok {
			return p, nil
		}
	}
	if err != nil {
		return p, err
	}
	d.Space = g.Space
	d, p, err = l.draftPromotion(ctx, *d, g, a, dryRun)
	if err != nil || dryRun {
		return p, err
	}
	recorded, err := l.record(ctx, d)
	p.Written, p.Entry, p.Citations = recorded.Added, recorded.Entry, recorded.Subject.Evidence
	if recorded.Subject.Claim != nil { // a repeat under another date is answered with the first record
		p.Record, _ = envelope.ParseHash(recorded.Subject.Claim.ID)
	}
	return p, err
}

// gathered is a message that is to be promoted, verified and opened.
type gathered struct {
	op.Promotable
	opened   envelope.Opened
	evidence [][]byte // the payloads of those of its parts that can be read
	me       roster.Seat
}

// gather refuses a message that its recipient has not read, or whose sender's key was revoked.
func (l Ledger) gather(ctx context.Context, id string) (g gathered, err error) {
	me, errMe := l.client.identity("open mail")
	prefix, err := envelope.ParsePrefix(id)
	if err := cmp.Or(errMe, err); err != nil {
		return g, err
	}
	err = l.client.use(ctx, func(s session) (err error) {
		g.Promotable, err = ask(ctx, s, op.GatherPromotion, op.Promotion{InSpace: l.in(), ID: op.ID(id)})
		if err := cmp.Or(err, office.CheckOpened(g.Item)); err != nil {
			return err
		}
		s.seats = g.Seats
		seats := directory{}
		g.opened, err = s.open(ctx, seats, me, prefix, g.Fetched)
		g.KeyRevoked = g.KeyRevoked || seats.revoked(g.opened.Header())
		if err := cmp.Or(err, checkUnrevoked(g.Item)); err != nil {
			return err
		}
		g.me = seats[g.opened.Header().To]
		g.evidence, err = s.openParts(ctx, seats, me, g.Parts)
		return err
	})
	return g, err
}

// Restate enters what an opened message shows as the seat's own claim, which cites
// the message. It is for prose, which cannot be promoted. A repeat adds nothing.
func (l Ledger) Restate(
	ctx context.Context, id, claim string, a Assertion,
) (record sailang.Record, r Recorded, err error) {
	me, err := l.client.identity("write to the ledger")
	if err != nil {
		return record, r, err
	}
	item, err := l.client.Trace(ctx, id)
	if err == nil && item.To != me.Seat() {
		err = refusal.UnknownEnvelope.New("%s is in the inbox of %s, not of %s", item.ID.Short(), item.To, me.Seat())
	}
	if err := cmp.Or(err, office.CheckOpened(item), checkUnrevoked(item)); err != nil {
		return record, r, err
	}
	// Dated by the message, so that a repeat is the same record.
	fields := sailang.Fields{Claim: claim, Evidence: []envelope.Hash{item.ID}}
	record, err = sailang.Build(fields.WithDefaults(me.Seat(), item.ReceivedAt))
	if err != nil {
		return record, r, refusal.From(err).WithHint("Restate it in plain text.")
	}
	r, err = l.Claim(ctx, record, a)
	return record, r, err
}

// promotedBefore answers from the ledger for mail that is gone.
func (l Ledger) promotedBefore(ctx context.Context, id, seat string) (Promoted, bool) {
	item, err := l.client.Trace(ctx, id)
	if err != nil {
		return Promoted{}, false
	}
	subject, err := l.Show(ctx, item.ID.Hex())
	if err != nil || subject.Claim == nil || subject.Claim.Record == nil {
		return Promoted{}, false
	}
	for _, e := range subject.Entries {
		if p := e.Record.Promotion; p != nil && p.Envelope == item.ID && e.Seat == seat && !e.Withdrawn {
			record, errBuild := sailang.Build(*subject.Claim.Record)
			proposal, err := promotion.Describe(record, item.ID, item.From, e.Reason)
			return Promoted{proposal, nil, e.ID, subject.Evidence}, cmp.Or(errBuild, err) == nil
		}
	}
	return Promoted{}, false
}

// checkUnrevoked refuses, before anything is disclosed, what the office would.
func checkUnrevoked(item postoffice.Item) error {
	if item.KeyRevoked {
		return refusal.KeyRevoked.New("the key of %s that signed %s was revoked", item.From, item.ID.Short())
	}
	return nil
}
