package refusal

import "net/http"

// Refusals about where a seat's private keys are kept.
var (
	BadCustody      = define("BAD_CUSTODY", http.StatusBadRequest, "Choose file, keyring or passphrase.")
	CustodyConflict = define("CUSTODY_CONFLICT", http.StatusConflict, "Nothing was changed. Move the seat's keys with `saipost seat custody`.")
	KeysMismatch    = define("KEYS_MISMATCH", http.StatusConflict, "Nothing was changed. Put a copy of the key file back, or of the keyring entries that it names.")

	KeyringUnavailable  = define("KEYRING_UNAVAILABLE", http.StatusFailedDependency, "Run this where the user's keyring runs: on Linux, a Secret Service such as gnome-keyring, at DBUS_SESSION_BUS_ADDRESS. A machine without one needs file or passphrase custody.")
	KeyringTimeout      = define("KEYRING_TIMEOUT", http.StatusServiceUnavailable, "The keyring may be waiting to be unlocked. Unlock it, then try again.")
	KeyringEntryMissing = define("KEYRING_ENTRY_MISSING", http.StatusForbidden, "Run this as the user, and on the machine, whose keyring took the keys. A copy of the office's folder does not hold them.")
	KeyringFailed       = define("KEYRING_FAILED", http.StatusFailedDependency, "Check that the user has a default keyring and that it is unlocked, then try again.")

	PassphraseRequired  = define("PASSPHRASE_REQUIRED", http.StatusForbidden, "Run the command yourself at a terminal. A seat that an MCP server or a hook uses needs file or keyring custody: see `saipost seat custody`.")
	NoTerminal          = define("NO_TERMINAL", http.StatusForbidden, "Run this at a terminal: a passphrase is never taken from an argument, a variable or a pipe. A seat that runs unattended needs file or keyring custody.")
	PassphraseCancelled = define("PASSPHRASE_CANCELLED", http.StatusBadRequest, "Run the command again, and end the passphrase with Enter.")
	BadPassphrase       = define("BAD_PASSPHRASE", http.StatusBadRequest, "Nothing was changed. Choose several words, and type them the same way twice.")
	WrongPassphrase     = define("WRONG_PASSPHRASE", http.StatusForbidden, "Try again, minding Caps Lock and the keyboard's layout. A forgotten passphrase cannot be recovered.")
)
