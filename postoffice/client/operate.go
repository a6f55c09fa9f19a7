package client

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// Status describes the office, or to a seat its own inbox.
func (c *Client) Status(ctx context.Context) (postoffice.Status, error) {
	return once[postoffice.Status](ctx, c, "GET /v1/status", wire.None{})
}

// Sweep expires all mail that is due, or for a seat its own.
func (c *Client) Sweep(ctx context.Context, sweep postoffice.Sweep) (postoffice.SweepReport, error) {
	return once[postoffice.SweepReport](ctx, c, sweepRoute, sweep)
}

// Check audits the whole office. With rebuild it makes the derived files again even if they are right.
func (c *Client) Check(ctx context.Context, rebuild bool) (postoffice.CheckReport, error) {
	report, err := once[postoffice.CheckReport](ctx, c, checkRoute, wire.Check{Rebuild: rebuild})
	if errors.Is(err, refusal.JournalDamaged) { // too damaged to open is still a finding
		return postoffice.CheckReport{Problems: []postoffice.Problem{{Error: *refusal.From(err)}}}, nil
	}
	if err == nil {
		if _, err := c.Checkpoint(ctx); errors.Is(err, refusal.LedgerRolledBack) { // only a client can know
			report.OK, report.Problems = false, append(report.Problems, postoffice.Problem{Error: *refusal.From(err)})
		}
	}
	return report, err
}

// Quarantine lists what was not delivered.
func (c *Client) Quarantine(ctx context.Context) (postoffice.Quarantine, error) {
	return once[postoffice.Quarantine](ctx, c, "GET /v1/quarantine", wire.None{})
}

// QuarantineEntry returns one entry and its bytes.
func (c *Client) QuarantineEntry(ctx context.Context, id string) (postoffice.QuarantineEntry, []byte, error) {
	r, err := about("GET /v1/quarantine", id, "")
	if err != nil {
		return postoffice.QuarantineEntry{}, nil, err
	}
	entry, err := once[wire.Entry](ctx, c, r, wire.None{})
	return entry.QuarantineEntry, entry.Bytes, err
}

// RetryQuarantine delivers entries again under today's keys, and removes those that reach an inbox. No ids means all.
func (c *Client) RetryQuarantine(ctx context.Context, ids ...string) ([]postoffice.Delivery, error) {
	retried, err := once[wire.Deliveries](ctx, c, "POST /v1/quarantine/retry", wire.Entries{IDs: ids, All: len(ids) == 0})
	return retried.Deliveries, err
}

// PurgeQuarantine removes these entries, and returns how many.
func (c *Client) PurgeQuarantine(ctx context.Context, ids ...string) (int, error) {
	return c.purge(ctx, wire.Entries{IDs: ids})
}

// EmptyQuarantine removes every entry, and returns how many.
func (c *Client) EmptyQuarantine(ctx context.Context) (int, error) {
	return c.purge(ctx, wire.Entries{All: true})
}

func (c *Client) purge(ctx context.Context, entries wire.Entries) (int, error) {
	purged, err := once[wire.Purged](ctx, c, "POST /v1/quarantine/purge", entries)
	return purged.Purged, err
}
