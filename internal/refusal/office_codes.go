package refusal

import "net/http"

// Refusals of a command or request as it was typed.
var (
	Usage          = define("USAGE", http.StatusBadRequest, "Add --help to the command to see how it is used.")
	SeatRequired   = define("SEAT_REQUIRED", http.StatusForbidden, "Add --as SEAT, or set SAIPOST_SEAT.")
	FileUnreadable = define("FILE_UNREADABLE", http.StatusBadRequest, "Check the path and its permissions.")
	OutputFailed   = define("OUTPUT_FAILED", http.StatusInternalServerError, "Check where the output goes, then run the command again.")
	BadRequest     = define("BAD_REQUEST", http.StatusBadRequest, "spec/openapi.yaml describes every request.")
	RequestTooBig  = define("REQUEST_OVERSIZE", http.StatusRequestEntityTooLarge, "Send less in one request.")
	UnknownRoute   = define("UNKNOWN_ROUTE", http.StatusNotFound, "spec/openapi.yaml lists the routes. An older daemon needs a restart after an upgrade.")
)

// Refusals about seats, keys and logins.
var (
	UnknownSeat      = define("UNKNOWN_SEAT", http.StatusNotFound, "`saipost seat list` shows the seats; `saipost seat add NAME` makes one.")
	SeatNameConflict = define("SEAT_NAME_CONFLICT", http.StatusConflict, "Use the existing name, or one that differs in more than letter case.")
	BadRole          = define("BAD_ROLE", http.StatusBadRequest, "The roles are agent and approver; a seat keeps the one that it was enrolled with.")
	BadKeyFile       = define("BAD_KEY_FILE", http.StatusBadRequest, "Give a JSON object with any of ed25519_seed, ed25519_public, x25519_private and x25519_public, each 64 hex digits. `saipost seat card` writes one.")
	WeakKey          = define("WEAK_KEY", http.StatusBadRequest, "Make a new key pair, for example with `saipost seat add`.")
	TooManyKeys      = define("TOO_MANY_KEYS", http.StatusConflict, "Enrol further keys under a new seat.")
	UnknownKey       = define("UNKNOWN_KEY", http.StatusNotFound, "`saipost seat keys NAME` lists a seat's keys.")
	KeyRevoked       = define("KEY_REVOKED", http.StatusForbidden, "Trust nothing that rests on that key alone. The operator gives the seat new keys with `saipost seat rotate` or `saipost seat import`.")
	KeyReplaced      = define("KEY_REPLACED", http.StatusForbidden, "Use the seat's new keys, from where it was rotated, and send the message again.")
	SeatRetired      = define("SEAT_RETIRED", http.StatusForbidden, "Use another seat. The operator can bring this one back with `saipost seat retire NAME --undo`.")
	PrivateKeyAbsent = define("PRIVATE_KEY_MISSING", http.StatusForbidden, "Run this where the seat's keys live, or add them with `saipost seat import`.")
	OfficeKeyMissing = define("OFFICE_KEY_MISSING", http.StatusInternalServerError, "At the office, put keys/office.key back: without it nobody can log in. On another machine, add --as SEAT.")
	LoginRequired    = define("LOGIN_REQUIRED", http.StatusUnauthorized, "Sign a challenge from POST /v1/challenges, trade it at POST /v1/logins, and send the token as a bearer.")
	LoginRefused     = define("LOGIN_REFUSED", http.StatusUnauthorized, "Ask the operator to enrol this seat's card. A program must sign a fresh challenge each time.")
	Forbidden        = define("FORBIDDEN", http.StatusForbidden, "Ask the operator, the person who runs this office, to do it.")
)

// Refusals about mail.
var (
	BadEnvelopeID       = define("BAD_ENVELOPE_ID", http.StatusBadRequest, "Give an id from `saipost scan`, or its first 8 or more hex digits.")
	AmbiguousID         = define("AMBIGUOUS_ID", http.StatusConflict, "Give more digits of the id.")
	UnknownEnvelope     = define("UNKNOWN_ENVELOPE", http.StatusNotFound, "`saipost scan --state all` lists the ids that this seat received.")
	AlreadyExpired      = define("ALREADY_EXPIRED", http.StatusGone, "Only its header remains; see `saipost trace`. Ask the sender to send it again.")
	OpenBudgetExhausted = define("OPEN_BUDGET_EXHAUSTED", http.StatusForbidden, "It refills at midnight UTC; `saipost seat set --open-budget` changes it.")
	BadAuditReason      = define("BAD_AUDIT_REASON", http.StatusBadRequest, "Say why with --reason, in words that the seat may read.")
	BadBudget           = define("BAD_BUDGET", http.StatusBadRequest, "Give a whole number in the stated range.")
	BadCursor           = define("BAD_CURSOR", http.StatusBadRequest, "Scan without a cursor to get a new one.")
	BadState            = define("BAD_STATE", http.StatusBadRequest, "The states are unread, read, expired and all.")
	BadTime             = define("BAD_TIME", http.StatusBadRequest, "Write a time as 2026-03-01 or 2026-03-01T09:30:00Z, or a span as 36h or 7d.")
	UnknownVerdict      = define("UNKNOWN_MODEL_VERDICT", http.StatusBadRequest, "From lowest to highest the verdicts are IGNORE, DEFER, OPEN_R2 and OPEN_R3.")
	UnknownInterest     = define("UNKNOWN_HEADER_INTEREST", http.StatusBadRequest, "A rule gives OPEN_R3, OPEN_R2 or IGNORE to one topic, kind or sender.")
	TooManyRules        = define("TOO_MANY_RULES", http.StatusConflict, "Remove some with `saipost interest remove`.")
	ReceiverTTLRange    = define("RECEIVER_TTL_OUT_OF_RANGE", http.StatusBadRequest, "Give 7d to 30d. `saipost keep` holds a single message for longer.")
)

// Refusals of sending.
var (
	BadIdempotencyKey   = define("BAD_IDEMPOTENCY_KEY", http.StatusBadRequest, "Give 1 to 256 bytes that name this one message, such as a task's id.")
	IdempotencyConflict = define("IDEMPOTENCY_CONFLICT", http.StatusConflict, "Nothing was sent. A retry must have the same recipients, header and text; a new message needs a new key.")
	RateLimited         = define("RATE_LIMITED", http.StatusTooManyRequests, "If agents are answering each other in a loop, stop. Otherwise try again then, or have the operator raise the limit in config.toml.")
	InboxFull           = define("INBOX_FULL", http.StatusTooManyRequests, "Try again when the recipient has read its mail or some has expired, or have the operator raise the limit in config.toml.")
	QuotaExceeded       = define("QUOTA_EXCEEDED", http.StatusTooManyRequests, "Make room with `saipost ledger erase ID`, or have the operator raise the quota in config.toml.")
	OutboxFull          = define("OUTBOX_FULL", http.StatusServiceUnavailable, "Send what is queued with `saipost outbox flush`, or give some up with `saipost outbox drop`.")
	OutboxDamaged       = define("OUTBOX_DAMAGED", http.StatusInternalServerError, "Give it up with `saipost outbox drop ID`, and send the message again.")
)

// Refusals about the office itself.
var (
	NoOffice          = define("NO_OFFICE", http.StatusNotFound, "Make one with `saipost init SEAT...`, or name yours with --home or SAIPOST_HOME.")
	UnknownFormat     = define("UNKNOWN_FORMAT", http.StatusInternalServerError, "Open it with the saipost that wrote it, or a newer one. Nothing was changed.")
	BadConfig         = define("BAD_CONFIG", http.StatusInternalServerError, "Correct or remove that line; docs/operating.md lists the settings.")
	DaemonRunning     = define("DAEMON_RUNNING", http.StatusConflict, "Commands find it by themselves. To replace it, stop it first.")
	ListenFailed      = define("LISTEN_FAILED", http.StatusInternalServerError, "Give a free address as HOST:PORT, and readable PEM files for TLS.")
	TLSRequired       = define("TLS_REQUIRED", http.StatusBadRequest, "Off loopback, serve with --tls-cert and --tls-key and connect with https://.")
	OfficeBusy        = define("OFFICE_BUSY", http.StatusServiceUnavailable, "Try again. With `saipost serve` running, commands do not queue for the office.")
	OfficeUnreachable = define("OFFICE_UNREACHABLE", http.StatusServiceUnavailable, "Check the address and that the daemon runs, then try again.")
	SocketDenied      = define("SOCKET_DENIED", http.StatusForbidden, "From inside an agent's sandbox, use the MCP tools. `saipost setup claude|codex|gemini --as SEAT` adds them. Outside one, check the permissions of the office's folder.")
	ClockLeapt        = define("CLOCK_LEAPT", http.StatusConflict, "If that time is wrong, set the clock. If it is right, the operator runs `saipost sweep --clock-is-right` once; `saipost sweep --dry-run` shows what would expire.")
	DiskFull          = define("DISK_FULL", http.StatusServiceUnavailable, "Free some space, for example with `saipost sweep`, then try again.")
	StorageFailed     = define("STORAGE_FAILED", http.StatusServiceUnavailable, "Check the disk and the office's permissions, restart the daemon if one runs, then try again.")
	JournalDamaged    = define("JOURNAL_DAMAGED", http.StatusInternalServerError, "`saipost check` names what is affected. Restore the journal from a copy, or run `saipost check --repair`, which discards nothing.")
	BundleInvalid     = define("BUNDLE_INVALID", http.StatusInternalServerError, "Delivering the same envelope again heals it; otherwise ask the sender to send it again.")
	BadStatement      = define("BAD_STATEMENT", http.StatusInternalServerError, "The list of seats was changed outside the office. Restore the journal from a copy.")
	QuarantineDamaged = define("QUARANTINE_DAMAGED", http.StatusInternalServerError, "`saipost check --repair` sets the entry aside.")
	DemoFailed        = define("DEMO_FAILED", http.StatusInternalServerError, "The demo needs a writable temporary folder and leave to listen on a Unix socket.")
)

// Internal is the refusal of work that a bug has stopped.
var Internal = define("INTERNAL_ERROR", http.StatusInternalServerError,
	"This is a bug in Saipost, and nothing acknowledged is lost. Report it with the stack from the daemon's log or from standard error.")

// UnknownPage is the reading room's refusal of an address.
var UnknownPage = define("UNKNOWN_PAGE", http.StatusNotFound, "Choose a page from the menu.")

// Refusals to set a seat up in an agent's host.
var (
	UnknownHost        = define("UNKNOWN_HOST", http.StatusBadRequest, "The hosts are claude, codex and gemini.")
	BadSetupPath       = define("BAD_SETUP_PATH", http.StatusBadRequest, "Name a project folder that exists, and keep saipost and its office at plain paths.")
	BadSettings        = define("BAD_HOST_SETTINGS", http.StatusUnprocessableEntity, "Nothing was changed. Correct that file, then run the command again.")
	SettingsConflict   = define("HOST_SETTINGS_CONFLICT", http.StatusConflict, "Nothing was changed. Rename or remove that entry, then run the command again.")
	SettingsChanged    = define("HOST_SETTINGS_CHANGED", http.StatusServiceUnavailable, "Nothing was changed. Run the command again; if the host keeps writing the file, quit it first.")
	SettingsUnwritable = define("HOST_SETTINGS_UNWRITABLE", http.StatusForbidden, "Make the file and its folder writable, then run the command again.")
)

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
