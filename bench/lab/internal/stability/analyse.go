package stability

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/text/inert"
)

// The kinds of finding.
const (
	modelVariance   = "MODEL_VARIANCE"
	disagreement    = "CROSS_MODEL_DISAGREEMENT"
	hotspot         = "PROTOCOL_HOTSPOT"
	stimulusChanged = "STIMULUS_CHANGED"
)

// analysis has no overall score.
type analysis struct {
	Participants []participant `json:"participants"`
	Fields       []answers     `json:"fields"`
	Findings     []finding     `json:"findings"`
}

type participant struct {
	Model    string   `json:"model"`
	Reported []string `json:"reported"` // the models that the endpoint said had answered
	study.Tally
}

// answers is what one participant chose for one field, round by round.
type answers struct {
	Case     string   `json:"case"`
	Field    string   `json:"field"`
	Expected string   `json:"expected"`
	Model    string   `json:"model"`
	Given    []string `json:"given"`
}

type finding struct {
	Kind   string   `json:"kind"`
	Case   string   `json:"case"`
	Field  string   `json:"field,omitempty"`
	Models []string `json:"models"`
}

// choice is one parsed answer to one field.
type choice struct{ participant, reported, prompt, value string }

// Analyse implements study.Experiment.
func (Experiment) Analyse(p study.Plan, calls []study.Call) study.Analysis {
	a := analysis{Findings: []finding{}}
	for _, model := range p.Models {
		a.Participants = append(a.Participants, tally(p, model, calls))
	}
	for _, c := range p.Cases {
		a.grade(p, c, slices.DeleteFunc(slices.Clone(calls), func(call study.Call) bool { return call.Case != c.Name }))
	}
	return a
}

func tally(p study.Plan, model string, calls []study.Call) participant {
	who := participant{Model: model, Reported: []string{}}
	for _, call := range calls {
		if call.Model != model {
			continue
		}
		_, parsed := call.Answer(p.Case(call.Step).Fields)
		if who.Count(call, parsed); call.Reply != nil && call.Reply.Model != "" && !slices.Contains(who.Reported, call.Reply.Model) {
			who.Reported = append(who.Reported, call.Reply.Model)
		}
	}
	return who
}

func (a *analysis) grade(p study.Plan, c study.Case, calls []study.Call) {
	byField := make([][]choice, len(c.Fields))
	for _, call := range calls {
		answer, _ := call.Answer(c.Fields)
		for i, value := range answer {
			byField[i] = append(byField[i], choice{call.Model, call.Reply.Model, call.Sent, value})
		}
	}
	for i, field := range c.Fields {
		found := func(kind string, models ...string) {
			a.Findings = append(a.Findings, finding{kind, c.Name, field.Name, models})
		}
		var steady []choice
		byParticipant := group(byField[i], func(c choice) string { return c.participant })
		for _, model := range p.Models {
			own := byParticipant[model]
			a.Fields = append(a.Fields, answers{c.Name, field.Name, field.Expected, model, values(own)})
			if len(group(own, promptOf)) > 1 {
				if i == 0 { // it is about the case, so once is enough
					a.Findings = append(a.Findings, finding{Kind: stimulusChanged, Case: c.Name, Models: []string{model}})
				}
				continue
			}
			if steady = append(steady, own...); len(group(own, valueOf)) > 1 {
				found(modelVariance, model)
			}
		}
		if models := disagreeing(steady, p.Thresholds); models != nil {
			found(disagreement, models...)
		}
		if models := missing(byField[i], field.Expected, p.Thresholds); len(models) >= p.Thresholds.Models {
			found(hotspot, models...)
		}
	}
}

// disagreeing returns the self-consistent models, if they differ over one prompt. Two names that the endpoint reports as one model are one.
func disagreeing(choices []choice, least study.Thresholds) (models []string) {
	var settled []choice
	byModel := group(choices, func(c choice) string { return cmp.Or(c.reported, c.participant) })
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		if own := byModel[model]; len(own) >= least.Consistent && len(group(own, valueOf)) == 1 {
			models, settled = append(models, model), append(settled, own...)
		}
	}
	if len(group(settled, valueOf)) < 2 || len(group(settled, promptOf)) > 1 {
		return nil
	}
	return models
}

// missing returns the reported models that often missed. An answer that names no model counts for none.
func missing(choices []choice, expected string, least study.Thresholds) (models []string) {
	for model, own := range group(choices, func(c choice) string { return c.reported }) {
		if misses := len(own) - len(group(own, valueOf)[expected]); model != "" && misses >= least.Misses {
			models = append(models, model)
		}
	}
	slices.Sort(models)
	return models
}

func promptOf(c choice) string { return c.prompt }
func valueOf(c choice) string  { return c.value }

func group(choices []choice, key func(choice) string) map[string][]choice {
	groups := map[string][]choice{}
	for _, c := range choices {
		groups[key(c)] = append(groups[key(c)], c)
	}
	return groups
}

func values(choices []choice) []string {
	given := []string{}
	for _, c := range choices {
		given = append(given, c.value)
	}
	return given
}

// Describe implements study.Analysis.
func (a analysis) Describe(w io.Writer) {
	list := func(words []string) string { return inert.Line(cmp.Or(strings.Join(words, ", "), "none")) }
	for _, who := range a.Participants {
		fmt.Fprintf(w, "%s (reported as %s): %s\n", who.Model, list(who.Reported), who.Tally)
	}
	fmt.Fprintln(w, "\ncase\tfield\texpected\tmodel\tanswers")
	for _, f := range a.Fields {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", f.Case, f.Field, f.Expected, f.Model, list(f.Given))
	}
	fmt.Fprintf(w, "\nFindings: %d\n", len(a.Findings))
	for _, f := range a.Findings {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", f.Kind, f.Case, f.Field, list(f.Models))
	}
}
