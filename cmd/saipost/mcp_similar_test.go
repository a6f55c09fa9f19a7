package main

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestRememberingShowsNearDuplicatesAsData(t *testing.T) {
	_, _, alice, bob := inProject(t)
	old := alice.must(`^(\w+)`, "remember", "text", "Staging runs Postgres version 15")
	fenced := `<DATA-\d+ from the ledger[^>]*>\n` + old + `[^\n]*\n"Staging runs Postgres version 15"\n</DATA-\d+>`
	advised := alice.must(`(?s)`+fenced+`.*action update.*the id (\w+)`, "remember", "text", "Staging runs Postgres version 16")
	alice.must("version 2", "remember", "action", "update", "ids", old, "text", "Staging runs Postgres version 16")
	bob.must("1 more copy by alice", "recall", "query", "staging")
	alice.must("", "check", "verdict", "retract", "id", advised)
	hits, _ := bob.try("recall", "query", "staging")
	testrig.Equal(t, "a copy is left", strings.Contains(hits, "more copy"), false)
}
