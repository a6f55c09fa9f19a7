package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
)

func (r *rig) bring(seat string, x promotion.Exhibit, filing promotion.Filing, relation standing.Relation, claim string) (evidence promotion.Record, link Written) {
	link = r.write(seat, func(d *promotion.Draft) {
		evidence = d.Evidence(x, filing, "")
		d.Link(promotion.Link{Relation: relation, Source: evidence.Name, Target: claim, Scope: evidence.Scope}, "")
	})
	return evidence, link
}

func TestV5FollowsTheLog(t *testing.T) {
	r := newRig(t)
	proof := exhibit("a proof")
	claim := r.promote(sailang.Fields{Claim: "the sum is right"}, promotion.Filing{Domain: standing.ExactMachineCheckable}, proof)
	state := func(want State) {
		t.Helper()
		testrig.Equal(t, "state", r.show(claim).Evidence[0].State, want)
	}
	r.check("alice", claim)
	r.check("bob", claim)
	r.stands(claim, "v5", standing.Conjectured)
	state(Available)
	withdrawn := r.check("carol", claim)
	r.stands(claim, "v5", standing.Supported)
	r.stands(claim, "v4", standing.Conjectured)
	state(Checked)
	r.write("carol", verdict(promotion.Withdraw, withdrawn.Entry))
	state(Available)
	r.check("carol", claim)
	r.check("dave", claim)
	r.stands(claim, "v5", standing.Settled)

	for _, seat := range []string{"carol", "dave"} {
		r.place(seat, roster.Placing{Group: new("one-vendor")})
	}
	r.stands(claim, "v5", standing.Supported)
	r.place("dave", roster.Placing{Group: new("")})

	id, _ := envelope.ParseHash(claim)
	objection := r.promote(sailang.Fields{Claim: "the sum is wrong", Refutes: &id}, promotion.Filing{}, exhibit("a doubt"))
	testrig.Equal(t, "open contradictions", len(r.stands(claim, "v5", standing.Supported).Contradictions), 1)
	r.write("bob", verdict(promotion.Withdraw, r.show(objection).Entries[0].ID))
	testrig.Equal(t, "currentness", r.stands(objection, "v5", standing.Conjectured).Currentness, standing.Withdrawn)
	r.stands(claim, "v5", standing.Settled)

	r.write("bob", func(d *promotion.Draft) {
		d.Link(promotion.Link{Relation: standing.Supersedes, Source: objection, Target: claim, Scope: promotion.DefaultScope}, "")
	})
	testrig.Equal(t, "currentness", r.stands(claim, "v5", standing.Settled).Currentness, standing.Superseded)

	r.write("lead", func(d *promotion.Draft) { // the same bytes, under another kind
		other := d.Evidence(proof, promotion.Filing{}, "")
		d.Link(promotion.Link{Relation: standing.Invalidates, Target: other.Name, Scope: other.Scope}, "")
	})
	answers := func() string {
		text, err := json.Marshal(r.stands(claim, "v5", standing.Conjectured))
		testrig.Must(t, err)
		return fmt.Sprint(string(text), string(must[[]byte](t)(json.Marshal(r.show(claim)))), string(r.export("")))
	}
	before := answers()
	r.rebuild()
	testrig.Equal(t, "answers after a rebuild", answers(), before)
	r.intact()
}

func TestAReportCountsForItsSendersGroup(t *testing.T) {
	r := newRig(t)
	for seat, group := range map[string]string{"alice": "east", "bob": "west"} {
		r.place(seat, roster.Placing{Group: &group})
	}
	claim := r.promote(sailang.Fields{Claim: "the mirror is down", Source: "NET:status"}, promotion.Filing{}, exhibit("one report"))
	reports := promotion.Filing{EvidenceKind: standing.ExternalSource}
	r.bring("alice", exhibit("a second"), reports, standing.Supports, claim)
	r.check("carol", claim)
	r.stands(claim, "v5", standing.Conjectured)
	r.bring("bob", exhibit("a third"), reports, standing.Supports, claim)
	r.check("carol", claim)
	r.stands(claim, "v5", standing.Supported)
}

func TestMagpiesRulesHoldOverOurOwnEntries(t *testing.T) {
	r := newRig(t)
	abc := envelope.HashOf([]byte("abc")).Hex()
	claim := func(statement string, domain standing.Domain) string {
		return r.promote(sailang.Fields{Claim: statement}, promotion.Filing{Domain: domain}, promotion.Cite(envelope.HashOf([]byte(statement))))
	}
	machine := promotion.Filing{EvidenceKind: standing.DeterministicVerification}

	occurs := claim("segment_anchored_v1:build:"+abc+":sha256:raw:7", standing.Occurrence)
	anchor := standing.Anchor{BundleKind: "build", Root: abc, Algorithm: "sha256", Profile: "raw", Run: "7"}
	r.bring("bob", exhibit(`{"deadbolt_anchor_ref":{"schema":"segment_anchored_v1",`+string(must[[]byte](t)(json.Marshal(anchor))[1:])+"}\n"),
		promotion.Filing{EvidenceKind: standing.DeadboltAnchor}, standing.Supports, occurs)
	r.stands(occurs, "v1", standing.Conjectured)
	r.write("bob", func(d *promotion.Draft) { d.Anchor(anchor, nil, "") })
	r.stands(occurs, "v1", standing.Settled)
	r.stands(occurs, "v5", standing.Conjectured)

	digest := claim("sha256_bytes_equals_v0:"+abc, standing.ExactMachineCheckable)
	r.bring("bob", exhibit(`{"verification_witness":{"schema":"magpie-verification-witness-v0","predicate_id":"sha256_bytes_equals_v0","subject_claim_id":"`+digest+`","scope_ref":"general","witness_hex":"616263"}}`), machine, standing.Supports, digest)
	r.stands(digest, "v1", standing.Conjectured)
	r.stands(digest, "v2", standing.Supported)

	wrong := claim("magpie-machine-predicate-inline-bytes-v0:sha256_claim_inline_bytes_equals_v0:"+abc+":78", standing.ExactMachineCheckable)
	r.bring("bob", exhibit(`{"inline_predicate_attestation":{"schema":"magpie-inline-predicate-attestation-v0","predicate_id":"sha256_claim_inline_bytes_equals_v0","subject_claim_id":"`+wrong+`","scope_ref":"general"}}`), machine, standing.Contradicts, wrong)
	r.stands(wrong, "v3", standing.Conjectured)
	r.stands(wrong, "v4", standing.Refuted)

	reported := claim("the mirror is down", standing.ExternalReport)
	anchored := func(bundle string) []byte {
		anchor := must[standing.Anchor](t)(standing.AnchorOf([]byte(bundle)))
		r.write("bob", func(d *promotion.Draft) { d.Anchor(anchor, []byte(bundle), "") })
		return must[[]byte](t)(json.Marshal(anchor))
	}
	for i, want := range []standing.Status{standing.Conjectured, standing.Supported} {
		evidence, link := r.bring("bob", exhibit(fmt.Sprint("report ", i)), promotion.Filing{EvidenceKind: standing.ExternalSource}, standing.Supports, reported)
		artifact := `"artifact":{"algorithm":"sha256","digest":"` + evidence.Digest.Hex() + `"}`
		selector := anchored(`{"schema":"magpie-artifact-acquisition-v0","acquisition_id":"a","acquisition_profile":"p",` + artifact + `,"observed_locator":"file:x","run_id":"r"}`)
		anchored(fmt.Sprintf(`{"schema":"magpie-origin-binding-acquisition-v0","binding_id":"b","origin_admission_policy_id":"magpie-origin-admission-v0",`+
			`"contribution":{"target_claim_id":%q,"source_evidence_id":%q,"justification_edge_id":%q,"scope_ref":"general",%s},"acquisition_selector":%s,`+
			`"origin_group":"g%d","authority":{"kind":"human-review","reference":"authority:origin-review-v0"},"run_id":"r"}`, reported, evidence.Name, link.Entry, artifact, selector, i))
		r.stands(reported, "v3", want)
	}
	r.stands(reported, "v5", standing.Conjectured)
}

func (r *rig) importInto(space, file, keyText string, closure promotion.Closure, events int) ([]Written, error) {
	result, all := promotion.VerifyMagpie(testrig.Vector(r.t, "magpie/"+file), keyText)
	testrig.Must(r.t, result.Err())
	var key envelope.VerifyingKey
	testrig.Must(r.t, key.UnmarshalText([]byte(keyText)))
	d := draft("", space)
	d.Import(key, all[:min(events, len(all))], closure)
	return r.submit(d.Submission())
}

type standingRow struct {
	History, Key, Closure string
	Claim                 string           `json:"claim_id"`
	Raw                   *standing.Status `json:"legacy_raw_standing"`
	Expected              map[string]struct {
		Standing *standing.Status `json:"governed_standing"`
		Blockers []standing.Reason
	}
}

func TestAnImportStandsAsItDidInMagpie(t *testing.T) {
	r := newRig(t)
	rows := testrig.Lines[standingRow](t, testrig.Vector(t, "magpie/standing.jsonl"))
	for i, row := range rows {
		var closure promotion.Closure
		if row.Closure != "" {
			closure = must[promotion.Closure](t)(promotion.ReadClosure(bytes.NewReader(testrig.Vector(t, "magpie/"+row.Closure))))
		}
		space := fmt.Sprint("row", i)
		must[[]Written](t)(r.importInto(space, row.History, row.Key, closure, 999))
		for policy, want := range row.Expected {
			why := must[Why](t)(r.Why(space, row.Claim, policy))
			got, _ := json.Marshal([]*standing.Status{why.Standing, why.Raw})
			expected, _ := json.Marshal([]*standing.Status{want.Standing, row.Raw})
			testrig.Equal(t, fmt.Sprint(space, policy), fmt.Sprint(string(got), why.Blockers), fmt.Sprint(string(expected), slices.Sorted(slices.Values(want.Blockers))))
			receipt := must[[]byte](t)(r.Receipt(space, row.Claim, policy, keyOf("")))
			must[CheckedReceipt](t)(CheckReceipt(receipt, officeKey, Fetch(space, r.Export)))
		}
	}
	r.intact()
}

func TestEveryValidHistoryImportsWholeAndOnce(t *testing.T) {
	r, other := newRig(t), testrig.Lines[standingRow](t, testrig.Vector(t, "magpie/standing.jsonl"))[3]
	for i, c := range testrig.Lines[struct {
		File, Key string
		Expected  struct {
			Events int `json:"event_count"`
		}
	}](t, testrig.Vector(t, "magpie/cases.jsonl")) {
		if c.Expected.Events == 0 {
			continue
		}
		space := fmt.Sprint("case", i)
		for _, events := range []int{1, c.Expected.Events, c.Expected.Events} {
			must[[]Written](t)(r.importInto(space, c.File, c.Key, promotion.Closure{}, events))
		}
		_, err := r.importInto(space, other.History, other.Key, promotion.Closure{}, 999)
		testrig.Refused(t, err, refusal.LedgerConflict)
		items := must[Listing[Item]](t)(r.Log(space, 0, 0)).Items
		testrig.Equal(t, c.File, len(slices.DeleteFunc(items, func(item Item) bool { return !item.Imported })), c.Expected.Events)
	}
	r.intact()
}

func TestRepeatingAClaimGivesNoSayOverIt(t *testing.T) {
	r := newRig(t)
	for _, seat := range []string{"carol", "dave"} {
		r.place(seat, roster.Placing{Group: new("east")})
	}
	fields, log := sailang.Fields{Claim: "it fails"}, exhibit("a log")
	claim := r.promote(fields, promotion.Filing{}, log)
	r.check("carol", claim)
	successor := r.record(sailang.Fields{Kind: sailang.Goal, Claim: "forget it"})
	r.write("dave", func(d *promotion.Draft) {
		d.Claim(r.record(fields, log), "", promotion.Filing{}, nil)
		d.Claim(successor, "", promotion.Filing{}, nil)
		d.Link(promotion.Link{Relation: standing.Supersedes, Source: successor.ID().String(), Target: claim, Scope: promotion.DefaultScope}, "")
	})
	testrig.Equal(t, "currentness", r.stands(claim, "v5", standing.Supported).Currentness, standing.Current)
	r.write("carol", func(d *promotion.Draft) { d.Claim(r.record(fields, log), "", promotion.Filing{}, nil) })
	r.stands(claim, "v5", standing.Conjectured)
}

func TestAnImportTakesNothingOfOurs(t *testing.T) {
	r := newRig(t)
	claim := r.promote(sailang.Fields{Kind: sailang.Goal, Claim: "ship"}, promotion.Filing{})
	artifact := func(data string) func(*promotion.Draft) {
		closure := promotion.Closure{Artifacts: []promotion.ClosureArtifact{{Digest: exhibit("right").Digest(), Bytes: []byte(data)}}}
		return func(d *promotion.Draft) { d.Import(officeKey, nil, closure) }
	}
	_, err := r.try("dave", artifact("wrong"))
	testrig.Refused(t, err, refusal.NotAllowed)
	r.write("", artifact("wrong"))
	r.write("lead", artifact("right"))
	_, err = r.try("", artifact("wrong again"))
	testrig.Refused(t, err, refusal.LedgerConflict)
	r.intact()

	short := r.show(claim).Claim.ID[7:19]
	decoy := must[promotion.Signed](t)(promotion.Sign(promotion.Entry{Space: "main", Record: &promotion.Record{Class: promotion.Claim, Name: short}, Import: &promotion.Import{}}, keyOf("")))
	testrig.Must(t, must[store](t)(r.open()).Update(func(tx *tx) error { return emit(tx, index.Leaf{Entry: &decoy}, nil) }))
	testrig.Equal(t, "the claim meant", r.stands(short, "v5", standing.Conjectured).Claim, claim)
}
