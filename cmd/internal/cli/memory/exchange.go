package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/spf13/cobra"
)

const provenanceSchema = "saipost-provenance 1"

func (a *app) memoryExport() *cobra.Command {
	cmd := front.Command("export", "Print as JSON all that recall would serve now, or a slice of provenance")
	cmd.Example = "  saipost memory export > memories.json\n  saipost memory export --provenance --id 5b1e07a2c9d3"
	flags := cmd.Flags()
	wanted := flags.Bool("provenance", false, "print entries instead, denied ones too, without their texts; the other flags imply it")
	id, from, to := flags.String("id", "", "only the entries that bear on this `id`, and its recorded recalls"), flags.Int64("from", 0, "only from this `position` in the log"), flags.Int64("to", 0, "only up to this `position`")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, _ []string) error {
		if !*wanted && !slices.ContainsFunc([]string{"id", "from", "to"}, flags.Changed) {
			snapshot, err := l.Snapshot(ctx)
			if err != nil {
				return err
			}
			a.JSON = true
			return front.Show(a.App, snapshot, nil)
		}
		entries, err := l.Provenance(ctx, *id, *from, *cmp.Or(given(cmd, "to", to), new(int64(math.MaxInt64))))
		if err != nil {
			return err
		}
		a.JSON = true
		return front.Show(a.App, struct {
			Schema  string        `json:"schema"`
			Entries []ledger.Item `json:"entries"`
		}{provenanceSchema, entries}, nil)
	})
}

type imported struct {
	Added int `json:"added"`
}

func (a *app) readHistory(path string) ([]byte, error) {
	return a.ReadText(path, promotion.MaxSubmission, refusal.ContentOversize)
}

func (a *app) importStratum() *cobra.Command {
	cmd := front.Command("stratum FILE", "Judge a Stratum log by its own rules, and import it whole or not at all")
	cmd.Long = `Judge a Stratum log, of JSON lines or one array, by its own rules, and import it whole or not at
all, into a space with no other decisions. Its ids can be used there. Its authors and signers
are only claimed. Importing it again, or a longer version of it, adds only what is new.`
	cmd.Example = "  saipost import stratum trace.jsonl --space old\n  saipost decision handoff --space old --epoch 10"
	dryRun := cmd.Flags().Bool("dry-run", false, "only judge; this needs no office")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		log, err := a.readHistory(args[0])
		if err != nil {
			return err
		}
		var result struct {
			Verdict  string  `json:"verdict"`
			Events   int     `json:"events"`
			RejectAt *int    `json:"reject_at"`
			Reason   *string `json:"reason"`
			imported
			front.Failure
		}
		events, err := decision.ReadStratum(log)
		if errors.Is(err, refusal.ContentOversize) { // which is no verdict on any event
			return err
		}
		result.Verdict, result.Events = "accept", len(events)
		if err != nil {
			result.Verdict, result.RejectAt, result.Reason = "reject", new(len(events)), new(strings.ToLower(string(refusal.From(err).Code)))
		} else if !*dryRun {
			result.Added, err = front.Working(ctx, a.App, "importing "+front.Count(len(events), "event", "events"), func(ctx context.Context) (int, error) {
				return l.ImportStratum(ctx, events)
			})
		}
		result.Failure = front.Failed(err)
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) {
			if err == nil {
				p.Linef("Stratum's rules accept all %s. Imported %d.", front.Count(len(events), "event", "events"), result.Added)
			}
		}), err)
	})
}

func (a *app) importMagpie() *cobra.Command {
	cmd := front.Command("magpie FILE --key HEX", "Verify a Magpie history, and import it whole or not at all")
	cmd.Long = `Verify a Magpie history, and import it whole or not at all. Its entries are marked as
imported, and its ids can be used in its space. A space takes one history; importing it
again, or a longer version of it, adds only what is new.`
	cmd.Example = "  saipost import magpie history.jsonl --key \"$(cat history.pub)\" --space old\n  saipost ledger why claim-7 --space old --policy v4"
	keyText := cmd.Flags().String("key", "", "the history's public key, as 64 lower-case `hex` digits, from a source that you trust")
	closureFile := cmd.Flags().String("closure", "", "a `file` with the artifacts and bundles that policy v3 needs")
	dryRun := cmd.Flags().Bool("dry-run", false, "only verify; this needs no office")
	_ = cmd.MarkFlagRequired("key") // declared above
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		history, err := a.ReadFile(args[0], promotion.MaxSubmission)
		if len(history) > promotion.MaxSubmission {
			err = refusal.ContentOversize.New("the history is over %d MiB", promotion.MaxSubmission>>20).WithHint("Import its first lines instead: any start of a history is one.")
		}
		if err != nil {
			return err
		}
		var result struct {
			promotion.MagpieResult
			Added int `json:"added"`
			front.Failure
		}
		var events []promotion.MagpieEvent
		var closure promotion.Closure
		result.MagpieResult, events = promotion.VerifyMagpie(history, *keyText)
		err = result.MagpieResult.Err()
		if err == nil && *closureFile != "" {
			closure, err = front.Reading(a.App, *closureFile, promotion.ReadClosure)
		}
		if wrong := misfits(closure); wrong > 0 {
			a.Remark(fmt.Sprintf("%s not the bytes that its key names, and will not count; import the right closure to replace it", front.Count(wrong, "item of the closure has", "items of the closure each have")))
		}
		if err == nil && !*dryRun {
			var key envelope.VerifyingKey
			_ = key.UnmarshalText([]byte(*keyText)) // the verifier took it
			result.Added, err = front.Working(ctx, a.App, "importing "+front.Count(len(events), "event", "events"), func(ctx context.Context) (int, error) {
				return l.Import(ctx, key, events, closure)
			})
		}
		result.Failure = front.Failed(err)
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) {
			if result.Verdict != promotion.MagpieAccept {
				p.Line("REJECT: nothing was imported.")
				return
			}
			p.Linef("ACCEPT: %s, ending in %s.", front.Count(len(events), "event", "events"), *result.Tip)
			if result.Error != nil {
				p.Line("But nothing was imported.")
			} else if !*dryRun {
				p.Linef("Imported %s.", front.Count(result.Added, "new entry", "new entries"))
			}
		}), result.Failure.Err())
	})
}

func misfits(closure promotion.Closure) (count int) {
	for _, artifact := range closure.Artifacts {
		if envelope.HashOf(artifact.Bytes) != artifact.Digest {
			count++
		}
	}
	for _, bundle := range closure.Bundles {
		if envelope.HashOf(bundle.Bytes).Hex() != bundle.Anchor.Root {
			count++
		}
	}
	return count
}

func counted(t postoffice.Transferred) string {
	return fmt.Sprintf("%s, %s and %s", front.Count(t.Messages, "message", "messages"), front.Count(t.Quarantined, "quarantine entry", "quarantine entries"), front.Count(t.Legacies, "legacy entry", "legacy entries"))
}

func (a *app) importSaimail() *cobra.Command {
	cmd := front.Command("saimail DIR", "Take in a SAIMAIL mail/ folder, with its states and times")
	cmd.Long = `Take in a SAIMAIL mail/ folder: its mail with their states and receipt times, its tombstones, its
quarantine and its legacy entries. Enrol its seats' keys first. Every file is checked before anything
is added, and a repeat adds nothing. Tombstones and legacy entries are marked as unverified.`
	cmd.Example = "  saipost seat import bob bob-keys.json\n  saipost import saimail ~/saimail/mail"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		before, _ := c.Status(ctx) // the import refuses for the same cause
		added, err := front.Working(ctx, a.App, "Importing", func(ctx context.Context) (postoffice.Transferred, error) { return c.ImportSaimail(ctx, args[0]) })
		if err != nil {
			return err
		}
		after, err := c.Status(ctx)
		if slices.ContainsFunc(after.Seats, func(s postoffice.SeatStatus) bool { return s.Overdue > 0 }) {
			a.Remark("mail keeps its receipt time, so some is due, and the next sweep expires it; `saipost sweep --dry-run` lists it, and `saipost keep` holds it")
		}
		if before.Quarantine != nil && after.Quarantine != nil && after.Quarantine.Dropped > before.Quarantine.Dropped {
			a.Remark("the quarantine is over its cap, and dropped its oldest entries; raise quarantine_mib, and import again")
		}
		return cmp.Or(err, front.Show(a.App, added, func(p *front.Page) { p.Linef("Added %s.", counted(added)) }))
	})
}

func (a *app) exportGroup() *cobra.Command {
	cmd := front.Command("saimail DIR", "Write the office's mail as a SAIMAIL mail/ folder")
	cmd.Long = `Write the office's mail, tombstones, quarantine and legacy entries to a new folder, in SAIMAIL's layout.
Mail stays sealed. Legacy entries are in the clear there, so they need their seats' private keys.`
	cmd.Example = "  saipost export saimail ~/saimail/mail"
	without := cmd.Flags().Bool("without-legacy", false, "leave legacy entries out")
	return front.Group("export", "Write the mail for another system", a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		wrote, err := c.ExportSaimail(ctx, args[0], !*without)
		return front.Answer(a.App, wrote, err, func(p *front.Page) { p.Linef("Wrote %s.", counted(wrote)) })
	}))
}
