package standing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func observed(checkers ...string) *world {
	w := about(OperationalObservation, "it is up")
	w.offer(ExecutionEvidence, "log", Supports, "ann", checkers...)
	return w
}

func proved(checkers ...string) *world {
	w := about(ExactMachineCheckable, "it compiles")
	w.offer(DeterministicVerification, "proof", Supports, "ann", checkers...)
	return w
}

func reported(firstBy, second, secondBy string) *world {
	w := about(ExternalReport, "it rained")
	w.offer(ExternalSource, "news", Supports, firstBy, "bob")
	w.offer(ExternalSource, second, Supports, secondBy, "bob")
	return w
}

func disproved(checkers ...string) *world {
	w := proved()
	w.offer(DeterministicVerification, "disproof", Contradicts, "dan", checkers...)
	return w
}

func (w *world) then(change func(w *world)) *world {
	change(w)
	return w
}

type trial struct {
	name  string
	world *world
	want  Status
	shown Reason
}

// hostileCases are the rows of the table in spec/standing.md.
func hostileCases() []trial {
	return []trial{
		{"self-check", observed("ann", "sam"), Conjectured, selfCheck},
		{"one key under two names", observed("mask").then(func(w *world) { w.alias("mask", "sam", "far") }), Conjectured, selfCheck},
		{"check from the claim's own group", observed("kin"), Conjectured, selfCheck},
		{"withdraw, then check", observed("bob").then(func(w *world) {
			w.claims["c"].Assertions = append(w.claims["c"].Assertions, Assertion{Act: Act{Seat: "bob", Withdrawn: true}})
		}), Conjectured, selfCheck},
		{"repeated check", proved("bob", "bob"), Supported, tooFewChecks},
		{"many seats of one group", proved("east1", "east2"), Supported, tooFewChecks},
		{"two checks of different bytes", proved("bob").then(func(w *world) { w.offer(DeterministicVerification, "more", Supports, "ann", "cat") }), Supported, tooFewChecks},
		{"copied report", reported("east1", "news", "west"), Conjectured, tooFewOrigins},
		{"two reports from one group", reported("east1", "more", "east2"), Conjectured, tooFewOrigins},
		{"one key in two groups", reported("west", "more", "mask").then(func(w *world) { w.alias("mask", "west", "far") }), Conjectured, tooFewOrigins},
		{"report from no group", reported("west", "more", "cat"), Conjectured, noOrigin},
		{"evidence that picks its own subject", about(ExactMachineCheckable, inlineClaim+"616263").then(func(w *world) {
			w.offer(DeterministicVerification, strings.Replace(attestation, `"schema"`, `"subject_hex":"78","schema"`, 1), Contradicts, "dan")
		}), Conjectured, evidenceNotInForm},
		{"checked evidence relinked to another claim", observed().then(func(w *world) {
			w.assert("d", OperationalObservation, "it is down", "ann")
			w.link("v1", Supports, "d", "ann", "bob", "cat")
		}), Conjectured, unchecked},
		{"evidence labelled a ratification", observed("bob").then(func(w *world) { w.evidence["v1"].Kind = HumanRatification }), Conjectured, onlyALabel},
		{"ratification by an agent", observed().then(func(w *world) { w.ratify("bob") }), Conjectured, notApprover},
		{"ratification above its ceiling", proved().then(func(w *world) { w.ratify("boss") }), Conjectured, noCeiling},
		{"hypothesis checked twice", proved("bob", "cat").then(func(w *world) { w.claims["c"].Hypothesis = true }), Supported, hypothesis},
		{"bare invalidation", observed("bob").then(func(w *world) { w.link("x", Invalidates, "v1", "dan") }), Supported, noAuthority},
		{"invalidated bytes under a new id", observed().then(func(w *world) {
			w.link("x", Invalidates, "v1", "boss")
			w.offer(ExecutionEvidence, "log", Supports, "ann", "bob")
		}), Conjectured, invalidated},
		{"invalidating the objection", proved("bob", "cat").then(func(w *world) {
			w.link("x", Invalidates, w.offer(DeterministicVerification, "disproof", Contradicts, "dan").Source, "ann")
		}), Supported, noAuthority},
		{"ratifying in advance", proved("bob", "cat").then(func(w *world) {
			w.ratify("boss")
			w.offer(ModelSelfReport, "doubt", Contradicts, "dan")
		}), Supported, contradicted},
		{"self-checked contradiction", disproved("dan", "bob"), Conjectured, authorsCheck},
		{"supersession by a stranger", observed("bob").then(func(w *world) {
			w.link(w.assert("d", OperationalObservation, "it is down", "dan").ID, Supersedes, "c", "dan")
		}), Supported, noAuthority},
		{"lone writer satisfying v1", anchoredEvent(), Conjectured, unchecked},
		{"lone writer satisfying v3", twoBound(), Conjectured, unchecked},
	}
}

func TestHostileCases(t *testing.T) {
	_, table, _ := strings.Cut(string(testrig.Read(t, testrig.Repository("spec/standing.md"))), "## Hostile cases")
	cases := hostileCases()
	testrig.Equal(t, "rows in the spec", strings.Count(table, "` |\n"), len(cases))
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			testrig.Equal(t, "currentness", c.world.expect(t, v5, c.want, c.shown).Currentness, Current)
			_, row, _ := strings.Cut(table, "\n| "+c.name+" |")
			if row, _, _ = strings.Cut(row, "\n"); !strings.HasSuffix(row, fmt.Sprintf("| %s | `%s` |", c.want, c.shown)) {
				t.Fatalf("the spec says %q", row)
			}
		})
	}
}
