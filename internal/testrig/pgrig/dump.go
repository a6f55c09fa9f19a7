package pgrig

import (
	"bytes"
	"crypto/rand"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// Database returns the DSN of a new, empty database of the server's.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := "office_" + strings.ToLower(rand.Text()[:10])
	s.Exec(t, "CREATE DATABASE "+name)
	return s.DSN(name)
}

// Dump returns a database as pg_dump's plain SQL, which names no role.
func (s *Server) Dump(t testing.TB, dsn string) []byte {
	t.Helper()
	dump, err := s.command("pg_dump", "--no-owner", "--no-privileges", "-d", dsn).Output()
	testrig.Must(t, err)
	return dump
}

// restrictLine is a command that a recent pg_dump writes, and an older psql does not know.
var restrictLine = regexp.MustCompile(`(?m)^\\(un)?restrict \w+$`)

// Restore loads a dump into a new database, and returns its DSN.
func (s *Server) Restore(t testing.TB, dump []byte) string {
	t.Helper()
	dsn := s.Database(t)
	psql := s.command("psql", "--no-psqlrc", "--single-transaction", "-v", "ON_ERROR_STOP=1", "-f", "-", "-d", dsn)
	psql.Stdin = bytes.NewReader(restrictLine.ReplaceAll(dump, nil))
	out, err := psql.CombinedOutput()
	if err != nil {
		t.Fatalf("psql: %v\n%s", err, out)
	}
	return dsn
}
