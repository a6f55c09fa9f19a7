package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/textproto"

	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// Status describes the office, or to a seat its own inbox.
func (c *Client) Status(ctx context.Context) (postoffice.Status, error) {
	return once[postoffice.Status](ctx, c, "GET /v1/status", wire.None{})
}

// Health returns nil if the office could take mail now. It needs no key.
func (c *Client) Health(ctx context.Context) error {
	return c.reach(ctx, func(s session) error {
		_, err := askWith[wire.Health](ctx, s, "GET /v1/health", "", wire.None{})
		return err
	})
}

// Sweep expires all mail that is due, or for a seat its own.
func (c *Client) Sweep(ctx context.Context, sweep postoffice.Sweep) (postoffice.SweepReport, error) {
	return once[postoffice.SweepReport](ctx, c, sweepRoute, sweep)
}

// Check audits the whole office. With rebuild it makes the derived files again even if they are right.
func (c *Client) Check(ctx context.Context, rebuild bool) (postoffice.CheckReport, error) {
	return c.check(ctx, wire.Check{Rebuild: rebuild})
}

// Repair makes damaged journals sound and sets a copy of all that is damaged aside, in the
// office's folder damaged/. It discards nothing. Then it is Check, in which that damage is known.
func (c *Client) Repair(ctx context.Context) (postoffice.CheckReport, error) {
	return c.check(ctx, wire.Check{Repair: true})
}

func (c *Client) check(ctx context.Context, how wire.Check) (postoffice.CheckReport, error) {
	defer c.damage.Store(nil) // the report says more
	var report postoffice.CheckReport
	err := c.use(ctx, func(s session) (err error) {
		if progress.Watched(ctx) && !s.inProcess() { // in process, the context itself reaches the office
			s.transport = watching{s.transport}
		}
		report, err = ask[postoffice.CheckReport](ctx, s, checkRoute, how)
		return err
	})
	if errors.Is(err, refusal.JournalDamaged) { // too damaged to open is still a finding
		return postoffice.CheckReport{Problems: []postoffice.Problem{{Error: *refusal.From(err)}}, Known: []postoffice.KnownDamage{}}, nil
	}
	if err == nil {
		if _, err := c.Checkpoint(ctx); errors.Is(err, refusal.LedgerRolledBack) { // only a client can know
			report.OK, report.Problems = false, append(report.Problems, postoffice.Problem{Error: *refusal.From(err)})
		}
	}
	return report, err
}

// watching asks a daemon how far it is, and reports that to the request's context.
type watching struct{ http.RoundTripper }

func (t watching) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	r = r.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		var step progress.Step
		if json.Unmarshal([]byte(header.Get(wire.ProgressHeader)), &step) == nil {
			progress.Report(ctx, step)
		}
		return nil
	}}))
	r.Header.Set(wire.ProgressHeader, "1")
	return t.RoundTripper.RoundTrip(r)
}

// FinishErasing erases the bodies of mail that has expired already, which a sweep leaves while a backup runs.
func (c *Client) FinishErasing(ctx context.Context) error {
	_, err := once[wire.None](ctx, c, "POST /v1/erasures", wire.None{})
	return err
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
