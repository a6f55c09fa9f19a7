package office

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Check examines the whole office while mail goes on flowing. It changes nothing but derived files,
// the mirrors, and the note of what it found.
// Damage that a repair has set aside is known, and does not count against it.
func (o *Office) Check(ctx context.Context, c Caller, rebuild bool) (postoffice.CheckReport, error) {
	if err := c.mustBeOperator("check the office"); err != nil {
		return postoffice.CheckReport{}, err
	}
	report, faults, err := o.findFaults(ctx, rebuild)
	if err != nil {
		return report, err
	}
	records, err := o.config.Damaged.Records()
	report.Problems, report.Known = sortOut(faults, records)
	report.OK = len(report.Problems) == 0
	o.noteCheck(ctx, report.Problems)
	return report, err
}

// findFaults returns the counts of a report, and all that is wrong.
func (o *Office) findFaults(ctx context.Context, rebuild bool) (report postoffice.CheckReport, faults []fault, err error) {
	found := func(id envelope.Hash, err error) {
		if err != nil {
			faults = append(faults, faultOf(id, err))
		}
	}
	stored, err := o.store.Check(ctx, rebuild)
	if err != nil {
		return report, nil, err
	}
	statements, lacking, err := o.statementsAndCopies(ctx)
	if err != nil {
		return report, nil, err
	}
	for _, s := range lacking {
		found(envelope.Hash{}, refusal.JournalDamaged.New("the ledger has %q, and the list of seats has lost it", s.Describe()))
	}
	_, badStatement := roster.Verify(statements)
	badPolicy := o.ConfigFault()
	for _, err := range append(stored.Problems, badStatement, badPolicy) {
		found(envelope.Hash{}, err)
	}
	key, err := o.PublicKey(ctx)
	if err := cmp.Or(err, o.checkMail(ctx, &report, found), o.checkLegacies(ctx, found)); err != nil {
		return report, nil, err
	}
	checked, err := o.config.Ledger.Check(ctx, key, rebuild)
	for _, err := range append(checked.Problems, err) {
		found(envelope.Hash{}, err)
	}
	report.Commits, report.Rebuilt, report.Unerased, report.Ledger = stored.Commits, stored.Rebuilt || checked.Rebuilt, stored.Unerased, checked.Entries
	held, _, err := o.store.Held(ctx)
	for _, id := range held {
		if _, _, err := o.store.Entry(ctx, id); !errors.Is(err, refusal.UnknownEnvelope) {
			found(id, err)
		}
	}
	return report, faults, err
}

func (o *Office) checkMail(ctx context.Context, report *postoffice.CheckReport, found func(envelope.Hash, error)) error {
	span := store.Span{Inbox: store.Everyone, State: postoffice.AnyState, Limit: 1024}
	for ctx.Err() == nil {
		rows, err := o.store.Inbox(ctx, span)
		if err != nil {
			return err
		}
		seats, err := o.seats(ctx) // after the rows, so that it has every key that they needed
		if err != nil {
			return err
		}
		for _, row := range rows.Rows {
			span.After, report.Messages = row.Ordinal, report.Messages+1
			progress.Report(ctx, progress.Step{Doing: "verifying mail", Done: row.Ordinal, Total: rows.Last.Ordinal})
			if err := o.verifyStored(ctx, row.Message, seats); err == nil {
				report.Verified++
			} else if !errors.Is(err, refusal.AlreadyExpired) {
				found(row.ID, err)
			}
		}
		if len(rows.Rows) < span.Limit {
			return nil
		}
	}
	return ctx.Err()
}

func (o *Office) verifyStored(ctx context.Context, m store.Message, seats roster.Roster) error {
	body, err := o.store.Body(ctx, m.ID)
	if err != nil {
		return err
	}
	parsed, err := envelope.Parse(body)
	if err != nil {
		return err
	}
	verified, err := parsed.Verify(seats)
	if err != nil {
		return err
	}
	if verified.Header() != m.Header {
		return refusal.JournalDamaged.New("the journal's header for %s is not the one that its sender signed", m.ID.Short())
	}
	return verified.CheckRecipient(seats)
}

// statementsAndCopies returns the roster's statements, and those that the ledger has copied and it no longer has.
func (o *Office) statementsAndCopies(ctx context.Context) (statements, lacking []roster.Statement, err error) {
	copies := o.config.Ledger.SpareStatements() // first, as it can then not be ahead
	statements, err = o.store.Statements(ctx, 0)
	have := map[string]bool{}
	for _, s := range statements {
		have[string(s.Text)] = true
	}
	return statements, slices.DeleteFunc(copies, func(s roster.Statement) bool { return have[string(s.Text)] }), err
}
