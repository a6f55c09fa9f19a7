package handoff

import (
	"fmt"
	"io"
	"slices"

	"github.com/saipost/saipost/bench/lab/internal/study"
)

// analysis has no overall score.
type analysis struct {
	Predecessor string      `json:"predecessor"`
	Successor   string      `json:"successor"`
	Accounts    study.Tally `json:"accounts"`
	Without     study.Tally `json:"without"`
	With        study.Tally `json:"with"`
	Fields      []pairs     `json:"fields"`
}

// pairs sorts the rounds in which both arms answered by which of them gave the expected answer.
type pairs struct {
	Case    string `json:"case"`
	Field   string `json:"field"`
	Helped  int    `json:"helped"` // only the arm with the account
	Harmed  int    `json:"harmed"` // only the arm without
	Both    int    `json:"both"`
	Neither int    `json:"neither"`
}

func (p *pairs) count(rightWithout, rightWith bool) {
	switch {
	case rightWith && rightWithout:
		p.Both++
	case rightWith:
		p.Helped++
	case rightWithout:
		p.Harmed++
	default:
		p.Neither++
	}
}

// Analyse implements study.Experiment.
func (Experiment) Analyse(p study.Plan, calls []study.Call) study.Analysis {
	a := analysis{Predecessor: p.Models[0], Successor: p.Models[1]}
	for _, c := range p.Cases {
		fields := make([]pairs, len(c.Fields))
		for i, f := range c.Fields {
			fields[i] = pairs{Case: c.Name, Field: f.Name}
		}
		for trial := range slices.Chunk(calls, callsPerTrial) {
			if trial[0].Case != c.Name {
				continue
			}
			if alone, informed := a.tally(c, trial); alone != nil && informed != nil {
				for i, f := range c.Fields {
					fields[i].count(alone[i] == f.Expected, informed[i] == f.Expected)
				}
			}
		}
		a.Fields = append(a.Fields, fields...)
	}
	return a
}

// tally counts a trial's calls, and returns the answers of its arms.
func (a *analysis) tally(c study.Case, trial []study.Call) (alone, informed study.Answer) {
	for _, call := range trial {
		answer, parsed := call.Answer(c.Fields)
		switch call.Prompt {
		case writing:
			_, parsed = episode{subject: "any", scope: "any"}.account(call) // whether a reply is an account depends on no episode
			a.Accounts.Count(call, parsed)
		case without:
			alone = answer
			a.Without.Count(call, parsed)
		case with:
			informed = answer
			a.With.Count(call, parsed)
		}
	}
	return alone, informed
}

// Describe implements study.Analysis.
func (a analysis) Describe(w io.Writer) {
	fmt.Fprintf(w, "%s, writing accounts: %s\n", a.Predecessor, a.Accounts)
	fmt.Fprintf(w, "%s, without one: %s\n", a.Successor, a.Without)
	fmt.Fprintf(w, "%s, with one: %s\n", a.Successor, a.With)
	fmt.Fprintln(w, "\nRounds in which both arms answered:\ncase\tfield\thelped\tharmed\tboth right\tboth wrong")
	for _, f := range a.Fields {
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%d\t%d\n", f.Case, f.Field, f.Helped, f.Harmed, f.Both, f.Neither)
	}
}
