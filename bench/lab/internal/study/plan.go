// Package study is what the experiments share: a plan that is registered first, a run that keeps to it, and the record of its calls.
package study

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/lab/internal/chat"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
)

// Experiment is the rules of one kind of study. None of its methods uses a network or a clock.
type Experiment interface {
	// Design returns the cases and thresholds, or refuses models that do not suit it.
	Design(models []string) ([]Case, Thresholds, error)
	// Steps lists the calls in their order.
	Steps(Plan) []Step
	// Prompt returns a step's text, given the calls before it. If that is empty, the step is skipped.
	Prompt(p Plan, s Step, earlier []Call) (string, error)
	// Analyse grades one call for each step.
	Analyse(Plan, []Call) Analysis
}

// Analysis is an experiment's result. It can also be encoded as JSON.
type Analysis interface {
	Describe(io.Writer)
}

// Choices is the part of a plan that the user sets.
type Choices struct {
	Experiment string   `json:"experiment"`
	Models     []string `json:"models"`
	Rounds     int      `json:"rounds"`
	chat.Settings
}

// Plan is all that must be fixed before the first call.
type Plan struct {
	Choices
	Budget     Budget     `json:"budget"`
	Thresholds Thresholds `json:"thresholds,omitzero"`
	Cases      []Case     `json:"cases"`
}

// Budget is the most requests that a run makes.
type Budget struct {
	Calls   int `json:"calls"`
	Reserve int `json:"discovery_reserve"`
}

// Thresholds are the least counts that make a finding.
type Thresholds struct {
	Consistent int `json:"answers_to_be_consistent"`
	Misses     int `json:"misses_for_a_hotspot"`
	Models     int `json:"models_for_a_hotspot"`
}

// Case is a question, and the answer that is expected.
type Case struct {
	Name    string   `json:"name"`
	Prompts []Prompt `json:"prompts"`
	Fields  []Field  `json:"fields"`
}

// Prompt is registered by its digest.
type Prompt struct {
	Name   string        `json:"name"`
	Digest envelope.Hash `json:"digest"`
	Text   string        `json:"-"`
}

// NewPrompt computes the digest.
func NewPrompt(name, text string) Prompt { return Prompt{name, envelope.HashOf([]byte(text)), text} }

// Step is one planned call.
type Step struct {
	Round  int    `json:"round"`
	Case   string `json:"case"`
	Prompt string `json:"prompt"`
	Model  string `json:"model"`
}

// The limits of a user's choices.
const (
	maxRounds    = 20
	maxModelName = 200
	maxTokens    = 32768
)

// NewPlan gives the same plan for the same choices, for as long as the experiment's cases stay the same.
func NewPlan(e Experiment, c Choices) (Plan, error) {
	if err := c.check(); err != nil {
		return Plan{}, err
	}
	cases, thresholds, err := e.Design(c.Models)
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Choices: c, Thresholds: thresholds, Cases: cases}
	p.Budget = Budget{Calls: len(e.Steps(p)), Reserve: reserveFor(c.Models)}
	return p, nil
}

func (c Choices) check() error {
	switch {
	case c.Rounds < 2 || c.Rounds > maxRounds:
		return refusal.Usage.New("the rounds must be from 2 to %d", maxRounds)
	case c.MaxTokens < 1 || c.MaxTokens > maxTokens:
		return refusal.Usage.New("the most tokens of an answer must be from 1 to %d", maxTokens)
	case c.Temperature != nil && !(*c.Temperature >= 0 && *c.Temperature <= 2): //nolint:staticcheck // as it stands, it refuses NaN
		return refusal.Usage.New("the temperature must be from 0 to 2")
	case slices.ContainsFunc(c.Models, badName):
		return refusal.Usage.New("a model's name must be 1 to %d bytes of plain text", maxModelName)
	}
	return nil
}

func badName(model string) bool {
	return strings.TrimSpace(model) == "" || len(model) > maxModelName || inert.Line(model) != model
}

// Hash covers the plan's compact JSON, so that it does not depend on how a file was saved.
func (p Plan) Hash() envelope.Hash { return hashOf(p) }

func hashOf[T Plan | Case](part T) envelope.Hash {
	compact, _ := json.Marshal(part) // it holds nothing that JSON cannot
	return envelope.HashOf(compact)
}

// Case returns the case that a step names.
func (p Plan) Case(s Step) Case {
	return p.Cases[slices.IndexFunc(p.Cases, func(c Case) bool { return c.Name == s.Case })]
}

// Text returns the registered prompt that a step names. A plan that was read from a file has only digests.
func (p Plan) Text(s Step) string {
	prompts := p.Case(s).Prompts
	return prompts[slices.IndexFunc(prompts, func(prompt Prompt) bool { return prompt.Name == s.Prompt })].Text
}
