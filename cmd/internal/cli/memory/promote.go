package memory

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/spf13/cobra"
)

// reads gives cmd work on one space of the ledger.
func (a *app) reads(cmd *cobra.Command, run func(ctx context.Context, l client.Ledger, args []string) error) *cobra.Command {
	space := a.SpaceFlag(cmd, "the `space` of the ledger (default: the seat's, or with no seat this project's)")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return run(ctx, c.Ledger(*space), args)
	})
}

// writes is reads, for work that adds entries.
func (a *app) writes(cmd *cobra.Command, run func(ctx context.Context, l client.Ledger, args []string) error) *cobra.Command {
	allow := cmd.Flags().String("allow-secret", "", "let in what looks like a credential, and record this `reason` why it is none")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		l.AllowSecret = *allow
		return run(ctx, l, args)
	})
}

func reasonFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("reason", "", "why, in a few `words`, which are kept with the entry")
}

// filingFlags declares --scope and --evidence-kind, and for a claim --domain.
func filingFlags(cmd *cobra.Command, forClaim bool) *promotion.Filing {
	f := new(promotion.Filing)
	cmd.Flags().StringVar(&f.Scope, "scope", "", "where it holds; a link counts only within one `scope` (default: "+promotion.DefaultScope+")")
	cmd.Flags().StringVar((*string)(&f.EvidenceKind), "evidence-kind", "", "the `kind` of evidence (default: the usual one for the domain)")
	front.CompleteWords(cmd, "evidence-kind", front.Words(standing.EvidenceKinds())...)
	listed := func(names []string) string {
		return strings.Join(names[:3], ", ") + ",\n  " + strings.Join(names[3:], ", ") + "."
	}
	if forClaim {
		cmd.Flags().StringVar((*string)(&f.Domain), "domain", "", "the claim's `domain` (default: by the record's kind and source)")
		front.CompleteWords(cmd, "domain", front.Words(standing.Domains())...)
		cmd.Long += "\n\nDomains: " + listed(front.Words(standing.Domains()))
	}
	cmd.Long += "\n\nKinds of evidence: " + listed(front.Words(standing.EvidenceKinds()))
	return f
}

func (a *app) promote() *cobra.Command {
	cmd := front.Command("promote ID --reason TEXT", "Make an opened message's claim part of the ledger")
	cmd.Long = `Make an opened message's claim part of the ledger, with the evidence that came with it.

A fact or an observation must cite evidence. A hypothesis stays one. The office gets
the key of this one message, and proves that the sender sealed exactly this record.
The gate runs here first: its refusal or a dry run discloses nothing. A repeat adds nothing.`
	cmd.Example = "  saipost promote --as bob 3f2a91c07be4 --reason \"explains the flaky build\"\n  saipost promote --as bob 3f2a91c07be4 --reason \"worth keeping\" --dry-run"
	var evidence []promotion.Exhibit
	reason, filing := reasonFlag(cmd), filingFlags(cmd, true)
	a.evidenceFlag(cmd, &evidence)
	dryRun := cmd.Flags().Bool("dry-run", false, "show the proposal, and write nothing")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		promoted, err := l.Promote(ctx, args[0], client.Assertion{Reason: *reason, Filing: *filing, Evidence: evidence}, *dryRun)
		return front.Answer(a.App, promoted, err, func(p *front.Page) {
			what := fmt.Sprintf("the %s %s from %s", promoted.Kind.Word(), promoted.Record.Short(), promoted.Sender)
			switch {
			case *dryRun:
				p.Linef("The gate would let in %s, which cites %s. Nothing was written.", what, front.Count(len(promoted.Cites), "piece of evidence", "pieces of evidence"))
			case promoted.Written:
				p.Linef("Promoted %s, as entry %s.", what, promoted.Entry.Short())
			default:
				p.Linef("The ledger has %s already, as entry %s. Nothing was added.", what, promoted.Entry.Short())
			}
			p.Block([]byte(promoted.Claim))
			citationTable(p, promoted.Citations)
			if *dryRun {
				describeFiled(p, *promoted.Filed)
			}
		})
	})
}

func describeFiled(p *front.Page, filed promotion.Filed) {
	p.Table()
	p.Row("Space", filed.Space)
	p.Row("Domain", string(filed.Domain))
	p.Row("Scope", filed.Scope)
	for _, r := range filed.Exhibits {
		fate := "its bytes would be kept"
		if len(r.Withheld) > 0 {
			fate = withheld(r.Withheld)
		} else if r.Content == (envelope.Hash{}) {
			fate = "only cited"
		}
		p.Row("Evidence", fmt.Sprintf("%s, as %s: %s", r.Digest.Short(), r.EvidenceKind, fate))
	}
}

// showRecorded says what a write added.
func (a *app) showRecorded(r client.Recorded, err error) error {
	if err != nil {
		return err
	}
	result := struct {
		client.Recorded
		Record string `json:"record,omitempty"`
	}{Recorded: r}
	record := r.Subject.Entries[0].Record
	if record != nil {
		result.Record = record.Name
	}
	return front.Show(a.App, result, func(p *front.Page) { describeRecorded(p, r) })
}

func describeRecorded(p *front.Page, r client.Recorded) {
	what := cmp.Or(map[string]string{
		"withdraw": "withdrawal", "ratify": "ratification", "reject": "rejection", "attest": "attestation",
		"expire": "expiry", "revoke": "revocation",
	}[r.Type], r.Type)
	record := r.Subject.Entries[0].Record
	if record != nil && record.Name != "" {
		what += " " + ledger.ShortName(record.Name)
	}
	if r.Added {
		p.Linef("Recorded the %s, as entry %s in the space %s.", what, r.Entry.Short(), r.Subject.Space)
	} else {
		p.Linef("Nothing was added: entry %s stands for this %s already.", r.Entry.Short(), what)
	}
	citationTable(p, r.Subject.Evidence)
	if record != nil && len(record.Withheld) > 0 {
		p.Linef("It is %s.", withheld(record.Withheld))
	}
}

func (a *app) ledgerClaim() *cobra.Command {
	cmd := front.Command("claim TEXT", "Enter a claim of your own")
	cmd.Long = "Enter a claim of your own, as TEXT or as a record in a file. It passes the same gate as a promoted one."
	cmd.Example = `  saipost ledger claim --as bob "The retry test fails on arm64" --evidence test.log
  saipost ledger claim --as bob --kind goal "Ship without flaky tests"
  saipost ledger claim --as bob --file claim.sail --evidence test.log`
	r, reason, filing := a.declareRecord(cmd, "kind"), reasonFlag(cmd), filingFlags(cmd, true)
	file := cmd.Flags().String("file", "", "take a finished record from this `file`")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		text, err := a.Content(args, *file, sailang.MaxRecord)
		if len(text) > sailang.MaxRecord {
			err = refusal.RecordOversize.New("the text is over %d bytes", sailang.MaxRecord)
		}
		if err != nil {
			return err
		}
		claim, err := r.claimIn(ctx, a, l, string(text))
		if err != nil {
			return err
		}
		record, err := claim.Record(a.Seat)
		if err != nil {
			return err
		}
		assertion := client.Assertion{Reason: *reason, Filing: *filing, Evidence: claim.Evidence}
		return a.showRecorded(l.Claim(ctx, record, assertion))
	})
}

func (a *app) ledgerEvidence() *cobra.Command {
	cmd := front.Command("evidence FILE", "Enter evidence, or the bytes of some that was only cited")
	cmd.Long = `Enter evidence, or the bytes of some that was only cited. FILE may be sha256:HEX, to cite.
A file that holds a credential is withheld: a redacted copy is kept in its place.`
	cmd.Example = "  saipost ledger evidence --as carol rerun.log --supports 5b1e07a2c9d3\n  saipost ledger evidence --as carol green.log --contradicts 5b1e07a2c9d3"
	reason, filing := reasonFlag(cmd), filingFlags(cmd, false)
	supports := cmd.Flags().String("supports", "", "link it to the `claim` that it supports")
	contradicts := cmd.Flags().String("contradicts", "", "link it to the `claim` that it contradicts")
	cmd.MarkFlagsMutuallyExclusive("supports", "contradicts")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		x, err := a.exhibit(args[0])
		if err != nil {
			return err
		}
		bearing := client.Bearing{Relation: standing.Supports, Claim: *supports}
		if *contradicts != "" {
			bearing = client.Bearing{Relation: standing.Contradicts, Claim: *contradicts}
		}
		return a.showRecorded(l.Evidence(ctx, x, *filing, bearing, *reason))
	})
}

func (a *app) ledgerLink() *cobra.Command {
	cmd := front.Command("link [SOURCE] RELATION TARGET", "Relate two claims, decisions, memories or pieces of evidence")
	cmd.Long = `Relate two claims or pieces of evidence. RELATION is supports, contradicts,
derived-from, supersedes, relates, or invalidates, which alone needs no SOURCE.

Anyone may link, but an invalidation counts only from the seat that brought
the evidence, and a supersession only from the claim's own; or either from an approver.
An approver cannot close a contradiction of its own claim in this way.`
	cmd.Example = "  saipost ledger link --as bob 77c0de41a9b2 supersedes 5b1e07a2c9d3\n  saipost ledger link --as bob invalidates 0c4f9e6d21aa --reason \"from the wrong build\""
	reason := reasonFlag(cmd)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		args = append(make([]string, 3-len(args)), args...)
		relation, err := promotion.ParseRelation(args[1])
		if err == nil && args[0] == "" && relation != standing.Invalidates {
			err = refusal.Usage.New("%s needs a SOURCE before it", relation)
		}
		if err != nil {
			return err
		}
		if relation == standing.Invalidates || relation == standing.Supersedes {
			a.Remark("this counts only from whoever brought its target, or from an approver; `saipost ledger why` says whether it does")
		}
		return a.showRecorded(l.Link(ctx, args[0], relation, args[2], *reason))
	})
}

// ledgerVerdict is a command that acts on one id.
func (a *app) ledgerVerdict(cmd *cobra.Command, act func(client.Ledger, context.Context, string, string) (client.Recorded, error)) *cobra.Command {
	reason := reasonFlag(cmd)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		return a.showRecorded(act(l, ctx, args[0], *reason))
	})
}

func (a *app) ledgerAnchor() *cobra.Command {
	cmd := front.Command("anchor [BUNDLE]", "Commit the log to a bundle of bytes")
	cmd.Long = `Commit the log to a bundle of bytes, for the policies v1 and v3.

BUNDLE is a file with an acquisition, a derivation or an origin binding, which is
kept too. Without one, the flags name any bundle that is kept elsewhere.`
	cmd.Example = "  saipost ledger anchor --as bob binding.json\n  saipost ledger anchor --as bob --kind build --profile tar-v1 --run 4711 --root \"$(sha256sum < out.tar | cut -c1-64)\""
	var anchor standing.Anchor
	reason, flags := reasonFlag(cmd), cmd.Flags()
	flags.StringVar(&anchor.BundleKind, "kind", "", "the bundle's `kind`")
	flags.StringVar(&anchor.Root, "root", "", "its `digest`, as 64 hex digits")
	flags.StringVar(&anchor.Algorithm, "algorithm", "sha256", "the digest's `algorithm`")
	flags.StringVar(&anchor.Profile, "profile", "", "the `profile` by which its bytes are canonical")
	flags.StringVar(&anchor.Run, "run", "", "the `id` of the run that made it")
	cmd.MarkFlagsRequiredTogether("kind", "root", "profile", "run")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) (err error) {
		var bundle []byte
		root, whole := parseWholeID(anchor.Root)
		anchor.Root = root.Hex()
		switch {
		case (len(args) == 1) == flags.Changed("root"):
			err = refusal.Usage.New("give either a BUNDLE, or --kind, --root, --profile and --run")
		case len(args) == 1:
			if bundle, err = a.readContent(args[0]); err == nil {
				anchor, err = standing.AnchorOf(bundle)
			}
		case !whole:
			err = refusal.BadRef.New("the root is not 64 hex digits")
		}
		if err != nil {
			return err
		}
		return a.showRecorded(l.Anchor(ctx, anchor, bundle, *reason))
	})
}

func (a *app) ledgerGroup() *cobra.Command {
	return front.Group("ledger", "Write, read and audit the signed ledger of claims",
		a.ledgerClaim(), a.ledgerEvidence(), a.ledgerLink(), a.ledgerCheck(), a.ledgerAnchor(),
		a.ledgerVerdict(&cobra.Command{
			Use: "ratify ID", Short: "As an approver, put your signature to another's claim or link", Example: "  saipost ledger ratify --as lead 5b1e07a2c9d3",
		}, client.Ledger.Ratify),
		a.ledgerWithdraw(), a.ledgerErase(), a.ledgerShow(), a.ledgerList(), a.ledgerLog(), a.ledgerWhy(),
		a.ledgerReceipt(), a.ledgerCheckReceipt(), a.ledgerExport(), a.ledgerVerify(), a.ledgerKey(), a.ledgerCheckpoint(), a.ledgerAccept())
}
