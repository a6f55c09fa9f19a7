package standing

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestParsePolicy(t *testing.T) {
	for typed, want := range map[string]Policy{"": v6, "v0": v0, "V5": v5, "Magpie-Claims-Standing-V4": v4} {
		got, err := ParsePolicy(typed)
		testrig.Must(t, err)
		testrig.Equal(t, typed, got, want)
	}
	for typed, want := range map[string]refusal.Code{
		"5": refusal.UnknownPolicy, "v7": refusal.UnknownPolicy, "magpie-claims-standing-v6": refusal.UnknownPolicy,
		"magpie-claims-standing-v5": refusal.UnknownPolicy,
	} {
		_, err := ParsePolicy(typed)
		testrig.Refused(t, err, want)
	}
	w := anchoredEvent()
	o := Resolve(w, "v7", "c")
	testrig.Equal(t, "standing under no policy", o.Standing, nil)
	testrig.Equal(t, "its summary", Explain(o).Summary, "Claim c has no standing under v7, because there is no such policy.")
}

func TestMetadataIsReadStrictly(t *testing.T) {
	const domain = `"claim_domain":"Interpretation"`
	for metadata, want := range map[string]Reason{
		` {` + domain + `,"x":[1e999,{"a":1,"a":2},"\ud83d\ude00","\\ud800"]} `: "",
		`{"claim_dom\u0061in":"Interpretation"}`:                                "",
		``:                                                                      malformedMetadata,
		`[{` + domain + `}]`:                                                    malformedMetadata,
		`{` + domain + `}{}`:                                                    malformedMetadata,
		`{"a":1,"a":2,}`:                                                        malformedMetadata,
		`{` + domain + `,"x":"\ud800"}`:                                         malformedMetadata,
		`{` + domain + `,"x":"\udc00\ud800"}`:                                   malformedMetadata,
		`{` + domain + `,"x":"` + "\xff" + `"}`:                                 malformedMetadata,
		`{"a":1,"\u0061":2}`:                                                    duplicateKey,
		`{"Claim_Domain":"Interpretation"}`:                                     missingDomain,
		`{"claim_domain":null}`:                                                 wrongTypeDomain,
		`{"claim_domain":["Interpretation"]}`:                                   wrongTypeDomain,
		`{"claim_domain":"interpretation"}`:                                     unknownDomain,
	} {
		_, got := domainOf(parseObject(metadata))
		testrig.Equal(t, metadata, got, want)
	}
}

func TestAnEdgeGetsTheFirstReasonThatApplies(t *testing.T) {
	w := about(OperationalObservation, "up")
	edge, claim := w.offer(HumanRatification, "ok", Supports, "ann"), w.claims["c"]
	for _, step := range []struct {
		spoil            func()
		reasons, besides string
	}{
		{func() {}, "ceiling_is_candidate_only requires_admission", ""},
		{func() { w.evidence["v1"].Kind = LensReadout }, "no_support_ceiling", ""},
		{func() { w.evidence["v1"].Scope = "S" }, "scope_mismatch", ""},
		{func() { edge.Source = "c" }, "missing_source_evidence", ""},
		{func() { claim.Metadata = "{}" }, "missing_claim_domain", ""},
		{func() { edge.Relation, claim.StatusChanged = Ratifies, true }, "unsupported_edge_kind_for_v0", "legacy_raw_status_quarantined missing_claim_domain"},
		{func() { claim.Typed = false }, "missing_typed_target_claim", ""},
		{func() { delete(w.claims, "c") }, "missing_target_claim", "missing_typed_target_claim"},
	} {
		step.spoil()
		o := Resolve(w, v0, "c")
		testrig.Equal(t, "reasons", fmt.Sprint(o.Edges[0].Reasons), "["+step.reasons+"]")
		testrig.Equal(t, "blockers", fmt.Sprint(o.Blockers), fmt.Sprint(setOf(strings.Fields(step.reasons+" "+step.besides)...)))
		for _, policy := range Policies() {
			audit(t, w, Resolve(w, policy, "c"))
		}
	}
}

// spoiler breaks one condition of a machine rule.
type spoiler struct {
	spoil func(w *world)
	want  Reason
}

func inClaim(from, to string, want Reason) spoiler {
	return spoiler{func(w *world) { w.claims["c"].Metadata = strings.Replace(w.claims["c"].Metadata, from, to, 1) }, want}
}

func inEvidence(from, to string, want Reason) spoiler {
	return spoiler{func(w *world) { w.evidence["v1"].Metadata = strings.Replace(w.evidence["v1"].Metadata, from, to, 1) }, want}
}

func expectEachToFail(t *testing.T, policy Policy, passing func() *world, spoilers []spoiler) {
	for i, s := range spoilers {
		t.Run(fmt.Sprint(i, " ", s.want), func(t *testing.T) {
			w := passing()
			s.spoil(w)
			w.expect(t, policy, Conjectured, s.want)
		})
	}
}

func TestOccurrence(t *testing.T) {
	w := anchoredEvent()
	w.expect(t, v0, Conjectured)
	inEvidence(`{`, `{"note":1,"note":2,`, "").spoil(w)
	testrig.Equal(t, "blockers", len(w.expect(t, v1, Settled).Blockers), 0)
	expectEachToFail(t, v1, anchoredEvent, []spoiler{
		{func(w *world) { clear(w.anchors) }, notAnchored},
		inClaim(`"schema"`, `"x":"y","schema"`, claimNotInForm),
		inClaim(`"raw"`, `""`, claimNotInForm),
		inClaim(string(Occurrence), string(Interpretation), needsVerifier),
		inEvidence(`run:7`, `run:8`, otherSubject),
		inEvidence(`_v1`, `_v2`, evidenceNotInForm),
		inEvidence(`"schema"`, `"run_id":"run:7","schema"`, evidenceNotInForm),
		inEvidence(`{`, eventRef[:len(eventRef)-1]+",", evidenceNotInForm),
	})
}

func TestDigestWitness(t *testing.T) {
	witnessedDigest().expect(t, v1, Conjectured)
	for size, want := range map[int]Status{0: Supported, 4096: Supported, 4097: Conjectured} {
		data := make([]byte, size)
		w := about(ExactMachineCheckable, digestPredicate+":"+digestOf(data))
		w.offer(DeterministicVerification, strings.Replace(witness, "616263", hex.EncodeToString(data), 1), Supports, "ann")
		w.expect(t, v2, want)
	}
	expectEachToFail(t, v2, witnessedDigest, []spoiler{
		{func(w *world) { w.claims["c"].ContentHash = "" }, claimNotInForm},
		{func(w *world) {
			w.assert("c", ExactMachineCheckable, "it is safe", "ann").Metadata = MetadataOf(ExactMachineCheckable, digestClaim)
		}, claimNotInForm},
		inClaim(`{`, `{"x":"y",`, claimNotInForm),
		inClaim(`"schema"`, `"Schema"`, claimNotInForm),
		inEvidence(`{`, `{"x":"y",`, evidenceNotInForm),
		inEvidence(`"616263"`, `616263`, evidenceNotInForm),
		inEvidence(`616263`, `6A`, evidenceNotInForm),
		inEvidence(`616263`, `616264`, witnessMismatch),
		inEvidence(`"c"`, `"d"`, otherSubject),
		inEvidence(`"s"`, `"t"`, otherSubject),
	})
}

func TestOwnBytes(t *testing.T) {
	w := falseDigest()
	w.expect(t, v3, Conjectured)
	w.claims["c"].UntypedStatement = &w.claims["c"].Statement
	w.offer(DeterministicVerification, "noise", Contradicts, "bob")
	w.expect(t, v4, Refuted, evidenceNotInForm)
	expectEachToFail(t, v4, falseDigest, []spoiler{
		{func(w *world) { w.assert("c", ExactMachineCheckable, inlineClaim+"616263", "ann") }, ownBytesMatch},
		{func(w *world) { w.assert("c", Occurrence, inlineClaim+"78", "ann") }, claimNotInForm},
		{func(w *world) { w.claims["c"].UntypedStatement = new("other") }, claimNotInForm},
		{func(w *world) { w.edges["e1"].Scope = "t" }, scopeMismatch},
		{func(w *world) { w.edges["e1"].Relation = Supports }, candidateOnly},
		{func(w *world) { w.evidence["v1"].Kind = DeadboltAnchor }, evidenceNotInForm},
		{func(w *world) { clear(w.evidence) }, missingEvidence},
		{func(w *world) { w.anchors[Anchor{derivedBindingKind, abc, "sha256", bindingProfile, "r"}] = true }, unsafeToExtend},
		inClaim(`"78"`, `"79"`, claimNotInForm),
		inEvidence(`"schema"`, `"subject_hex":"79","schema"`, evidenceNotInForm),
		inEvidence(`"c"`, `"d"`, otherSubject),
	})
}

func TestAStatementThatIsNearlyInFormGivesNoPredicate(t *testing.T) {
	for _, statement := range []string{
		"", digestClaim + "\n", digestClaim + ":", digestPredicate + ":" + strings.ToUpper(abc), inlineClaim + "7", inlineClaim + strings.Repeat("00", 4097),
		strings.TrimSuffix(eventClaim, "run:7"), strings.Replace(eventClaim, abc, "root", 1), eventClaim + "\xff",
	} {
		testrig.Equal(t, statement, MetadataOf(Occurrence, statement), `{"claim_domain":"Occurrence/Inclusion"}`)
	}
}

func FuzzWhatIsReadIsWrittenBack(f *testing.F) {
	for _, seed := range []string{witness, eventRef, `{"a":"\ud83d\ude00\n\u001f\"\\/"}`, `{"a":"\ud800`, acquisition("x")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = AnchorOf([]byte(text))
		written := parseObject(text).canonical()
		if !json.Valid([]byte(written)) || parseObject(written).canonical() != written {
			t.Fatalf("%q became %q", text, written)
		}
	})
}
