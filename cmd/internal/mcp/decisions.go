package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
)

type decideArgs struct {
	Action       string   `json:"action,omitempty" jsonschema:"add, foreclose, ratify or invalidate (id is evidence)"`
	ID           string   `json:"id,omitempty"`
	Text         string   `json:"text,omitempty"`
	Evidence     string   `json:"evidence,omitempty" jsonschema:"text or file path"`
	Alternatives []string `json:"alternatives,omitempty"`
	By           string   `json:"by,omitempty"`
	Space        string   `json:"space,omitempty"`
}

var markers = map[string]decision.Type{
	"verify": decision.Verification, "contradict": decision.Contradiction, "dispute": decision.Dispute, "reject": decision.Rejection,
	"ratify": decision.Ratification, "revoke": decision.Revocation, "supersede": decision.Supersession,
}

func unknownAction(action string) error {
	return refusal.Usage.New("%s is not an action", refusal.Quote(action)).WithHint("Take one from this tool's description.")
}

// noAction is unknownAction for a tool that a model may try to correct something with.
func noAction(action string) error {
	return refusal.From(unknownAction(action)).WithHint("Take one from this tool's description. " + useCheck)
}

const useCheck = "To confirm, dispute, replace or retract something, call check with its id."

// pointToCheck gives a seat that may not change an item in one way the call that is open to it.
func pointToCheck(err error) error {
	if !errors.Is(err, refusal.NotAllowed) && !errors.Is(err, refusal.IllegalTransition) {
		return err
	}
	return refusal.From(err).WithHint(useCheck + " Its answer says who must agree.")
}

func (s *server) decide(ctx context.Context, in decideArgs) (string, error) {
	text, err := s.decideAs(ctx, in)
	if hasWord("supersede reject dispute contradict", strings.ToLower(strings.TrimSpace(in.Action))) {
		err = pointToCheck(err)
	}
	return text, err
}

func (s *server) decideAs(ctx context.Context, in decideArgs) (string, error) {
	l, action := s.client.Ledger(in.Space), strings.ToLower(strings.TrimSpace(in.Action))
	switch {
	case action == "" && in.ID != "":
		return "", refusal.Usage.New("id needs an action").
			WithHint(useCheck)
	case action == "", action == "add", action == "foreclose", action == "supersede" && in.By == "":
		return s.resolve(ctx, l, cmp.Or(action, "add"), in)
	case action == "invalidate":
		return invalidate(ctx, l, in)
	case markers[action] == "":
		return "", noAction(action)
	}
	return s.move(ctx, l, action, in)
}

// nowIs says how a decision stands after a write, and then adds notes.
func nowIs(d decision.Detail, err error, notes string) (string, error) {
	if err != nil {
		return "", err
	}
	state := inert.Line(fmt.Sprintf("The %s %.200s is now: %s.", d.Type, ledger.ShortName(d.ID), sainote.Trust(d))) + "\n"
	withheld := only(len(d.Withheld) > 0, "The evidence "+sainote.Withheld(d.Withheld)+".\n")
	return state + withheld + only(d.Repeat, sainote.Repeated+"\n") + notes, nil
}

// resolve enters a new decision.
func (s *server) resolve(ctx context.Context, l client.Ledger, action string, in decideArgs) (string, error) {
	err := cmp.Or(takesOnly(action, in, "action", "id", "text", "evidence", "alternatives"), checkNotPath("text", in.Text))
	if err != nil {
		return "", err
	}
	evidence, took, err := s.evidenceOf(in.Evidence)
	if err != nil {
		return "", err
	}
	r := client.Resolution{
		Text: in.Text, Evidence: evidence, Revises: in.ID,
		Foreclose: action == "foreclose", Supersedes: action == "supersede",
	}
	if len(in.Alternatives) > 0 {
		r.Shadow = &decision.Shadow{Alternatives: in.Alternatives}
	}
	const stands = "The decision that you gave as id still stands: check can replace or retract it.\n"
	d, err := l.Decide(ctx, r)
	return nowIs(d, err, took+only(in.ID != "" && !r.Supersedes, stands))
}

func invalidate(ctx context.Context, l client.Ledger, in decideArgs) (string, error) {
	if err := takesOnly("invalidate", in, "action", "id", "text"); err != nil {
		return "", err
	}
	digest, err := l.Digest(ctx, in.ID)
	if err != nil {
		return "", err
	}
	d, err := l.Invalidate(ctx, digest, in.Text)
	return nowIs(d, err, "")
}

func (s *server) move(ctx context.Context, l client.Ledger, action string, in decideArgs) (string, error) {
	fields := []string{"action", "id", "text"}
	switch action {
	case "verify", "contradict":
		fields = append(fields, "evidence")
	case "supersede":
		fields = append(fields, "by")
	}
	err := takesOnly(action, in, fields...)
	if err != nil && action == "dispute" && in.Evidence != "" {
		err = refusal.From(err).WithHint("To object with evidence, use the action contradict.")
	}
	if err != nil {
		return "", err
	}
	examined, took, err := s.exhibitOf(in.Evidence)
	if err == nil && examined == nil && examines[action] != "" {
		err = s.checkRead(ctx, l, in.ID, examines[action])
	}
	if err != nil {
		return "", err
	}
	d, err := l.Move(ctx, in.ID, client.Motion{Type: markers[action], By: in.By, Reason: in.Text, Examined: examined})
	return nowIs(d, err, took)
}

// examines is the evidence that a move signs for, unless it brings its own.
var examines = map[string]standing.Relation{"verify": standing.Supports, "contradict": standing.Contradicts}

// checkRead refuses to sign for a decision's evidence unseen.
func (s *server) checkRead(ctx context.Context, l client.Ledger, id string, relation standing.Relation) error {
	d, err := l.Decision(ctx, id, nil)
	if err != nil {
		return err
	}
	subject, err := l.Show(ctx, d.Entry.Hex())
	evidence := bearing(subject.Evidence, relation)
	if err == nil && len(evidence) == 1 { // the move refuses any other number
		_, err = client.OnlyRead(evidence, s.shown.whole)
	}
	return err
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
		return s.newFrame().page(source, []byte(sainote.Decision(d)), in.Offset)
	}
	h, err := l.Handoff(ctx, in.Epoch)
	if err != nil {
		return "", err
	}
	return s.newFrame().pageOfVersion(fmt.Sprint("epoch ", h.Epoch), source, []byte(sainote.Handoff(h)), in.Offset)
}
