package refusal

import "net/http"

// Internal is the refusal of work that a bug has stopped.
var Internal = define("INTERNAL_ERROR", http.StatusInternalServerError,
	"This is a bug in Saipost, and nothing acknowledged is lost. Report it with the stack from the daemon's log or from standard error.")
