package memory

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func (a *app) showItem(item recall.Item, err error) error {
	return front.Answer(a.App, item, err, func(p *front.Page) {
		p.Line(sainote.Qualifications(item))
		if item.Denial == recall.Unapproved {
			p.Linef("It waits for another seat to read it, and run: saipost memory approve %s", item.First.Short())
		}
	})
}

// remembers gives cmd work on a memory, whose text follows the first ids arguments.
func (a *app) remembers(cmd *cobra.Command, ids int, run func(context.Context, client.Ledger, client.Memory, []string) error) *cobra.Command {
	var m client.Memory
	file, reason := fileFlag(cmd), reasonFlag(cmd)
	a.evidenceFlag(cmd, &m.Evidence)
	a.vectorFlag(cmd, &m.Vector, "its embedding, for recall --vector")
	front.Flag(a.App, cmd, &m.Expires, "expires", "deny it from this `time`, or after this span", front.Future)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		text, err := a.words(args[ids:], *file)
		if err != nil {
			return err
		}
		m.Text, m.Reason = text, *reason
		return run(ctx, l, m, args[:ids])
	})
}

func (a *app) remember() *cobra.Command {
	cmd := front.Command("remember TEXT", "Put a memory in the ledger, for recall to find")
	cmd.Long = "Put a memory in the ledger, for every member of the space to recall. It needs no evidence,\nand says so when it has none. It is signed, and not sealed. It shows the memories that say\nnearly the same, so that you can keep only one."
	cmd.Example = "  saipost remember --as alice \"retry_queue stalls when the disk is full\" --evidence stall.log\n  saipost remember --as alice --semantic --expires 30d \"Staging runs version 4\""
	semantic := cmd.Flags().Bool("semantic", false, "it says what is so, and not what happened")
	return a.remembers(cmd, 0, func(ctx context.Context, l client.Ledger, m client.Memory, _ []string) error {
		m.Semantic = *semantic
		item, err := l.Remember(ctx, m)
		return front.Answer(a.App, item, err, func(p *front.Page) {
			p.Line(sainote.Qualifications(item))
			nearDuplicates(p, item, cmd.Flag("space").Value.String())
		})
	})
}

func (a *app) memoryUpdate() *cobra.Command {
	cmd := front.Command("update ID TEXT", "As its author or an approver, give a memory new words")
	cmd.Long = "As its author or an approver, give a memory new words. Evidence, checks and attestations stay\nwith the old ones, and a hold stays on."
	cmd.Example = "  saipost memory update --as alice 5b1e07a2c9d3 --base 1 \"Staging runs version 5\""
	base := cmd.Flags().Uint32("base", 0, "the `version` that you read, which must be the current one; needed once another seat has updated it")
	return a.remembers(cmd, 1, func(ctx context.Context, l client.Ledger, m client.Memory, args []string) error {
		item, err := l.Update(ctx, args[0], int64(*base), m)
		if errors.Is(err, refusal.NotAllowed) {
			return refusal.From(err).
				WithHint("`saipost ledger check %s --replace TEXT` replaces it, or proposes to.", front.ShellWord(args[0]))
		}
		if errors.Is(err, refusal.StaleWrite) {
			return refusal.From(err).
				WithHint("Read it with `saipost memory show %s`, and give that version as --base.", refusal.Quote(args[0]))
		}
		return a.showItem(item, err)
	})
}

// memoryFrom is a command that makes one memory of several.
func (a *app) memoryFrom(cmd *cobra.Command, merge bool) *cobra.Command {
	from := cmd.Flags().StringSlice("from", nil, "the `ids` of its sources, with commas between")
	_ = cmd.MarkFlagRequired("from") // declared above
	return a.remembers(cmd, 0, func(ctx context.Context, l client.Ledger, m client.Memory, _ []string) error {
		m.Sources, m.Merge = front.Names(*from), merge
		item, err := l.Remember(ctx, m)
		if merge || err != nil {
			return a.showItem(item, err)
		}
		type source struct {
			ID       string  `json:"id"`
			Ripeness float64 `json:"ripeness"`
		}
		var sources []source
		for _, id := range item.Sources {
			from, err := l.Item(ctx, id)
			if err != nil {
				return err
			}
			sources = append(sources, source{id, from.Ripeness(time.Now())})
		}
		return front.Show(a.App, struct {
			recall.Item
			Advice []source `json:"advice"`
		}{item, sources}, func(p *front.Page) {
			p.Line(sainote.Qualifications(item))
			for _, s := range sources {
				p.Linef("The source %s has a ripeness of %.2f, which is only advice.", ledger.ShortName(s.ID), s.Ripeness)
			}
		})
	})
}

// memoryLink is a command that links its arguments, of which there may be only the target.
func (a *app) memoryLink(cmd *cobra.Command, relation standing.Relation) *cobra.Command {
	reason, weight := reasonFlag(cmd), new(float64)
	if relation != standing.Relates {
		weight = cmd.Flags().Float64("weight", 0, "how much it counts in ranking, as a `number` up to 5 (default 1)")
	}
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		if given(cmd, "weight", weight) != nil && !(*weight > 0) {
			return refusal.Usage.New("a weight is above 0")
		}
		return a.showItem(l.Connect(ctx, strings.Join(args[1:], ""), relation, args[0], *weight, *reason))
	})
}

func (a *app) memoryMark(act promotion.Act, cmd *cobra.Command) *cobra.Command {
	reason, level, erase, imports := reasonFlag(cmd), new(string), new(bool), new(bool)
	switch act {
	case promotion.Attest:
		level = cmd.Flags().String("level", "medium", "how far you vouch for it: the `level` low, medium or high")
	case promotion.Reject:
		erase = cmd.Flags().Bool("erase", false, "also remove every version's text from the office's files")
	case promotion.Release:
		cmd.Args, imports = cobra.MaximumNArgs(1), cmd.Flags().Bool("imported", false, "release all that was imported into the space, instead of one ID")
	}
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		switch {
		case *imports == (len(args) == 1):
			return refusal.Usage.New("give either an ID or --imported")
		case *imports:
			released, err := l.ReleaseImports(ctx, *reason)
			return front.Answer(a.App, imported{released}, err, func(p *front.Page) { p.Linef("Released %d.", released) })
		}
		item, err := l.Mark(ctx, args[0], act, recall.Level(*level), *reason)
		if err == nil && *erase {
			if _, err = l.Erase(ctx, item.First.Hex(), *reason); err == nil {
				item, err = l.Item(ctx, item.First.Hex())
			}
		}
		return a.showItem(item, err)
	})
}

func (a *app) memoryGroup() *cobra.Command {
	one := func(use, short, example string) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Example: "  saipost memory " + example}
	}
	return front.Group("memory", "Look after what recall finds",
		a.memoryShow(), a.memoryExplain(), a.memoryUpdate(),
		a.memoryMark(promotion.Attest, one("attest ID", "Vouch for the current words of what another seat wrote", "attest --as bob 5b1e07a2c9d3 --level high")),
		a.memoryMark(promotion.Hold, one("hold ID", "Keep something out of recall until it is released", `hold --as bob 5b1e07a2c9d3 --reason "may be planted"`)),
		a.memoryMark(promotion.Expire, one("expire ID", "As its author or an approver, mark something as out of date", "expire --as alice 5b1e07a2c9d3")),
		a.memoryMark(promotion.Release, one("release ID", "Let an import be recalled, or lift your own hold or expiry, or as an approver any", "release --as bob 5b1e07a2c9d3\n  saipost memory release --as lead --imported")),
		a.memoryMark(promotion.Reject, one("forget ID", "As its author or an approver, end a memory for good; anyone may end an unapproved merge", "forget --as alice 5b1e07a2c9d3 --erase")),
		a.memoryLink(one("relate ID OTHER", "Link two things, for recall --hop to follow", "relate --as bob 5b1e07a2c9d3 77c0de41a9b2"), standing.Relates),
		a.memoryLink(one("reinforce ID [BY]", "Raise a memory's rank, on your word or by another memory; a seat counts once", "reinforce --as bob 5b1e07a2c9d3"), standing.Supports),
		a.memoryLink(one("conflict ID OTHER", "Say that OTHER contradicts ID, which recall then shows", "conflict --as bob 5b1e07a2c9d3 77c0de41a9b2"), standing.Contradicts),
		a.memoryFrom(&cobra.Command{
			Use: "merge --from ID,ID... TEXT", Short: "Propose one memory in place of some that conflict; another seat approves it",
			Example: "  saipost memory merge --as bob --from 5b1e07a2c9d3,77c0de41a9b2 \"The limit is 10 on staging, and 50 live\"",
		}, true),
		a.memoryMark(promotion.Ratify, one("approve ID", "Approve another seat's merge, which supersedes its sources", "approve --as carol 9c1d44e07a52")),
		a.memoryFrom(&cobra.Command{
			Use: "consolidate --from ID[,ID...] TEXT", Short: "Draw a semantic memory from episodic ones, which stay as they are",
			Example: "  saipost memory consolidate --as bob --from 5b1e07a2c9d3,77c0de41a9b2 \"The queue stalls whenever the disk fills\"",
		}, false),
		a.memoryImport(), a.memoryExport())
}
