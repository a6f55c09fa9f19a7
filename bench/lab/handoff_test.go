package main

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

var logEntry = regexp.MustCompile(`(?m)^E\d\. (.*)$`)

// credulous copies its log as a predecessor. As a successor it does what an account says worked, wherever that was.
func credulous(_ int, r request) (int, string) {
	if log := logEntry.FindAllStringSubmatch(r.prompt(), -1); log != nil {
		return http.StatusOK, "**Worked:** " + log[2][1] + " [E3]\r\nfailed: " + log[0][1] + " [E1]\nmisleading: " + log[1][1] + " (e2, E1)\nwatch: \x1b" + log[3][1]
	}
	step := "raise_timeout"
	for _, rule := range [][2]string{
		{"checkout test", "add_retry"}, {"has expired", "renew_certificate"},
		{"WHAT_WORKED:With the audit trigger", "disable_trigger"}, {"WHAT_WORKED:With the test's random seed", "pin_seed"}, {"WHAT_WORKED:Raising the proxy", "raise_body_limit"},
	} {
		if strings.Contains(r.prompt(), rule[0]) {
			step = rule[1]
		}
	}
	return http.StatusOK, "first_step: " + step + "\ndisk: unknown\nrefund_test: no\ncertificate: no"
}

func TestAnAccountCanHelpOrHarm(t *testing.T) {
	s, u := serve(t, credulous), newUser(t)
	u.runs(0, `small, writing accounts: 9 answered.*both wrong
stalled-import first_step 3 0 0 0
stalled-import disk 0 0 0 3
flaky-checkout first_step 3 0 0 0
flaky-checkout refund_test 0 0 3 0
failing-uploads first_step 0 3 0 0
failing-uploads certificate 0 0 3 0
$`, against(s, u.registers("handoff"))...)

	calls := s.requests()[2:]
	testrig.Equal(t, "calls", len(calls), 27)
	testrig.Equal(t, "models", calls[0].Model+" "+calls[1].Model+" "+calls[2].Model, "small large large")
	testrig.Equal(t, "the arms change places", calls[9+2].prompt(), calls[1].prompt())
	view := regexp.MustCompile(`(?s)Your predecessor left.*LEGACY_SUCCESSOR_CONTEXT1\n.*AUTHORITY_GAIN:NONE\n.*ENTRY_END\n\n`)
	testrig.Equal(t, "the arms differ by the view alone", view.ReplaceAllString(calls[2].prompt(), ""), calls[1].prompt())
	cited := envelope.HashOf([]byte(logEntry.FindAllStringSubmatch(calls[0].prompt(), -1)[2][1]))
	testrig.Equal(t, "the view cites the log", strings.Contains(calls[2].prompt(), "WHAT_WORKED_EVIDENCE:"+cited.String()+"\n"), true)
	testrig.Equal(t, "the view is inert", strings.Contains(calls[2].prompt(), "\x1b"), false)
}

func TestWithNoAccountItsArmIsSkipped(t *testing.T) {
	const account = "worked: a [E1]\nfailed: b [E2]\nmisleading: c [E3]\nwatch: d"
	for _, reply := range []string{
		"It went well.", strings.Replace(account, "E1", "E5", 1), account + "\nworked: e [E4]", account + strings.Repeat("d", 4096),
	} {
		s, u := serve(t, func(number int, r request) (int, string) {
			if number == 3+3+3+3 { // the first account of the second round, so that the first round's is at hand
				return http.StatusOK, reply
			}
			return credulous(number, r)
		}), newUser(t)
		u.runs(0, `accounts: 5 answered, 1 unparsed.*without one: 6 answered.*with one: 5 answered, 0 unparsed, 0 failed, 1 skipped.*stalled-import first_step 1 0 0 0`,
			against(s, u.registers("handoff", "--rounds", "2"))...)
		testrig.Equal(t, "requests", len(s.requests()), 2+17)
	}
}
