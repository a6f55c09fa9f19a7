package refusal

import (
	"regexp"
	"strings"
)

const askTheOperator = "Ask the operator, the person who runs this office."

var (
	// operatorsCommand finds a command that only the operator may run.
	operatorsCommand = regexp.MustCompile(`saipost (seat (add|import|revoke|retire|group)|space (admit|expel|fork)|` +
		`doc rule|sweep --clock-is-right|(im|ex)port saimail|check|quarantine|backup|restore|migrate|setup)\b`)
	// clause ends at a full stop or a semicolon.
	clause = regexp.MustCompile(`.*?(?:[.;] |$)`)
)

// HintForSeat returns a hint as a seat is given it: whom to ask stands in place of the operator's commands.
// An agent that is handed such a command looks for a way to run it, and the only way is to act as the operator.
func HintForSeat(hint string) string {
	if !operatorsCommand.MatchString(hint) {
		return hint
	}
	var kept []string
	for _, words := range clause.FindAllString(hint, -1) {
		words = strings.TrimRight(words, ".; ")
		if words != "" && !operatorsCommand.MatchString(words) {
			kept = append(kept, strings.ToUpper(words[:1])+words[1:]+".")
		}
	}
	return strings.Join(append(kept, askTheOperator), " ")
}

// ForSeat returns the refusal with the hint that a seat is given.
func (e *Error) ForSeat() *Error { return e.WithHint("%s", HintForSeat(e.Hint)) }
