package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func (a *app) readsDocs(cmd *cobra.Command, run func(context.Context, client.Documents, []string) error) *cobra.Command {
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error { return run(ctx, l.Documents(), args) })
}

func (a *app) writesDocs(cmd *cobra.Command, run func(context.Context, client.Documents, []string) error) *cobra.Command {
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error { return run(ctx, l.Documents(), args) })
}

func (a *app) showChange(d document.Document, err error) error {
	return front.Answer(a.App, d.Change, err, func(p *front.Page) {
		switch d.State {
		case document.Applied:
			p.Linef("%s is at revision %d.", d.Name, d.Revision)
		case document.Pending:
			p.Linef("%s is protected, and stays at revision %d until an approver runs: saipost doc approve %s, in the same --space", d.Name, d.Revision, d.Entry.Short())
		default:
			p.Linef("The change %s to %s is %s.", d.Entry.Short(), d.Name, d.State)
		}
		if d.Repeat {
			p.Line(sainote.Repeated)
		}
	})
}

// baseFlag returns what reads --base, which nothing ever fills in.
func baseFlag(cmd *cobra.Command) func() (int64, error) {
	base := cmd.Flags().Int64("base", 0, "the `revision` that you read; 0 for a new document")
	return func() (int64, error) {
		if !cmd.Flags().Changed("base") {
			return 0, refusal.MissingBase.New("a write names the revision that its writer read")
		}
		return *base, nil
	}
}

// docPut is a command that writes a whole text.
func (a *app) docPut(cmd *cobra.Command, base func() (int64, error)) *cobra.Command {
	file, reason := fileFlag(cmd), reasonFlag(cmd)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		if len(args) == 1 && *file == "" {
			*file = args[0]
		}
		revision, errBase := base()
		text, err := a.Content(args[1:], *file, 2*document.MaxText)
		if err := cmp.Or(errBase, err); err != nil {
			return err
		}
		name, err := document.ParseName(args[0])
		if err != nil {
			return err
		}
		whole := document.Patch{Op: document.Full, Content: string(text)}
		e := client.Edit{Name: name, Base: revision, Patch: whole, Reason: *reason}
		if isOwnFile(name, *file, revision == 0) {
			return a.showChange(a.writeOwnFile(ctx, l, e))
		}
		return a.showChange(l.Documents().Write(ctx, e))
	})
}

func (a *app) docPatch() *cobra.Command {
	cmd := front.Command("patch NAME --base N --op OP [TEXT]", "Change part of a document")
	cmd.Long = `Change part of a document. TEXT, --file or - gives the content.

  append           adds it at the end, on lines of its own
  insert_after     adds it after the line of --marker; a new section goes after the marker's text
  replace_section  keeps --marker, and replaces the rest of its section
  delete_section   removes --marker and the rest of its section
  replace_text     turns --find, which must occur once, into --replace
  full             replaces the whole text

A marker is a whole heading, or text that occurs once. Name one of several equal headings
as "## Client > ### Commands" or "### Commands (2 of 3)".`
	cmd.Example = `  saipost doc patch --as bob AGENTS.md --base 3 --op replace_section --marker "## Tests" "Run make check."
  saipost doc patch --as bob AGENTS.md --base 4 --op replace_text --find "make check" --replace "make ci"`
	var e client.Edit
	flags, base, file, reason := cmd.Flags(), baseFlag(cmd), fileFlag(cmd), reasonFlag(cmd)
	flags.StringVar((*string)(&e.Op), "op", "", "the `operation`")
	flags.StringVar(&e.Marker, "marker", "", "the heading or other `text` to work at")
	flags.StringVar(&e.Find, "find", "", "the `text` to replace")
	flags.StringVar(&e.Replace, "replace", "", "the `text` to put in its place")
	flags.StringVar(&e.Content, "content", "", "the content as `text`, which may start with a dash")
	front.CompleteWords(cmd, "op", front.Words(document.Ops())...)
	return a.writesDocs(cmd, func(ctx context.Context, d client.Documents, args []string) (err error) {
		e.Base, err = base()
		if err == nil && (len(args) > 1 || *file != "") {
			if flags.Changed("content") {
				return refusal.Usage.New("give the content once")
			}
			var content []byte
			content, err = a.Content(args[1:], *file, 2*document.MaxText)
			e.Content = string(content)
		}
		op, _ := document.ParseOp(string(e.Op))
		if err == nil && op != "" && op != document.DeleteSection && len(args) == 1 && !slices.ContainsFunc([]string{"file", "content", "replace"}, flags.Changed) {
			err = refusal.BadPatch.New("%s has nothing to put in", op).WithHint(`Give the content, or for replace_text --replace. To mean nothing, give "".`)
		}
		if err != nil {
			return err
		}
		e.Name, e.Reason = args[0], *reason
		return a.showChange(d.Write(ctx, e))
	})
}

func (a *app) docGet() *cobra.Command {
	cmd := front.Command("get NAME", "Print a document and its revision")
	cmd.Long = "Print a document. Off a terminal it prints the exact bytes, and names the revision on standard error.\nIn place of NAME, the id of a change prints the text that it proposed."
	cmd.Example = "  saipost doc get AGENTS.md\n  saipost doc get AGENTS.md --revision 2 > old.md"
	revision := cmd.Flags().Int64("revision", 0, "an earlier `revision`")
	return a.readsDocs(cmd, func(ctx context.Context, d client.Documents, args []string) error {
		doc, err := d.Get(ctx, args[0], *revision)
		about := fmt.Sprintf("%s, revision %d, by %s", doc.Name, doc.Revision, doc.Signer())
		_, noID := envelope.ParsePrefix(args[0])
		if err != nil && noID == nil {
			doc, err = d.Change(ctx, args[0])
			about = fmt.Sprintf("%s as the change %s has it, by %s", doc.Name, doc.Entry.Short(), doc.Signer())
		}
		switch {
		case err != nil:
			return err
		case doc.Erased:
			return refusal.ContentErased.New("the text of %s, was erased", about).WithHint("Write it anew with `saipost doc put --base`.")
		case !a.JSON && a.Columns() == 0:
			a.Remark(about)
			return a.Raw([]byte(doc.Text))
		}
		return front.Show(a.App, doc, func(p *front.Page) {
			p.Line(about)
			p.Block([]byte(doc.Text))
		})
	})
}

func changeTable(p *front.Page, changes []document.Change) {
	p.Table("CHANGE", "DOCUMENT", "STATE", "BASE", "REVISION", "AUTHOR", "AT", "WHAT")
	for _, c := range changes {
		var what []string
		if c.Patch != nil {
			what = append(what, strings.TrimSpace(string(c.Patch.Op)+" "+excerpt(c.Patch.Marker)))
		}
		if c.State == document.Conflict && c.CollidedWith != c.Revision {
			what = append(what, fmt.Sprint("the document is at revision ", c.Revision))
		}
		for _, fact := range [][2]string{{"", map[bool]string{true: "erased"}[c.Erased]}, {"settled by ", c.SettledBy}, {"because ", excerpt(c.Rejection)}, {"run ", c.Run}, {"", excerpt(c.Reason)}} {
			if fact[1] != "" {
				what = append(what, fact[0]+fact[1])
			}
		}
		p.Row(c.Entry.Short(), c.Name, string(c.State), fmt.Sprint(c.Base), fmt.Sprint(cmp.Or(c.CollidedWith, c.Revision)), c.Signer(), when.Stamp(c.At), strings.Join(what, "; "))
	}
}

func pageFlags(cmd *cobra.Command, what string) (from, limit *int64) {
	return cmd.Flags().Int64("from", 0, "start at this `position` in the log"), cmd.Flags().Int64("limit", 100, "the most `"+what+"` to list")
}

func endOfListing[T any](p *front.Page, page ledger.Listing[T], none string) {
	if len(page.Items) == 0 {
		p.Line(none + ".")
	} else if page.More {
		p.Linef("There is more: add --from %d", page.Next)
	}
}

func (a *app) docLog() *cobra.Command {
	cmd := front.Command("log [NAME]", "List the writes of a document, or of all, oldest first")
	cmd.Example = "  saipost doc log AGENTS.md\n  saipost doc log --from 120 --json"
	from, limit := pageFlags(cmd, "changes")
	return a.readsDocs(cmd, func(ctx context.Context, d client.Documents, args []string) error {
		page, err := d.Log(ctx, strings.Join(args, ""), *from, *limit)
		return front.Answer(a.App, page, err, func(p *front.Page) {
			changeTable(p, page.Items)
			endOfListing(p, page, "No changes in the space "+page.Space)
		})
	})
}

func ruleTable(p *front.Page, rules ...document.Ruling) {
	p.Table("RULE FOR", "WRITERS", "PROTECTED", "MOST CHARACTERS")
	for _, r := range rules {
		p.Row(r.Pattern, cmp.Or(strings.Join(r.Writers, ", "), "any member"), map[bool]string{true: "yes", false: "no"}[r.Protected], fmt.Sprint(cmp.Or(r.MaxLength, document.MaxText)))
	}
}

func (a *app) docList() *cobra.Command {
	cmd := front.Command("list", "List the documents and their rules")
	cmd.Example = "  saipost doc list"
	return a.readsDocs(cmd, func(ctx context.Context, d client.Documents, _ []string) error {
		index, err := d.List(ctx)
		return front.Answer(a.App, index, err, func(p *front.Page) {
			p.Table("DOCUMENT", "REVISION", "CHARACTERS", "AUTHOR", "AT")
			for _, c := range index.Documents {
				p.Row(c.Name, fmt.Sprint(c.Revision), fmt.Sprint(c.Length), c.Signer(), when.Stamp(c.At))
			}
			if len(index.Documents) == 0 {
				p.Line("There are no documents. Add one with: saipost doc add FILE")
			}
			if len(index.Rules) > 0 {
				p.Line("")
				ruleTable(p, index.Rules...)
			}
		})
	})
}

func (a *app) docRule() *cobra.Command {
	cmd := front.Command("rule NAME|FOLDER/|'*'", "As the operator, say who may write what")
	cmd.Long = `As the operator, say who may write a document, those of a folder, or all. The closest rule
governs a document wholly. What you leave out stays as the rule that governs it now has it.`
	cmd.Example = "  saipost doc rule AGENTS.md --protected --max-length 8000\n  saipost doc rule skills/ --writers alice,bob\n  saipost doc rule AGENTS.md --protected=false"
	flags := cmd.Flags()
	writers := flags.StringSlice("writers", nil, "the only `seats` that may write; empty for any member")
	protected := flags.Bool("protected", false, "a change waits for an approver other than its author")
	length := flags.Uint32("max-length", 0, "the most `characters` that it may grow to; 0 for no cap")
	cmd.MarkFlagsOneRequired("writers", "protected", "max-length")
	return a.writesDocs(cmd, func(ctx context.Context, d client.Documents, args []string) error {
		ruling, err := d.Rule(ctx, args[0], func(r *document.Rule) {
			r.Writers = front.Names(*cmp.Or(given(cmd, "writers", writers), &r.Writers))
			r.Protected = *cmp.Or(given(cmd, "protected", protected), &r.Protected)
			r.MaxLength = *cmp.Or(given(cmd, "max-length", new(int(*length))), &r.MaxLength)
		})
		if err != nil {
			return err
		}
		if index, err := d.List(ctx); err == nil && !slices.ContainsFunc(index.Documents, func(c document.Change) bool { return index.Governing(c.Name).Pattern == ruling.Pattern }) {
			a.Remark("this rule governs no document yet; mind its spelling, and that a folder ends with a slash")
		}
		return front.Show(a.App, ruling, func(p *front.Page) { ruleTable(p, ruling) })
	})
}

func (a *app) docGroup() *cobra.Command {
	put := front.Command("put NAME --base N [TEXT]", "Write a document's whole text")
	put.Long = `Write a document's whole text: TEXT, --file, - for standard input, or else the file NAME.
If another write came first, this one is refused and queued as a conflict.`
	put.Example = "  saipost doc put --as bob AGENTS.md --base 3 --file draft.md"
	return front.Group("doc", "Keep documents that agents rewrite, such as AGENTS.md, from being overwritten",
		a.docPut(&cobra.Command{
			Use: "add NAME [TEXT]", Short: "Add a document, by default from the file NAME", Example: "  saipost doc add --as alice AGENTS.md\n  saipost doc add --as alice skills/ci.md --file draft.md",
		}, func() (int64, error) { return 0, nil }),
		a.docGet(), a.docPut(put, baseFlag(put)), a.docPatch(), a.docList(), a.docLog(), a.docDiff(),
		a.docConflicts(), a.docResolve(), a.docApprove(), a.docRule(), a.docRender(), a.docDrift())
}
