package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/saipost/saipost/internal/inert"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
)

func (s *server) addRecallTools() {
	addTool(s, "recall", reads, "Search the ledger's claims, decisions and memories, or by id read one whole.", s.recall)
	addTool(s, "remember", overturns, "Keep a memory in the shared ledger, or act on one by id.", s.remember)
}

type recallArgs struct {
	Query  string `json:"query,omitempty"`
	ID     string `json:"id,omitempty"`
	Kind   string `json:"kind,omitempty" jsonschema:"claim, decision or memory"`
	Hop    bool   `json:"hop,omitempty" jsonschema:"also linked items"`
	Limit  int    `json:"limit,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Space  string `json:"space,omitempty"`
}

func (s *server) recall(ctx context.Context, in recallArgs) (string, error) {
	l := s.client.Ledger(in.Space)
	if in.ID != "" {
		item, err := l.Item(ctx, in.ID)
		if err != nil || item.Text == "" {
			return "", cmp.Or(err, item.Err())
		}
		return newFrame().page("from the ledger", []byte(sainote.Qualifications(item)+"\n"+strconv.Quote(item.Text)), in.Offset)
	}
	result, err := l.Recall(ctx, recall.Query{Text: in.Query, Kind: recall.Kind(in.Kind), Hop: in.Hop, Limit: min(in.Limit, usualRows)})
	if err != nil {
		return "", err
	}
	text, rows := "Nothing was recalled.\n", ""
	for _, item := range result.Items { // quoted, so that no text can pass for another hit's qualifications
		start, used := inert.Start(item.Text, pageSize/2/len(result.Items))
		rows += sainote.Qualifications(item) + "\n" + strconv.Quote(start) + map[bool]string{true: " (cut short: read it by id)"}[used < len(item.Text)] + "\n"
		if len(item.Alternatives) > 0 {
			rows += fmt.Sprintf("it dropped %.200q\n", strings.Join(item.Alternatives, "; "))
		}
	}
	if rows != "" {
		if text, err = newFrame().page("from the ledger", []byte(rows), in.Offset); err != nil {
			return "", err
		}
	}
	return text + strings.Join(sainote.Unserved(result), "\n"), nil
}

type rememberArgs struct {
	Action   string   `json:"action,omitempty" jsonschema:"add (default), update, attest, hold, release, forget, reinforce, relate or conflict (two ids), merge, approve (a merge) or consolidate"`
	IDs      []string `json:"ids,omitempty"`
	Text     string   `json:"text,omitempty" jsonschema:"the memory, or an action's reason"`
	Evidence string   `json:"evidence,omitempty"`
	Version  int64    `json:"version,omitempty" jsonschema:"for update: the one you read (default 1)"`
	Space    string   `json:"space,omitempty"`
}

var (
	marks = map[string]entry.Act{"attest": entry.Attest, "hold": entry.Hold, "release": entry.Release, "forget": entry.Reject, "approve": entry.Ratify}
	links = map[string]standing.Relation{"reinforce": standing.Supports, "relate": standing.Relates, "conflict": standing.Contradicts}
	// idCounts is how many ids an action takes, unless that is one.
	idCounts = map[string][2]int{"add": {0, 0}, "relate": {2, 2}, "conflict": {2, 2}, "merge": {2, maxRows}, "consolidate": {1, maxRows}}
)

func (s *server) remember(ctx context.Context, in rememberArgs) (string, error) {
	l, action, ids := s.client.Ledger(in.Space), strings.ToLower(cmp.Or(in.Action, "add")), listOf(strings.Join(in.IDs, " "))
	counts, unusual := idCounts[action]
	if !unusual {
		counts = [2]int{1, 1}
	}
	m := client.Memory{Text: in.Text, Evidence: exhibits(in.Evidence)}
	var item recall.Item
	var err error
	switch {
	case !unusual && action != "update" && marks[action] == "" && links[action] == "":
		err = unknownAction(action)
	case len(ids) < counts[0] || len(ids) > counts[1]:
		err = refusal.Usage.New("%s takes %d to %d ids, not %d", action, counts[0], counts[1], len(ids)).WithHint("Take ids from recall.")
	case marks[action] != "":
		item, err = l.Mark(ctx, ids[0], marks[action], "", in.Text)
	case links[action] != "":
		item, err = l.Connect(ctx, strings.Join(ids[1:], ""), links[action], ids[0], 0, in.Text)
	case action == "update":
		item, err = l.Update(ctx, ids[0], max(1, in.Version), m)
	default:
		m.Sources, m.Merge = ids, action == "merge"
		item, err = l.Remember(ctx, m)
	}
	if err != nil {
		return "", err
	}
	if item.Imported { // its ids and its author are another system's free text
		return newFrame().around("from the ledger", sainote.Qualifications(item)), nil
	}
	return sainote.Qualifications(item) + map[bool]string{true: "\nAnother seat must approve it."}[item.Denial == recall.Unapproved], nil
}
