package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
)

type promoteArgs struct {
	ID      string `json:"id"`
	Reason  string `json:"reason"`
	Restate string `json:"restate,omitempty" jsonschema:"for prose: your own claim from it"`
	Space   string `json:"space,omitempty"`
}

func (s *server) promote(ctx context.Context, in promoteArgs) (string, error) {
	l, assertion := s.client.Ledger(in.Space), client.Assertion{Reason: in.Reason}
	if in.Restate != "" {
		record, r, err := l.Restate(ctx, in.ID, in.Restate, assertion)
		if err != nil {
			return "", err
		}
		return added(r.Added, "your claim "+record.ID().Short()+", which cites the message", r.Entry), nil
	}
	p, err := l.Promote(ctx, in.ID, assertion, false)
	if err != nil {
		return "", err
	}
	return added(p.Written, fmt.Sprintf("the %s %s from %s", p.Kind.Word(), p.Record.Short(), p.Sender), p.Entry) + citations(p.Citations), nil
}

func added(now bool, what string, entry envelope.Hash) string {
	if now {
		return fmt.Sprintf("Recorded %s, as entry %s.\n", what, entry.Short())
	}
	return fmt.Sprintf("The ledger has %s already, as entry %s.\n", what, entry.Short())
}

func citations(all []ledger.Citation) string {
	more := fmt.Sprintf("and %d more: ledger with its id and links true lists them all\n", len(all)-usualRows)
	return citationRows(all[:min(len(all), usualRows)]) + only(len(all) > usualRows, more)
}

func citationRows(all []ledger.Citation) string {
	const withheld = "; withheld, as it seemed to hold a credential: only a redacted copy is kept"
	var rows strings.Builder
	for _, c := range all {
		fmt.Fprintf(&rows, "evidence %s %s it: %s, link %s", c.Digest.Short(), c.Relation, c.State, c.Link.Short())
		rows.WriteString(only(len(c.Withheld) > 0 && !c.Erased, withheld))
		rows.WriteString(only(len(c.DisputedBy) > 0, "; what it supports is "+standing.Disputed(c.DisputedBy)) + "\n")
	}
	return rows.String()
}

type ledgerArgs struct {
	ID     string `json:"id,omitempty"`
	Links  bool   `json:"links,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Space  string `json:"space,omitempty"`
}

func (s *server) ledger(ctx context.Context, in ledgerArgs) (string, error) {
	l := s.client.Ledger(in.Space)
	if in.ID == "" && in.Links {
		return "", refusal.Usage.New("links are of one claim").WithHint("Give its id too.")
	}
	if in.ID == "" {
		return s.listClaims(ctx, l, in.Offset)
	}
	subject, err := l.Show(ctx, in.ID)
	switch {
	case err != nil:
		return "", err
	case in.Links:
		return s.newFrame().page("from the ledger", []byte(cmp.Or(citationRows(subject.Evidence), "It has none.")), in.Offset)
	case subject.Claim != nil:
		return s.showClaim(ctx, l, subject, in.Offset)
	case subject.Entries[0].Record != nil && subject.Entries[0].Record.Class == promotion.Document:
		return s.doc(ctx, docArgs{Change: in.ID, Offset: in.Offset, Space: in.Space})
	case subject.Entries[0].Record != nil && slices.Contains([]promotion.Class{promotion.Decision, promotion.Memory}, subject.Entries[0].Record.Class):
		text, err := s.recall(ctx, recallArgs{ID: in.ID, Offset: in.Offset, Space: in.Space}) // so that what is denied stays so
		return text + only(subject.Successor == "", citations(subject.Evidence)), err
	case subject.Entries[0].Record == nil:
		item := subject.Entries[0]
		return inert.Line(fmt.Sprintf("Entry %s is a %s by %s.", item.ID.Short(), item.Type, cmp.Or(item.Seat, "the operator"))) + "\n" + citations(subject.Evidence), nil
	}
	content, err := l.Content(ctx, in.ID)
	if err != nil {
		return "", err
	}
	source := "evidence entered by " + cmp.Or(subject.Entries[0].Seat, "the operator")
	redacted := only(content.Original != envelope.Hash{}, "a redacted copy of ")
	return s.pageOfEvidence(redacted+source, content.Bytes, in.Offset)
}

func author(c ledger.Claim) string {
	if c.Imported {
		return "an imported history"
	}
	return cmp.Or(c.Sender, c.Seat)
}

func (s *server) listClaims(ctx context.Context, l client.Ledger, from int) (string, error) {
	listing, err := l.Claims(ctx, int64(from), usualRows)
	if err != nil {
		return "", err
	}
	if len(listing.Items) == 0 {
		return "No" + only(from > 0, " more") + " claims in the space " + listing.Space + ".", nil
	}
	var rows string
	for _, c := range listing.Items {
		const row = "%.200s from %s, %s, %s%.600s: %.120q"
		rows += inert.Line(fmt.Sprintf(row, ledger.ShortName(c.ID), author(c), c.Currentness, c.Stands(), sainote.Beside(c.Ties), c.Statement)) + "\n"
	}
	more := only(listing.More, fmt.Sprintf("There is more: repeat the call with offset %d.", listing.Next))
	return s.newFrame().around("the start of each claim, as its seat wrote it", rows) + more, nil
}

func (s *server) showClaim(ctx context.Context, l client.Ledger, subject ledger.Subject, offset int) (string, error) {
	c := *subject.Claim
	why, err := l.Why(ctx, c.ID, string(standing.Default))
	if err != nil {
		return "", err
	}
	statement := c.Statement
	if c.Record != nil && c.Record.Falsify != "" {
		statement += "\nFalse if: " + c.Record.Falsify
	}
	ties := sainote.Ties(c.Ties) // in the fence, as an imported id is free text
	if ties != nil {
		statement += "\nNow: " + strings.Join(ties, "; ")
	}
	text, err := s.newFrame().page("claimed by "+author(c), []byte(statement), offset)
	if c.Erased {
		text = "Its text was erased.\n"
	}
	if err != nil {
		return "", err
	}
	text += only(c.SetAside != "", "It is "+c.SetAside.Mark()+", so recall does not serve it.\n")
	return text + cut(inert.Line(why.Explanation.Summary), 1000) + "\n" + citations(subject.Evidence), nil
}
