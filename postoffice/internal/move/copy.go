package move

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// census is what two copies of an office must agree on.
type census struct {
	postoffice.Copied
	bodies  int64
	inboxes envelope.Hash // of each one's counts, and of its last row, which is what a cursor names
	teams   envelope.Hash // of every row of lists, jobs and reservations
}

// count checks the original, and refuses one that a copy would hide the damage of.
func (m *mover) count(ctx context.Context, parts office.Config) (census, error) {
	found, report, err := m.survey(ctx, parts)
	if err == nil && !report.OK {
		first := report.Problems[0]
		err = first.Code.New("the office fails its check, so it was not moved: %s", first.Message).WithHint("`saipost check` names every problem, and `saipost check --repair` sets damage aside.")
	}
	return found, err
}

func (m *mover) survey(ctx context.Context, parts office.Config) (c census, report postoffice.CheckReport, err error) {
	parts.Policy = func() (office.Policy, error) { return office.DefaultPolicy(), nil } // the settings move as text
	o := office.New(parts)
	if key, err := o.PublicKey(ctx); err != nil {
		return c, report, err
	} else if key.ID() != m.Office {
		return c, report, refusal.OfficeKeyMissing.New("the office key here is not the one that founded this office")
	}
	if err := o.ResumeErasures(ctx); err != nil {
		return c, report, err
	}
	if report, err = o.Check(ctx, office.Operator(), false); err != nil || !report.OK {
		return c, report, err
	}
	seats, errSeats := o.Seats(ctx)
	held, _, errHeld := parts.Store.Held(ctx)
	head, err := parts.Ledger.Head(0)
	if err := cmp.Or(errSeats, errHeld, err); err != nil {
		return c, report, err
	}
	c.Seats, c.Quarantined, c.Checkpoint = len(seats), len(held), string(head.Checkpoint)
	c.Messages, c.bodies, c.Entries = report.Messages, report.Verified, report.Ledger
	var inboxes strings.Builder
	for _, seat := range seats {
		counts, errCounts := parts.Store.Counts(ctx, seat.Name)
		rows, errRows := parts.Store.Inbox(ctx, store.Span{Inbox: seat.Name, State: postoffice.AnyState, Limit: 1})
		legacies, err := parts.Store.Adopted(ctx, seat.Name, envelope.Hash{})
		if err := cmp.Or(errCounts, errRows, err); err != nil {
			return c, report, err
		}
		c.Legacies += len(legacies)
		fmt.Fprintln(&inboxes, seat.Name, counts, rows.Last)
	}
	c.inboxes = envelope.HashOf([]byte(inboxes.String()))
	err = team.Over(parts.Store).Rows(ctx, func(rows []store.TeamRow) error {
		for _, row := range rows {
			c.teams = envelope.HashOf(fmt.Appendf(nil, "%s %q %q %s", c.teams, row.Key, row.Names, row.Value))
		}
		return nil
	})
	return c, report, err
}

// copy fills empty parts, and proves that they pass the check and have all that the original has.
func (m *mover) copy(ctx context.Context, from, to office.Config, want census) error {
	if err := copyStore(ctx, from.Store, to.Store, time.Now().UTC().Truncate(time.Second)); err != nil {
		return err
	}
	if err := from.Ledger.CopyTo(ctx, to.Ledger); err != nil {
		return err
	}
	got, report, err := m.survey(ctx, to)
	switch {
	case err != nil:
		return err
	case !report.OK:
		return refusal.CopyDiffers.New("the copy fails its check with %s: %s", report.Problems[0].Code, report.Problems[0].Message)
	case got != want:
		return refusal.CopyDiffers.New("the office has %s, and its copy %s", want.describe(), got.describe())
	}
	m.Copied = &got.Copied
	return nil
}

func (c census) describe() string {
	return fmt.Sprintf("%d seats, %d messages, %d bodies, %d legacies, %d in quarantine, %d ledger entries, "+
		"inboxes %s, teams %s and checkpoint %s",
		c.Seats, c.Messages, c.bodies, c.Legacies, c.Quarantined, c.Entries,
		c.inboxes.Short(), c.teams.Short(), envelope.HashOf([]byte(c.Checkpoint)).Short())
}
