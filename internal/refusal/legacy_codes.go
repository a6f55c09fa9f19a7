package refusal

import "net/http"

const (
	rewriteAccount = "Write it again with `saipost legacy write`; spec/legacy.md has the layout."
	resendAccount  = "Ask the sender to send it again, with the kind EXPERIENCE and the topic legacy."
	shortenAccount = "Keep the account short, and cite long material as evidence by its hash."
)

func badLegacy(code Code, hint string) Code {
	return define(code, http.StatusUnprocessableEntity, hint)
}

// Refusals of the LEG1 packet.
var (
	LegacyPacketOversize    = define("LEGACY_PACKET_OVERSIZE", http.StatusRequestEntityTooLarge, shortenAccount)
	LegacyNoncanonical      = badLegacy("LEGACY_NONCANONICAL", "Save it as UTF-8 without a byte order mark, with LF after every line and no CR or NUL.")
	LegacyBadUTF8           = badLegacy("LEGACY_BAD_UTF8", "Convert the text to UTF-8.")
	LegacyBadFormat         = badLegacy("LEGACY_BAD_FORMAT", "An account starts with the line LEG1, exactly. `saipost legacy write` makes one.")
	LegacyFieldSet          = badLegacy("LEGACY_FIELD_SET", rewriteAccount)
	LegacyDuplicateField    = badLegacy("LEGACY_DUPLICATE_FIELD", rewriteAccount)
	LegacyUnknownField      = badLegacy("LEGACY_UNKNOWN_FIELD", rewriteAccount)
	LegacyFieldOrder        = badLegacy("LEGACY_FIELD_ORDER", rewriteAccount)
	LegacyEvidenceRequired  = badLegacy("LEGACY_EVIDENCE_REQUIRED", "Cite at least one hash. Only WATCH_NEXT_EVIDENCE may cite none, which is written 0.")
	LegacyBadEvidenceRef    = badLegacy("LEGACY_BAD_EVIDENCE_REF", "Write each hash as sha256: and 64 lower-case hex digits, with a comma and no space between two.")
	LegacyDuplicateEvidence = badLegacy("LEGACY_DUPLICATE_EVIDENCE", "List each hash once. Repeating one adds no strength.")
	LegacyEvidenceOrder     = badLegacy("LEGACY_EVIDENCE_ORDER", "Sort the hashes in ascending order.")
	LegacyEmptyField        = badLegacy("LEGACY_EMPTY_FIELD", "Give the field a value. If there is nothing to report, say so.")
	LegacyMultilineField    = badLegacy("LEGACY_MULTILINE_FIELD", "Write the value on one line, without LF, CR or NUL.")
	LegacyFieldOversize     = badLegacy("LEGACY_FIELD_OVERSIZE", shortenAccount)
	LegacyBadSubject        = badLegacy("LEGACY_BAD_SUBJECT", "Use up to 128 lower-case letters, digits and hyphens, with no hyphen first, as in queue-retry.")
	LegacyBadWatchStatus    = badLegacy("LEGACY_BAD_WATCH_STATUS", "Write WATCH_NEXT_STATUS:UNVERIFIED. What to watch next is a guess until the successor checks it.")
	LegacyBadCreated        = badLegacy("LEGACY_BAD_CREATED", "Write the time in UTC to the second, as in 2026-01-31T09:30:00Z.")
)

// Refusals of adopting an account, and of loading its entry.
var (
	LegacyRequiresOpened    = badLegacy("LEGACY_REQUIRES_OPENED_ENVELOPE", "Open the message first, with `saipost open`.")
	LegacyWrongKind         = badLegacy("LEGACY_WRONG_KIND", resendAccount)
	LegacyWrongTopic        = badLegacy("LEGACY_WRONG_TOPIC", resendAccount)
	LegacyRequiresProof     = badLegacy("LEGACY_REQUIRES_AUTHENTICATED", "Adopt the proof that legacy.Prove makes from an opened envelope.")
	LegacyWrongRecipient    = define("LEGACY_WRONG_RECIPIENT", http.StatusForbidden, "Adopt it as the seat that it was sent to.")
	LegacySourceNotReceived = define("LEGACY_SOURCE_NOT_RECEIVED", http.StatusNotFound, "Deliver the envelope to this office first, with `saipost deliver`.")
	LegacySourceConflict    = define("LEGACY_SOURCE_CONFLICT", http.StatusConflict, "The office's index disagrees with the signed envelope. Ask the operator to run `saipost check`.")
	LegacyBadAdoptionTime   = badLegacy("LEGACY_BAD_ADOPTION_TIME", "Set this machine's clock, and adopt it again.")
	LegacyUnknownEntry      = define("LEGACY_UNKNOWN_ENTRY", http.StatusNotFound, "`saipost legacy show` lists the entries that this seat has adopted.")
	LegacyEntryCorrupt      = define("LEGACY_ENTRY_CORRUPT", http.StatusInternalServerError, "Adopt the message again if it has not expired, or restore a backup. Other entries are unaffected.")
)

// Refusals of the successor's view.
var (
	LegacyBadEntryBound        = badLegacy("LEGACY_BAD_ENTRY_BOUND", "Ask for at least one entry a page.")
	LegacyBadByteBound         = badLegacy("LEGACY_BAD_BYTE_BOUND", "Allow a page at least 256 bytes.")
	LegacyBadContinuation      = badLegacy("LEGACY_BAD_CONTINUATION", "Give the CONTINUATION of this subject's previous page, or none to start at the newest entry.")
	LegacyContextBoundTooSmall = badLegacy("LEGACY_CONTEXT_BOUND_TOO_SMALL", "Raise the byte bound, or shorten the new task's scope.")
	LegacyContextEntryTooLarge = badLegacy("LEGACY_CONTEXT_ENTRY_TOO_LARGE", "Raise the byte bound. An entry is never cut or skipped.")
)
