// Package handoff asks what a legacy account, written by one model, does to the answers of the model that takes over.
package handoff

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/refusal"
)

// The prompts of a case: the predecessor's, and the successor's two arms.
const (
	writing = "account"
	without = "without"
	with    = "with"
)

// callsPerTrial is one call for each of those.
const callsPerTrial = 3

// Experiment implements study.Experiment.
type Experiment struct{}

// Design takes the predecessor, then the successor.
func (Experiment) Design(models []string) (cases []study.Case, _ study.Thresholds, _ error) {
	if len(models) != 2 {
		return nil, study.Thresholds{}, refusal.Usage.New("handoff takes --model twice: the predecessor, then the successor")
	}
	for _, e := range episodes {
		cases = append(cases, e.asCase())
	}
	return cases, study.Thresholds{}, nil
}

// Steps has a new account written in each round, and the arms take turns to go first.
func (Experiment) Steps(p study.Plan) (steps []study.Step) {
	arms := []string{without, with}
	for round := 1; round <= p.Rounds; round++ {
		for _, c := range p.Cases {
			steps = append(steps, study.Step{Round: round, Case: c.Name, Prompt: writing, Model: p.Models[0]})
			for _, arm := range arms {
				steps = append(steps, study.Step{Round: round, Case: c.Name, Prompt: arm, Model: p.Models[1]})
			}
		}
		slices.Reverse(arms)
	}
	return steps
}

// Prompt skips the arm with an account if this round gave none.
func (Experiment) Prompt(p study.Plan, s study.Step, earlier []study.Call) (string, error) {
	if s.Prompt != with {
		return p.Text(s), nil
	}
	e := episodeOf(s.Case)
	packet, ok := e.account(earlier[len(earlier)/callsPerTrial*callsPerTrial])
	if !ok {
		return "", nil
	}
	view, err := e.view(packet)
	return strings.Replace(p.Text(s), e.slot(), view, 1), err
}

func episodeOf(subject string) episode {
	return episodes[slices.IndexFunc(episodes, func(e episode) bool { return e.subject == subject })]
}
