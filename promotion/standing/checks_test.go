package standing

import (
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestWhatMovesAClaimUnderV5(t *testing.T) {
	doubted := func(change func(w *world, doubt *Edge)) *world {
		return proved("bob", "cat").then(func(w *world) {
			change(w, w.link(w.assert("d", Interpretation, "no", "dan").ID, Contradicts, "c", "dan"))
		})
	}
	struck := func(seat string, change func(w *world, strike *Edge)) *world {
		return observed("bob").then(func(w *world) { change(w, w.link("x", Invalidates, "v1", seat)) })
	}
	asIs := func(*world, *Edge) {}
	for _, c := range []trial{
		{"nothing", about(HumanJudgment, "good"), Conjectured, noSupport},
		{"one check", observed("bob"), Supported, ""},
		{"the operator's check", observed("").then(func(w *world) { w.claims["c"].Assertions[0].Sender = "" }), Supported, ""},
		{"a withdrawn check", observed("bob").then(func(w *world) { w.edges["e1"].Checks[0].Withdrawn = true }), Conjectured, withdrawn},
		{"a withdrawn edge", observed("bob").then(func(w *world) { w.edges["e1"].Withdrawn = true }), Supported, ""},
		{"no bytes", observed("bob").then(func(w *world) { w.evidence["v1"].ContentHash = "" }), Conjectured, noBytes},
		{"two checks", proved("bob", "cat"), Settled, ""},
		{"two checks of the same bytes", proved("bob").then(func(w *world) { w.offer(DeterministicVerification, "proof", Supports, "ann", "cat") }), Settled, ""},
		{"two origins", reported("east1", "more", "west"), Supported, ""},
		{"a ratification", observed().then(func(w *world) { w.ratify("boss") }), Supported, ""},
		{"a withdrawn ratification", observed().then(func(w *world) { w.ratify("boss").Withdrawn = true }), Conjectured, withdrawn},
		{"a witness", witnessedDigest(), Supported, tooFewChecks},
		{"an invalidated witness", witnessedDigest().then(func(w *world) { w.link("x", Invalidates, "v1", "boss") }), Conjectured, invalidated},

		{"invalidated by its author", struck("ann", asIs), Conjectured, invalidated},
		{"invalidated by who brought it", struck("sam", func(w *world, _ *Edge) { w.edges["e1"].BroughtBy = "sam" }), Conjectured, invalidated},
		{"a ratified invalidation", struck("dan", func(w *world, e *Edge) { e.Ratifications = []Act{w.act("boss")} }), Conjectured, invalidated},
		{"an invalidation that an agent ratified", struck("dan", func(w *world, e *Edge) { e.Ratifications = []Act{w.act("cat")} }), Supported, noAuthority},
		{"a withdrawn invalidation", struck("ann", func(_ *world, e *Edge) { e.Withdrawn = true }), Supported, withdrawn},
		{"an invalidation elsewhere", struck("boss", func(_ *world, e *Edge) { e.Scope = "t" }), Supported, scopeMismatch},

		{"an open contradiction", doubted(asIs), Supported, contradicted},
		{"a withdrawn contradiction", doubted(func(_ *world, e *Edge) { e.Withdrawn = true }), Settled, withdrawn},
		{"a contradiction elsewhere", doubted(func(_ *world, e *Edge) { e.Scope = "t" }), Settled, scopeMismatch},
		{"a contradiction from nothing", doubted(func(_ *world, e *Edge) { e.Source = "x" }), Settled, missingSource},
		{"from a withdrawn claim", doubted(func(w *world, _ *Edge) { w.claims["d"].Assertions[0].Withdrawn = true }), Settled, sourceWithdrawn},
		{"from a superseded claim", doubted(func(w *world, _ *Edge) { w.link("c", Supersedes, "d", "dan") }), Settled, sourceSuperseded},
		{"ratified since", doubted(func(w *world, _ *Edge) { w.ratify("boss") }), Settled, ratifiedSince},

		{"a checked disproof", disproved("bob", "cat"), Refuted, contradicted},
		{"a disproof that the claimant concedes", disproved("bob", "ann"), Refuted, contradicted},
		{"a disproof checked by one group", disproved("east1", "east2"), Conjectured, contradicted},
		{"a disproof that cannot refute", disproved("bob", "cat").then(func(w *world) { w.evidence["v2"].Kind = DeadboltAnchor }), Conjectured, contradicted},
		{"a disproof of another scope", disproved("bob", "cat").then(func(w *world) { w.evidence["v2"].Scope = "t" }), Conjectured, contradicted},
		{"a withdrawn disproof", disproved("bob", "cat").then(func(w *world) { w.edges["e2"].Withdrawn = true }), Conjectured, withdrawn},
		{"a disproof against support", disproved("bob", "cat").then(func(w *world) { w.edges["e1"].Checks = []Act{w.act("west")} }), Supported, contradicted},
		{"own bytes against checks", falseDigest().then(func(w *world) {
			w.offer(DeterministicVerification, "proof", Supports, "ann", "cat", "dan")
			w.ratify("boss")
		}), Refuted, ""},
		{"own bytes, invalidated", falseDigest().then(func(w *world) { w.link("x", Invalidates, "v1", "boss") }), Conjectured, invalidated},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := c.world.expect(t, v5, c.want, c.shown)
			testrig.Equal(t, "a contradiction is listed", len(o.Contradictions) > 0, o.blockedBy(contradicted))
		})
	}
}

func TestNoNumberOfChecksPassesACeiling(t *testing.T) {
	// One letter for each of Domains(): Settled, supported, or neither.
	for kind, row := range map[EvidenceKind]string{
		DeterministicVerification: "SSs....", DeadboltAnchor: "Ssss...", HumanRatification: ".......", ExecutionEvidence: "..s....",
		BehavioralEvaluation: "..ss...", ExternalSource: "...ss..", ModelSelfReport: ".......", LensReadout: ".......",
	} {
		for i, domain := range Domains() {
			w := about(domain, "so")
			w.offer(kind, "one", Supports, "east1", "bob", "cat", "boss")
			w.offer(kind, "two", Supports, "west", "bob", "cat", "boss")
			w.expect(t, v5, map[byte]Status{'S': Settled, 's': Supported, '.': Conjectured}[row[i]])
		}
	}
}

func TestCurrentnessNeverChangesTheStanding(t *testing.T) {
	for name, c := range map[string]struct {
		seat   string
		change func(w *world, edge *Edge)
		want   Currentness
	}{
		"by its sender":  {"sam", func(*world, *Edge) {}, Superseded},
		"by an approver": {"boss", func(*world, *Edge) {}, Superseded},
		"ratified":       {"dan", func(w *world, e *Edge) { e.Ratifications = []Act{w.act("boss")} }, Superseded},
		"in a cycle":     {"ann", func(w *world, _ *Edge) { w.link("c", Supersedes, "d", "ann") }, Superseded},
		"and withdrawn":  {"ann", func(w *world, _ *Edge) { w.claims["c"].Assertions[0].Withdrawn = true }, Superseded},
		"taken back":     {"ann", func(_ *world, e *Edge) { e.Withdrawn = true }, Current},
		"by itself":      {"ann", func(_ *world, e *Edge) { e.Source = "c" }, Current},
		"by nothing":     {"ann", func(_ *world, e *Edge) { e.Source = "x" }, Current},
		"from elsewhere": {"ann", func(w *world, _ *Edge) { w.claims["d"].Scope = "t" }, Current},
		"only withdrawn": {"dan", func(w *world, _ *Edge) { w.claims["c"].Assertions[0].Withdrawn = true }, Withdrawn},
		"half withdrawn": {"dan", func(w *world, _ *Edge) {
			w.claims["c"].Assertions = append(w.claims["c"].Assertions, Assertion{Act: Act{Seat: "west", Withdrawn: true}})
		}, Current},
	} {
		t.Run(name, func(t *testing.T) {
			w := proved("bob", "cat")
			c.change(w, w.link(w.assert("d", Interpretation, "newer", "ann").ID, Supersedes, "c", c.seat))
			testrig.Equal(t, "currentness", w.expect(t, v5, Settled).Currentness, c.want)
		})
	}
}

// nearby is a history that can only be asked about some ids.
type nearby struct {
	*world
	t   *testing.T
	ids []string
}

func (n nearby) Anchors(string) []Anchor {
	n.t.Fatal("listed the anchors")
	return nil
}

func (n nearby) EdgesInto(id string) []Edge {
	testrig.Equal(n.t, id+" is nearby", slices.Contains(n.ids, id), true)
	return n.world.EdgesInto(id)
}

func TestOnlyTheOriginReportLooksBeyondTheNeighbourhood(t *testing.T) {
	w := twoBound()
	w.link(w.assert("d", Interpretation, "no", "dan").ID, Contradicts, "c", "dan")
	w.link(w.assert("f", Interpretation, "never", "dan").ID, Supersedes, "d", "dan")
	for _, policy := range []Policy{v0, v1, v2, v5} {
		Resolve(nearby{w, t, []string{"c", "d"}}, policy, "c")
	}
}
