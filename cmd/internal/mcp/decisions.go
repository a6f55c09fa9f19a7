package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/inert"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/sainote"
)

func (s *server) addDecisionTools() {
	addTool(s, "decide", overturns, "Record a decision, or move one by id. verify and contradict sign that you examined the evidence.", s.decide)
	addTool(s, "handoff", reads, "What the team has decided and ruled out, or by id one decision.", s.handoff)
}

type decideArgs struct {
	Action       string   `json:"action,omitempty" jsonschema:"add (default), foreclose, supersede, verify, contradict, dispute, reject, ratify, revoke or invalidate (id is evidence)"`
	ID           string   `json:"id,omitempty"`
	Text         string   `json:"text,omitempty" jsonschema:"the decision, or a move's reason"`
	Evidence     string   `json:"evidence,omitempty"`
	Alternatives []string `json:"alternatives,omitempty"`
	By           string   `json:"by,omitempty" jsonschema:"supersede by this id"`
	Space        string   `json:"space,omitempty"`
}

var markers = map[string]decision.Type{
	"verify": decision.Verification, "contradict": decision.Contradiction, "dispute": decision.Dispute, "reject": decision.Rejection,
	"ratify": decision.Ratification, "revoke": decision.Revocation, "supersede": decision.Supersession,
}

func exhibits(text string) []promotion.Exhibit {
	if text == "" {
		return nil
	}
	return []promotion.Exhibit{promotion.ExhibitOf([]byte(text))}
}

func unknownAction(action string) error {
	return refusal.Usage.New("%s is not an action", refusal.Quote(action)).WithHint("Take one from this tool's description.")
}

func (s *server) decide(ctx context.Context, in decideArgs) (string, error) {
	var d decision.Detail
	var err error
	switch l, action := s.client.Ledger(in.Space), strings.ToLower(cmp.Or(in.Action, "add")); {
	case action == "add", action == "foreclose", action == "supersede" && in.By == "":
		r := client.Resolution{Text: in.Text, Foreclose: action == "foreclose", Evidence: exhibits(in.Evidence), Revises: in.ID, Supersedes: action == "supersede"}
		if len(in.Alternatives) > 0 {
			r.Shadow = &decision.Shadow{Alternatives: in.Alternatives}
		}
		d, err = l.Decide(ctx, r)
	case action == "invalidate":
		var digest envelope.Hash
		if digest, err = l.Digest(ctx, in.ID); err == nil {
			d, err = l.Invalidate(ctx, digest, in.Text)
		}
	case markers[action] == "":
		err = unknownAction(action)
	default:
		m := client.Motion{Type: markers[action], By: in.By, Reason: in.Text}
		if in.Evidence != "" {
			m.Examined = &exhibits(in.Evidence)[0]
		}
		d, err = l.Move(ctx, in.ID, m)
	}
	if err != nil {
		return "", err
	}
	return inert.Line(fmt.Sprintf("The %s %.200s is now: %s.", d.Type, ledger.ShortName(d.ID), sainote.Trust(d))), nil
}

type handoffArgs struct {
	ID     string `json:"id,omitempty"`
	Epoch  *int64 `json:"epoch,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Space  string `json:"space,omitempty"`
}

func (s *server) handoff(ctx context.Context, in handoffArgs) (string, error) {
	const source = "decisions, in their authors' words"
	l := s.client.Ledger(in.Space)
	if in.ID != "" {
		d, err := l.Decision(ctx, in.ID, in.Epoch)
		if err != nil {
			return "", err
		}
		return newFrame().page(source, []byte(sainote.Decision(d)), in.Offset)
	}
	h, err := l.Handoff(ctx, in.Epoch)
	if err != nil {
		return "", err
	}
	whole := sainote.Handoff(h)
	text, err := newFrame().page(source, []byte(whole), in.Offset)
	if len(whole)-in.Offset > pageSize {
		text += fmt.Sprintf("Give epoch %d too, so that the pages fit together.\n", h.Epoch)
	}
	return text, err
}
