package client

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Status describes the office, or to a seat its own inbox.
func (c *Client) Status(ctx context.Context) (postoffice.Status, error) {
	return call(ctx, c, op.GetStatus, op.None{})
}

// Health returns nil if the office could take mail now. It needs no key.
func (c *Client) Health(ctx context.Context) error {
	return c.reach(ctx, func(s session) error {
		_, err := ask(ctx, s, op.CheckHealth, op.None{})
		return err
	})
}

// Sweep expires all mail that is due, or for a seat its own.
func (c *Client) Sweep(ctx context.Context, sweep postoffice.Sweep) (postoffice.SweepReport, error) {
	return call(ctx, c, op.SweepMail, sweep)
}

// Check audits the whole office. With rebuild it makes the derived files again even if they are right.
func (c *Client) Check(ctx context.Context, rebuild bool) (postoffice.CheckReport, error) {
	return c.check(ctx, op.Check{Rebuild: rebuild})
}

// Repair makes damaged journals sound and sets a copy of all that is damaged aside, in the
// office's folder damaged/. It discards nothing. Then it is Check, in which that damage is known.
func (c *Client) Repair(ctx context.Context) (postoffice.CheckReport, error) {
	return c.check(ctx, op.Check{Repair: true})
}

func (c *Client) check(ctx context.Context, how op.Check) (postoffice.CheckReport, error) {
	defer func() { _ = c.link.Damage() }() // takes the warning away, as the report says more
	report, err := within(ctx, c, func(s session) (postoffice.CheckReport, error) {
		return transport.Ask(ctx, s.WithProgress(ctx), op.CheckOffice, how)
	})
	if errors.Is(err, refusal.JournalDamaged) { // too damaged to open is still a finding
		problems := []postoffice.Problem{{Error: *refusal.From(err)}}
		return postoffice.CheckReport{Problems: problems, Known: []postoffice.KnownDamage{}}, nil
	}
	if err == nil {
		if _, err := c.Checkpoint(ctx); errors.Is(err, refusal.LedgerRolledBack) { // only a client can know
			report.OK, report.Problems = false, append(report.Problems, postoffice.Problem{Error: *refusal.From(err)})
		}
	}
	return report, err
}

// FinishErasing erases the bodies of mail that has expired already, which a sweep leaves while a backup runs.
func (c *Client) FinishErasing(ctx context.Context) error {
	_, err := call(ctx, c, op.FinishErasing, op.None{})
	return err
}

// Quarantine lists what was not delivered.
func (c *Client) Quarantine(ctx context.Context) (postoffice.Quarantine, error) {
	return call(ctx, c, op.ListQuarantine, op.None{})
}

// QuarantineEntry returns one entry and its bytes.
func (c *Client) QuarantineEntry(ctx context.Context, id string) (postoffice.QuarantineEntry, []byte, error) {
	entry, err := call(ctx, c, op.GetQuarantined, op.Message{ID: op.ID(id)})
	return entry.QuarantineEntry, entry.Bytes, err
}

// RetryQuarantine delivers entries again under today's keys, and removes those that reach an inbox. No ids means all.
func (c *Client) RetryQuarantine(ctx context.Context, ids ...string) ([]postoffice.Delivery, error) {
	retried, err := call(ctx, c, op.RetryQuarantined, op.Entries{IDs: ids, All: len(ids) == 0})
	return retried.Deliveries, err
}

// PurgeQuarantine removes these entries, and returns how many.
func (c *Client) PurgeQuarantine(ctx context.Context, ids ...string) (int, error) {
	return c.purge(ctx, op.Entries{IDs: ids})
}

// EmptyQuarantine removes every entry, and returns how many.
func (c *Client) EmptyQuarantine(ctx context.Context) (int, error) {
	return c.purge(ctx, op.Entries{All: true})
}

func (c *Client) purge(ctx context.Context, entries op.Entries) (int, error) {
	purged, err := call(ctx, c, op.PurgeQuarantined, entries)
	return purged.Purged, err
}

// Damage returns a warning if any answer since the last call came from a damaged journal, and so may
// lack something. Otherwise it returns nil.
func (c *Client) Damage() *postoffice.Error { return c.link.Damage() }

// LookForDamage takes a quick look at the journals, and adds what the last Check found. Only Check reads everything.
func (c *Client) LookForDamage(ctx context.Context) (postoffice.DamageReport, error) {
	return call(ctx, c, op.LookForDamage, op.None{})
}
