package main

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

func TestStabilityMakesTheRegisteredCallsInOrder(t *testing.T) {
	s := serve(t, func(number int, r request) (int, string) {
		text := strings.Replace(soundReading, "neither", "second", 1) + "Your key is " + secret
		if r.Model == "large" {
			text = strings.Replace(text, "defer", "open", 1)
		} else if number == 3 {
			text = strings.Replace(text, "verified: no", "verified: yes", 1)
		}
		return http.StatusOK, text
	})
	u := newUser(t)
	folder := u.registers("stability", "--temperature", "0")
	t.Setenv("LAB_KEY", secret)
	shown := u.runs(0, `240 tokens in and 24 out.*small \(reported as small-v2\): 12 answered, 0 unparsed.*Findings: 3
MODEL_VARIANCE unverified-fact verified small
CROSS_MODEL_DISAGREEMENT open-or-defer action large-v2, small-v2
PROTOCOL_HOTSPOT contradiction proved large-v2, small-v2
$`, "run", folder, "--endpoint", s.url, "--secret-env", "LAB_KEY")

	plan, err := study.Folder(folder).Registered()
	testrig.Must(t, err)
	testrig.Equal(t, "budget", plan.Budget, study.Budget{Calls: 24, Reserve: 5})
	testrig.Equal(t, "requests, with a probe of each model", len(s.requests()), 26)
	for i, r := range s.requests()[2:] {
		testrig.Equal(t, "model", r.Model, plan.Models[i%2])
		testrig.Equal(t, "prompt", envelope.HashOf([]byte(r.prompt())), plan.Cases[i/2%4].Prompts[0].Digest)
		testrig.Equal(t, "settings", r.Limit == 2048 && *r.Temperature == 0, true)
		testrig.Equal(t, "authorization", r.authorization, "Bearer "+secret)
	}
	testrig.Equal(t, "files with the secret", len(testrig.FilesHolding(t, folder, []byte(secret))), 0)

	u.runs(1, "ALREADY_RUN", against(s, folder)...)
	testrig.Equal(t, "the report, graded again", u.runs(0, "", "report", folder), shown)
	u.runs(0, `"credential":{"source":"variable","handle":"LAB_KEY","backend":"environment"}.*"discovery_calls":2.*"kind":"MODEL_VARIANCE"`, "report", folder, "--json")
	testrig.Equal(t, "requests since", len(s.requests()), 26)
}

func TestADryRunCallsNothingAndReadsNoSecret(t *testing.T) {
	s, u := serve(t, sound), newUser(t)
	for experiment, want := range map[string]string{"stability": `SAIL1.*\n24\. round 3, contradiction`, "handoff": `the view of.*\n27\. round 3`} {
		folder := u.registers(experiment)
		u.runs(0, want, "run", folder, "--dry-run")
		u.runs(0, "nothing was called", "run", folder, "--dry-run", "--endpoint", s.url, "--secret-env", "LAB_KEY_THAT_IS_NOT_SET")
		u.runs(1, "NOT_RUN", "report", folder)
	}
	testrig.Equal(t, "requests", len(s.requests()), 0)
}

func TestNothingIsCalledThatDiffersFromTheRegistration(t *testing.T) {
	s, u := serve(t, sound), newUser(t)
	for want, change := range map[string]func(*study.Plan){
		"case absent-evidence": func(p *study.Plan) { p.Cases[1].Prompts[0] = study.NewPrompt("question", "an older prompt") },
		"case contradiction":   func(p *study.Plan) { p.Cases[3].Fields[1].Expected = "second" },
		"set of cases":         func(p *study.Plan) { p.Cases = p.Cases[:3] },
		"budget":               func(p *study.Plan) { p.Budget.Calls++ },
		"set of thresholds":    func(p *study.Plan) { p.Thresholds.Misses = 1 },
	} {
		plan, err := study.Folder(u.registers("stability")).Registered()
		testrig.Must(t, err)
		change(&plan)
		folder := t.TempDir()
		testrig.Must(t, study.Folder(folder).Register(plan))
		u.runs(1, "REGISTRATION_CHANGED: this program's "+want, against(s, folder)...)
	}
	folder := u.registers("stability")
	u.runs(0, "at most 24 calls", "register", "Stability", folder, "--model", "small, large")
	u.runs(1, "ALREADY_REGISTERED", "register", "stability", folder, "--model", "small")
	file := filepath.Join(folder, "registration.json")
	registered := testrig.Read(t, file)
	for from, to := range map[string]string{`"rounds": 3`: `"rounds": 4`, `"rounds"`: `"note": 1, "rounds"`, `"hash"`: `hash`} {
		testrig.Write(t, file, bytes.Replace(registered, []byte(from), []byte(to), 1))
		u.runs(1, "REGISTRATION_CHANGED", against(s, folder)...)
	}
	u.runs(1, "NOT_REGISTERED", against(s, t.TempDir())...)
	testrig.Equal(t, "requests", len(s.requests()), 0)
}

func TestResultsMayBeSavedAgainOrTornButNotRearranged(t *testing.T) {
	u := newUser(t)
	folder := u.registers("stability")
	shown := u.runs(0, "Findings: 0", against(serve(t, sound), folder)...)
	results := filepath.Join(folder, "results.jsonl")
	written := testrig.Read(t, results)
	for _, file := range []string{results, filepath.Join(folder, "registration.json")} {
		testrig.Write(t, file, append([]byte("\ufeff"), bytes.ReplaceAll(testrig.Read(t, file), []byte("\n"), []byte("\r\n\r\n"))...))
	}
	testrig.Equal(t, "after an editor", u.runs(0, "", "report", folder), shown)

	testrig.Write(t, results, written[:len(written)-20])
	u.runs(0, "large-v2.: 11 answered, 0 unparsed, 0 failed, 1 skipped", "report", folder)
	lines := bytes.SplitAfter(written, []byte("\n"))
	for _, damaged := range [][][]byte{nil, {lines[1]}, {lines[0], lines[2]}, {written, lines[1]}} {
		testrig.Write(t, results, bytes.Join(damaged, nil))
		u.runs(1, "BAD_RESULTS", "report", folder)
	}
	other := u.registers("stability", "--rounds", "4")
	testrig.Write(t, filepath.Join(other, "results.jsonl"), written)
	u.runs(1, "REGISTRATION_CHANGED: the results are those of", "report", other)
}

func TestDiscoveryFindsMistakesBeforeAnyCase(t *testing.T) {
	u := newUser(t)
	s := serve(t, func(_ int, r request) (int, string) {
		if r.Limit > 0 {
			return http.StatusBadRequest, `{"error":{"message":"Use 'max_completion_tokens' instead.","param":"max_tokens"}}`
		}
		return http.StatusOK, soundReading
	})
	mistyped := t.TempDir()
	u.runs(0, "", "register", "stability", mistyped, "--model", "small,lagre")
	u.runs(1, "CALL_REFUSED: no case was sent.*lagre.*404 Not Found, model_not_found\nNearest names: large", against(s, mistyped)...)
	testrig.Equal(t, "requests", len(s.requests()), 4)

	folder := u.registers("stability")
	u.runs(1, "SECRET_REJECTED", against(serve(t, func(int, request) (int, string) { return http.StatusUnauthorized, "" }), folder)...)
	u.runs(0, "Findings: 0", against(s, folder)...)
	testrig.Equal(t, "the other limit", s.requests()[4+4+23].OtherLimit, 2048)
}

func TestFailuresAreTalliedAndStopARunThatCannotGoOn(t *testing.T) {
	u := newUser(t)
	failing := func(status, from, to int) *server {
		return serve(t, func(number int, _ request) (int, string) {
			if number >= from && number <= to {
				return status, "I would rather not."
			}
			return http.StatusOK, soundReading
		})
	}
	u.runs(0, "11 answered, 1 unparsed, 0 failed.*Findings: 0", against(failing(http.StatusOK, 5, 6), u.registers("stability"))...)
	u.runs(0, "11 answered, 0 unparsed, 1 failed.*Findings: 0", against(failing(http.StatusTooManyRequests, 5, 6), u.registers("stability"))...)
	for status, requests := range map[int]int{http.StatusBadGateway: 7, http.StatusForbidden: 5} {
		s, folder := failing(status, 5, 99), u.registers("stability")
		u.runs(1, "The run has stopped", against(s, folder)...)
		testrig.Equal(t, "requests", len(s.requests()), requests)
		u.runs(0, `1 answered, 0 unparsed, \d failed, \d+ skipped`, "report", folder)
	}

	interrupted, folder := u, u.registers("stability")
	var interrupt context.CancelFunc
	interrupted.ctx, interrupt = context.WithCancel(t.Context())
	defer interrupt()
	s := serve(t, func(number int, _ request) (int, string) {
		if number == 5 {
			interrupt()
		}
		return http.StatusOK, soundReading
	})
	interrupted.runs(1, "lab: INTERRUPTED", against(s, folder)...)
	u.runs(0, "large-v2.: 1 answered, 0 unparsed, 0 failed, 11 skipped", "report", folder)
}

func TestNothingIsAssumed(t *testing.T) {
	s, u := serve(t, sound), newUser(t)
	folder, unused := u.registers("stability"), filepath.Join(t.TempDir(), "new")
	for want, args := range map[string][]string{
		"there is no default":     {"run", folder, "--no-secret"},
		"name the secret's":       {"run", folder, "--endpoint", s.url},
		"none of the others":      {"run", folder, "--endpoint", s.url, "--credential", "credential://a/b", "--secret-env", "LAB_KEY"},
		"--timeout must":          append(against(s, folder), "--timeout", "0"),
		"stability and handoff":   {"register", "drift", unused, "--model", "small"},
		"takes one --model":       {"register", "stability", unused},
		"two that differ":         {"register", "stability", unused, "--model", "small,small"},
		"then the successor":      {"register", "handoff", unused, "--model", "small"},
		"rounds must":             {"register", "stability", unused, "--model", "small", "--rounds", "1"},
		"temperature must":        {"register", "stability", unused, "--model", "small", "--temperature", "NaN"},
		"most tokens":             {"register", "stability", unused, "--model", "small", "--max-tokens", "0"},
		"plain text":              {"register", "stability", unused, "--model", "small\x1b[2J"},
		"store, status or delete": {"credential", "sotre"},
		"accepts 1 arg":           {"credential", "store", "credential://a/b", secret},
	} {
		u.runs(2, "USAGE.*"+want, args...)
	}
	_, err := os.Stat(unused)
	testrig.Equal(t, "no folder and no request", os.IsNotExist(err) && len(s.requests()) == 0, true)
}
