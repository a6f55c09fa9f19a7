package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/ledger"
)

// Ledger is one space of the office's ledger. An id may also be one that was imported into the space.
type Ledger struct {
	client  *Client
	space   string
	purpose op.Purposed // of its reads, for the audit stream
	// AllowSecret, if set, is why what looks like a credential in a write is none. It is recorded with the entry.
	AllowSecret string
}

// Ledger returns a space. Empty means that of the seat's project, or main if it has none.
// For the operator it means main, but the whole log in Export and Verify.
func (c *Client) Ledger(space string) Ledger { return Ledger{client: c, space: space} }

// Space returns the space's name. It asks the office only if a seat has named none.
func (l Ledger) Space(ctx context.Context) (string, error) {
	if l.space != "" || l.client.seat == "" {
		return roster.ParseSpace(l.space)
	}
	seat, err := l.client.Seat(ctx, l.client.seat)
	return seat.DefaultSpace(), err
}

// Office is the folder or URL of the office, for showing to people.
func (l Ledger) Office() string { return l.client.Office() }

// in starts the input of an operation on the space.
func (l Ledger) in() op.InSpace { return op.InSpace{Space: l.space} }

// witnessed looks something up, and trusts neither answer nor refusal from a log that has gone back.
func witnessed[In, Out any](ctx context.Context, l Ledger, o op.Op[In, Out], in In) (Out, error) {
	out, err := call(ctx, l.client, o, in)
	absent := errors.Is(err, refusal.UnknownEntry) || errors.Is(err, refusal.UnknownDocument) ||
		errors.Is(err, refusal.UnknownEpoch)
	if err != nil && !absent {
		return out, err
	}
	if _, err := l.client.Checkpoint(ctx); err != nil {
		return *new(Out), err
	}
	return out, err
}

// Show describes a claim, a piece of evidence or any entry.
func (l Ledger) Show(ctx context.Context, id string) (ledger.Subject, error) {
	return witnessed(ctx, l, op.ShowSubject, op.Subject{InSpace: l.in(), ID: id})
}

// Content returns a claim's record, or the bytes of evidence.
func (l Ledger) Content(ctx context.Context, id string) (ledger.Content, error) {
	return witnessed(ctx, l, op.GetContent, op.Subject{InSpace: l.in(), ID: id})
}

// Claims lists claims from a position. A zero limit means 100.
func (l Ledger) Claims(ctx context.Context, from, limit int64) (ledger.Listing[ledger.Claim], error) {
	return witnessed(ctx, l, op.ListClaims, op.Range{InSpace: l.in(), From: from, Limit: limit})
}

// Log lists entries from a position. A zero limit means 100.
func (l Ledger) Log(ctx context.Context, from, limit int64) (ledger.Listing[ledger.Item], error) {
	page := op.Range{InSpace: l.in(), From: from, Limit: limit}
	return witnessed(ctx, l, op.ListEntries, op.Log{Range: page, Purposed: l.purpose})
}

// Why explains a claim's standing under a policy. An empty one means standing.Default.
func (l Ledger) Why(ctx context.Context, id, policy string) (ledger.Why, error) {
	return witnessed(ctx, l, op.ExplainStanding, op.Standing{InSpace: l.in(), ID: id, Policy: policy})
}

// Receipt returns the office's signed word on a claim's standing, for ledger.CheckReceipt.
func (l Ledger) Receipt(ctx context.Context, id, policy string) ([]byte, error) {
	receipt, err := witnessed(ctx, l, op.GetReceipt, op.Standing{InSpace: l.in(), ID: id, Policy: policy})
	return []byte(receipt.Receipt), err
}

// Verify audits the office's own file, and exports the log and verifies it here. A daemon audits meanwhile.
func (l Ledger) Verify(ctx context.Context, expected ledger.Expected) (report ledger.Report, err error) {
	if _, _, err := l.client.signers(); err != nil { // here, or both halves would ask for a passphrase that was wrong
		return report, err
	}
	var checked op.LogChecked
	var errCheck error
	var auditing sync.WaitGroup
	early, abandon := context.WithCancel(ctx)
	defer abandon()
	auditing.Go(func() {
		errCheck = crash.Guard(func() (err error) {
			checked, err = call(ctx, l.client, op.CheckLog, op.None{})
			return err
		})
		if errCheck != nil || checked != (op.LogChecked{}) {
			abandon()
		}
	})
	if l.client.link.Served(ctx) { // otherwise the two would wait for each other's lock
		report, err = l.export(early, &exportMeter{ctx: ctx}, expected)
	}
	auditing.Wait()
	switch {
	case errCheck != nil || checked.Damage != nil:
		return *cmp.Or(checked.Damage, &ledger.Report{}), errCheck
	case err == nil && (report.Status == ledger.Intact || report.Status == ledger.Empty) && !checked.Rebuilt:
		return report, nil
	}
	// Any other verdict is taken only from an index that has been checked.
	return l.export(ctx, &exportMeter{ctx: ctx}, expected)
}

// exportMeter is written an export line by line. The first has the checkpoint, and so the number of the rest.
type exportMeter struct {
	ctx  context.Context
	step progress.Step
}

func (m *exportMeter) Write(line []byte) (int, error) {
	if m.step.Total > 0 {
		m.step.Done++
	} else if first := new(struct{ Checkpoint ledger.Checkpoint }); json.Unmarshal(line, first) == nil {
		m.step.Total = first.Checkpoint.Size()
	}
	progress.Report(m.ctx, m.step)
	return len(line), nil
}

// Export writes the log for ledger.Verify, and verifies it on the way. It stops at the first fault.
func (l Ledger) Export(ctx context.Context, w io.Writer) (ledger.Report, error) {
	return l.export(ctx, w, ledger.Expected{})
}

func (l Ledger) export(ctx context.Context, w io.Writer, expected ledger.Expected) (report ledger.Report, err error) {
	head, rolledBack := l.client.Checkpoint(ctx)
	if errors.Is(rolledBack, refusal.LedgerRolledBack) {
		return ledger.Report{Status: ledger.Broken, Checkpoint: head.Checkpoint, Problem: refusal.From(rolledBack)}, nil
	} else if rolledBack != nil && !errors.Is(rolledBack, refusal.BadCheckpoint) { // which Verify reports
		return report, rolledBack
	}
	if expected.Checkpoint == "" && !expected.Exact && rolledBack == nil {
		expected.Checkpoint = head.Checkpoint
	}
	lines := ledger.Fetch(l.space, func(span ledger.Span) (ledger.Page, error) {
		space := op.InSpace{Space: cmp.Or(span.Space, l.space)}
		return call(ctx, l.client, op.ExportLog, op.Span{InSpace: space, From: span.From, Size: span.Size})
	})
	return ledger.Verify(copied(lines, w), head.Key, expected)
}

// copied writes each line to w as it is read.
func copied(lines ledger.Lines, w io.Writer) ledger.Lines {
	return func(yield func([]byte, error) bool) {
		for line, err := range lines {
			if err == nil {
				if _, failed := w.Write(line); failed != nil {
					err = refusal.OutputFailed.New("%v", failed)
				}
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// Place changes a seat's origin group, its project, its spaces or whether it is retired. Only the operator may.
func (c *Client) Place(ctx context.Context, seat string, change roster.Placing) (roster.Seat, error) {
	return call(ctx, c, op.PlaceSeat, op.Placing{Seat: op.SeatName(seat), Placing: change})
}
