//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
)

// answersAsBeforeAMove leaves out what belongs to one store: its count of commits and unerased bags, and what its quarantine once dropped.
func (f fixture) answersAsBeforeAMove() {
	recorded := testrig.Decode[map[string]map[string]json.RawMessage](f.t, testrig.Read(f.t, f.path("answers.json")))
	delete(recorded["check"], "commits")
	delete(recorded["check"], "unerased")
	delete(recorded["quarantine list"], "dropped")
	delete(recorded["status"], "quarantine")
	text, err := json.Marshal(recorded)
	testrig.Must(f.t, err)
	contains(f.t, "", f.answers(), text)
	f.says(f.run("send", "--as", "alice", "--to", "bob", "--topic", "ci", "--key", "first", "This body was moved."), "DUPLICATE")
}

func TestAnOfficeMovesWhole(t *testing.T) {
	oneAtATime(t)
	archive := testrig.Read(t, filepath.Join(fixtures, unreleased+".tar.gz"))
	movedIn := func(t *testing.T) (f fixture, dsn string, moved postoffice.Moved) {
		f, dsn = unpack(t, archive), pgrig.Shared(t).Empty(t)
		return f, dsn, testrig.Decode[postoffice.Moved](t, []byte(f.run("migrate", "--database", dsn)))
	}
	t.Run("into the database", func(t *testing.T) {
		f, dsn, moved := movedIn(t)
		testrig.Equal(t, "mail that was set aside", len(glob(t, filepath.Join(moved.Aside, "mail", "bags", "*"))) > 0, true)
		testrig.Must(t, os.RemoveAll(moved.Aside))
		testrig.Equal(t, "a second run copies", strings.Contains(f.run("migrate", "--database", dsn), "copied"), false)
		d := mustStart(t, f.path("office"), "--database", dsn)
		f.answersAsBeforeAMove()
		f.says(f.run("deliver", "letter.senv"), "ACCEPTED")
		f.run("remember", "--as", "alice", "The office was moved")
		f.run("ledger", "verify", "--checkpoint", "checkpoint")
		testrig.Must(t, d.stop())
	})
	t.Run("and back", func(t *testing.T) {
		f, dsn, there := movedIn(t)
		config, other := testrig.Read(t, f.path("office/config.toml")), keyOnly(t, f.path("office"))
		testrig.Must(t, os.Remove(f.path("office/config.toml")))
		back := testrig.Decode[postoffice.Moved](t, []byte(f.run("migrate", "--back", "--database", dsn)))
		testrig.Equal(t, "what came back", *back.Copied, *there.Copied)
		testrig.Equal(t, "the settings", string(testrig.Read(t, f.path("office/config.toml"))), string(config))
		f.answersAsBeforeAMove()
		testrig.Equal(t, "a daemon of the database", refusalOf(t, other, "serve", "--database", dsn).Code, refusal.NoOffice)
		testrig.Equal(t, "a second copy", refusalOf(t, other, "migrate", "--back", "--database", dsn).Code, refusal.MoveUnfinished)

		f.says(f.run("deliver", "letter.senv"), "ACCEPTED")
		again := testrig.Decode[postoffice.Moved](t, []byte(f.run("migrate", "--database", dsn)))
		testrig.Equal(t, "messages when it moves in again", again.Copied.Messages, there.Copied.Messages+1)
	})
	t.Run("unless it is damaged", func(t *testing.T) {
		f := unpack(t, archive)
		bag := glob(t, f.path("office/mail/bags/*"))[0]
		testrig.Write(t, bag, []byte(strings.Replace(string(testrig.Read(t, bag)), "TOPIC:ci", "TOPIC:cj", 1)))
		testrig.Equal(t, "refusal", refusalOf(t, f.path("office"), "migrate", "--database", pgrig.Shared(t).Empty(t)).Code, refusal.BundleInvalid)
		f.run("scan")
	})
}
