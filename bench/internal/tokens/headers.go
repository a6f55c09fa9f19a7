package tokens

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/client"
)

// A team's mail. The lists' lengths have no common factor, so they meet in many ways.
var (
	senders = []string{"planner", "code-reviewer", "alice", "tester-2", "release-bot"}
	topics  = []string{"ci", "flaky-tests", "", "auth", "db-migration", "release-1.4", "docs"}
	kinds   = []envelope.Kind{envelope.Question, "", envelope.Warning, envelope.Discovery}
)

const (
	reader     = "builder"
	mailbox    = 100
	replyEvery = 3
)

// headerCosts measures the definitions, and then a mailbox as it fills.
func headerCosts(ctx context.Context, p post) (costs []cost, err error) {
	if err := p.enrol(ctx, reader); err != nil {
		return nil, err
	}
	if _, err := p.run(ctx, "interest", "add", "open_r3", "--as", reader, "--kind", "warning"); err != nil {
		return nil, err
	}
	h, err := p.connect(ctx, reader)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	tools, err := h.definitions(ctx)
	if err != nil {
		return nil, err
	}
	definitions := h.InitializeResult().Instructions + "\n" + strings.Join(slices.Sorted(maps.Values(tools)), "")

	var lone, lines, replies []string
	for i, cursor := 0, ""; i < mailbox; i++ {
		id, err := sendTeamMail(ctx, p, i)
		if err != nil {
			return nil, err
		}
		result, err := h.call(ctx, "scan", arguments{"cursor": cursor})
		if err != nil {
			return nil, err
		}
		header, rest, found := strings.Cut(result, "\ncursor ")
		if cursor, _, _ = strings.Cut(rest, "\n"); !found || !strings.HasPrefix(header, id.Short()) {
			return nil, fmt.Errorf("a scan for %s gave %q", id.Short(), result)
		}
		lone, lines = append(lone, result), append(lines, header+"\n")
		if i%replyEvery == 0 {
			replies = append(replies, header+"\n")
		}
	}
	asJSON, err := headersAsJSON(ctx, p)
	if err != nil {
		return nil, err
	}
	notice, err := hookNotice(ctx, p)
	return []cost{
		{work: "MCP definitions and instructions", ours: []string{definitions}, target: measure.Target{AtMost: 2000}},
		{work: "One scanned header", ours: lines, target: measure.Target{AtMost: 30}},
		{work: "One scanned header of a reply", ours: replies, target: measure.Target{AtMost: 30}},
		{work: "A scan's whole result for one header, with its cursor", ours: lone, target: measure.Target{AtMost: 30}},
		{work: "A header as a line", ours: lines, against: "as `scan --json` has it", theirs: asJSON},
		{work: fmt.Sprintf("A hook's notice of %d messages", mailbox), ours: []string{notice}},
	}, err
}

func sendTeamMail(ctx context.Context, p post, i int) (envelope.Hash, error) {
	from := senders[i%len(senders)]
	letter := client.Letter{Kind: kinds[i%len(kinds)], Topic: topics[i%len(topics)], Payload: []byte("The retry test fails on arm64.")}
	if i%replyEvery == 0 {
		question, err := p.send(ctx, reader, from, client.Letter{Payload: []byte("Why is CI red?")})
		if err != nil {
			return question, err
		}
		letter.Ref = envelope.Ref(question.String())
	}
	return p.send(ctx, from, reader, letter)
}

func headersAsJSON(ctx context.Context, p post) (headers []string, err error) {
	out, err := p.run(ctx, "scan", "--as", reader, "--json", "--limit", fmt.Sprint(mailbox))
	if err != nil {
		return nil, err
	}
	var page struct{ Items []json.RawMessage }
	if err := json.Unmarshal(out, &page); err != nil || len(page.Items) != mailbox {
		return nil, errors.Join(err, fmt.Errorf("scan --json listed %d of %d messages", len(page.Items), mailbox))
	}
	for _, item := range page.Items {
		headers = append(headers, string(item))
	}
	return headers, nil
}

func hookNotice(ctx context.Context, p post) (string, error) {
	hook := p.Command(ctx, "hook", "--as", reader)
	hook.Stdin = strings.NewReader(`{"hook_event_name":"SessionStart","session_id":"bench"}`)
	out, err := rig.Output(hook)
	if err != nil {
		return "", err
	}
	var answer struct {
		HookSpecificOutput struct{ AdditionalContext string }
	}
	if err := json.Unmarshal(out, &answer); err != nil || answer.HookSpecificOutput.AdditionalContext == "" {
		return "", fmt.Errorf("the hook gave no notice: %q", out)
	}
	return answer.HookSpecificOutput.AdditionalContext, nil
}
