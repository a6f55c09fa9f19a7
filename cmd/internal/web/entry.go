package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// entryPage is all that bears on one id. At most one of Standings, Decision and Memory is set.
type entryPage struct {
	ledger.Subject
	First     ledger.Item
	Standings []ledger.Why // newest policy first
	Decision  *decision.Detail
	Memory    *recall.Item
	Denial    recall.Denial // of a claim or a decision
	Revoked   []string      // what in its history was signed under a revoked key
	Graph     graph
	History   paged[ledger.Item]
}

func (v *visit) entry(l client.Ledger) (p entryPage, err error) {
	if p.Subject, err = l.Show(v.ctx, v.Param("id")); err != nil {
		return p, err
	}
	p.First = p.Entries[0]
	v.Title = strings.ToUpper(p.First.Type[:1]) + p.First.Type[1:] + " " + ledger.ShortName(v.Param("id"))
	switch record := p.First.Record; {
	case p.Claim != nil:
		for _, policy := range slices.Backward(standing.Policies()) {
			why, err := l.Why(v.ctx, p.Claim.ID, string(policy))
			if err != nil {
				return p, err
			}
			p.Standings = append(p.Standings, why)
		}
		v.Title, p.Graph = "Claim "+ledger.ShortName(p.Claim.ID), graphOf(p.Subject, p.Standings[0].Outcome)
	case record != nil && record.Class == promotion.Decision:
		v.Section, p.Decision = "Decisions", new(decision.Detail)
		*p.Decision, err = l.Decision(v.ctx, cmp.Or(record.Name, p.First.ID.Hex()), nil)
	case record != nil && record.Class == promotion.Memory:
		p.Memory = new(recall.Item)
		*p.Memory, err = l.RecallOne(v.ctx, v.Param("id"))
	}
	if err != nil {
		return p, err
	}
	if p.Claim != nil || p.Decision != nil {
		if item, err := l.Item(v.ctx, p.First.ID.Hex()); err == nil { // recall does not know every kind of them
			p.Denial = item.Denial
		}
	}
	history := slices.Concat(p.Entries, p.Links, p.Verdicts)
	for _, item := range history {
		what := "the " + item.Type + " by " + item.Seat
		if item.KeyRevoked && !item.Withdrawn && !slices.Contains(p.Revoked, what) {
			p.Revoked = append(p.Revoked, what)
		}
	}
	slices.SortFunc(history, func(a, b ledger.Item) int { return int(b.Position - a.Position) })
	p.History = pageOf(v, history)
	return p, err
}

func standingOf(why ledger.Why) string {
	if why.Standing == nil {
		return "No standing"
	}
	return string(*why.Standing)
}
