package standing

import (
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/internal/rawjson"
)

// The names in the three forms of claim that a machine can judge.
const (
	occurrenceMember = "deadbolt_occurrence"
	occurrenceSchema = "segment_anchored_v1"

	digestMember    = "machine_predicate"
	digestSchema    = "magpie-machine-predicate-v0"
	digestPredicate = "sha256_bytes_equals_v0"
	witnessSchema   = "magpie-verification-witness-v0"

	inlineMember      = "machine_predicate_inline_bytes"
	inlineSchema      = "magpie-machine-predicate-inline-bytes-v0"
	inlinePredicate   = "sha256_claim_inline_bytes_equals_v0"
	attestationSchema = "magpie-inline-predicate-attestation-v0"

	maxOperandBytes = 4096
)

// MetadataOf returns the metadata of a claim that has only a domain and a
// statement. A statement in one of the machine forms also gives its predicate,
// so the two cannot disagree.
func MetadataOf(domain Domain, statement string) string {
	metadata := object(stringMember("claim_domain", string(domain)))
	if predicate, ok := predicateOf(statement); ok {
		metadata.members = append(metadata.members, predicate)
	}
	return metadata.canonical()
}

func predicateOf(statement string) (member, bool) {
	switch part := strings.SplitN(statement, ":", 6); {
	case len(part) == 2 && part[0] == digestPredicate:
		return member{digestMember, object(
			stringMember("schema", digestSchema), stringMember("predicate_id", digestPredicate), stringMember("expected_sha256", part[1]),
		)}, rawjson.IsDigest(part[1])
	case len(part) == 4 && part[0] == inlineSchema && part[1] == inlinePredicate:
		_, ok := operand(part[3])
		return member{inlineMember, object(
			stringMember("schema", inlineSchema), stringMember("predicate_id", inlinePredicate),
			stringMember("expected_sha256", part[2]), stringMember("subject_hex", part[3]),
		)}, ok && rawjson.IsDigest(part[2])
	case len(part) == 6 && part[0] == occurrenceSchema:
		anchor := Anchor{BundleKind: part[1], Root: part[2], Algorithm: part[3], Profile: part[4], Run: part[5]}
		occurrence := object(append([]member{stringMember("schema", occurrenceSchema)}, anchor.members()...)...)
		return member{occurrenceMember, occurrence}, occurrence.isFilled() && rawjson.IsDigest(anchor.Root) && utf8.ValidString(statement)
	}
	return member{}, false
}

func operand(digits string) ([]byte, bool) {
	if len(digits) > 2*maxOperandBytes {
		return nil, false
	}
	data := make([]byte, len(digits)/2)
	return data, rawjson.DecodeHex(data, digits)
}

func digestOf(data []byte) string { return envelope.HashOf(data).Hex() }

// occurrenceFault is v1's rule. Like each of these, it is empty if the rule passes.
func (s subject) occurrenceFault(evidence Evidence) Reason {
	claimed, claimOK := occurrenceIn(s.metadata.get(occurrenceMember))
	cited, evidenceOK := occurrenceIn(parseObject(evidence.Metadata).get("deadbolt_anchor_ref"))
	switch {
	case !claimOK:
		return claimNotInForm
	case !evidenceOK:
		return evidenceNotInForm
	case cited != claimed:
		return otherSubject
	case !s.h.Anchored(claimed):
		return notAnchored
	}
	return ""
}

func occurrenceIn(v value) (Anchor, bool) {
	anchor := anchorIn(v)
	return anchor, v.hasOnlyStrings(append([]string{"schema"}, anchorNames...)...) && v.isFilled() &&
		v.get("schema").text == occurrenceSchema && rawjson.IsDigest(anchor.Root)
}

func (s subject) isMachineCheck(evidence Evidence) bool {
	return evidence.Kind == DeterministicVerification && s.domain == ExactMachineCheckable
}

// witnessFault is v2's rule.
func (s subject) witnessFault(evidence Evidence) Reason {
	predicate := s.metadata.get(digestMember)
	expected := predicate.get("expected_sha256").text
	if !s.metadata.hasOnly("claim_domain", digestMember) || !isForm(predicate, digestSchema, digestPredicate, "expected_sha256") ||
		!rawjson.IsDigest(expected) || !s.states(digestPredicate, expected) {
		return claimNotInForm
	}
	metadata := parseObject(evidence.Metadata)
	witness := metadata.get("verification_witness")
	data, ok := operand(witness.get("witness_hex").text)
	switch {
	case !ok || len(metadata.members) != 1 || !isForm(witness, witnessSchema, digestPredicate, "subject_claim_id", "scope_ref", "witness_hex"):
		return evidenceNotInForm
	case !s.isNamedBy(witness):
		return otherSubject
	case digestOf(data) != expected:
		return witnessMismatch
	}
	return ""
}

// ownBytesFault is v4's rule. Both operands come from the claim, so evidence cannot choose what is compared.
func (s subject) ownBytesFault(edge Edge, evidence Evidence) Reason {
	predicate := s.metadata.get(inlineMember)
	expected, digits := predicate.get("expected_sha256").text, predicate.get("subject_hex").text
	data, ok := operand(digits)
	if !ok || s.domain != ExactMachineCheckable || !s.metadata.hasOnly("claim_domain", inlineMember) ||
		!isForm(predicate, inlineSchema, inlinePredicate, "expected_sha256", "subject_hex") ||
		!rawjson.IsDigest(expected) || !s.states(inlineSchema, inlinePredicate, expected, digits) {
		return claimNotInForm
	}
	if earlier := s.claim.UntypedStatement; earlier != nil && *earlier != s.claim.Statement {
		return claimNotInForm
	}
	metadata := parseObject(evidence.Metadata)
	attestation := metadata.get("inline_predicate_attestation")
	switch {
	case evidence.Kind != DeterministicVerification || len(metadata.members) != 1 ||
		!isForm(attestation, attestationSchema, inlinePredicate, "subject_claim_id", "scope_ref"):
		return evidenceNotInForm
	case !s.isNamedBy(attestation):
		return otherSubject
	case !s.inScope(edge.Scope, evidence.Scope):
		return scopeMismatch
	case digestOf(data) == expected:
		return ownBytesMatch
	}
	return ""
}

// isForm reports whether v has this schema and predicate, and exactly the other string members named.
func isForm(v value, schema, predicate string, others ...string) bool {
	return v.hasOnlyStrings(append(others, "schema", "predicate_id")...) &&
		v.get("schema").text == schema && v.get("predicate_id").text == predicate
}

// states reports whether the claim says exactly this, and carries the hash of it.
func (s subject) states(parts ...string) bool {
	return s.claim.Statement == strings.Join(parts, ":") && s.claim.ContentHash == digestOf([]byte(s.claim.Statement))
}

func (s subject) isNamedBy(v value) bool {
	return v.get("subject_claim_id").text == s.claim.ID && v.get("scope_ref").text == s.claim.Scope
}
