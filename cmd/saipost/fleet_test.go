package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

func TestTwoDaemonsServeOneOffice(t *testing.T) {
	twoDaemonsServe(t, pgrig.Shared(t).Empty(t))
}

func TestTwoDaemonsServeThroughPgBouncer(t *testing.T) {
	server := pgrig.Shared(t)
	bouncer := server.Bouncer(t, "pool_mode=session", "default_pool_size=40")
	twoDaemonsServe(t, bouncer.Through(server.Database(t)))
}

func TestADaemonDoesNotStartWhereCommitsMayBeLost(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "alice")
	server := pgrig.Shared(t)
	for cause, dsn := range map[string]string{
		"fsync is off": pgrig.New(t, "fsync=off").DSN("postgres"),
		"pooler":       server.Bouncer(t, "pool_mode=transaction").Through(server.Empty(t)),
	} {
		for _, command := range []string{"serve", "migrate"} {
			refused := refusalOf(t, home, command, "--database", dsn)
			testrig.Equal(t, command, refused.Code, refusal.DatabaseUnsafe)
			testrig.Equal(t, "says "+cause, strings.Contains(refused.Message, cause), true)
		}
	}
	run(t, home, "send", "--as", "alice", "--to", "alice", "still in files")
}

func twoDaemonsServe(t *testing.T, dsn string) {
	shared := startFleet(t, dsn, 2, "alice", "bob", "carol", "dave", "erin", "w1", "w2", "w3")
	for _, test := range []struct {
		name string
		run  func(*fleet)
	}{
		{"a login, until it is revoked", (*fleet).sharesLogins},
		{"a cursor and a waiter", (*fleet).wakesAWaiter},
		{"an idempotency key", (*fleet).sharesKeys},
		{"one envelope to both", (*fleet).filesOnce},
		{"each job to one worker", (*fleet).handsOutJobsOnce},
		{"a waiting worker and its lease", (*fleet).sharesLeases},
		{"racing reservations", (*fleet).letsOneSeatReserve},
		{"racing document writes", (*fleet).letsOneWriterWin},
		{"concurrent sweeps", (*fleet).sharesASweep},
		{"an erasure", (*fleet).erasesEverywhere},
		{"settings and a rate limit", (*fleet).sharesSettings},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := *shared
			f.t = t
			test.run(&f)
		})
	}
	run(t, shared.homes[0], "status", "--office", shared.urls[1], "--office", shared.urls[0])
	testrig.Must(t, shared.daemons[1].stop())
	run(t, shared.homes[0], "status", "--office", shared.urls[0], "--office", shared.urls[1]) // the last flag alone would fail
	run(t, shared.homes[0], "check")
	testrig.Must(t, shared.daemons[0].stop())
}

// ask makes one request of the API, and returns the status and the answer.
func ask(t *testing.T, method, url, token string, body []byte) (int, []byte) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	testrig.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	testrig.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testrig.Must(t, err)
	return response.StatusCode, text
}

// both runs work for each of two daemons at once.
func (f *fleet) both(work func(daemon int) error) []error {
	var group sync.WaitGroup
	errs := make([]error, 2)
	for i := range errs {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	return errs
}

func (f *fleet) sharesLogins() {
	t := f.t
	erin, err := keys.In(disk.OS{}, filepath.Join(f.homes[0], "keys")).Seat("erin")
	testrig.Must(t, err)
	_, text := ask(t, "POST", f.urls[0]+"/v1/challenges", "", []byte(`{"seat":"erin"}`))
	challenge, key := testrig.Decode[struct{ Challenge string }](t, text).Challenge, erin.Signers()[0]
	login, err := json.Marshal(map[string]any{"challenge": challenge, "ed25519_public": key.Public(), "signature": key.Sign("SAIPOST-LOGIN-1", []byte(challenge))})
	testrig.Must(t, err)
	status, text := ask(t, "POST", f.urls[1]+"/v1/logins", "", login)
	testrig.Equal(t, "answering the other's challenge", status, http.StatusOK)
	token := testrig.Decode[struct{ Token string }](t, text).Token
	_, text = ask(t, "POST", f.urls[0]+"/v1/logins", "", login)
	testrig.Equal(t, "answering it again", testrig.Decode[struct{ Error refusal.Error }](t, text).Error.Code, refusal.LoginRefused)
	status, _ = ask(t, "GET", f.urls[0]+"/v1/messages", token, nil)
	testrig.Equal(t, "with the other's token", status, http.StatusOK)

	sealed, err := f.as("erin", 0).Seal(t.Context(), client.Letter{To: []string{"dave"}})
	testrig.Must(t, err)
	run(t, f.homes[1], "seat", "revoke", "erin")
	status, _ = ask(t, "GET", f.urls[0]+"/v1/messages", token, nil)
	testrig.Equal(t, "once the other has revoked it", status, http.StatusUnauthorized)
	delivered, err := f.as("", 0).Deliver(t.Context(), sealed[0].Bytes())
	testrig.Must(t, err)
	testrig.Refused(t, delivered[0].Err(), refusal.KeyRevoked)
}

func (f *fleet) wakesAWaiter() {
	t, ctx, alice, letter := f.t, f.t.Context(), f.as("alice", 0), client.Letter{To: []string{"bob"}}
	_, err := sendOne(ctx, alice, letter)
	testrig.Must(t, err)
	before, err := f.as("bob", 0).Scan(ctx, postoffice.Query{})
	testrig.Must(t, err)
	bob, woken := f.as("bob", 1), make(chan postoffice.Page, 1)
	_, err = bob.Status(ctx) // logs in, so that the wait is one request
	testrig.Must(t, err)
	go func() {
		page, _ := bob.Wait(ctx, postoffice.Query{Cursor: before.Cursor}, time.Hour)
		woken <- page
	}()
	time.Sleep(200 * time.Millisecond)
	sent, err := sendOne(ctx, alice, letter)
	testrig.Must(t, err)
	select {
	case page := <-woken:
		testrig.Equal(t, "the new message alone", len(page.Items) == 1 && page.Items[0].ID == sent.ID, true)
	case <-time.After(30 * time.Second): // less than one request waits, after which the client would find the mail unwoken
		t.Fatal("the waiter was not woken")
	}
}

func (f *fleet) sharesKeys() {
	t, letter := f.t, client.Letter{To: []string{"carol"}, Key: "once", Payload: []byte("hello")}
	senders, sent := []*client.Client{f.as("alice", 0), f.as("alice", 1)}, make([]postoffice.Delivery, 2)
	testrig.Must(t, errors.Join(f.both(func(i int) (err error) {
		sent[i], err = sendOne(t.Context(), senders[i], letter)
		return err
	})...))
	testrig.Equal(t, "the second's id", sent[1].ID, sent[0].ID)
	letter.Payload = []byte("other words")
	for _, sender := range senders {
		_, err := sendOne(t.Context(), sender, letter)
		testrig.Refused(t, err, refusal.IdempotencyConflict)
	}
}

func (f *fleet) filesOnce() {
	t, alice, carriers := f.t, f.as("alice", 0), []*client.Client{f.as("", 0), f.as("", 1)}
	for range 10 {
		sealed, err := alice.Seal(t.Context(), client.Letter{To: []string{"dave"}})
		testrig.Must(t, err)
		outcomes := make([]postoffice.Outcome, 2)
		testrig.Must(t, errors.Join(f.both(func(i int) error {
			delivered, err := carriers[i].Deliver(t.Context(), sealed[0].Bytes())
			if err == nil {
				outcomes[i] = delivered[0].Status
			}
			return err
		})...))
		slices.Sort(outcomes)
		testrig.Equal(t, "outcomes", fmt.Sprint(outcomes), "[ACCEPTED DUPLICATE]")
	}
	page, err := f.as("dave", 1).Scan(t.Context(), postoffice.Query{})
	testrig.Must(t, err)
	testrig.Equal(t, "messages", len(page.Items), 10)
}

func (f *fleet) letsOneWriterWin() {
	t, writers := f.t, []client.Documents{f.as("alice", 0).Ledger("").Documents(), f.as("bob", 1).Ledger("").Documents()}
	for base := range int64(4) {
		text := func(i int) string { return fmt.Sprintln("Revision", base+1, "by", i) }
		errs := f.both(func(i int) error {
			_, err := writers[i].Write(t.Context(), client.Edit{Name: "NOTES.md", Base: base, Patch: document.Patch{Op: document.Full, Content: text(i)}})
			return err
		})
		winner := slices.Index(errs, nil)
		testrig.Equal(t, fmt.Sprint("a winner among ", errs), winner >= 0, true)
		testrig.Refused(t, errs[1-winner], refusal.StaleWrite)
		now, err := writers[1-winner].Get(t.Context(), "NOTES.md", 0)
		testrig.Must(t, err)
		testrig.Equal(t, "what the loser reads", now.Text, text(winner))
	}
}

func (f *fleet) sharesASweep() {
	t, alice := f.t, f.as("alice", 0)
	const rounds = 10
	for range rounds {
		_, err := alice.Send(t.Context(), client.Letter{To: []string{"bob", "carol", "dave"}, TTL: "0H"})
		testrig.Must(t, err)
	}
	sweepers, reports := []*client.Client{f.as("", 0), f.as("", 1)}, make([]postoffice.SweepReport, 2)
	testrig.Must(t, errors.Join(f.both(func(i int) (err error) {
		reports[i], err = sweepers[i].Sweep(t.Context(), postoffice.Sweep{})
		return err
	})...))
	testrig.Equal(t, "problems", fmt.Sprint(reports[0].Problems, reports[1].Problems), "[] []")
	testrig.Equal(t, "expired", reports[0].Expired+reports[1].Expired, 3*rounds)
}

func (f *fleet) erasesEverywhere() {
	const secret = "zanzibar"
	t := f.t
	item, err := f.as("alice", 0).Ledger("").Remember(t.Context(), client.Memory{Text: "The word is " + secret})
	testrig.Must(t, err)
	testrig.Equal(t, "recalled at the other", strings.Contains(string(run(t, f.homes[1], "recall", secret)), "The word"), true)
	indexed := func() bool {
		_, err := os.Stat(filepath.Join(f.homes[1], "derived", "shared-search.db"))
		return err == nil
	}
	testrig.Equal(t, "the other has its words", indexed(), true)
	testrig.Equal(t, "a table has it", len(tablesHolding(t, f.dsn, secret)) > 0, true)
	run(t, f.homes[0], "ledger", "erase", "--as", "alice", item.Entry.Hex(), "--reason", "it leaked")
	testrig.Equal(t, "tables", fmt.Sprint(tablesHolding(t, f.dsn, secret)), "[]")
	eventually(t, "the other daemon, unasked, dropped its words", func() bool { return !indexed() })
}

func (f *fleet) sharesSettings() {
	t := f.t
	ttl := func(daemon int) int64 {
		status, err := f.as("bob", daemon).Status(t.Context())
		testrig.Must(t, err)
		return status.Seats[0].TTLSeconds / (24 * 60 * 60)
	}
	testrig.Write(t, filepath.Join(f.homes[1], "config.toml"), []byte(`ttl = "8d"`))
	eventually(t, "an idle daemon published its edit", func() bool { return ttl(0) == 8 })
	testrig.Write(t, filepath.Join(f.homes[0], "config.toml"), []byte("ttl = \"9d\"\nsends_per_hour = 2"))
	testrig.Equal(t, "where it was edited", ttl(0), 9)
	f.restart(1)
	testrig.Equal(t, "after a restart with an older file", ttl(1), 9)
	for i := range 4 {
		_, err := sendOne(t.Context(), f.as("carol", i), client.Letter{To: []string{"bob"}})
		testrig.Equal(t, fmt.Sprint("send ", i+1, " is limited"), errors.Is(err, refusal.RateLimited), i >= 2)
	}
}

func TestADaemonOutlivesItsDatabase(t *testing.T) {
	server := pgrig.New(t, "synchronous_commit=off") // which must not lose the first message
	f := startFleet(t, server.DSN("postgres"), 1, "alice")
	home, d := f.homes[0], f.daemons[0]
	ready := testrig.Decode[struct{ Metrics string }](t, []byte(d.ready))
	said, send := d.ready, []string{"send", "--as", "alice", "--to", "alice", "hello"}
	healthy := func() string {
		_, page := ask(t, "GET", "http://"+ready.Metrics+"/metrics", "", nil)
		said += string(page)
		return fmt.Sprint(bytes.Count(page, []byte("\nsaipost_healthy{")), " parts, store ", bytes.Contains(page, []byte(`saipost_healthy{part="store"} 1`)))
	}
	run(t, home, send...)

	server.Kill()
	eventually(t, "health fails", func() bool { return refusalOf(t, home, "health").Code == refusal.Unhealthy })
	for _, args := range [][]string{send, {"status"}, {"scan"}, {"ledger", "log"}} {
		refused := refusalOf(t, home, args...)
		said += refused.Message + refused.Hint
		testrig.Equal(t, args[0], refused.Code, refusal.DatabaseUnavailable)
	}
	testrig.Equal(t, "metrics", healthy(), "3 parts, store false")
	testrig.Equal(t, "another daemon", refusalOf(t, keyOnly(t, home), "serve", "--database", f.dsn).Code, refusal.DatabaseUnavailable)

	server.Start(t)
	eventually(t, "health is back", func() bool { return refusalOf(t, home, "health").Code == "" })
	run(t, home, send...)
	testrig.Equal(t, "messages", len(inbox(t, home)), 2)
	testrig.Equal(t, "metrics", healthy(), "3 parts, store true")
	testrig.Must(t, d.stop())
	for _, args := range [][]string{{"serve", f.dsn}, {"migrate", f.dsn}, {"serve", "--database", f.dsn + "&sslmode=odd"}, {"serve", "--database", strings.Replace(f.dsn, "saipost:", "nobody:", 1)}} {
		out, err := command(home, args...).CombinedOutput()
		testrig.Equal(t, "refused", err != nil, true)
		said += string(out)
	}
	testrig.Equal(t, "the password was said", strings.Contains(said+d.log.String(), pgrig.Password), false)
	testrig.Equal(t, "files with the password", len(testrig.FilesHolding(t, home, []byte(pgrig.Password))), 0)
}

func TestAHomeServesOnlyItsOwnDatabase(t *testing.T) {
	server, embedded, stranger := pgrig.Shared(t), t.TempDir(), t.TempDir()
	dsn, empty := server.Empty(t), server.Empty(t)
	run(t, embedded, "init", "alice")
	run(t, embedded, "send", "--as", "alice", "--to", "alice", "hello")
	run(t, stranger, "init")
	founder := keyOnly(t, embedded)
	d := mustStart(t, founder, "--database", dsn)
	run(t, founder, "init", "bob")
	joiner := keyOnly(t, embedded)
	run(t, joiner, "init") // as a service does before each start
	second := mustStart(t, joiner, "--database", dsn)
	run(t, joiner, "seat", "card", "bob")
	testrig.Must(t, second.stop())
	refuses := func(code refusal.Code, home string, args ...string) {
		t.Helper()
		testrig.Equal(t, strings.Join(args[:min(2, len(args))], " "), refusalOf(t, home, args...).Code, code)
	}
	refuses(refusal.MigrateFirst, embedded, "serve", "--database", empty)
	refuses(refusal.DatabaseOccupied, embedded, "serve", "--database", dsn)
	refuses(refusal.WrongDatabase, stranger, "serve", "--database", dsn)
	refuses(refusal.WrongDatabase, keyOnly(t, stranger), "serve", "--database", dsn)
	refuses(refusal.OfficeKeyMissing, t.TempDir(), "serve", "--database", dsn)
	refuses(refusal.Usage, embedded, "serve", "--vectors", "local")
	refuses(refusal.Usage, embedded, "serve", "--vectors", "far", "--database", dsn)
	refuses(refusal.DaemonRunning, founder, "migrate", "--back", "--database", dsn)
	refuses(refusal.DatabaseInUse, keyOnly(t, embedded), "migrate", "--back", "--database", dsn)
	testrig.Must(t, d.stop())

	refuses(refusal.OfficeUnreachable, founder, "scan")
	refuses(refusal.OfficeUnreachable, founder, "init", "carol")
	refuses(refusal.OfficeInDatabase, founder, "serve")
	refuses(refusal.OfficeInDatabase, founder, "backup", filepath.Join(t.TempDir(), "office.tar"))
	refuses(refusal.NoOffice, founder, "serve", "--database", empty)
	refuses(refusal.DatabaseOccupied, embedded, "migrate", "--database", dsn)
	refuses(refusal.OfficeInFiles, embedded, "migrate", "--back", "--database", dsn)
	refuses(refusal.WrongDatabase, stranger, "migrate", "--database", dsn)
	testrig.Equal(t, "messages still in files", len(inbox(t, embedded)), 1)
}
