package refusal

import "net/http"

// Refusals about standing.
var (
	PolicyRequired = define("POLICY_REQUIRED", http.StatusBadRequest, "Add --policy v5, the one for daily use. spec/standing.md describes v0 to v5.")
	UnknownPolicy  = define("UNKNOWN_POLICY", http.StatusBadRequest, "The policies are v0 to v5; v5 is the one for daily use.")
	BadBundle      = define("BAD_BUNDLE", http.StatusBadRequest, "Write the bundle as spec/standing.md shows: members in order, no spaces and no final newline.")
)
