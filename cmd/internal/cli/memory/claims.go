package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func excerpt(text string) string {
	const most = 72
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return text
}

func signer(seat string) string { return cmp.Or(seat, "(operator)") }

func withheld(secrets []promotion.Secret) string {
	first := secrets[0]
	return fmt.Sprintf("withheld: %s on line %d; a redacted copy stands in", first.Category, first.Line)
}

func citationTable(p *front.Page, citations []ledger.Citation) {
	p.Table("EVIDENCE", "RELATION", "CLAIM", "LINK", "KIND", "STATE")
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
				notes = append(notes, fmt.Sprintf("the check by %s does not count: %s", check.Seat, strings.ReplaceAll(cmp.Or(string(check.Reason), "it is its author's own, or was withdrawn"), "_", " ")))
			}
		}
		state := string(c.State)
		if len(c.DisputedBy) > 0 {
			notes = append(notes, "what it supports is "+standing.Disputed(c.DisputedBy))
		}
		if notes != nil {
			state += " (" + strings.Join(notes, "; ") + ")"
		}
		p.Row(ledger.ShortName(c.ID), string(c.Relation), ledger.ShortName(c.Claim), c.Link.Short(), string(c.Kind), state)
	}
}

func gist(item ledger.Item) string {
	var parts []string
	switch r, l := item.Record, item.Link; {
	case r != nil && r.Embeds != nil:
		parts = append(parts, "of entry", r.Embeds.Text.Short(), "by", r.Embeds.Model.Name)
	case r != nil && r.Anchor != nil:
		parts = append(parts, r.Anchor.BundleKind, r.Anchor.Run)
	case r != nil && (r.Class == promotion.Document || r.Class == promotion.Rule):
		parts = append(parts, r.Name, fmt.Sprint("on revision ", r.Base))
	case r != nil && r.Name == "" && r.Digest == (envelope.Hash{}):
	case r != nil:
		parts = append(parts, ledger.ShortName(cmp.Or(r.Name, r.Digest.String())))
	case l != nil:
		parts = append(parts, ledger.ShortName(l.Source), string(l.Relation), ledger.ShortName(l.Target))
	case item.Verdict != nil:
		parts = append(parts, "of entry", item.Verdict.Target.Short())
	case item.Note.Anchor != nil:
		parts = append(parts, item.Note.Anchor.BundleKind, item.Note.Anchor.Run)
	case item.Note.Override:
		parts = append(parts, "overrides what recall denies")
	case item.Note.Recalled != nil:
		parts = append(parts, "recalled", front.Count(len(item.Note.Recalled), "item", "items"))
	case item.Note.Status != "":
		parts = append(parts, item.Note.Claim, "marked", string(item.Note.Status))
	}
	for _, flag := range []struct {
		set  bool
		word string
	}{{item.Imported, "[imported]"}, {item.Withdrawn, "[withdrawn]"}, {item.NotCounted, "[not counted]"},
		{item.Erased, "[erased]"}, {item.Damaged, "[damaged]"}, {item.KeyRevoked, "[revoked key]"}, {item.Override != "", "[override]"},
		{item.Record != nil && len(item.Record.Withheld) > 0, "[withheld: a redacted copy]"}} {
		if flag.set {
			parts = append(parts, flag.word)
		}
	}
	if text := cmp.Or(item.Text, item.Reason); text != "" {
		parts = append(parts, fmt.Sprintf("%q", excerpt(text)))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func entryTable(p *front.Page, items []ledger.Item) {
	p.Table("#", "ENTRY", "AT", "SEAT", "TYPE", "WHAT")
	for _, item := range items {
		p.Row(fmt.Sprint(item.Position), item.ID.Short(), when.Stamp(item.At), signer(item.Seat), item.Type, gist(item))
	}
}

func statement(p *front.Page, text string, erased bool) {
	if erased {
		p.Line("Its text was erased.")
	}
	p.Block([]byte(text))
}

func describeClaim(p *front.Page, c ledger.Claim) {
	p.Row("Claim", c.ID)
	if c.Kind != "" {
		p.Field("Kind", c.Kind.Word())
	}
	p.Field("Sent by", c.Sender)
	if c.Imported {
		p.Field("Imported by", signer(c.Seat))
	} else {
		p.Field("Entered by", c.Seat)
	}
	p.Field("Domain", string(c.Domain))
	p.Field("Scope", c.Scope)
	p.Field("Standing", c.Stands()+" (under "+string(c.Policy)+")")
	p.Field("Currentness", string(c.Currentness))
	statement(p, c.Statement, c.Erased)
	if c.Record != nil && c.Record.Falsify != "" {
		p.Line("It is false if:")
		p.Block([]byte(c.Record.Falsify))
	}
}

func describeTies(p *front.Page, ties standing.Ties) {
	phrases := sainote.Ties(ties)
	if phrases != nil {
		p.Linef("Now: %s.", strings.Join(phrases, "; "))
	}
	if slices.ContainsFunc(ties.Disputes, func(d standing.Dispute) bool { return d.Evidence }) {
		p.Line("To read the evidence or the reason of an objection: saipost ledger show --raw ID")
	}
}

func describeSubject(p *front.Page, s ledger.Subject) {
	if s.Claim != nil {
		describeClaim(p, *s.Claim)
		p.Line("")
	} else if r := s.Entries[0].Record; r != nil && r.Class == promotion.Evidence {
		p.Linef("Evidence %s, of kind %s, in scope %s.", r.Digest, r.EvidenceKind, r.Scope)
	}
	describeTies(p, s.Ties)
	citationTable(p, s.Evidence)
	if len(s.Evidence) > 0 {
		p.Line("")
	}
	entryTable(p, append(append(s.Entries, s.Links...), s.Verdicts...))
	for _, item := range s.Entries {
		for _, words := range [][2]string{{"reason", item.Reason}, {"override", item.Override}} {
			if words[1] != "" {
				p.Linef("The %s that %s gave for entry %s:", words[0], signer(item.Seat), item.ID.Short())
				p.Block([]byte(words[1]))
			}
		}
	}
}

func (a *app) ledgerShow() *cobra.Command {
	cmd := front.Command("show ID", "Show a claim, a piece of evidence or an entry, and all that bears on it")
	cmd.Long = `Show a claim, a piece of evidence or an entry, and all that bears on it. ID may also
be that of a promoted envelope, or one that was imported.

Evidence is cited (only its digest is here), available (its bytes are here) or
checked (a seat independent of the claim has signed that it examined them).`
	cmd.Example = "  saipost ledger show 5b1e07a2c9d3\n  saipost ledger show --raw 0c4f9e6d21aa > test.log"
	raw := cmd.Flags().Bool("raw", false, "print only the record or the evidence: its exact bytes, or on a terminal inert text")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		if *raw {
			return a.showContent(l.Content(ctx, args[0]))
		}
		subject, err := l.Show(ctx, args[0])
		return cmp.Or(front.Answer(a.App, subject, err, func(p *front.Page) { describeSubject(p, subject) }), front.Failure{Error: subject.Damage}.Err())
	})
}

func (a *app) showContent(content ledger.Content, err error) error {
	if err != nil || a.JSON {
		return front.Answer(a.App, content, err, nil)
	}
	if content.Original != (envelope.Hash{}) {
		a.Remark("the evidence held a credential and is withheld; this is its redacted copy")
	}
	return a.Foreign(content.Bytes)
}

// lists is a command that prints one page of a listing.
func lists[T any](a *app, cmd *cobra.Command, what string, get func(client.Ledger, context.Context, int64, int64) (ledger.Listing[T], error), table func(*front.Page, []T)) *cobra.Command {
	from, limit := pageFlags(cmd, what)
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, _ []string) error {
		listing, err := get(l, ctx, *from, *limit)
		return front.Answer(a.App, listing, err, func(p *front.Page) {
			table(p, listing.Items)
			endOfListing(p, listing, "No "+what+" in the space "+listing.Space+" of "+l.Office())
		})
	})
}

func (a *app) ledgerList() *cobra.Command {
	cmd := front.Command("list", "List the claims of a space, oldest first")
	cmd.Example = "  saipost ledger list\n  saipost ledger list --space research --json"
	return lists(a, cmd, "claims", client.Ledger.Claims, func(p *front.Page, claims []ledger.Claim) {
		p.Table("CLAIM", "STANDING", "KIND", "FROM", "CURRENTNESS", "STATEMENT")
		for _, c := range claims {
			kind, text := "imported", fmt.Sprintf("%q", excerpt(c.Statement))
			if !c.Imported {
				kind = c.Kind.Word()
			}
			if c.Erased {
				text = "[erased]"
			} else if c.Damaged {
				text = "[damaged] " + text
			}
			p.Row(ledger.ShortName(c.ID), c.Stands(), kind, signer(cmp.Or(c.Sender, c.Seat)), string(c.Currentness), text+sainote.Beside(c.Ties))
		}
	})
}

func (a *app) ledgerLog() *cobra.Command {
	return lists(a, &cobra.Command{Use: "log", Short: "List the entries of a space, oldest first", Example: "  saipost ledger log --from 200"}, "entries", client.Ledger.Log, entryTable)
}

func policyFlag(cmd *cobra.Command) *string {
	policy := cmd.Flags().String("policy", string(standing.Default), "the `policy`; v0 to v4 are Magpie's")
	front.CompleteWords(cmd, "policy", front.Words(standing.Policies())...)
	return policy
}

func explain(p *front.Page, explanation standing.Explanation) {
	p.Line(explanation.Summary)
	for _, sentence := range explanation.Edges {
		p.Line("  - " + sentence)
	}
	if len(explanation.Next) > 0 {
		p.Line("What would move it:")
	}
	for _, sentence := range explanation.Next {
		p.Line("  - " + sentence)
	}
}

func (a *app) ledgerWhy() *cobra.Command {
	cmd := front.Command("why ID", "Say how far a claim stands, why, and what would move it")
	cmd.Example = "  saipost ledger why 5b1e07a2c9d3\n  saipost ledger why claim-7 --space old --policy v4"
	policy := policyFlag(cmd)
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		why, err := l.Why(ctx, args[0], *policy)
		return front.Answer(a.App, why, err, func(p *front.Page) {
			statement(p, why.Statement, why.Erased)
			describeTies(p, why.Ties)
			explain(p, why.Explanation)
			if why.Space != roster.MainSpace && len(why.Explanation.Next) > 0 {
				p.Linef("Add --space %s to each ledger command.", why.Space)
			}
		})
	})
}
