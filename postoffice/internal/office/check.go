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
	return o.conclude(ctx, report, faults)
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
	for _, err := range append(stored.Problems, badStatement, o.checkLists(ctx), badPolicy) {
		found(envelope.Hash{}, err)
	}
	seats, err := o.seats(ctx)
	errMail := store.EachPage(ctx, o.store, 1024, func(page store.Rows) error { return o.checkMail(ctx, page, &report, found) })
	errLegacies := store.EachAccount(ctx, o.store, seats.Seats(), func(entry store.Legacy, _ []byte, err error) error {
		found(entry.ID, err)
		return nil
	})
	if err := cmp.Or(err, errMail, errLegacies); err != nil {
		return report, nil, err
	}
	checked, err := o.config.Ledger.Check(ctx, seats.OfficeKey(), rebuild)
	for _, err := range append(checked.Problems, err) {
		found(envelope.Hash{}, err)
	}
	report.Commits, report.Rebuilt, report.Unerased, report.Ledger = stored.Commits, stored.Rebuilt || checked.Rebuilt, stored.Unerased, checked.Entries
	err = store.EachHeld(ctx, o.store, func(entry postoffice.QuarantineEntry, _ []byte, err error) error {
		found(entry.ID, err)
		return nil
	})
	return report, faults, err
}

func (o *Office) checkMail(
	ctx context.Context, page store.Rows, report *postoffice.CheckReport, found func(envelope.Hash, error),
) error {
	seats, err := o.seats(ctx) // after the rows, so that it has every key that they needed
	if err != nil {
		return err
	}
	for _, row := range page.Rows {
		report.Messages++
		progress.Report(ctx, progress.Step{Doing: "verifying mail", Done: row.Ordinal, Total: page.Last.Ordinal})
		if err := o.verifyStored(ctx, row.Message, seats); err == nil {
			report.Verified++
		} else if !errors.Is(err, refusal.AlreadyExpired) {
			found(row.ID, err)
		}
	}
	return nil
}

func (o *Office) verifyStored(ctx context.Context, m store.Message, seats roster.Roster) error {
	body, err := o.store.Body(ctx, m.ID)
	if err != nil {
		return err
	}
	verified, err := verify(body, seats)
	if err == nil && verified.Header() != m.Header {
		return refusal.JournalDamaged.New("the journal's header for %s is not the one that its sender signed", m.ID.Short())
	}
	return err
}

func (o *Office) checkLists(ctx context.Context) error {
	call, err := o.teamCall(ctx, Operator())
	if err != nil {
		return err
	}
	return o.team.Check(ctx, call)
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
