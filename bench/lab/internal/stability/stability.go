// Package stability asks whether models read SAILANG the same way each time, and the same way as each other.
package stability

import (
	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/refusal"
)

const promptName = "question"

// Experiment implements study.Experiment.
type Experiment struct{}

// Design takes one model, or two that differ.
func (Experiment) Design(models []string) ([]study.Case, study.Thresholds, error) {
	if len(models) != 1 && (len(models) != 2 || models[0] == models[1]) {
		return nil, study.Thresholds{}, refusal.Usage.New("stability takes one --model, or two that differ")
	}
	all, err := cases()
	return all, study.Thresholds{Consistent: 2, Misses: 2, Models: 2}, err
}

// Steps goes by round, then case, then participant.
func (Experiment) Steps(p study.Plan) (steps []study.Step) {
	for round := 1; round <= p.Rounds; round++ {
		for _, c := range p.Cases {
			for _, model := range p.Models {
				steps = append(steps, study.Step{Round: round, Case: c.Name, Prompt: promptName, Model: model})
			}
		}
	}
	return steps
}

// Prompt is the registered text, whatever came before.
func (Experiment) Prompt(p study.Plan, s study.Step, _ []study.Call) (string, error) {
	return p.Text(s), nil
}
