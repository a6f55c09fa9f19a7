package standing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func artifact(text string) string {
	return `{"algorithm":"sha256","digest":"` + digestOf([]byte(text)) + `"}`
}

func acquisition(text string) string {
	return `{"schema":"magpie-artifact-acquisition-v0","acquisition_id":"a","acquisition_profile":"p","artifact":` + artifact(text) + `,"observed_locator":"file:x","run_id":"r"}`
}

func derivation(parent, output string) string {
	return `{"schema":"magpie-artifact-derivation-v0","derivation_id":"d","parent_artifact":` + artifact(parent) +
		`,"output_artifact":` + artifact(output) + `,"transformation":"trim","run_id":"r"}`
}

// binding puts the nth report, which has this text, in a group.
func binding(n int, text, group string, cites ...Anchor) string {
	kind, selectors := directBindingKind, `"acquisition_selector":`+cites[0].canonical()
	if len(cites) > 1 {
		kind, selectors = derivedBindingKind, selectors+`,"derivation_selector":`+cites[1].canonical()
	}
	return fmt.Sprintf(`{"schema":%q,"binding_id":"b","origin_admission_policy_id":"magpie-origin-admission-v0",`+
		`"contribution":{"target_claim_id":"c","source_evidence_id":"v%d","justification_edge_id":"e%[2]d","scope_ref":"s","artifact":%s},`+
		`%s,"origin_group":%q,"authority":{"kind":"human-review","reference":"authority:origin-review-v0"},"run_id":"r"}`, kind, n, artifact(text), selectors, group)
}

func (w *world) anchor(text string) Anchor {
	anchor, err := AnchorOf([]byte(text))
	if err != nil {
		panic(err)
	}
	w.anchors[anchor], w.bundles[anchor] = true, text
	return anchor
}

func (w *world) acquire(text string) Anchor {
	w.artifacts[digestOf([]byte(text))] = text
	return w.anchor(acquisition(text))
}

// oneBound has two reports, of which the first is bound to the group "east".
func oneBound() *world {
	w := about(ExternalReport, "it rained")
	w.offer(ExternalSource, "one", Supports, "ann")
	w.offer(ExternalSource, "two", Supports, "ann")
	w.anchor(binding(1, "one", "east", w.acquire("one")))
	w.acquire("two")
	return w
}

func twoBound() *world {
	w := oneBound()
	w.anchor(binding(2, "two", "west", w.acquire("two")))
	return w
}

func TestWhatABindingMustShow(t *testing.T) {
	two := digestOf([]byte("two"))
	edited := func(from, to string) func(*world) {
		return func(w *world) { w.anchor(strings.Replace(binding(2, "two", "west", w.acquire("two")), from, to, 1)) }
	}
	bind := edited("", "")
	derived := func(parent, output string) func(*world) {
		return func(w *world) {
			w.acquire("other")
			w.anchor(binding(2, "two", "west", w.acquire("raw"), w.anchor(derivation(parent, output))))
		}
	}
	for name, c := range map[string]struct {
		build func(*world)
		want  Reason
	}{
		"acquired": {bind, ""},
		"derived":  {derived("raw", "two"), ""},
		"the same bytes, two groups": {func(w *world) {
			w.offer(ExternalSource, "one", Supports, "ann")
			w.anchor(binding(3, "one", "west", w.acquire("one")))
		}, ""},
		"the same group":            {edited("west", "east"), tooFewOrigins},
		"derived from another":      {derived("other", "two"), brokenLineage},
		"derived into another":      {derived("raw", "other"), brokenLineage},
		"another acquisition":       {func(w *world) { w.anchor(binding(2, "two", "west", w.acquire("one"))) }, brokenLineage},
		"bytes not the evidence's":  {func(w *world) { w.anchor(binding(2, "one", "west", w.acquire("one"))) }, notAdmitted},
		"another policy":            {edited("admission-v0", "admission-v1"), otherPolicy},
		"another authority":         {edited("human-review", "robot"), otherAuthority},
		"another scope":             {edited(`"s"`, `"t"`), disconnected},
		"another edge":              {edited(`"e2"`, `"e1"`), disconnected},
		"another claim":             {edited(`"c"`, `"d"`), notAdmitted},
		"no artifact":               {func(w *world) { bind(w); delete(w.artifacts, two) }, missingArtifact},
		"a false artifact":          {func(w *world) { bind(w); w.artifacts[two] = "2" }, wrongArtifact},
		"no acquisition":            {func(w *world) { bind(w); delete(w.bundles, w.acquire("two")) }, missingBundle},
		"a false acquisition":       {func(w *world) { bind(w); w.bundles[w.acquire("two")] = acquisition("one") }, wrongBundle},
		"an unanchored acquisition": {func(w *world) { bind(w); delete(w.anchors, w.acquire("two")) }, notAnchored},
	} {
		t.Run(name, func(t *testing.T) {
			w := oneBound()
			c.build(w)
			if c.want == "" {
				w.expect(t, v3, Supported)
			} else {
				w.expect(t, v3, Conjectured, c.want)
			}
		})
	}
}

func TestWhatAThirdBindingCanDo(t *testing.T) {
	rival := func(w *world, group string) string { return binding(2, "two", group, w.acquire("two")) }
	unread := func(w *world) string {
		cited := w.anchor(strings.Replace(acquisition("two"), "file:x", "file:y", 1))
		delete(w.bundles, cited)
		return binding(2, "two", "west", cited)
	}
	junk := Anchor{directBindingKind, digestOf([]byte("{}")), "sha256", bindingProfile, "r"}
	for name, c := range map[string]struct {
		build func(*world)
		want  Status
		shown Reason
	}{
		"agree":                 {func(w *world) { w.anchor(strings.Replace(rival(w, "west"), `"b"`, `"b2"`, 1)) }, Supported, ""},
		"conflict":              {func(w *world) { w.anchor(rival(w, "north")) }, Conjectured, groupConflict},
		"conflict, untrusted":   {func(w *world) { w.anchor(strings.Replace(rival(w, "north"), "human", "x", 1)) }, Supported, otherAuthority},
		"lack bytes":            {func(w *world) { w.anchor(unread(w)) }, Conjectured, unresolved},
		"lack bytes, untrusted": {func(w *world) { w.anchor(strings.Replace(unread(w), "human", "x", 1)) }, Supported, otherAuthority},
		"be junk":               {func(w *world) { w.anchors[junk], w.bundles[junk] = true, "{}" }, Supported, malformedBundle},
		"be missing":            {func(w *world) { w.anchors[junk] = true }, Conjectured, auditIncomplete},
		"have another profile":  {func(w *world) { w.anchors[Anchor{directBindingKind, abc, "sha256", "other", "r"}] = true }, Supported, ""},
		"borrow a root": {func(w *world) {
			text := rival(w, "north")
			other := Anchor{directBindingKind, digestOf([]byte(text)), "sha256", bindingProfile, "another run"}
			w.anchors[other], w.bundles[other] = true, text
		}, Supported, wrongBundle},
	} {
		t.Run(name, func(t *testing.T) {
			w := twoBound()
			c.build(w)
			w.expect(t, v3, c.want, c.shown)
			w.expect(t, v4, c.want, c.shown)
		})
	}
}

func TestTheClosureDigestCoversOnlyWhatWasConsulted(t *testing.T) {
	w := twoBound()
	before := Resolve(w, v3, "c").Audit.Closure
	w.acquire("unrelated")
	testrig.Equal(t, "digest", Resolve(w, v3, "c").Audit.Closure, before)
	w.artifacts[digestOf([]byte("two"))] = "2"
	testrig.Equal(t, "same digest over other bytes", Resolve(w, v3, "c").Audit.Closure == before, false)
}

func TestABadBundleIsRefusedWithItsCause(t *testing.T) {
	good, bound := acquisition("x"), binding(1, "x", "g", emptyWorld().acquire("x"))
	for _, c := range []struct{ text, cause string }{
		{"[]", "not one JSON object"},
		{good + "\n", "not canonical"},
		{strings.Replace(good, "file:x", `file:\u0078`, 1), "not canonical"},
		{strings.Replace(good, "file:x", strings.Repeat("x", maxBundleBytes), 1), "the limit"},
		{strings.Replace(good, `"a"`, `""`, 1), "non-empty"},
		{strings.Replace(good, `"a"`, `"a","acquisition_id":"a"`, 1), "repeats"},
		{strings.Replace(good, `"a"`, `{"a":"b"}`, 1), "acquisition_id must be a string"},
		{strings.Replace(good, `"acquisition_id":"a","acquisition_profile":"p"`, `"acquisition_profile":"p","acquisition_id":"a"`, 1), "in this order"},
		{strings.Replace(good, "sha256", "md5", 1), "the algorithm sha256"},
		{strings.Replace(good, "-v0", "-v1", 1), "schema"},
		{derivation("x", "x"), "must differ"},
		{strings.Replace(derivation("x", "y"), "output_", "parent2_", 1), "one parent_artifact"},
		{strings.Replace(derivation("x", "y"), "transformation", "note", 1), "transformation"},
		{strings.Replace(bound, acquisitionKind, derivationKind, 1), "must be the anchor"},
		{strings.Replace(bound, directBindingKind, derivedBindingKind, 1), "derivation_selector"},
	} {
		_, err := AnchorOf([]byte(c.text))
		testrig.Refused(t, err, refusal.BadBundle)
		if !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}
