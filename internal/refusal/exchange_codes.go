package refusal

import "net/http"

const saimailHint = "Nothing was imported. Copy the folder again byte for byte, while SAIMAIL is not running."

// Refusals of a SAIMAIL folder, by SAIMAIL's own names.
var (
	NotSaimail       = gate("NOT_A_POST_OFFICE", "Give SAIMAIL's mail/ folder, which holds index.jsonl and inbox/.")
	IndexCorrupt     = gate("INDEX_CORRUPT", "Nothing was imported. A last line that a crash tore can be deleted: its message is found without it.")
	IndexDuplicate   = gate("INDEX_DUPLICATE_ENVELOPE_ID", saimailHint)
	IndexRowConflict = gate("INDEX_ROW_CONFLICT", saimailHint)
	IndexBodyMissing = gate("INDEX_BODY_MISSING", saimailHint)
	ReceiptCorrupt   = gate("RECEIPT_CORRUPT", saimailHint)
	TombstoneCorrupt = gate("EXPIRED_TOMBSTONE_CORRUPT", saimailHint)
	TombstoneUnbound = gate("EXPIRED_TOMBSTONE_CONFLICT", saimailHint)
	QuarantineMisfit = gate("QUARANTINE_CONFLICT", saimailHint)
)

// Refusals of a remote office that differs from what this machine pinned.
var (
	OfficeKeyChanged = define("OFFICE_KEY_CHANGED", http.StatusConflict, "Nothing was signed. Ask its operator for `saipost ledger key`, and if the change is meant give that to `saipost pin office`.")
	PeerKeysChanged  = define("PEER_KEYS_CHANGED", http.StatusConflict, "Ask that seat for its card, by another way than this office, and give it to `saipost pin seat`.")
	PinsDamaged      = define("PINS_DAMAGED", http.StatusInternalServerError, "Put a copy of the file back, or delete it to pin afresh.")
)
