package standing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// appoint makes approvers of some seats.
func (w *world) appoint(names ...string) *world {
	for _, name := range names {
		seat := w.seats[name]
		seat.Approver = true
		w.seats[name] = seat
	}
	return w
}

// doubted is a claim that would be Settled but for dan's unchecked objection, whose evidence is v2.
func doubted() *world {
	w := proved("bob", "cat").appoint("ann", "sam", "kin")
	w.offer(ModelSelfReport, "doubt", Contradicts, "dan")
	return w
}

// v6Cases are the rows of the table of differences in spec/standing.md.
func v6Cases() map[string]*world {
	return map[string]*world{
		"the promoter ratifies":         observed().appoint("ann").then(func(w *world) { w.ratify("ann") }),
		"the sender ratifies":           observed().appoint("sam").then(func(w *world) { w.ratify("sam") }),
		"the promoter's group ratifies": observed().appoint("kin").then(func(w *world) { w.ratify("kin") }),
		"the sender's key ratifies under another name": observed().then(func(w *world) {
			w.alias("mask", "sam", "far")
			w.appoint("mask").ratify("mask")
		}),
		"an approver ratifies its group's invalidation": observed("bob").appoint("east2").then(func(w *world) {
			w.link("", Invalidates, "v1", "east1").Ratifications = []Act{w.act("east2")}
		}),
		"a check under a revoked key": observed("bob").then(func(w *world) { w.edges["e1"].Checks[0].KeyRevoked = true }),
		"a second check under a revoked key": proved("bob", "cat").then(func(w *world) {
			w.edges["e1"].Checks[1].KeyRevoked = true
		}),
		"a disproof checked under a revoked key": disproved("bob", "cat").then(func(w *world) {
			w.edges["e2"].Checks[0].KeyRevoked = true
		}),
		"a ratification under a revoked key": observed().then(func(w *world) { w.ratify("boss").KeyRevoked = true }),
		"an objection invalidated under a revoked key": doubted().then(func(w *world) {
			w.link("", Invalidates, "v2", "boss").KeyRevoked = true
		}),
		"a ratification after an objection": doubted().then(func(w *world) { w.ratify("boss") }),
		"a party that is an approver invalidates the objection": doubted().then(func(w *world) {
			w.link("", Invalidates, "v2", "kin")
		}),
		"a party that is an approver supersedes the objection": proved("bob", "cat").appoint("ann").then(func(w *world) {
			w.link(w.assert("d", Interpretation, "it does not", "dan").ID, Contradicts, "c", "dan")
			w.link("c", Supersedes, "d", "ann")
		}),
		"the sender invalidates an objection that cites its evidence": proved("bob", "cat").then(func(w *world) {
			w.offer(DeterministicVerification, "cited too", Contradicts, "dan").BroughtBy = "sam"
			w.link("", Invalidates, "v2", "sam")
		}),
		"an objection in another scope": doubted().then(func(w *world) { w.edges["e2"].Scope = "elsewhere" }),
		"an objection from a memory": proved("bob", "cat").then(func(w *world) {
			w.link("m", Contradicts, "c", "dan").SourceState = Current
		}),
	}
}

func TestWhereV6DiffersFromV5(t *testing.T) {
	spec := string(testrig.Read(t, testrig.Repository("spec/standing.md")))
	_, table, _ := strings.Cut(spec, "### Where it differs")
	table, _, _ = strings.Cut(table, "\n#")
	cases := v6Cases()
	testrig.Equal(t, "rows in the spec", strings.Count(table, "` |\n"), len(cases))
	for name, w := range cases {
		t.Run(name, func(t *testing.T) {
			_, row, _ := strings.Cut(table, "\n| "+name+" | ")
			var before, after Status
			var shown string
			_, err := fmt.Sscanf(row, "%s | %s | %s |", &before, &after, &shown)
			testrig.Must(t, err)
			w.expect(t, v5, before)
			w.expect(t, v6, after, Reason(strings.Trim(shown, "`")))
		})
	}
}

func TestV6HoldsAgainstWhatV5Does(t *testing.T) {
	for _, c := range hostileCases() {
		t.Run(c.name, func(t *testing.T) { c.world.expect(t, v6, c.want, c.shown) })
	}
}

func TestWhatClosesADisputeUnderV6(t *testing.T) {
	for name, answer := range map[string]func(*world){
		"its author withdraws it":   func(w *world) { w.edges["e2"].Withdrawn = true },
		"its author invalidates it": func(w *world) { w.link("", Invalidates, "v2", "dan") },
		"an outside approver does":  func(w *world) { w.link("", Invalidates, "v2", "boss") },
		"or ratifies a party's invalidation": func(w *world) {
			w.link("", Invalidates, "v2", "ann").Ratifications = []Act{w.act("boss")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := doubted()
			summary := Explain(w.expect(t, v6, Supported)).Summary
			testrig.Equal(t, "summary", summary, "Claim c is Supported under v6, with 1 open contradiction: DISPUTED by dan.")
			answer(w)
			testrig.Equal(t, "disputers", len(w.expect(t, v6, Settled).DisputedBy), 0)
		})
	}
}

func TestAnOpposingClaimEndsWithItsEvidence(t *testing.T) {
	for seat, want := range map[string]Status{"dan": Settled, "boss": Settled, "bob": Supported, "kin": Supported} {
		t.Run("invalidated by "+seat, func(t *testing.T) {
			w := doubted()
			w.edges["e2"].Withdrawn = true
			w.link(w.assert("d", OperationalObservation, "it does not", "dan").ID, Contradicts, "c", "dan")
			var pieces []string
			for _, bytes := range []string{"one log", "another"} {
				edge := w.offer(ExecutionEvidence, bytes, Supports, "bob")
				edge.Target, pieces = "d", append(pieces, edge.Source)
			}
			w.link("", Invalidates, pieces[0], seat)
			w.expect(t, v6, Supported)
			w.link("", Invalidates, pieces[1], seat)
			w.expect(t, v6, want)
			w.expect(t, v5, Supported)
		})
	}
}

func TestRevokingADisputersKeySettlesNothing(t *testing.T) {
	w := doubted()
	w.edges["e2"].KeyRevoked = true
	w.expect(t, v6, Supported, contradicted)
}

func TestAnIndependentApproverRatifiesUnderV6(t *testing.T) {
	w := observed()
	w.ratify("boss")
	w.expect(t, v6, Supported)
}
