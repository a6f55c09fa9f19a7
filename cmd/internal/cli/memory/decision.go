package memory

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

// words returns a short text that was typed, or saved in a file.
func (a *app) words(args []string, file string) (string, error) {
	data, err := a.Content(args, file, 4*recall.MaxText)
	if err == nil {
		data, err = textfile.Read(bytes.NewReader(data), recall.MaxText, refusal.BadText)
	}
	return strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), err
}

func fileFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("file", "", "take the text from this `file`")
}

// given returns nil for a flag that was not.
func given[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

func (a *app) showDecision(d decision.Detail, err error) error {
	return front.Answer(a.App, d, err, func(p *front.Page) {
		p.Lines(sainote.Decision(d))
		if len(d.Moves) > 0 && d.Moves[len(d.Moves)-1].Type == decision.Vote {
			p.Line("It stays ratified until a second approver revokes it.")
		}
		if d.Repeat {
			p.Line(sainote.Repeated)
		}
	})
}

// resolves declares the flags of a new decision, and returns what enters it.
func (a *app) resolves(cmd *cobra.Command, r *client.Resolution) func(context.Context, client.Ledger, []string) error {
	var shadow decision.Shadow
	flags, file := cmd.Flags(), fileFlag(cmd)
	a.evidenceFlag(cmd, &r.Evidence)
	flags.BoolVar(&r.Pending, "pending", false, "it waits to be verified, as it does with any --evidence")
	flags.BoolVar(&r.Ratified, "ratify", false, "as an approver, declare it in the same step")
	flags.StringArrayVar(&shadow.Alternatives, "alternative", nil, "an `option` that was considered and dropped; may be repeated")
	flags.StringVar(&shadow.Trace, "why", "", "the reasoning, as `text`")
	flags.BoolVar(&shadow.Live, "live", false, "that was noted while deciding, and not rebuilt afterwards")
	certainty := flags.Float64("certainty", 0, "how sure you are, as a `number` from 0 to 1")
	flags.StringVar(&r.Source, "source", "", "where it comes from: an authorship map, as `MAP#N` for one segment")
	flags.StringVar(&r.Acceptance, "accepted-in", "", "the segment, as `MAP#N`, in which the user accepted that")
	return func(ctx context.Context, l client.Ledger, args []string) (err error) {
		r.Text, err = a.words(args, *file)
		if err != nil {
			return err
		}
		shadow.Certainty = given(cmd, "certainty", certainty)
		if !reflect.ValueOf(shadow).IsZero() {
			r.Shadow = &shadow
		}
		return a.showDecision(l.Decide(ctx, *r))
	}
}

func (a *app) decisionAdd(cmd *cobra.Command, r client.Resolution) *cobra.Command {
	cmd.Flags().StringVar(&r.Revises, "revises", "", "the `id` of an earlier one, which stays as it is until it is superseded")
	return a.writes(cmd, a.resolves(cmd, &r))
}

func (a *app) decisionSupersede() *cobra.Command {
	cmd := front.Command("supersede ID [TEXT]", "Replace a decision, in one step")
	cmd.Long = `Replace a decision with a new one, in one commit, or with --by with one that is there already.
Its author or an approver may; so may anyone whose revision of it has been verified.`
	cmd.Example = "  saipost decision supersede --as alice 5b1e07a2c9d3 \"Retry five times, with jitter\"\n  saipost decision supersede --as bob 5b1e07a2c9d3 --by 77c0de41a9b2"
	r, reason := client.Resolution{Supersedes: true}, reasonFlag(cmd)
	by := cmd.Flags().String("by", "", "the `id` of the decision that takes its place")
	cmd.Flags().BoolVar(&r.Foreclose, "foreclose", false, "the new one rules an option out")
	enter := a.resolves(cmd, &r)
	for _, ofNew := range []string{
		"foreclose", "file", "evidence", "pending", "alternative", "why", "live", "certainty", "source", "accepted-in",
		"ratify",
	} {
		cmd.MarkFlagsMutuallyExclusive("by", ofNew)
	}
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		r.Revises, r.Reason = args[0], *reason
		if *by == "" {
			return enter(ctx, l, args[1:])
		}
		if len(args) > 1 {
			return refusal.Usage.New("give either TEXT or --by")
		}
		return a.showDecision(l.Move(ctx, args[0], client.Motion{Type: decision.Supersession, By: *by, Reason: *reason}))
	})
}

// decisionMove is a command that makes one move. A second argument is what was examined.
func (a *app) decisionMove(marker decision.Type, cmd *cobra.Command) *cobra.Command {
	reason := reasonFlag(cmd)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		examined, err := a.examined(args)
		if err != nil {
			return err
		}
		return a.showDecision(l.Move(ctx, args[0], client.Motion{Type: marker, Reason: *reason, Examined: examined}))
	})
}

func epochFlag(cmd *cobra.Command) func() *int64 {
	epoch := cmd.Flags().Int64("epoch", 0, "as it stood after this decision `event`, counted from 0 (default: the newest)")
	return func() *int64 { return given(cmd, "epoch", epoch) }
}

func (a *app) decisionShow() *cobra.Command {
	cmd := front.Command("show ID", "Show a decision, how it moved, and how it may move")
	cmd.Example = "  saipost decision show 5b1e07a2c9d3"
	epoch := epochFlag(cmd)
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		commands := strings.NewReplacer("verification", "verify", "rejection", "reject", "ratification", "ratify", "supersession", "supersede", "contradiction", "contradict", string(decision.Revocation), "revoke")
		d, err := l.Decision(ctx, args[0], epoch())
		return front.Answer(a.App, d, err, func(p *front.Page) {
			p.Lines(sainote.Decision(d))
			p.Linef("Legal moves: %s.", cmp.Or(commands.Replace(strings.Join(front.Words(d.Legal), ", ")), "none"))
		})
	})
}

func (a *app) decisionHandoff() *cobra.Command {
	cmd := front.Command("handoff", "Print what a successor starts from, as Markdown or JSON")
	cmd.Example = "  saipost decision handoff > DECISIONS.md\n  saipost decision handoff --space research --epoch 12 --json"
	epoch, format := epochFlag(cmd), cmd.Flags().String("format", "markdown", "`markdown` or json")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, _ []string) error {
		if !slices.Contains([]string{"markdown", "md", "json"}, strings.ToLower(*format)) {
			return refusal.Usage.New("the format is markdown or json")
		}
		a.JSON = a.JSON || strings.EqualFold(*format, "json")
		h, err := l.Handoff(ctx, epoch())
		return front.Answer(a.App, h, err, func(p *front.Page) { p.Lines(sainote.Handoff(h)) })
	})
}

func (a *app) decisionGroup() *cobra.Command {
	return front.Group("decision", "Record what was decided and ruled out, and hand it on",
		a.decisionAdd(&cobra.Command{
			Use: "add TEXT", Short: "Record a decision",
			Example: "  saipost decision add --as alice \"Retry three times\" --evidence load.log --alternative \"no retries\" --why \"most faults pass\"",
		}, client.Resolution{}),
		a.decisionAdd(&cobra.Command{
			Use: "foreclose TEXT", Short: "Record an option that was ruled out", Example: "  saipost decision foreclose --as alice \"No second queue; reopen above 1,000 jobs a second\"",
		}, client.Resolution{Foreclose: true}),
		a.decisionMove(decision.Verification, &cobra.Command{
			Use: "verify ID [FILE]", Short: "Sign that you examined evidence that bears out another's decision",
			Long:    "Sign that you examined evidence that bears out another's decision. FILE can be left out if\nthe decision has one piece and the ledger has it: read it first, with ledger show --raw.",
			Example: "  saipost decision verify --as bob 5b1e07a2c9d3 load.log",
		}),
		a.decisionMove(decision.Contradiction, &cobra.Command{
			Use: "contradict ID FILE", Short: "Sign that you examined evidence against a decision", Example: "  saipost decision contradict --as bob 5b1e07a2c9d3 outage.log",
		}),
		a.decisionMove(decision.Dispute, &cobra.Command{
			Use: "dispute ID", Short: "Object to a decision that is neither checked nor declared", Example: "  saipost decision dispute --as bob 5b1e07a2c9d3 --reason \"not measured under load\"",
		}),
		a.decisionMove(decision.Rejection, &cobra.Command{
			Use: "reject ID", Short: "As its author or an approver, end a decision, an invalidation or a dispute for good", Example: "  saipost decision reject --as lead 5b1e07a2c9d3",
		}),
		a.decisionMove(decision.Ratification, &cobra.Command{
			Use: "ratify ID", Short: "As an approver, declare another's decision; only two approvers can undo that", Example: "  saipost decision ratify --as lead 5b1e07a2c9d3",
		}),
		a.decisionMove(decision.Revocation, &cobra.Command{
			Use: "revoke ID", Short: "As one of two approvers, end a ratification", Example: "  saipost decision revoke --as lead 5b1e07a2c9d3",
		}),
		a.decisionSupersede(), a.decisionInvalidate(), a.decisionSource(), a.decisionShow(), a.decisionHandoff())
}

func (a *app) decisionInvalidate() *cobra.Command {
	cmd := front.Command("invalidate EVIDENCE", "Put every decision that rests on some evidence under review")
	cmd.Long = `Put every decision that rests on some evidence under review, until this is rejected.
EVIDENCE is its id, or with --ref what an imported log calls it. Against a decision
that was ratified it counts only if an approver signs or ratifies it.`
	cmd.Example = "  saipost decision invalidate --as bob 0c4f9e6d21aa --reason \"from the wrong build\"\n  saipost decision invalidate --as lead --space old --ref run-17"
	reason, isRef := reasonFlag(cmd), cmd.Flags().Bool("ref", false, "EVIDENCE is a ref of an imported log")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) (err error) {
		digest := decision.RefOf(args[0])
		if !*isRef {
			if digest, err = l.Digest(ctx, args[0]); err != nil {
				return err
			}
		}
		return a.showDecision(l.Invalidate(ctx, digest, *reason))
	})
}

var segmentForm = regexp.MustCompile(`^([0-9]{1,9})(?:-([0-9]{1,9}))?[:=]([A-Za-z_-]+)$`)

// segmentsOf turns ranges of lines, or of bytes, each counted from 1, into offsets.
func segmentsOf(source []byte, typed []string, inBytes bool) (segments []decision.Segment, err error) {
	ends := []int{0}
	for line := range bytes.Lines(source) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	for _, text := range typed {
		match := segmentForm.FindStringSubmatch(strings.TrimSpace(text))
		if match == nil {
			return nil, refusal.Usage.New("%s is not of the form FIRST-LAST:CLASS", refusal.Quote(text))
		}
		first, _ := strconv.Atoi(match[1]) // the form has only digits there
		last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		s := decision.Segment{Start: first - 1, End: last, Voice: decision.Voice(strings.ToUpper(strings.ReplaceAll(match[3], "-", "_")))}
		if !inBytes {
			if first < 1 || max(first, last) >= len(ends) {
				return nil, refusal.BadAuthorship.New("the source has the lines 1 to %d", len(ends)-1)
			}
			s.Start, s.End = ends[first-1], ends[last]
		}
		segments = append(segments, s)
	}
	return segments, nil
}

func (a *app) decisionSource() *cobra.Command {
	cmd := front.Command("source FILE --segment FIRST-LAST:CLASS...", "Capture a text, and declare who wrote each part")
	cmd.Long = `Capture a text, and declare who wrote each part, so that a decision can cite it with --source.
The segments are ranges of lines, in order, and cover all of it. Only an approver declares the first two classes:

  ` + strings.ToLower(strings.Join(front.Words(decision.Voices()), "\n  "))
	cmd.Example = `  saipost decision source --as lead chat.txt --segment 1-2:user_intent --segment 3-9:assistant_proposal --segment 10:user_acceptance
  saipost decision add --as alice "Use one queue" --source 9c1d44e07a52#2 --accepted-in 9c1d44e07a52#3`
	typed := cmd.Flags().StringSlice("segment", nil, "lines and their class, as `FIRST-LAST:CLASS`; may be repeated")
	inBytes := cmd.Flags().Bool("bytes", false, "the ranges count bytes from 1, not lines")
	hostFile := cmd.Flags().String("cut-from", "", "the `file` that it was cut from, which is checked and kept")
	hostName := cmd.Flags().String("cut-from-name", "", "only the `name` of that, if it is not here; an acceptance then counts as observed")
	cmd.MarkFlagsMutuallyExclusive("cut-from", "cut-from-name")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		var m decision.Map
		var host []byte
		source, err := a.readContent(args[0])
		if err == nil {
			m.Segments, err = segmentsOf(source, *typed, *inBytes)
		}
		_, absent := os.Stat(*hostName)
		switch {
		case err != nil:
		case absent == nil:
			err = refusal.BadAuthorship.New("%s is here, so it must be checked and not only named", refusal.Quote(*hostName)).WithHint("Give it with --cut-from.")
		case *hostName != "":
			m.Host = &decision.Host{Name: *hostName}
		case *hostFile != "":
			m.Host = &decision.Host{Name: filepath.Base(*hostFile)}
			host, err = a.readContent(*hostFile)
		}
		if err != nil {
			return err
		}
		r, err := l.DeclareSource(ctx, source, m, host)
		return front.Answer(a.App, r, err, func(p *front.Page) {
			for i, s := range m.Segments {
				p.Linef("%s#%d  %-18s  %q", r.Entry.Short(), i+1, s.Voice, excerpt(string(source[s.Start:s.End])))
			}
			if len(r.Withheld) > 0 {
				p.Linef("The source %s.", sainote.Withheld(r.Withheld))
			}
		})
	})
}
