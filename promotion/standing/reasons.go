package standing

// Reason is a stable code for why something does not count, or counts for less.
type Reason string

// meanings finish the sentence "It does not count, because". They may be
// reworded; the codes may not.
var meanings = map[Reason]string{}

func define(code Reason, meaning string) Reason {
	meanings[code] = meaning
	return code
}

// Faults of the question or of the claim itself.
var (
	unknownPolicy     = define("unknown_policy", "there is no such policy")
	missingClaim      = define("missing_target_claim", "the claim was never asserted")
	untypedClaim      = define("missing_typed_target_claim", "the claim has no assertion with a scope and a domain")
	malformedMetadata = define("malformed_metadata", "the claim's metadata is not one JSON object")
	duplicateKey      = define("duplicate_metadata_key", "the claim's metadata repeats a key")
	missingDomain     = define("missing_claim_domain", "the claim names no domain")
	wrongTypeDomain   = define("wrong_type_claim_domain", "the claim's domain is not a string")
	unknownDomain     = define("unknown_claim_domain", "the claim's domain is not a known one")
	rawQuarantined    = define("legacy_raw_status_quarantined", "a status that was merely stated is reported and never used")
)

// What v0 says of an edge.
var (
	notSupports     = define("unsupported_edge_kind_for_v0", "v0 to v2 weigh only edges that support")
	missingEvidence = define("missing_source_evidence", "its source is not recorded evidence")
	scopeMismatch   = define("scope_mismatch", "the scopes differ")
	noCeiling       = define("no_support_ceiling", "evidence of this kind gives nothing in the claim's domain")
	candidateOnly   = define("ceiling_is_candidate_only", "a ceiling alone moves nothing")
	needsVerifier   = define("requires_verifier_context", "no machine rule has verified it")
	needsAdmission  = define("requires_admission", "nothing shows that a person with authority stands behind it")
)

// Why a machine rule did not pass.
var (
	claimNotInForm    = define("claim_not_in_form", "the claim is not in the form that the rule reads")
	evidenceNotInForm = define("evidence_not_in_form", "the evidence is not in the form that the rule reads")
	otherSubject      = define("evidence_names_other_subject", "the evidence names another claim, scope or anchor")
	notAnchored       = define("not_anchored", "the history has no such anchor")
	witnessMismatch   = define("witness_digest_mismatch", "the witness has another digest, which refutes nothing")
	ownBytesMatch     = define("claim_bytes_match_digest", "the claim's own bytes have the digest that it states")
)

// What v3 and v4 say.
var (
	auditIncomplete = define("support_audit_incomplete", "the bytes of an anchored binding are missing, so no origin is admitted")
	tooFewOrigins   = define("insufficient_distinct_origin_groups", "there are not two sources from different origin groups")
	notAdmitted     = define("no_admitted_origin", "no admitted binding puts its bytes in an origin group")
	missingBundle   = define("bundle_unavailable", "a bundle's bytes are missing")
	wrongBundle     = define("bundle_anchor_mismatch", "a bundle is not the one that its anchor names")
	malformedBundle = define("bundle_malformed", "a bundle is not well formed and canonical")
	missingArtifact = define("artifact_unavailable", "an artifact's bytes are missing")
	wrongArtifact   = define("artifact_digest_mismatch", "an artifact's bytes have another digest")
	disconnected    = define("contribution_mismatch", "its claim, evidence and edge do not exist and connect in its scope")
	brokenLineage   = define("artifact_lineage_mismatch", "the provenance that it cites leads to another artifact")
	otherPolicy     = define("other_admission_policy", "it names another admission policy")
	otherAuthority  = define("other_authority", "it names another authority")
	groupConflict   = define("origin_group_conflict", "bindings put the same contribution in different groups")
	unresolved      = define("origin_unresolved", "another binding of the same contribution lacks provenance bytes")
	unsafeToExtend  = define("inherited_v3_not_extension_safe", "v3's audit is incomplete, so v4 changes nothing")
	inheritedStands = define("inherited_positive_standing_requires_contradiction_policy", "v4 does not overturn support that it inherits")
)

// What v5 and v6 say.
var (
	withdrawn        = define("withdrawn", "it was withdrawn")
	selfCheck        = define("same_party_as_claim", "that seat is the same party as one that asserted or sent the claim")
	authorsCheck     = define("same_party_as_edge", "that seat is the same party as the edge's author")
	notApprover      = define("not_an_approver", "that seat is not an approver")
	noAuthority      = define("no_authority", "neither an approver nor the author of what it targets stands behind it")
	onlyALabel       = define("ratification_is_only_a_label", "anyone can label evidence a ratification")
	noBytes          = define("evidence_has_no_content_hash", "the evidence names no exact bytes to check")
	invalidated      = define("evidence_invalidated", "the evidence was invalidated")
	unchecked        = define("no_independent_check", "no independent seat has checked the evidence")
	lowCeiling       = define("ceiling_is_conjectured", "evidence of this kind cannot lift a claim above Conjectured")
	noOrigin         = define("no_origin_group", "the seat that brought it is in no origin group")
	missingSource    = define("missing_source", "its source is not recorded")
	supersedesItself = define("supersedes_itself", "a claim cannot supersede itself")
	sourceWithdrawn  = define("source_withdrawn", "the claim that it comes from was withdrawn")
	sourceSuperseded = define("source_superseded", "the claim that it comes from was superseded")
	ratifiedSince    = define("claim_ratified_later", "an approver ratified the claim afterwards")
	noEffect         = define("relation_has_no_effect", "this relation moves no claim")
	noSupport        = define("no_supporting_evidence", "no evidence is linked in support")
	tooFewChecks     = define("insufficient_independent_checks", "no evidence that could settle it has been checked by two independent parties")
	contradicted     = define("open_contradiction", "a contradiction is open")
	hypothesis       = define("hypothesis_is_never_settled", "a hypothesis is never Settled")
)

// KeyRevoked is what only v6 says. It is also why a check of a decision or a memory does not count.
var KeyRevoked = define("key_revoked", "the key that signed it has been revoked")
