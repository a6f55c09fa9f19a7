package refusal

import "net/http"

// Refusals about standing.
var (
	UnknownPolicy = define("UNKNOWN_POLICY", http.StatusBadRequest, "Name none, for the default. spec/standing.md lists the policies.")
	BadBundle     = define("BAD_BUNDLE", http.StatusBadRequest, "Write the bundle as spec/standing.md shows: members in order, no spaces and no final newline.")
)
