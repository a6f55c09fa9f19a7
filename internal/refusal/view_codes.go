package refusal

import "net/http"

const stratumHint = "spec/views.md has Stratum's rules."

// Refusals about decisions. Those that Stratum has are its reasons, in upper case.
var (
	IllegalTransition  = define("ILLEGAL_TRANSITION", http.StatusConflict, "`saipost decision show` lists the legal moves.")
	RevocationRequired = define("REVOCATION_REQUIRED", http.StatusConflict, "Two approvers must revoke it, with `saipost decision revoke`.")
	NotIndependent     = define("NOT_INDEPENDENT", http.StatusForbidden, "Ask a seat that shares no key and no origin group with it.")
	UnknownEpoch       = define("UNKNOWN_EPOCH", http.StatusNotFound, "Leave the epoch out for the newest.")
	BadAuthorship      = gate("BAD_AUTHORSHIP_MAP", "The segments must cover the whole source, in order. `saipost decision source --help` has an example.")

	MalformedEvent    = gate("MALFORMED", stratumHint)
	DuplicateEvent    = gate("DUPLICATE_ID", stratumHint)
	UnknownEventType  = gate("UNKNOWN_TYPE", stratumHint)
	IllegalBirth      = gate("ILLEGAL_BIRTH_STATUS", stratumHint)
	NoTrustRoot       = gate("RATIFIED_WITHOUT_TRUST_ROOT", stratumHint)
	MultiParent       = gate("MULTI_PARENT", stratumHint)
	TargetCount       = gate("TARGET_COUNT", stratumHint)
	UnknownTarget     = gate("UNKNOWN_TARGET", stratumHint)
	NoCheckedEvidence = gate("NO_CHECKED_EVIDENCE", stratumHint)
	QuorumNotMet      = gate("QUORUM_NOT_MET", stratumHint)
	ChainTooDeep      = gate("CHAIN_TOO_DEEP", stratumHint)
)

// Refusals about documents.
var (
	UnknownDocument     = define("UNKNOWN_DOCUMENT", http.StatusNotFound, "`saipost doc list` shows the documents of a space.")
	MissingBase         = gate("MISSING_TICKET", "Give --base with the revision that you read, or 0 for a new document.")
	StaleWrite          = define("REJECT_STALE_WRITE", http.StatusConflict, "Read it again, and make your change to the current revision.")
	WriteDenied         = define("PERMISSION_DENIED", http.StatusForbidden, "`saipost doc list` shows who may write what. The operator changes that with `saipost doc rule`.")
	NoChange            = gate("NO_CHANGE", "It says that already, so there is nothing to do.")
	DocumentTooLong     = gate("DOC_LENGTH_GATE", "Take something out to make room, or ask the operator to raise the cap.")
	NotPending          = define("COUNTERSIGN_TARGET_NOT_PENDING", http.StatusConflict, "`saipost doc conflicts` lists the changes that are open.")
	ApprovalUnconfirmed = gate("APPROVAL_UNCONFIRMED", "Read its diff with `saipost doc approve`, and confirm that.")
	PolicyRefused       = define("POLICY_REFUSED", http.StatusForbidden, "That is a rule of the program that made the write.")
	Drifted             = define("DRIFT", http.StatusConflict, "Keep an edit with `saipost doc drift --adopt`, or discard it with `saipost doc render --force`.")
)

// Refusals about recall.
var (
	BadQuery     = define("BAD_QUERY", http.StatusBadRequest, "`saipost recall --help` lists what a query takes.")
	RecallDenied = define("RECALL_DENIED", http.StatusForbidden, "`saipost memory explain` shows its history. An approver can read it with --override REASON.")
	BadSources   = gate("BAD_SOURCES", "A merge takes two or more memories that are in conflict; a consolidation takes episodic ones.")
	BadMemories  = gate("BAD_MEMORIES", `Give what `+"`saipost memory export`"+` wrote, or lines such as {"text":"...","class":"semantic"}. For notes in Markdown, add --format markdown.`)

	BadEmbeddings = define("BAD_EMBEDDINGS", http.StatusBadRequest,
		"Your user names the endpoint, or turns it off; docs/embeddings.md says how.")
	EmbeddingsFailed = define("EMBEDDINGS_FAILED", http.StatusServiceUnavailable,
		"Check that the endpoint runs, or ask your user to.")
)

// Refusals of a document's name, of its text and of a patch to it.
var (
	UnknownPatchOp  = gate("UNKNOWN_PATCH_OP", "The operations are full, append, insert_after, replace_section, delete_section and replace_text.")
	BadPatch        = gate("BAD_PATCH", "`saipost doc patch --help` says what each operation takes.")
	MarkerNotFound  = gate("MARKER_NOT_FOUND", "Copy it from the current text, which `saipost doc get` prints. Case and spaces count.")
	MarkerAmbiguous = gate("MARKER_AMBIGUOUS", "Include enough of the text around it to leave one match.")
	BadDocumentName = gate("BAD_DOCUMENT_NAME", "Name a document by a relative path, such as AGENTS.md or skills/ci/SKILL.md.")
	BadText         = gate("BAD_TEXT", "A document is UTF-8 text of at most 1 MiB.")
)
