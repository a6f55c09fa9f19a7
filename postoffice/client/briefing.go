package client

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/briefing"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/recall"
)

// briefedHits is how many hits of its query a briefing chooses from.
const briefedHits = 40

// BriefQuery asks for a briefing. The zero value is the usual one.
type BriefQuery struct {
	Budget int    // in tokens; zero means postoffice.DefaultBriefing
	Task   string // words that narrow it. It then has no changes, and leaves them to the next briefing
	// Peek has the next briefing list the same changes, unless this one is given to Briefed.
	Peek bool
	// ForTools has it name MCP tools, and not commands, as the way to more.
	ForTools bool
}

// Brief gives what the seat needs to start work in the space: what binds it, what is known and disputed, what waits
// for it, and what has changed since its last briefing.
func (l Ledger) Brief(ctx context.Context, q BriefQuery) (postoffice.Briefing, error) {
	in := briefing.Input{Budget: cmp.Or(q.Budget, postoffice.DefaultBriefing), ForTools: q.ForTools}
	if in.Budget < postoffice.MinBriefing || in.Budget > postoffice.MaxBriefing {
		refused := refusal.BadBudget.New("a briefing's budget is from %d to %d tokens, not %d",
			postoffice.MinBriefing, postoffice.MaxBriefing, in.Budget)
		return postoffice.Briefing{}, refused.WithHint("Leave it out, for %d.", postoffice.DefaultBriefing)
	}
	defer l.client.KeepOpen()()
	if err := l.gatherBriefing(ctx, &in, strings.TrimSpace(q.Task)); err != nil {
		return postoffice.Briefing{}, err
	}
	b := briefing.Compose(in)
	if q.Peek {
		return b, nil
	}
	if err := l.Briefed(ctx, b); err != nil { // the next one only repeats the changes
		l.client.log.Warn("could not record the briefing", "error", err)
	}
	return b, nil
}

func (l Ledger) gatherBriefing(ctx context.Context, in *briefing.Input, task string) (err error) {
	in.Material, err = witnessed(ctx, l, op.GatherBriefing, op.Briefing{InSpace: l.in()})
	if err != nil {
		return err
	}
	if task != "" {
		hits, err := l.Recall(ctx, recall.Query{Text: task, Limit: briefedHits})
		if err != nil {
			return err
		}
		in.Hits = &hits
	}
	in.Opened, err = l.client.openAccounts(ctx, in.Accounts)
	in.OtherAccounts += len(in.Accounts) - len(in.Opened)
	return err
}

// openAccounts leaves out any that is damaged.
func (c *Client) openAccounts(ctx context.Context, sealed []op.Account) ([]briefing.Account, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	me, err := c.identity("read its legacy")
	if err != nil {
		return nil, err
	}
	return within(ctx, c, func(s session) (opened []briefing.Account, _ error) {
		for _, account := range sealed {
			entry, doubts, err := s.openEntry(ctx, me, account.Entry, account.Fetched)
			if err == nil {
				opened = append(opened, briefing.Account{Entry: entry, Doubted: doubts != Doubts{}})
			} else if !errors.Is(err, refusal.LegacyEntryCorrupt) {
				return nil, err
			}
		}
		return opened, nil
	})
}

// Briefed records that a briefing which was made with Peek has reached its reader.
func (l Ledger) Briefed(ctx context.Context, b postoffice.Briefing) error {
	if b.Next == 0 {
		return nil
	}
	_, err := call(ctx, l.client, op.MarkBriefed, op.Briefed{InSpace: op.InSpace{Space: b.Space}, Position: b.Next})
	return err
}

// BriefCounts says how much a briefing would have of each sort, and reads no text. With nothing to brief it is empty.
func (l Ledger) BriefCounts(ctx context.Context) ([]postoffice.BriefingCount, error) {
	material, err := call(ctx, l.client, op.GatherBriefing, op.Briefing{InSpace: l.in(), Counts: true})
	if err != nil {
		return nil, err
	}
	return briefing.Count(material), nil
}
