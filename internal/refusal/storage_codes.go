package refusal

import "net/http"

// Refusals of an office that lives in PostgreSQL.
var (
	BadDatabase         = define("BAD_DATABASE", http.StatusBadRequest, "Give a URL such as postgres://USER@HOST/NAME, or libpq's key=value pairs. In a URL, percent-encode the password.")
	DatabaseUnavailable = define("DATABASE_UNAVAILABLE", http.StatusServiceUnavailable, "Try again. What was asked may or may not have been stored; delivering the same envelope again is safe.")
	DatabaseRefused     = define("DATABASE_REFUSED", http.StatusInternalServerError, "See to the role, its password and its rights; docs/postgres.md says what it needs.")
	DatabaseUnsafe      = define("DATABASE_UNSAFE", http.StatusServiceUnavailable, "Turn on the server's fsync and full_page_writes, and use no pooler but one in session mode; see docs/postgres.md.")
	DatabaseInUse       = define("DATABASE_IN_USE", http.StatusConflict, "Stop every daemon that serves this database, and run the command again.")
	PgvectorMissing     = define("PGVECTOR_MISSING", http.StatusInternalServerError, "Install pgvector on the server and, as a superuser, run CREATE EXTENSION vector in this database; or let vectors be \"auto\" or \"local\".")
	WrongDatabase       = define("WRONG_DATABASE", http.StatusConflict, "Check the DSN, and keys/office.key. Each office needs a database or a schema of its own. Nothing was changed.")
	DatabaseOccupied    = define("DATABASE_OCCUPIED", http.StatusConflict, "An office is never overwritten. To serve the one in the database, use a home that has only keys/office.key.")
	OfficeInDatabase    = define("OFFICE_IN_DATABASE", http.StatusConflict, "Give --database, or set SAIPOST_DATABASE. `saipost migrate --back` moves the office into its folder.")
	OfficeInFiles       = define("OFFICE_IN_FILES", http.StatusConflict, "An office is never overwritten. Name a home that has only keys/office.key with --home.")
	MigrateFirst        = define("MIGRATE_FIRST", http.StatusConflict, "Move it with `saipost migrate --database DSN`, and then serve it.")
	MoveUnfinished      = define("MOVE_UNFINISHED", http.StatusConflict, "Run the same `saipost migrate` again, in the home where it began.")
	CopyDiffers         = define("COPY_DIFFERS", http.StatusInternalServerError, "The office stays where it was, and nothing is lost. Run the move again.")
)

// Refusals of a backup and a restore.
var (
	NotABackup      = define("NOT_A_BACKUP", http.StatusUnprocessableEntity, "Give a file that `saipost backup` wrote. If it was compressed or encrypted since, undo that first.")
	BackupTruncated = define("BACKUP_TRUNCATED", http.StatusUnprocessableEntity, "Nothing was restored. Copy the file again, or use another backup.")
	BackupDamaged   = define("BACKUP_DAMAGED", http.StatusUnprocessableEntity, "Nothing was restored. Copy the file again, or use another backup.")
	BackupUnsafe    = define("BACKUP_UNSAFE", http.StatusUnprocessableEntity, "Nothing was restored. The file was changed after `saipost backup` wrote it; use another backup.")
	BackupExists    = define("BACKUP_EXISTS", http.StatusConflict, "A backup replaces no file. Choose a new name, such as one with the date.")
	Interrupted     = define("INTERRUPTED", http.StatusConflict, "Nothing was left half done. Run the command again.")
	HomeOccupied    = define("HOME_OCCUPIED", http.StatusConflict, "Nothing was changed. Name a new folder with --home, or move this one aside and give its keys/ with --keys.")
)

// Unhealthy is the refusal of the health check.
var Unhealthy = define("UNHEALTHY", http.StatusServiceUnavailable, "The office's log has the cause. `saipost check` looks further.")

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

// WritesStopped is for a file that a failed write or sync has left in a state that only opening it again can tell.
func WritesStopped(path string, cause error) *Error {
	stopped := From(cause).Code.New("%s takes no more writes until the daemon, if one runs, is restarted: %v", path, cause)
	return stopped.WithHint("Check the disk and its free space, restart the daemon if one runs, then try again. " +
		"Reading goes on, and nothing acknowledged is lost.")
}
