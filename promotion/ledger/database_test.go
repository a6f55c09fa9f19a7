package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
)

// TestMain sets these.
var (
	OpenOnPostgres  func(t testing.TB, dsn, dir, vectors string) (*Ledger, error)
	ClearOnPostgres func(t testing.TB, dsn string)
)

// onPostgres starts the name of each test whose newRig is in a database.
const onPostgres = "TestOnPostgres"

// TestOnPostgres is the tests of behaviour again, less those of the files and those that need no store.
func TestOnPostgres(t *testing.T) {
	for _, test := range []func(*testing.T){
		TestTheOfficeDoesNotTrustTheClientsGate, TestARepeatAddsNothing, TestWhoMayGiveAVerdict, TestNoCredentialBecomesPermanent,
		TestErasingLeavesNoCopyAndTheLogVerifying, TestNoMemberCanBreakTheLogByErasingSharedWords,
		TestEvidenceThatAnotherSeatReliesOnTakesAnApproverToErase, TestErasingARecordAsEvidenceNamesItsMailToo,
		TestV5FollowsTheLog, TestAReportCountsForItsSendersGroup, TestMagpiesRulesHoldOverOurOwnEntries, TestAnImportStandsAsItDidInMagpie,
		TestEveryValidHistoryImportsWholeAndOnce, TestRepeatingAClaimGivesNoSayOverIt, TestAnImportTakesNothingOfOurs,
		TestEvenTheOfficeCannotRewriteItsSeats, TestAHeadMustExtendWhatWasSeen, TestAnExportThatAnErasureOvertakesStartsAgain,
		TestViewsEqualAReplayAndThePastNeverChanges, TestADamagedSearchFileIsMadeAgain, TestDecayAndOverridesFollowTheClock, TestNoViewLetsACredentialIn,
	} {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, test)
	}
}

// elsewhere returns the same office with a new folder, and its ledger in a database or, with no DSN, in that folder.
func (r *rig) elsewhere(dsn, vectors string) *rig {
	other := &rig{t: r.t, dsn: dsn, vectors: vectors, statements: r.statements, roster: r.roster}
	other.start()
	return other
}

// peer is another daemon of the same database.
func (r *rig) peer() *rig { return r.elsewhere(r.dsn, r.vectors) }

func (r *rig) sql(statements string) {
	r.t.Helper()
	_, err := pgrig.Connect(r.t, r.dsn).Exec(r.t.Context(), statements)
	testrig.Must(r.t, err)
}

func (r *rig) count(rows string, args ...any) (n int) {
	r.t.Helper()
	conn := pgrig.Connect(r.t, r.dsn)
	testrig.Must(r.t, errors.Join(conn.QueryRow(r.t.Context(), "SELECT count(*) FROM "+rows, args...).Scan(&n), conn.Close(r.t.Context())))
	return n
}

// copies counts the files and the rows that hold some bytes.
func (r *rig) copies(needle []byte) int {
	n := len(testrig.FilesHolding(r.t, r.dir, needle))
	if r.dsn != "" {
		n += r.count("(SELECT body FROM saipost_ledger_contents UNION ALL SELECT events FROM saipost_ledger_commits) AS stored WHERE position($1 IN body) > 0", needle)
	}
	return n
}

func (r *rig) checkpoint() Checkpoint { return must[Head](r.t)(r.Head(0)).Checkpoint }

func (r *rig) remember(text string, vector ...float32) Written {
	return r.write("bob", func(d *promotion.Draft) { version(d, envelope.Hash{}, 0, text, vector) })
}

func version(d *promotion.Draft, first envelope.Hash, base int64, text string, vector []float32) envelope.Hash {
	record := promotion.Record{Class: promotion.Memory, Base: base, Memory: &promotion.Remembered{Class: recall.Semantic}}
	if base > 0 {
		record.Name = first.String()
	}
	return d.Record(record, &promotion.Prose{Text: text, Vector: vector}, "")
}

func (r *rig) recall(q recall.Query) recall.Result {
	r.t.Helper()
	return must[recall.Result](r.t)(r.Recall("main", "bob", q, now))
}

func TestOnPostgresOneOfRacingWritesWins(t *testing.T) {
	const rounds, writers = 10, 6
	a := newRig(t)
	daemons := []*rig{a, a.peer(), a.peer()}
	for round := range int64(rounds) {
		var racers sync.WaitGroup
		outcomes := make([]error, writers)
		for i := range outcomes {
			racers.Go(func() {
				_, outcomes[i] = daemons[i%len(daemons)].try("bob", func(d *promotion.Draft) { revise(d, "AGENTS.md", round, fmt.Sprint(round, " by ", i)) })
			})
		}
		racers.Wait()
		var winners []string
		for i, err := range outcomes {
			if err == nil {
				winners = append(winners, fmt.Sprint(round, " by ", i))
			} else {
				testrig.Refused(t, err, refusal.StaleWrite)
			}
		}
		for _, d := range daemons {
			testrig.Equal(t, "winners", strings.Join(winners, ", "), must[document.Document](t)(d.Document("main", "AGENTS.md", 0)).Text)
			testrig.Equal(t, "checkpoint", d.checkpoint(), a.checkpoint())
		}
	}
	testrig.Equal(t, "leaves", a.intact().Entries, int64(len(a.statements)+rounds*writers))
}

func TestOnPostgresADaemonThatIsFarBehindCatchesUp(t *testing.T) {
	a := newRig(t)
	for i := range 300 { // more than a writer folds under the lock
		a.remember(fmt.Sprint("note ", i))
	}
	last := a.peer().remember("the last")
	testrig.Equal(t, "position", last.Position, int64(len(a.statements)+300))
	testrig.Equal(t, "checkpoint", a.checkpoint().Size(), last.Position+1)
}

func TestOnPostgresAnErasureReachesEveryDaemon(t *testing.T) {
	a := newRig(t)
	b := a.elsewhere(a.dsn, "local")
	secret := a.remember("a private matter", 1, 2)
	a.remember("a public matter")
	testrig.Equal(t, "found", len(b.recall(recall.Query{Text: "private"}).Items), 1)
	searchable := func() bool {
		testrig.Must(t, b.FinishErasing(t.Context()))
		_, err := os.Stat(b.search.Path)
		return err == nil
	}
	testrig.Equal(t, "the search file before", searchable(), true)

	runs := 0
	erased := must[bool](t)(read(b.peer().Ledger, "main", func(r *reader) (bool, error) {
		if runs++; runs == 1 {
			a.write("bob", verdict(promotion.Erase, secret.Entry))
		}
		_, held := r.Prose(r.At(secret.Position))
		return !held, nil
	}))
	testrig.Equal(t, "a read that was overtaken", fmt.Sprint(runs, erased), "2 true")
	testrig.Equal(t, "the search file after", searchable(), false)
	testrig.Equal(t, "bodies in memory", len(b.cache.bodies), 0)
	testrig.Equal(t, "copies", b.copies([]byte("a private matter"))+b.count("saipost_ledger_vectors"), 0)
	testrig.Equal(t, "found", len(b.recall(recall.Query{Text: "private"}).Items), 0)
	testrig.Equal(t, "erased entries", b.intact().Erased, 1)
}

// cutOff is a database whose content cannot be reached.
type cutOff struct {
	Database
	cut bool
}

func (c *cutOff) Body(owner derived.Key, asOf logstore.Mark) (logstore.Fetched, error) {
	if c.cut {
		return logstore.Fetched{}, refusal.DatabaseUnavailable.New("cut off")
	}
	return c.Database.Body(owner, asOf)
}

func TestOnPostgresAnOutageIsNotTakenForDamage(t *testing.T) {
	r := newRig(t)
	r.remember("the queue stalls")
	db, b := &cutOff{r.backend.(inDatabase).Database, true}, r.peer()
	b.Ledger = On(db, b.dir, b.log)
	_, err := b.Recall("main", "bob", recall.Query{Text: "queue"}, now)
	testrig.Refused(t, err, refusal.DatabaseUnavailable)
	_, err = b.Export(Span{})
	testrig.Refused(t, err, refusal.DatabaseUnavailable)
	db.cut = false
	found := b.recall(recall.Query{Text: "queue"})
	testrig.Equal(t, "found, and damaged", fmt.Sprint(len(found.Items), len(found.Damaged)), "1 0")
}

func TestOnPostgresAnIndexOfAnotherHistoryIsRebuilt(t *testing.T) {
	a := newRig(t)
	a.write("bob", func(d *promotion.Draft) {
		for i := range 50 { // enough to be written to the index's file
			remember(d, fmt.Sprint("kept ", i))
		}
	})
	a.sql("CREATE TABLE saved AS TABLE saipost_ledger_head")
	reader, writer, stopped, shortened := a.peer(), a.peer(), a.peer(), a.peer()
	a.remember("lost")
	lost := a.checkpoint()
	for _, d := range []*rig{reader, writer, stopped, shortened} {
		testrig.Equal(t, "found", len(d.recall(recall.Query{Text: "lost"}).Items), 1)
	}
	testrig.Must(t, stopped.Close())
	a.sql("DELETE FROM saipost_ledger_commits WHERE number > 1; DELETE FROM saipost_ledger_head; INSERT INTO saipost_ledger_head TABLE saved")
	testrig.Equal(t, "size", shortened.checkpoint().Size(), lost.Size()-1)

	fresh := a.peer()
	fresh.remember("instead")
	testrig.Equal(t, "a fork of the same length", reader.checkpoint(), fresh.checkpoint())
	writer.remember("later")
	stopped.reopen()
	for _, d := range []*rig{a, reader, writer, stopped, shortened} {
		testrig.Equal(t, "views", d.seen(), fresh.seen())
		testrig.Equal(t, "found", len(d.recall(recall.Query{Text: "lost"}).Items), 0)
	}

	testrig.Must(t, stopped.Close())
	path := filepath.Join(stopped.dir, "derived", "shared-ledger.db")
	sound := testrig.Read(t, path)
	for _, corrupt := range [][]byte{sound[:len(sound)/8], bytes.ReplaceAll(sound, []byte(`"signature"`), []byte(`"signatore"`))} {
		testrig.Write(t, path, corrupt)
		stopped.reopen()
		testrig.Equal(t, "views", stopped.seen(), fresh.seen())
		testrig.Must(t, stopped.Close())
	}
}

func TestOnPostgresAStatementThatWasLostLeavesNoTrace(t *testing.T) {
	a := newRig(t)
	a.remember("first")
	b, enrol := a.peer(), func(r *rig, name string) {
		r.state(r.roster.Enrol(roster.Seat{Name: name, PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{keyOf(name).Public()}}}, keyOf(""), now))
	}
	enrol(a, "lost")
	_, err := a.try("lost", verdict(promotion.Hold, envelope.HashOf(nil)))
	testrig.Refused(t, err, refusal.UnknownEntry)
	enrol(b, "kept")
	b.remember("second")
	a.statements = b.statements
	_, err = a.try("lost", func(d *promotion.Draft) { remember(d, "third") })
	testrig.Refused(t, err, refusal.BadEntry)
}

func TestOnPostgresDamageIsNamed(t *testing.T) {
	for statement, want := range map[string]string{
		"UPDATE saipost_ledger_commits SET events = events || ' ' WHERE number = 2":                 "at entry 7: commit 2 of the log in the database",
		"DELETE FROM saipost_ledger_commits WHERE number = 2":                                       "at entry 7: commit 2 of the log in the database",
		"DELETE FROM saipost_ledger_commits WHERE number = 3":                                       "at entry 8: commit 3 of the log in the database",
		"UPDATE saipost_ledger_head SET chain = 'x'":                                                "commit 3 of the log in the database",
		"UPDATE saipost_ledger_head SET (number, chain) = (0, '')":                                  "commit 1 of the log in the database",
		"DELETE FROM saipost_ledger_contents WHERE position('second' IN body) > 0":                  "CONTENT_DAMAGED",
		"UPDATE saipost_ledger_contents SET body = body || ' ' WHERE position('third' IN body) > 0": "CONTENT_DAMAGED",
	} {
		r := newRig(t)
		for _, text := range []string{"first", "second", "third"} {
			r.remember(text)
		}
		sound := must[Findings](t)(r.Check(t.Context(), officeKey, false))
		testrig.Equal(t, "findings before", fmt.Sprint(sound), "{9 false []}")
		r.sql(statement)
		for _, d := range []*rig{r, r.peer()} {
			found := fmt.Sprint(must[Findings](t)(d.Check(t.Context(), officeKey, false)).Problems)
			testrig.Equal(t, statement+": "+found, strings.Contains(found, want), true)
		}
		if want != "CONTENT_DAMAGED" {
			testrig.Refused(t, r.Repair(t.Context(), r.office(), repair.Folder{}), refusal.JournalDamaged)
			_, err := r.peer().Head(0)
			testrig.Refused(t, err, refusal.JournalDamaged)
			testrig.Equal(t, "hint", refusal.From(err).Hint, restoreHint)
		}
	}
}

func TestNothingIsServedBeforeItIsReplicated(t *testing.T) {
	server := pgrig.New(t)
	a := newRig(t).elsewhere(server.DSN("postgres"), "")
	b := a.peer()
	a.remember("replicated")
	before := b.checkpoint()
	head := func(d *rig) func() error { return func() error { _, err := d.Head(0); return err } }
	inDoubt := draft("bob", "main")
	revise(inDoubt, "AGENTS.md", 0, "in doubt")
	write := func(d *rig) func() error {
		return func() error {
			_, err := d.submit(inDoubt.Submission())
			return err
		}
	}
	restart := func(settings ...string) {
		server.Kill()
		for _, ask := range []func() error{head(a), write(a), head(b)} {
			testrig.Refused(t, ask(), refusal.DatabaseUnavailable)
		}
		server.Start(t, settings...)
	}
	restart("synchronous_standby_names=absent")
	admin := pgrig.Connect(t, a.dsn)
	cancellingWaits := func(ask func() error) error {
		done := make(chan error, 1)
		go func() { done <- ask() }()
		for ; ; time.Sleep(10 * time.Millisecond) {
			_, err := admin.Exec(t.Context(), "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
			if testrig.Must(t, err); len(done) > 0 {
				return <-done
			}
		}
	}
	testrig.Equal(t, "what was replicated", b.checkpoint(), before)
	testrig.Refused(t, cancellingWaits(write(a)), refusal.DatabaseUnavailable)
	testrig.Equal(t, "commits that can be seen", a.count("saipost_ledger_commits"), 2)
	for _, ask := range []func() error{head(a), head(b), write(a), write(b)} {
		testrig.Refused(t, cancellingWaits(ask), refusal.DatabaseUnavailable)
	}
	restart()
	testrig.Equal(t, "the commit that was in doubt", b.checkpoint().Size(), before.Size()+1)
	testrig.Equal(t, "checkpoint", a.checkpoint(), b.checkpoint())
}

func erasing(t *testing.T, target envelope.Hash) promotion.Screened {
	d := draft("bob", "main")
	verdict(promotion.Erase, target)(d)
	return must[promotion.Screened](t)(promotion.Screen(must[promotion.Submission](t)(d.Submission())))
}

func TestOnPostgresAnIntentIsTakenOverAfterAMinute(t *testing.T) {
	a := newRig(t)
	b := a.peer()
	intents := must[[]Intent](t)(a.Intend(erasing(t, a.remember("private").Entry)))
	testrig.Equal(t, "young", len(must[[]Intent](t)(b.Intents())), 0)
	a.sql("UPDATE saipost_ledger_intents SET noted_at = noted_at - interval '61 seconds'")
	testrig.Equal(t, "old", fmt.Sprint(must[[]Intent](t)(b.Intents())), fmt.Sprint(intents))
	b.Fulfil(intents[0])
	testrig.Equal(t, "fulfilled", a.count("saipost_ledger_intents"), 0)
}

func TestACopyToADatabaseAndBackIsTheSameLedger(t *testing.T) {
	r, claim := small(t)
	receipt := must[[]byte](t)(r.Receipt("main", claim, "v5", keyOf("")))
	private, first := r.remember("a private matter", 1, 3), r.remember("old", 1, 1)
	r.write("bob", func(d *promotion.Draft) {
		version(d, first.Entry, 1, "new", []float32{2, 1})
		for i := range leavesPerMove {
			remember(d, fmt.Sprint("note ", i%900, strings.Repeat(".", i/900)))
		}
	})
	r.write("bob", verdict(promotion.Erase, private.Entry))
	intents := must[[]Intent](t)(r.Intend(erasing(t, private.Entry)))

	there := r.elsewhere(pgrig.Shared(t).Empty(t), "")
	back := r.elsewhere("", "")
	there.remember("left by an earlier move", 1, 1)
	testrig.Refused(t, r.CopyTo(t.Context(), there.Ledger), refusal.LedgerConflict)
	ClearOnPostgres(t, there.dsn)
	testrig.Must(t, r.CopyTo(t.Context(), there.Ledger))
	testrig.Must(t, there.CopyTo(t.Context(), back.Ledger))
	testrig.Equal(t, "commits", there.count("saipost_ledger_commits"), 3)
	testrig.Equal(t, "vectors, and those that count", fmt.Sprint(there.count("saipost_ledger_vectors"), there.count("saipost_ledger_vectors WHERE replaced_at IS NULL")), "2 1")
	testrig.Equal(t, "intents", fmt.Sprint(must[[]Intent](t)(back.Intents())), fmt.Sprint(intents))
	signed := string(must[[]byte](t)(r.Receipt("main", claim, "v5", keyOf(""))))
	export, near := string(r.export("")), recall.Query{Vector: []float32{1, 1}}
	for _, copied := range []*rig{there, back} {
		testrig.Equal(t, "the same export", string(copied.export("")) == export, true)
		testrig.Equal(t, "recall", encoded[recall.Result](t)(copied.recall(near), nil), encoded[recall.Result](t)(r.recall(near), nil))
		testrig.Equal(t, "receipt", string(must[[]byte](t)(copied.Receipt("main", claim, "v5", keyOf("")))), signed)
		testrig.Equal(t, "copies", copied.copies([]byte("a private matter")), 0)
		copied.remember("life goes on")
	}
	must[CheckedReceipt](t)(CheckReceipt(receipt, officeKey, Fetch("", back.Export)))
}

func TestOnPostgresPgvectorRanksAsTheDaemonDoes(t *testing.T) {
	local := newRig(t)
	if local.count("pg_available_extensions WHERE name = 'vector'") == 0 {
		testrig.Missing(t, "a PostgreSQL with pgvector, in the folder SAIPOST_TEST_POSTGRES")
	}
	local = local.elsewhere(local.dsn, "local")
	local.sql(`DROP EXTENSION IF EXISTS vector; CREATE SCHEMA IF NOT EXISTS "Off path"; CREATE EXTENSION vector SCHEMA "Off path"`)
	ranked, random := local.elsewhere(local.dsn, "pgvector"), rand.New(rand.NewPCG(testrig.Seed(t), 8))
	point := func() (v []float32) {
		scale := []float32{1, 1e30, 1e-30}[random.IntN(3)]
		for range 3 + 13*random.IntN(2) {
			v = append(v, scale*float32(random.NormFloat64()))
		}
		return v
	}
	var firsts []envelope.Hash
	twin := point()
	local.write("bob", func(d *promotion.Draft) {
		for i := range 60 {
			firsts = append(firsts, version(d, envelope.Hash{}, 0, fmt.Sprint("note ", i), point()))
			if i%10 == 0 {
				version(d, envelope.Hash{}, 0, fmt.Sprint("twin ", i), twin)
			}
		}
	})
	ranked.write("bob", func(d *promotion.Draft) {
		for i, first := range firsts[:20] {
			version(d, first, 1, "revised", [][]float32{point(), nil}[i%2])
		}
	})
	local.write("bob", verdict(promotion.Erase, firsts[30]))
	local.write("bob", verdict(promotion.Hold, firsts[31]))
	partial := map[bool]int{}
	for i := range 40 {
		q := recall.Query{Vector: [][]float32{point(), twin}[i%4/3], Limit: 100, Budget: []int{0, 3, 12}[i%3], Before: int64(random.IntN(2) * random.IntN(120))}
		want := local.recall(q)
		testrig.Equal(t, fmt.Sprint(q.Budget, " before ", q.Before), encoded[recall.Result](t)(ranked.recall(q), nil), encoded[recall.Result](t)(want, nil))
		partial[want.Partial] += len(want.Items)
	}
	testrig.Equal(t, "items within and beyond the budget", partial[true] > 0 && partial[false] > 0, true)
	_, err := os.Stat(ranked.search.Path)
	testrig.Equal(t, "did without a search file", os.IsNotExist(err), true)
}

func TestAskingForPgvectorWhereItIsMissing(t *testing.T) {
	server := pgrig.Shared(t)
	server.Exec(t, "DROP DATABASE IF EXISTS plain WITH (FORCE)")
	server.Exec(t, "DROP ROLE IF EXISTS plain; CREATE ROLE plain LOGIN PASSWORD '"+pgrig.Password+"'")
	server.Exec(t, "CREATE DATABASE plain OWNER plain") // only a superuser may add the extension
	dsn := strings.Replace(server.DSN("plain"), "saipost:", "plain:", 1)
	_, err := OpenOnPostgres(t, dsn, t.TempDir(), "pgvector")
	testrig.Refused(t, err, refusal.PgvectorMissing)
	_, err = OpenOnPostgres(t, dsn, t.TempDir(), "faiss")
	testrig.Refused(t, err, refusal.BadDatabase)
	r := newRig(t).elsewhere(dsn, "auto")
	r.remember("the queue stalls", 1, 2)
	testrig.Equal(t, "found", len(r.recall(recall.Query{Vector: []float32{2, 1}}).Items), 1)
}
