package memory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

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
		if _, absent := os.Stat(*hostName); err == nil && absent == nil {
			err = refusal.BadAuthorship.New("%s is here, so it must be checked and not only named", refusal.Quote(*hostName)).WithHint("Give it with --cut-from.")
		} else if err == nil && *hostName != "" {
			m.Host = &decision.Host{Name: *hostName}
		} else if err == nil && *hostFile != "" {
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

type imported struct {
	Added int `json:"added"`
}

func (a *app) spaceFork() *cobra.Command {
	cmd := front.Command("fork SPACE SCRATCH", "Copy a space's decisions into a new one, to try moves in")
	cmd.Long = `Copy a space's decisions into a new one, with the same ids, epochs and members, to try moves in.
Nothing done there comes back. The copies are marked as claimed, and are erased with their originals.`
	cmd.Example = "  saipost space fork main trial\n  saipost decision reject --as lead --space trial 5b1e07a2c9d3"
	allow := cmd.Flags().String("allow-secret", "", "let in again what looks like a credential, and record this `reason` why it is none")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		l := c.Ledger(args[0])
		l.AllowSecret = *allow
		added, err := l.Fork(ctx, args[1])
		return front.Answer(a.App, imported{added}, err, func(p *front.Page) {
			p.Linef("Copied %s. Use them with --space %s.", front.Count(added, "decision event", "decision events"), args[1])
		})
	})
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
