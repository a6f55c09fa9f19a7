package refusal

import "net/http"

// Refusals about reservations.
var (
	Reserved = define("RESERVED", http.StatusConflict,
		"Nothing was reserved. Work on other files, or ask the holder to release these.")
	BadPath = define("BAD_PATH", http.StatusBadRequest,
		"Name a file, a folder or a glob of the project, such as src/api.go, docs/ or 'src/**/*.go'.")
)
