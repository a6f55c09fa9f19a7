package refusal

import "net/http"

// Refusals of an office that lives in PostgreSQL.
var (
	BadDatabase         = define("BAD_DATABASE", http.StatusBadRequest, "Give a URL such as postgres://USER@HOST/NAME, or libpq's key=value pairs. In a URL, percent-encode the password.")
	DatabaseUnavailable = define("DATABASE_UNAVAILABLE", http.StatusServiceUnavailable, "Try again. What was asked may or may not have been stored; delivering the same envelope again is safe.")
	DatabaseRefused     = define("DATABASE_REFUSED", http.StatusInternalServerError, "See to the role, its password and its rights; docs/postgres.md says what it needs.")
	DatabaseInUse       = define("DATABASE_IN_USE", http.StatusConflict, "Stop every daemon that serves this database, and run the command again.")
	PgvectorMissing     = define("PGVECTOR_MISSING", http.StatusInternalServerError, "Install pgvector on the server and, as a superuser, run CREATE EXTENSION vector in this database; or let vectors be \"auto\" or \"local\".")
)
