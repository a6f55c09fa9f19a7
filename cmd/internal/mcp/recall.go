package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
)

type recallArgs struct {
	Query  string `json:"query,omitempty"`
	ID     string `json:"id,omitempty"`
	Kind   string `json:"kind,omitempty" jsonschema:"-"`
	Hop    bool   `json:"hop,omitempty" jsonschema:"-"`
	Limit  int    `json:"limit,omitempty" jsonschema:"-"`
	Offset int    `json:"offset,omitempty"`
	Space  string `json:"space,omitempty"`
}

func (s *server) recall(ctx context.Context, in recallArgs) (string, error) {
	l := s.client.Ledger(in.Space)
	if in.ID != "" {
		return s.recallOne(ctx, l, in)
	}
	result, err := l.Recall(ctx, recall.Query{
		Text: in.Query, Kind: recall.Kind(in.Kind), Hop: in.Hop, Limit: min(in.Limit, usualRows), Offset: in.Offset,
	})
	if err != nil {
		return "", err
	}
	text := "Nothing" + only(in.Offset > 0, " more") + " was recalled.\n"
	rows, listed := hits(result.Items)
	if listed > 0 {
		text = s.newFrame().around("from the ledger", rows)
	}
	if result.More || listed < len(result.Items) {
		text += fmt.Sprintf("There are more hits: repeat the call with offset %d.\n", in.Offset+listed)
	}
	return text + strings.Join(sainote.Unserved(result), "\n"), nil
}

func (s *server) recallOne(ctx context.Context, l client.Ledger, in recallArgs) (string, error) {
	if err := takesOnly("id", in, "id", "offset", "kind", "limit"); err != nil {
		return "", err
	}
	item, err := l.Follow(ctx, in.ID)
	if err != nil || item.Text == "" {
		return "", cmp.Or(err, item.Err())
	}
	whole := sainote.Qualifications(item) + "\n" + strconv.Quote(item.Text)
	if len(item.Alternatives) > 0 {
		whole += fmt.Sprintf("\nit dropped %q", item.Alternatives)
	}
	return s.newFrame().page("from the ledger", []byte(whole), in.Offset)
}

// hits lists as many items as fit a page. Texts are quoted, so that none can pass for another hit's qualifications.
func hits(items []recall.Item) (rows string, listed int) {
	excerpt := func(text string, most int) string {
		start, used := inert.Start(text, most)
		return strconv.Quote(start) + only(used < len(text), " (cut short: read it by id)") + "\n"
	}
	for _, item := range items {
		row := cut(sainote.Qualifications(item), smallPage/4) + "\n"
		row += excerpt(item.Text, min(smallPage/4, max(2*maxSummary, smallPage/2/len(items))))
		if len(item.Alternatives) > 0 {
			row += "it dropped " + excerpt(strings.Join(item.Alternatives, "; "), maxSummary)
		}
		if listed > 0 && wireSize(rows+row) > smallPage {
			break
		}
		rows += row
		listed++
	}
	return rows, listed
}

type rememberArgs struct {
	Action   string   `json:"action,omitempty" jsonschema:"add, update, hold, release, reinforce, relate, conflict, merge, approve or consolidate"`
	IDs      []string `json:"ids,omitempty"`
	Text     string   `json:"text,omitempty"`
	Evidence string   `json:"evidence,omitempty" jsonschema:"text or file path"`
	Version  int64    `json:"version,omitempty" jsonschema:"that you update"`
	Space    string   `json:"space,omitempty"`
}

var (
	marks = map[string]promotion.Act{"attest": promotion.Attest, "hold": promotion.Hold, "release": promotion.Release, "forget": promotion.Reject, "approve": promotion.Ratify}
	links = map[string]standing.Relation{"reinforce": standing.Supports, "relate": standing.Relates, "conflict": standing.Contradicts}
	// idCounts is how many ids an action takes, unless that is one.
	idCounts = map[string][2]int{"add": {0, 0}, "relate": {2, 2}, "conflict": {2, 2}, "merge": {2, maxRows}, "consolidate": {1, maxRows}}
)

func (in rememberArgs) check(action string) error {
	if in.Version == 1 { // the default, which a host may fill in
		in.Version = 0
	}
	fields := []string{"action", "ids", "text"}
	if marks[action] != "" || links[action] != "" {
		return takesOnly(action, in, fields...)
	}
	fields = append(fields, "evidence")
	if action == "update" {
		fields = append(fields, "version")
	}
	return cmp.Or(takesOnly(action, in, fields...), checkNotPath("text", in.Text))
}

// idsIn takes apart a list that came as one text. An imported id may itself have a space or a comma, and stays whole.
func idsIn(ctx context.Context, l client.Ledger, given []string) (ids []string) {
	for _, text := range given {
		parts := listOf(text)
		if len(parts) > 0 && parts[0] != text {
			_, err := l.Item(ctx, text)
			if err == nil {
				parts = []string{text}
			}
		}
		ids = append(ids, parts...)
	}
	return ids
}

func (s *server) remember(ctx context.Context, in rememberArgs) (string, error) {
	l, action := s.client.Ledger(in.Space), strings.ToLower(cmp.Or(in.Action, "add"))
	ids := idsIn(ctx, l, in.IDs)
	counts, unusual := idCounts[action]
	if !unusual {
		counts = [2]int{1, 1}
	}
	m := client.Memory{Text: in.Text}
	var item recall.Item
	var took string
	err := in.check(action)
	if err == nil {
		m.Evidence, took, err = s.evidenceOf(in.Evidence)
	}
	switch {
	case !unusual && action != "update" && marks[action] == "" && links[action] == "":
		err = noAction(action)
	case err != nil:
	case len(ids) < counts[0] || len(ids) > counts[1]:
		err = refusal.Usage.New("%s takes %d to %d ids, not %d", action, counts[0], counts[1], len(ids)).WithHint("Take ids from recall.")
	case marks[action] != "":
		item, err = l.Mark(ctx, ids[0], marks[action], "", in.Text)
	case links[action] != "":
		item, err = l.Connect(ctx, strings.Join(ids[1:], ""), links[action], ids[0], 0, in.Text)
	case action == "update":
		item, err = l.Update(ctx, ids[0], in.Version, m)
	default:
		m.Sources, m.Merge = ids, action == "merge"
		item, err = l.Remember(ctx, m)
	}
	if action == "update" || action == "forget" {
		err = pointToCheck(err)
	}
	if err != nil {
		return "", err
	}
	if item.Imported { // its ids and its author are another system's free text
		return s.newFrame().around("from the ledger", sainote.Qualifications(item)), nil
	}
	unapproved := item.Denial == recall.Unapproved
	return sainote.Qualifications(item) + "\n" + took + only(unapproved, "Another seat must approve it.") +
		s.nearDuplicates(item), nil
}
