package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/spf13/cobra"
)

// shortName cuts an id of ours, which for evidence starts with its digest. An imported one stays whole.
func shortName(id string) string {
	digest, _, _ := strings.Cut(id, "/")
	if hash, ok := envelope.ParseHash(digest); ok {
		return hash.Short()
	}
	return id
}

func excerpt(text string) string {
	const most = 72
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return text
}

func signer(seat string) string { return cmp.Or(seat, "(operator)") }

func withheld(secrets []entry.Secret) string {
	first := secrets[0]
	return fmt.Sprintf("withheld: %s on line %d; a redacted copy stands in", first.Category, first.Line)
}

func citationTable(p *page, citations []ledger.Citation) {
	rows := [][]string{{"EVIDENCE", "RELATION", "CLAIM", "LINK", "KIND", "STATE"}}
	for _, c := range citations {
		var notes []string
		switch {
		case c.Erased:
			notes = append(notes, "its bytes were erased")
		case len(c.Withheld) > 0:
			notes = append(notes, withheld(c.Withheld))
		case !c.Available:
			notes = append(notes, "its bytes are not here")
		}
		for _, check := range c.Checks {
			if check.Counts {
				notes = append(notes, "by "+check.Seat)
			} else {
				notes = append(notes, fmt.Sprintf("the check by %s does not count: %s", check.Seat, strings.ReplaceAll(string(check.Reason), "_", " ")))
			}
		}
		state := string(c.State)
		if notes != nil {
			state += " (" + strings.Join(notes, "; ") + ")"
		}
		rows = append(rows, []string{shortName(c.ID), string(c.Relation), shortName(c.Claim), c.Link.Short(), string(c.Kind), state})
	}
	if len(citations) > 0 {
		p.table(rows)
	}
}

func gist(item ledger.Item) string {
	var parts []string
	switch r, l := item.Record, item.Link; {
	case r != nil && r.Anchor != nil:
		parts = append(parts, r.Anchor.BundleKind, r.Anchor.Run)
	case r != nil:
		parts = append(parts, shortName(cmp.Or(r.Name, r.Digest.String())))
	case l != nil:
		parts = append(parts, shortName(l.Source), string(l.Relation), shortName(l.Target))
	case item.Verdict != nil:
		parts = append(parts, "of entry", item.Verdict.Target.Short())
	case item.Note.Anchor != nil:
		parts = append(parts, item.Note.Anchor.BundleKind, item.Note.Anchor.Run)
	case item.Note.Status != "":
		parts = append(parts, item.Note.Claim, "marked", string(item.Note.Status))
	}
	for _, flag := range []struct {
		set  bool
		word string
	}{{item.Imported, "[imported]"}, {item.Withdrawn, "[withdrawn]"}, {item.Erased, "[erased]"}, {item.Override != "", "[override]"}} {
		if flag.set {
			parts = append(parts, flag.word)
		}
	}
	if text := cmp.Or(item.Text, item.Reason); text != "" {
		parts = append(parts, fmt.Sprintf("%q", excerpt(text)))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func entryTable(p *page, items []ledger.Item) {
	rows := [][]string{{"#", "ENTRY", "AT", "SEAT", "TYPE", "WHAT"}}
	for _, item := range items {
		rows = append(rows, []string{fmt.Sprint(item.Position), item.ID.Short(), when.Stamp(item.At), signer(item.Seat), item.Type, gist(item)})
	}
	p.table(rows)
}

func statement(p *page, text string, erased bool) {
	if erased {
		p.line("Its text was erased.")
	}
	p.block([]byte(text))
}

func describeClaim(p *page, c ledger.Claim) {
	rows := [][]string{{"Claim", c.ID}}
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	if c.Kind != "" {
		add("Kind", c.Kind.Word())
	}
	add("Sent by", c.Sender)
	if c.Imported {
		add("Imported by", signer(c.Seat))
	} else {
		add("Entered by", c.Seat)
	}
	add("Domain", string(c.Domain))
	add("Scope", c.Scope)
	add("Currentness", string(c.Currentness))
	p.table(rows)
	if statement(p, c.Statement, c.Erased); c.Record != nil && c.Record.Falsify != "" {
		p.line("It is false if:")
		p.block([]byte(c.Record.Falsify))
	}
}

func describeSubject(p *page, s ledger.Subject) {
	if s.Claim != nil {
		describeClaim(p, *s.Claim)
		p.line("")
	} else if r := s.Entries[0].Record; r != nil && r.Class == entry.Evidence {
		p.linef("Evidence %s, of kind %s, in scope %s.", r.Digest, r.EvidenceKind, r.Scope)
	}
	if citationTable(p, s.Evidence); len(s.Evidence) > 0 {
		p.line("")
	}
	entryTable(p, append(append(s.Entries, s.Links...), s.Verdicts...))
	for _, item := range s.Entries {
		for _, words := range [][2]string{{"reason", item.Reason}, {"override", item.Override}} {
			if words[1] != "" {
				p.linef("The %s that %s gave for entry %s:", words[0], signer(item.Seat), item.ID.Short())
				p.block([]byte(words[1]))
			}
		}
	}
}

func (a *app) ledgerShow() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show ID", Short: "Show a claim, a piece of evidence or an entry, and all that bears on it", Args: cobra.ExactArgs(1),
		Long: `Show a claim, a piece of evidence or an entry, and all that bears on it. ID may also
be that of a promoted envelope, or one that was imported.

Evidence is cited (only its digest is here), available (its bytes are here) or
checked (a seat independent of the claim has signed that it examined them).`,
		Example: "  saipost ledger show 5b1e07a2c9d3\n  saipost ledger show --raw 0c4f9e6d21aa > test.log",
	}
	raw := cmd.Flags().Bool("raw", false, "print the exact bytes of the record or the evidence, and nothing else")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		if *raw {
			return a.showContent(l.Content(ctx, args[0]))
		}
		subject, err := l.Show(ctx, args[0])
		if err != nil {
			return err
		}
		return cmp.Or(show(&a.printer, subject, func(p *page) { describeSubject(p, subject) }), failure{subject.Damage}.err())
	})
}

func (a *app) showContent(content ledger.Content, err error) error {
	switch {
	case err != nil:
		return err
	case a.json:
		return show(&a.printer, content, nil)
	case content.Original != envelope.Hash{}:
		a.remark("the evidence held a credential and is withheld; this is its redacted copy")
	}
	return a.raw(content.Bytes)
}

// lists is a command that prints one page of a listing.
func lists[T any](a *app, cmd *cobra.Command, what string, get func(client.Ledger, context.Context, int64, int64) (ledger.Listing[T], error), table func(*page, []T)) *cobra.Command {
	cmd.Args = cobra.NoArgs
	from := cmd.Flags().Int64("from", 0, "start at this `position` in the log")
	limit := cmd.Flags().Int64("limit", 100, "the most `"+what+"` to list")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, _ []string) error {
		listing, err := get(l, ctx, *from, *limit)
		if err != nil {
			return err
		}
		return show(&a.printer, listing, func(p *page) {
			if len(listing.Items) == 0 {
				p.linef("No %s in the space %s of %s.", what, listing.Space, l.Office())
			} else if table(p, listing.Items); listing.More {
				p.linef("There is more: add --from %d", listing.Next)
			}
		})
	})
}

func (a *app) ledgerList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the claims of a space, oldest first", Example: "  saipost ledger list\n  saipost ledger list --space research --json"}
	return lists(a, cmd, "claims", client.Ledger.Claims, func(p *page, claims []ledger.Claim) {
		rows := [][]string{{"CLAIM", "KIND", "FROM", "CURRENTNESS", "STATEMENT"}}
		for _, c := range claims {
			kind, text := "imported", fmt.Sprintf("%q", excerpt(c.Statement))
			if !c.Imported {
				kind = c.Kind.Word()
			}
			if c.Erased {
				text = "[erased]"
			}
			rows = append(rows, []string{shortName(c.ID), kind, signer(cmp.Or(c.Sender, c.Seat)), string(c.Currentness), text})
		}
		p.table(rows)
	})
}

func (a *app) ledgerLog() *cobra.Command {
	return lists(a, &cobra.Command{Use: "log", Short: "List the entries of a space, oldest first", Example: "  saipost ledger log --from 200"}, "entries", client.Ledger.Log, entryTable)
}

func policyFlag(cmd *cobra.Command) *string {
	policy := cmd.Flags().String("policy", "", "the `policy`: v5 for daily use, or v0 to v4, which are Magpie's; there is no default")
	completeWords(cmd, "policy", words(standing.Policies())...)
	return policy
}

func explain(p *page, explanation standing.Explanation) {
	p.line(explanation.Summary)
	for _, sentence := range explanation.Edges {
		p.line("  - " + sentence)
	}
	if len(explanation.Next) > 0 {
		p.line("What would move it:")
	}
	for _, sentence := range explanation.Next {
		p.line("  - " + sentence)
	}
}

func (a *app) ledgerWhy() *cobra.Command {
	cmd := &cobra.Command{
		Use: "why ID --policy P", Short: "Say how far a claim stands, why, and what would move it", Args: cobra.ExactArgs(1),
		Example: "  saipost ledger why 5b1e07a2c9d3 --policy v5",
	}
	policy := policyFlag(cmd)
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		why, err := l.Why(ctx, args[0], *policy)
		if err != nil {
			return err
		}
		return show(&a.printer, why, func(p *page) {
			statement(p, why.Statement, why.Erased)
			if explain(p, why.Explanation); why.Space != roster.MainSpace && len(why.Explanation.Next) > 0 {
				p.linef("Add --space %s to each ledger command.", why.Space)
			}
		})
	})
}
