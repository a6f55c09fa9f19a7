package memory

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

type diffResult struct {
	Diff string `json:"diff"`
	// For a conflict, the revision that it collided with, and what had been done to its base by then.
	CollidedWith int64  `json:"collided_with,omitempty"`
	Meanwhile    string `json:"meanwhile,omitempty"`
}

// difference returns the diff of a change by its id, or between two revisions of a document.
func difference(ctx context.Context, d client.Documents, args []string) (diffResult, error) {
	to, err := d.Get(ctx, args[0], 0)
	_, noID := envelope.ParsePrefix(args[0])
	if err != nil && noID == nil && len(args) == 1 {
		to, err = d.Change(ctx, args[0])
	}
	if err != nil {
		return diffResult{}, err
	}
	if len(args) > 1 {
		diff, err := diffRevisions(ctx, d, to, args[1:])
		return diffResult{Diff: diff}, err
	}
	result := diffResult{CollidedWith: to.CollidedWith}
	result.Diff, err = d.Diff(ctx, to)
	if err == nil && to.Base < to.CollidedWith {
		result.Meanwhile, err = diffRevisions(ctx, d, to, []string{fmt.Sprint(to.Base), fmt.Sprint(to.CollidedWith)})
	}
	return result, err
}

// diffRevisions compares two revisions of to's document, or one with to.
func diffRevisions(ctx context.Context, d client.Documents, to document.Document, revisions []string) (string, error) {
	ends := [2]document.Document{{}, to}
	for i, typed := range revisions {
		revision, err := strconv.ParseUint(typed, 10, 63)
		ends[i] = document.Document{}
		if err != nil {
			return "", refusal.Usage.New("%s is not a revision", refusal.Quote(typed))
		} else if revision > 0 {
			ends[i], err = d.Get(ctx, to.Name, int64(revision))
		}
		if err != nil {
			return "", err
		}
	}
	label := func(doc document.Document) string {
		return fmt.Sprintf("%s, revision %d%s", to.Name, doc.Revision, map[bool]string{true: " (erased)"}[doc.Erased])
	}
	return document.Diff(label(ends[0]), label(ends[1]), ends[0].Text, ends[1].Text), nil
}

// diffLines needs no margin, as every line of a diff starts with a mark of ours.
func diffLines(p *front.Page, diff string) { p.Lines(strings.ReplaceAll(diff, "\r\n", "\n")) }

func (a *app) docDiff() *cobra.Command {
	cmd := front.Command("diff NAME [FROM [TO]]", "Show what changed between revisions, or what one change does")
	cmd.Long = "Show what changed between two revisions: by default the last two. In place of NAME, the id of\na change, such as a conflict, shows what that does to the revision that its author read."
	cmd.Example = "  saipost doc diff AGENTS.md 2\n  saipost doc diff 5b1e07a2c9d3"
	return a.readsDocs(cmd, func(ctx context.Context, d client.Documents, args []string) error {
		result, err := difference(ctx, d, args)
		return front.Answer(a.App, result, err, func(p *front.Page) {
			diffLines(p, result.Diff)
			if result.Meanwhile != "" {
				p.Linef("It collided with revision %d. By then, its base had been changed so:", result.CollidedWith)
				diffLines(p, result.Meanwhile)
			}
		})
	})
}

func (a *app) docConflicts() *cobra.Command {
	cmd := front.Command("conflicts", "List the stale writes that are queued, and the changes that wait for an approver")
	cmd.Example = "  saipost doc conflicts"
	from, limit := pageFlags(cmd, "changes")
	return a.readsDocs(cmd, func(ctx context.Context, d client.Documents, _ []string) error {
		page, err := d.Open(ctx, *from, *limit)
		in := func(state document.State) []document.Change {
			return slices.DeleteFunc(slices.Clone(page.Items), func(c document.Change) bool { return c.State != state })
		}
		return front.Answer(a.App, struct {
			Conflicts []document.Change `json:"conflicts"`
			Pending   []document.Change `json:"pending"`
			Next      int64             `json:"next"`
			More      bool              `json:"more"`
		}{in(document.Conflict), in(document.Pending), page.Next, page.More}, err, func(p *front.Page) {
			changeTable(p, page.Items)
			endOfListing(p, page, "No conflicts and no pending changes in the space "+page.Space)
			if len(page.Items) > 0 {
				p.Line("`saipost doc diff CHANGE` shows one. A conflict is settled with `doc resolve`, and a pending change with `doc approve`.")
			}
		})
	})
}

func (a *app) docResolve() *cobra.Command {
	cmd := front.Command("resolve ID --base N | --drop", "Settle a conflict, or drop a pending change")
	cmd.Long = `Settle a conflict. With --base, its patch is applied again to that revision. With --file too, your
merged text is written instead, which a conflict that was a whole text needs.
Settling it again changes nothing, and neither does a --base that is not the current revision.`
	cmd.Example = "  saipost doc resolve --as bob 5b1e07a2c9d3 --base 4\n  saipost doc resolve --as bob 5b1e07a2c9d3 --base 4 --file merged.md\n  saipost doc resolve --as bob 5b1e07a2c9d3 --drop"
	base, file, reason, drop := baseFlag(cmd), fileFlag(cmd), reasonFlag(cmd), cmd.Flags().Bool("drop", false, "close it, and change nothing")
	cmd.MarkFlagsMutuallyExclusive("drop", "base")
	cmd.MarkFlagsMutuallyExclusive("drop", "file")
	return a.writesDocs(cmd, func(ctx context.Context, d client.Documents, args []string) (err error) {
		if *drop {
			return a.showChange(d.Reject(ctx, args[0], *reason))
		}
		e := client.Edit{Resolves: args[0], Reason: *reason}
		e.Base, err = base()
		if err == nil && *file != "" {
			var text []byte
			text, err = a.ReadFile(*file, 2*document.MaxText)
			e.Patch = document.Patch{Op: document.Full, Content: string(text)}
		}
		if err != nil {
			return err
		}
		return a.showChange(d.Write(ctx, e))
	})
}

func (a *app) docApprove() *cobra.Command {
	cmd := front.Command("approve ID", "As an approver, read a pending change and sign it")
	cmd.Long = `As an approver other than its author, read a pending change and sign its exact content and base.
At a terminal it shows the diff and asks. Elsewhere it shows the diff and a code, and signs
only when it is run again with that code. To refuse a change: saipost doc resolve ID --drop`
	cmd.Example = "  saipost doc approve --as lead 5b1e07a2c9d3\n  saipost doc approve --as lead 5b1e07a2c9d3 --seen 0c4f9e6d21aa"
	reason, seen := reasonFlag(cmd), cmd.Flags().String("seen", "", "the `code` that was printed with the diff")
	return a.writesDocs(cmd, func(ctx context.Context, d client.Documents, args []string) error {
		change, err := d.Change(ctx, args[0])
		var diff string
		if err == nil {
			diff, err = d.Diff(ctx, change)
		}
		code := envelope.HashOf([]byte(diff)).Short()
		if err == nil && change.State == document.Pending && !strings.EqualFold(*seen, code) { // the gate refuses any other by name
			err = a.confirm(change, diff, code)
		}
		if err != nil {
			return err
		}
		return a.showChange(d.Approve(ctx, change, *reason))
	})
}

func (a *app) confirm(change document.Document, diff, code string) error {
	unconfirmed := refusal.ApprovalUnconfirmed.New("nothing was signed").WithHint("To sign this diff, run the command again with --seen %s", code)
	err := front.Show(a.App, struct {
		document.Change
		Diff string `json:"diff"`
		Seen string `json:"seen"`
		front.Failure
	}{change.Change, diff, code, front.Failure{Error: unconfirmed}}, func(p *front.Page) {
		p.Linef("%s proposes this change to %s:", change.Author, change.Name)
		diffLines(p, diff)
		if change.Reason != "" {
			p.Line("Its reason:")
			p.Block([]byte(change.Reason))
		}
	})
	if in, isFile := a.Stdin.(*os.File); err == nil && !a.JSON && a.Columns() > 0 && isFile && term.IsTerminal(int(in.Fd())) {
		fmt.Fprintf(a.Stderr, "Sign it? [y/N] ")
		if answer, _ := bufio.NewReader(in).ReadString('\n'); slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return nil
		}
	}
	return cmp.Or(err, error(unconfirmed))
}
