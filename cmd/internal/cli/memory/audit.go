package memory

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/spf13/cobra"
)

// keyFlag declares --key. Without it the key is that of the office at hand.
func (a *app) keyFlag(cmd *cobra.Command) func(context.Context, *client.Client) (envelope.VerifyingKey, error) {
	typed := cmd.Flags().String("key", "", "the office's public `key`, or a file with it, from ledger key; with it no office is needed")
	return func(ctx context.Context, c *client.Client) (key envelope.VerifyingKey, err error) {
		if !cmd.Flags().Changed("key") {
			return c.OfficeKey(ctx)
		}
		if key.UnmarshalText([]byte(*typed)) != nil {
			text, err := a.ReadText(*typed, 1024, refusal.BadKeyFile)
			if err != nil || key.UnmarshalText(text) != nil {
				return key, refusal.BadKeyFile.New("--key is neither 64 hex digits nor a file with them").WithHint("Give what `saipost ledger key` prints at the office.")
			}
		}
		return key, key.Check()
	}
}

func (a *app) ledgerKey() *cobra.Command {
	cmd := front.Command("key", "Print the office's public key, which is all that an auditor needs")
	cmd.Example = "  saipost ledger key"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		key, err := c.OfficeKey(ctx)
		return front.Answer(a.App, struct {
			Office envelope.Hash         `json:"office"`
			Key    envelope.VerifyingKey `json:"ed25519_public"`
		}{key.ID(), key}, err, func(p *front.Page) { p.Linef("%x", key[:]) })
	})
}

func (a *app) showHead(head ledger.Head, err error, forPeople func(*front.Page)) error {
	return front.Answer(a.App, struct {
		Checkpoint ledger.Checkpoint `json:"checkpoint"`
		Size       int64             `json:"size"`
	}{head.Checkpoint, head.Checkpoint.Size()}, err, forPeople)
}

func (a *app) ledgerCheckpoint() *cobra.Command {
	cmd := front.Command("checkpoint", "Print the newest signed checkpoint, to keep elsewhere")
	cmd.Example = "  saipost ledger checkpoint > monday.checkpoint\n  saipost ledger verify --checkpoint monday.checkpoint"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		head, err := c.Checkpoint(ctx)
		if err == nil && head.Checkpoint == "" {
			a.Remark("the ledger is empty, and has no checkpoint yet")
		}
		return a.showHead(head, err, func(p *front.Page) { p.Lines(string(head.Checkpoint)) })
	})
}

func (a *app) ledgerAccept() *cobra.Command {
	cmd := front.Command("accept", "After a deliberate restore, trust the log as it is now")
	cmd.Long = `Every client remembers the last checkpoint that it saw, and refuses a log that does
not extend it. After a deliberate restore, run this as each OS user on each machine.`
	cmd.Example = "  saipost ledger accept"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		head, err := c.AcceptCheckpoint(ctx)
		return a.showHead(head, err, func(p *front.Page) {
			p.Linef("Accepted the log of %s as it is now, with %s.", c.Office(), front.Count(head.Checkpoint.Size(), "entry", "entries"))
			p.Line("Whatever was erased or withdrawn after that copy was made is back, and must be again.")
		})
	})
}

func (a *app) showReport(report ledger.Report, err error) error {
	return cmp.Or(front.Answer(a.App, report, err, func(p *front.Page) {
		switch report.Status {
		case ledger.Empty:
			p.Line("EMPTY: the log has no entries, so there is nothing to verify.")
		case ledger.Broken:
			p.Linef("BROKEN after %s.", front.Count(report.Entries, "entry", "entries"))
		default:
			p.Linef("INTACT: %s, %s proved again, %d with erased content.", front.Count(report.Entries, "entry", "entries"), front.Count(report.Promotions, "promotion", "promotions"), report.Erased)
		}
		if report.Hidden > 0 {
			p.Linef("This is the space %s only: %d of those entries were seen only as a hash.", report.Space, report.Hidden)
		}
	}), front.Failure{Error: report.Problem}.Err())
}

const verifying = "verifying the ledger"

func (a *app) ledgerVerify() *cobra.Command {
	cmd := front.Command("verify [EXPORT]", "Replay the log through the gate, and say EMPTY, INTACT or BROKEN")
	cmd.Long = `Replay the office's log, or an exported one, through the gate: every signature, every
promotion's proof, the tree and its checkpoint. The operator verifies the whole log,
and a seat one space.

A log that was cut back to an older checkpoint still verifies. To rule that out, give
a checkpoint that you kept.`
	cmd.Example = "  saipost ledger verify\n  saipost ledger verify log.export --key office.pub --checkpoint monday.checkpoint"
	var expected ledger.Expected
	officeKey, space := a.keyFlag(cmd), cmd.Flags().String("space", "", "verify only this `space`")
	checkpoint := cmd.Flags().String("checkpoint", "", "a `file` with a checkpoint that the log must contain")
	cmd.Flags().BoolVar(&expected.Exact, "exact", false, "the log must also end at that checkpoint")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		switch {
		case expected.Exact && *checkpoint == "" || len(args) == 0 && cmd.Flags().Changed("key") || len(args) == 1 && *space != "":
			return refusal.Usage.New("--exact needs --checkpoint, --key is for an EXPORT, and --space for the office's own log")
		case cmd.Flags().Changed("checkpoint"):
			text, err := a.ReadFile(*checkpoint, ledger.MaxCheckpoint)
			expected.Checkpoint = ledger.Checkpoint(text)
			if err != nil {
				return err
			} else if len(text) == 0 {
				return refusal.BadCheckpoint.New("%s is empty, and any log contains that", *checkpoint)
			}
		}
		front.PaceCollector()
		if len(args) == 0 {
			return a.showReport(front.Working(ctx, a.App, verifying, func(ctx context.Context) (ledger.Report, error) {
				return c.Ledger(*space).Verify(ctx, expected)
			}))
		}
		key, err := officeKey(ctx, c)
		if err != nil {
			return err
		}
		return a.showReport(front.Reading(a.App, args[0], func(file io.Reader) (ledger.Report, error) {
			return front.Working(ctx, a.App, verifying, func(ctx context.Context) (ledger.Report, error) {
				var size int64 // unknown for a pipe
				if info, err := os.Stat(args[0]); err == nil && args[0] != "-" {
					size = info.Size()
				}
				return ledger.Verify(ledger.ReadLines(progress.NewMeter(ctx, verifying, size).Reader(file)), key, expected)
			})
		}))
	})
}

func (a *app) ledgerExport() *cobra.Command {
	cmd := front.Command("export FILE", "Write the log with its content, for an auditor")
	cmd.Long = `Write the log with its content to a new FILE, and verify it on the way. The operator
exports the whole log. An export of one space shows the others only as hashes.`
	cmd.Example = "  saipost ledger export log.export\n  saipost ledger export --space research research.export"
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		var report ledger.Report
		err := writeNew(args[0], func(w io.Writer) (err error) {
			report, err = l.Export(ctx, w)
			return cmp.Or(err, front.Failure{Error: report.Problem}.Err())
		})
		if report.Problem != nil {
			err = nil
		}
		return a.showReport(report, err)
	})
}

// writeNew never replaces a file, and leaves none behind if it fails.
func writeNew(path string, fill func(io.Writer) error) error {
	f, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return refusal.OutputFailed.New("%v", err).WithHint("Name a file that does not exist yet, in a folder that does.")
	}
	w := bufio.NewWriter(f)
	err = fill(w)
	if failed := cmp.Or(w.Flush(), f.Close()); err == nil && failed != nil {
		err = refusal.OutputFailed.New("%v", failed)
	}
	if err != nil {
		_ = os.Remove(path) // the error that counts is the first
	}
	return err
}

func (a *app) ledgerReceipt() *cobra.Command {
	cmd := front.Command("receipt ID", "Print the office's signed word on a claim's standing")
	cmd.Long = "Print the office's signed word on a claim's standing at the newest checkpoint, as one line of JSON.\nIt holds ids and proofs, and none of the claim's text."
	cmd.Example = "  saipost ledger receipt 5b1e07a2c9d3 > claim.receipt"
	policy := policyFlag(cmd)
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		receipt, err := l.Receipt(ctx, args[0], *policy)
		if err != nil {
			return err
		}
		if a.Columns() == 0 {
			return a.Raw(receipt)
		}
		return front.Exact(a.App, json.RawMessage(receipt), receipt)
	})
}

func (a *app) ledgerCheckReceipt() *cobra.Command {
	cmd := front.Command("check-receipt FILE", "Verify a receipt offline")
	cmd.Long = `Verify a receipt with the office's public key alone. That cannot show what the office
left out. With --log, it is derived again from an export, and must come out the same.`
	cmd.Example = "  saipost ledger check-receipt claim.receipt --key office.pub\n  saipost ledger check-receipt claim.receipt --key office.pub --log log.export"
	officeKey, export := a.keyFlag(cmd), cmd.Flags().String("log", "", "an export `file` to derive the receipt from again")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		key, err := officeKey(ctx, c)
		if err != nil {
			return err
		}
		text, err := a.ReadFile(args[0], ledger.MaxReceipt)
		if err != nil {
			return err
		}
		var checked ledger.CheckedReceipt
		if *export == "" {
			checked, err = ledger.CheckReceipt(text, key, nil)
		} else {
			checked, err = front.Reading(a.App, *export, func(file io.Reader) (ledger.CheckedReceipt, error) {
				return ledger.CheckReceipt(text, key, ledger.ReadLines(file))
			})
		}
		return front.Answer(a.App, checked, err, func(p *front.Page) {
			p.Linef("The receipt is sound. Office %s signed it for the space %s, at a log of %s, and its %s in that log.",
				key.ID().Short(), checked.Space, front.Count(checked.Size, "entry", "entries"), front.Count(checked.Included, "entry is", "entries are"))
			p.Line(standing.Explain(checked.Outcome).Summary)
			p.Line(checked.Caveat)
		})
	})
}
