//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
)

const (
	databaseFixtures = fixtures + "/postgres"
	dumpFile         = "database.sql"
	// halfErased is in a claim that was erased, and in the mail behind it, which the erasure did not reach.
	halfErased = "The erasure of this was cut short."
)

// TestWriteADatabaseFixture moves the file fixture of the same name into PostgreSQL, and has a daemon write more there.
func TestWriteADatabaseFixture(t *testing.T) {
	archive := fixtureToWrite(t, databaseFixtures)
	f := unpack(t, testrig.Read(t, filepath.Join(fixtures, filepath.Base(archive))))
	server := pgrig.Shared(t)
	dsn := server.Database(t)
	moved := testrig.Decode[postoffice.Moved](t, []byte(f.run("migrate", "--database", dsn)))
	for _, unused := range []string{moved.Aside, f.path("backup.tar"), f.path("remote"), f.path("answers.json")} {
		testrig.Must(t, os.RemoveAll(unused))
	}

	d := mustStart(t, f.path("office"), "--database", dsn, "--vectors", "local")
	f.writeThroughADaemon()
	f.interruptAnErasure(dsn)
	testrig.Must(t, d.stop())
	testrig.Write(t, f.path(dumpFile), server.Dump(t, dsn))
	testrig.Equal(t, "files that name the folder", len(testrig.FilesHolding(t, f.dir, []byte(f.dir))), 0)

	packed := pack(t, f.dir)
	first := serveDatabaseFixture(t, packed).answers()
	time.Sleep(time.Second)
	second := serveDatabaseFixture(t, packed).answers()
	recorded, err := json.MarshalIndent(agreed(first, second), "", " ")
	testrig.Must(t, err)
	testrig.Write(t, f.path("answers.json"), recorded)
	testrig.Write(t, archive, pack(t, f.dir))
}

var firstID = regexp.MustCompile(`"id":"sha256:(\w+)"`)

func (f fixture) send(args ...string) (id string) {
	f.t.Helper()
	return firstID.FindStringSubmatch(f.run(append([]string{"send"}, args...)...))[1]
}

func (f fixture) ask(questions ...string) {
	asked := string(testrig.Read(f.t, f.path("questions")))
	testrig.Write(f.t, f.path("questions"), []byte(asked+strings.Join(questions, "\n")+"\n"))
}

// writeThroughADaemon adds the rows that a move does not write, or writes by other code.
func (f fixture) writeThroughADaemon() {
	f.run("send", "--as", "alice", "--to", "bob", "--ttl", "0h", "--evidence", "event.json", "A part of this expires.")
	f.run("sweep", "--clock-is-right")
	first := f.send("--as", "alice", "--to", "bob", "--key", "second", "--evidence", "receipt", "Sent through a daemon.")
	f.run("reply", "--as", "bob", first, "And answered.")
	f.run("audit", first, "--reason", "a second complaint")
	f.run("remember", "--as", "alice", "The pool has 16 connections", "--vector", "[0, 1]")
	f.run("scan") // which gives what has arrived its place in the whole office
	_, err := f.try("deliver", "checkpoint")
	testrig.Equal(f.t, "junk is refused", err != nil, true)
	f.ask("open --as bob "+first, "thread --as bob "+first, "recall --vector [0,1]")
}

// interruptAnErasure leaves the ledger's half of an erasure done, and the mail's half noted as an intent.
func (f fixture) interruptAnErasure(dsn string) {
	mail := f.send("--as", "alice", "--to", "bob", "--evidence", "questions", halfErased)
	f.run("open", "--as", "bob", mail)
	f.run("promote", "--as", "bob", mail, "--reason", "it is erased next")

	conn := pgrig.Connect(f.t, dsn)
	_, err := conn.Exec(f.t.Context(), `
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER fail BEFORE DELETE ON saipost_bodies EXECUTE FUNCTION fail()`)
	testrig.Must(f.t, err)
	_, _ = f.try("ledger", "erase", "--as", "bob", mail) // the test of every kind of row demands the intent
	_, err = conn.Exec(f.t.Context(), "DROP FUNCTION fail CASCADE")
	testrig.Must(f.t, err)
	f.ask("ledger show " + mail)
}

// servedFixture is a fixture whose database has been restored, and has a daemon.
type servedFixture struct {
	fixture
	dsn    string
	daemon *daemon
}

func restoreDatabaseFixture(t *testing.T, packed []byte) servedFixture {
	f := unpack(t, packed)
	return servedFixture{fixture: f, dsn: pgrig.Shared(t).Restore(t, testrig.Read(t, f.path(dumpFile)))}
}

func serveDatabaseFixture(t *testing.T, packed []byte) servedFixture {
	return restoreDatabaseFixture(t, packed).start()
}

// start returns once the daemon has finished the erasure that was cut short.
func (f servedFixture) start() servedFixture {
	f.daemon = mustStart(f.t, f.path("office"), "--database", f.dsn)
	conn := pgrig.Connect(f.t, f.dsn)
	eventually(f.t, "the erasure was finished", func() bool { return !hasRows(f.t, conn, "saipost_ledger_intents") })
	return f
}

func hasRows(t *testing.T, conn *pgx.Conn, from string) (has bool) {
	t.Helper()
	testrig.Must(t, conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM "+from+")").Scan(&has))
	return has
}

func TestEveryDatabaseFixtureOpensWhole(t *testing.T) {
	oneAtATime(t)
	for _, archive := range glob(t, databaseFixtures+"/*.tar.gz") {
		for name, test := range map[string]func(servedFixture){
			"as it was left":        func(f servedFixture) { f.start().answersAsRecorded() },
			"without indexes":       servedFixture.answersWithoutIndexes,
			"goes on":               func(f servedFixture) { f.start().goesOn() },
			"is restored again":     servedFixture.isRestoredAgain,
			"moves back into files": servedFixture.movesBack,
		} {
			t.Run(filepath.Base(archive)+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(restoreDatabaseFixture(t, testrig.Read(t, archive)))
			})
		}
	}
}

func (f servedFixture) answersWithoutIndexes() {
	testrig.Must(f.t, os.RemoveAll(f.path("office/derived")))
	f.start().answersAsRecorded()
}

// goesOn uses what no question reads, and then writes on top of it all.
func (f servedFixture) goesOn() {
	f.says(f.run("send", "--as", "alice", "--to", "bob", "--topic", "ci", "--key", "first", "This body was moved."), "DUPLICATE")
	f.says(f.run("deliver", "letter.senv"), "ACCEPTED")
	f.run("remember", "--as", "alice", "The office was upgraded", "--vector", "[1, 1]")
	f.run("sweep", "--clock-is-right") // the fixture has been off since it was written
	f.run("check")
	f.run("ledger", "verify", "--checkpoint", "checkpoint")
	testrig.Equal(f.t, "tables with the erased text", fmt.Sprint(tablesHolding(f.t, f.dsn, halfErased)), "[]")
	testrig.Must(f.t, f.daemon.stop())
}

// isRestoredAgain gives a home whose indexes know of a write a database that does not.
func (f servedFixture) isRestoredAgain() {
	const lost, kept = "A zebra came after the dump", "A zebra came after the restore"
	f = f.start()
	f.run("remember", "--as", "alice", lost)
	f.says(f.run("recall", "zebra"), lost)
	testrig.Must(f.t, f.daemon.stop())

	f.dsn = pgrig.Shared(f.t).Restore(f.t, testrig.Read(f.t, f.path(dumpFile)))
	f = f.start()
	f.run("ledger", "accept")
	f.run("remember", "--as", "alice", kept)
	found := f.run("recall", "zebra")
	f.says(found, kept)
	testrig.Equal(f.t, "what was lost is recalled", strings.Contains(found, lost), false)
	f.run("check")
}

// movesBack lets a move be what upgrades the schema.
func (f servedFixture) movesBack() {
	f.run("migrate", "--back", "--database", f.dsn)
	f.run("check")
	f.run("ledger", "verify", "--checkpoint", "checkpoint")
	f.says(f.run("legacy", "show", "--as", "bob", "flaky-ci"), "the next image")
}

func TestEveryDatabaseFixtureHoldsEveryKindOfRow(t *testing.T) {
	for _, archive := range glob(t, databaseFixtures+"/*.tar.gz") {
		conn := pgrig.Connect(t, restoreDatabaseFixture(t, testrig.Read(t, archive)).dsn)
		rows, _ := conn.Query(t.Context(), `
			SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'saipost_barrier'
			UNION ALL SELECT 'saipost_messages WHERE state = ' || generate_series(1, 5)`) // rows has the error
		kinds, err := pgx.CollectRows(rows, pgx.RowTo[string])
		testrig.Must(t, err)
		kinds = append(kinds,
			"saipost_messages WHERE n < 0",
			"saipost_messages WHERE imported",
			"saipost_messages WHERE kept_until > 0",
			"saipost_messages WHERE audited_at > 0",
			"saipost_messages WHERE place > 0",
			"saipost_ledger_head WHERE erased_at > 0",
			"saipost_office WHERE config IS NOT NULL",
		)
		for _, kind := range kinds {
			if !hasRows(t, conn, kind) {
				t.Errorf("%s has no row in %s", archive, kind)
			}
		}
	}
}
