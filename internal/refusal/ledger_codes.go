package refusal

import "net/http"

func gate(code Code, hint string) Code { return define(code, http.StatusUnprocessableEntity, hint) }

// Refusals of the gate.
var (
	PayloadMismatch  = gate("PROMOTION_PAYLOAD_MISMATCH", "Ask the sender to send the record's exact bytes: LF line ends, and a final LF.")
	BadReason        = gate("BAD_PROMOTION_REASON", "Say with --reason why this is worth remembering.")
	EvidenceRequired = gate("PROMOTION_EVIDENCE_REQUIRED", "State it again with --evidence FILE, or as a hypothesis with --falsify.")
	NotOpened        = define("NOT_OPENED", http.StatusConflict, "Read it first with `saipost open`.")
	SecretFound      = gate("SECRET_FOUND", "The ledger is permanent. Rotate the credential and leave it out, or for a false alarm add --allow-secret REASON.")
	BadEntry         = gate("BAD_ENTRY", "spec/ledger.md defines every entry.")
	BadName          = gate("BAD_NAME", tokenRule)
	BadDomain        = gate("BAD_DOMAIN", "`saipost promote --help` lists the domains and the kinds of evidence.")
	BadRelation      = gate("BAD_RELATION", "The relations are supports, contradicts, derived-from, supersedes, invalidates and relates.")
	EvidenceMismatch = gate("EVIDENCE_MISMATCH", "`saipost ledger show` gives the digests that the claim cites.")
	ContentOversize  = define("CONTENT_OVERSIZE", http.StatusRequestEntityTooLarge, "Give the part that matters, or cite the whole by its digest as sha256:HEX.")
	LedgerConflict   = define("LEDGER_CONFLICT", http.StatusConflict, "The first record of an id stands. Match it, or use another --space.")
	CopiesRemain     = define("COPIES_REMAIN", http.StatusConflict, "Erase what it names too, with `saipost ledger erase ID --copies`.")
	NotAMember       = define("NOT_A_MEMBER", http.StatusForbidden, "The operator admits a seat with `saipost space admit SPACE SEAT`.")
	NotAllowed       = define("NOT_ALLOWED", http.StatusForbidden, "`saipost ledger show` says who signed each entry, and `saipost seat list` who is an approver.")
)

// Refusals in reading and verifying the ledger.
var (
	UnknownEntry     = define("UNKNOWN_ENTRY", http.StatusNotFound, "`saipost ledger list` shows the claims of a space; --space chooses another.")
	ContentAbsent    = define("CONTENT_ABSENT", http.StatusNotFound, "Only its digest is here. Use a copy of your own, or add one with `saipost ledger evidence FILE`.")
	ContentErased    = define("CONTENT_ERASED", http.StatusGone, "Erased text cannot be read, and is not taken again.")
	ContentDamaged   = define("CONTENT_DAMAGED", http.StatusInternalServerError, "Restore ledger/ from a copy, or give it up with `saipost ledger erase`.")
	LedgerBroken     = define("LEDGER_BROKEN", http.StatusUnprocessableEntity, "Trust nothing from that entry on. Get the log again or restore it from a copy; in the office itself, `saipost check` says more.")
	LedgerRolledBack = define("LEDGER_ROLLED_BACK", http.StatusConflict, "If you restored or replaced this office on purpose, run `saipost ledger accept`. Otherwise stop trusting it.")
	LedgerMoved      = define("LEDGER_MOVED", http.StatusServiceUnavailable, "Try again.")
	BadCheckpoint    = gate("BAD_CHECKPOINT", "Give what `saipost ledger checkpoint` printed, unchanged, and that office's key.")
	BadReceipt       = gate("BAD_RECEIPT", "A receipt is signed, so it is never repaired. Copy it again byte for byte, and check the key.")
)

// Refusals about standing.
var (
	UnknownPolicy = define("UNKNOWN_POLICY", http.StatusBadRequest, "Name none, for the default. spec/standing.md lists the policies.")
	BadBundle     = define("BAD_BUNDLE", http.StatusBadRequest, "Write the bundle as spec/standing.md shows: members in order, no spaces and no final newline.")
)

// Refusals of a Magpie history and its closure.
var (
	HistoryRejected = define("HISTORY_REJECTED", http.StatusUnprocessableEntity, "A history is signed, so it is taken whole or not at all. Check the key, and copy the file again, byte for byte.")
	BadClosure      = define("BAD_CLOSURE", http.StatusUnprocessableEntity, "A closure is a JSON object with `artifacts` (algorithm, digest, text) and `bundles` (the five anchor fields, text).")
)
