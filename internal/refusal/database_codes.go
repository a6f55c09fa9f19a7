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
