package refusal

import "net/http"

// Refusals to set a seat up in an agent's host.
var (
	UnknownHost        = define("UNKNOWN_HOST", http.StatusBadRequest, "The hosts are claude, codex and gemini.")
	BadSetupPath       = define("BAD_SETUP_PATH", http.StatusBadRequest, "Name a project folder that exists, and keep saipost and its office at plain paths.")
	BadSettings        = define("BAD_HOST_SETTINGS", http.StatusUnprocessableEntity, "Nothing was changed. Correct that file, then run the command again.")
	SettingsConflict   = define("HOST_SETTINGS_CONFLICT", http.StatusConflict, "Nothing was changed. Rename or remove that entry, then run the command again.")
	SettingsChanged    = define("HOST_SETTINGS_CHANGED", http.StatusServiceUnavailable, "Nothing was changed. Run the command again; if the host keeps writing the file, quit it first.")
	SettingsUnwritable = define("HOST_SETTINGS_UNWRITABLE", http.StatusForbidden, "Make the file and its folder writable, then run the command again.")
)
