package stability

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/bench/lab/internal/chat"
	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// played makes a participant's calls from one letter each: x is the expected answer, y and z are others,
// a capital had another prompt, ? is unparsed, ! failed, and - was skipped.
func played(model, reported, letters string) (calls []study.Call) {
	for _, letter := range strings.Split(letters, "") {
		call := study.Call{Step: study.Step{Case: "c", Model: model}, Sent: "the prompt"}
		if letter != strings.ToLower(letter) {
			call.Sent = "another"
		}
		if letter == "!" {
			call.Error = refusal.Usage.New("failed")
		} else if letter != "-" {
			call.Reply = &chat.Reply{Model: reported, Text: "f: " + letter}
		}
		calls = append(calls, call)
	}
	return calls
}

func analysed(t *testing.T, calls []study.Call) analysis {
	p := study.Plan{Choices: study.Choices{Models: []string{"a", "b"}}, Cases: []study.Case{{Name: "c", Fields: []study.Field{{Name: "f", Choices: []string{"x", "y", "z"}, Expected: "x"}}}}}
	var err error
	_, p.Thresholds, err = Experiment{}.Design(p.Models)
	testrig.Must(t, err)
	return Experiment{}.Analyse(p, calls).(analysis)
}

func TestEachFindingHasItsThreshold(t *testing.T) {
	for _, c := range []struct{ a, b, bReported, want string }{
		{"xxx", "xxx", "B", ""},
		{"xxy", "xxx", "B", "MODEL_VARIANCE a"},
		{"xxx", "yyy", "B", "CROSS_MODEL_DISAGREEMENT A B"},
		{"xx-", "yy?", "B", "CROSS_MODEL_DISAGREEMENT A B"},
		{"xxx", "y?!", "B", ""},
		{"xxx", "yyz", "B", "MODEL_VARIANCE b"},
		{"xxx", "yyy", "A", ""},
		{"xxx", "yyy", "", "CROSS_MODEL_DISAGREEMENT A b"},
		{"yyy", "yyy", "B", "PROTOCOL_HOTSPOT A B"},
		{"yyy", "zz-", "B", "CROSS_MODEL_DISAGREEMENT A B; PROTOCOL_HOTSPOT A B"},
		{"yzx", "yy!", "B", "MODEL_VARIANCE a; PROTOCOL_HOTSPOT A B"},
		{"yyy", "yxx", "B", "MODEL_VARIANCE b"},
		{"yyy", "yyy", "A", ""},
		{"yyy", "yyy", "", ""},
		{"xxY", "xxx", "B", "STIMULUS_CHANGED a"},
		{"xxx", "YYY", "B", ""},
		{"???", "!!-", "B", ""},
	} {
		var found []string
		for _, f := range analysed(t, append(played("a", "A", c.a), played("b", c.bReported, c.b)...)).Findings {
			found = append(found, f.Kind+" "+strings.Join(f.Models, " "))
		}
		testrig.Equal(t, c.a+" and "+c.b+" as "+c.bReported, strings.Join(found, "; "), c.want)
	}
}

func TestWhatWasNotAnsweredIsTalliedApart(t *testing.T) {
	testrig.Equal(t, "tally", analysed(t, played("a", "A", "x??!!!----")).Participants[0].Tally, study.Tally{Answered: 1, Unparsed: 2, Errors: 3, Skipped: 4})
}
