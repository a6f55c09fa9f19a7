package refusal

import "net/http"

// Refusals of a Magpie history and its closure.
var (
	HistoryRejected = define("HISTORY_REJECTED", http.StatusUnprocessableEntity, "A history is signed, so it is taken whole or not at all. Check the key, and copy the file again, byte for byte.")
	BadClosure      = define("BAD_CLOSURE", http.StatusUnprocessableEntity, "A closure is a JSON object with `artifacts` (algorithm, digest, text) and `bundles` (the five anchor fields, text).")
)
