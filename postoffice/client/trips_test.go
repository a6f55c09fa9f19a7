package client_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
)

func TestSendAndPromoteMakeFewRequests(t *testing.T) {
	w, ctx := watch(t), t.Context()
	requests := func() int { return strings.Count(w.heard(), " /v1/") }
	must(w.alice.Status(ctx)) // each logs in
	must(w.bob.Status(ctx))
	logs := []promotion.Exhibit{promotion.ExhibitOf([]byte("one log")), promotion.ExhibitOf([]byte("another"))}
	other := envelope.HashOf([]byte("another claim"))
	record := recordOf(sailang.Fields{Claim: "it fails", Supports: &other, Conflicts: &other}, logs...)
	claim := client.Letter{To: []string{"bob"}, Payload: record.Bytes(), Evidence: logs}
	id := w.open(must(w.alice.Send(ctx, claim))[0].ID)

	for name, c := range map[string]struct {
		client.Letter
		want int
	}{
		"to one seat":   {client.Letter{To: []string{"bob"}}, 2},
		"to several":    {client.Letter{To: []string{"BOB", "alice"}}, 2},
		"under a key":   {client.Letter{To: []string{"bob"}, Key: "once"}, 3},
		"a reply":       {client.Letter{ReplyTo: id}, 3},
		"with evidence": {claim, 3},
	} {
		w.heard()
		for _, d := range must(w.alice.Send(ctx, c.Letter)) {
			testrig.Equal(t, name, d.Status, postoffice.Accepted)
		}
		testrig.Equal(t, "requests to send "+name, requests(), c.want)
	}

	l, why := w.bob.Ledger(""), client.Assertion{Reason: "why"}
	must(l.Promote(ctx, id, why, true))
	testrig.Equal(t, "requests of a dry run", requests(), 3)
	testrig.Equal(t, "written", must(l.Promote(ctx, id, why, false)).Written, true)
	heard := w.heard()
	testrig.Equal(t, "requests to promote", strings.Count(heard, " /v1/"), 6)
	testrig.Equal(t, "checkpoints witnessed, before and after", strings.Count(heard, "/v1/ledger/head"), 2)
	testrig.Equal(t, "the evidence", string(must(l.Content(ctx, logs[1].Digest().Hex())).Bytes), "another")
}

func TestEvidenceThatDoesNotFitOneAnswerIsFetched(t *testing.T) {
	w, ctx := watch(t), t.Context()
	text := strings.Repeat("a line\n", op.MaxGathered/6)
	log := promotion.ExhibitOf([]byte(text))
	record := recordOf(sailang.Fields{Claim: "it is long"}, log)
	letter := client.Letter{To: []string{"bob"}, Payload: record.Bytes(), Evidence: []promotion.Exhibit{log}}
	id := w.open(must(w.alice.Send(ctx, letter))[0].ID)
	w.heard()
	must(w.bob.Ledger("").Promote(ctx, id, client.Assertion{Reason: "why"}, false))
	testrig.Equal(t, "some parts are fetched", strings.Contains(w.heard(), "/fetch"), true)
	kept := must(w.bob.Ledger("").Content(ctx, log.Digest().Hex()))
	testrig.Equal(t, "the evidence is whole", string(kept.Bytes) == text, true)
}

// The clock of a bubble moves only while everything sleeps, so the speed of the machine plays no part.
func TestOnePieceOfWorkOpensTheOfficeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options, ctx := newOffice(t), t.Context()
		options.State = t.TempDir()
		record := recordOf(sailang.Fields{Kind: sailang.Goal, Claim: "ship"})
		id := send(t, options, string(record.Bytes())).ID.Hex()
		var log strings.Builder
		options.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		bob := connect(t, options, "bob")
		openings := func() int {
			defer log.Reset()
			return strings.Count(log.String(), "opened the office")
		}
		locked := func() bool {
			lock := flock.New(filepath.Join(options.Home, "office.lock"))
			defer func() { testrig.Must(t, lock.Close()) }()
			return !must(lock.TryLock())
		}

		must(bob.Status(ctx))
		testrig.Equal(t, "locked after a call alone", locked(), false)
		openings()

		done := bob.KeepOpen()
		testrig.Must(t, bob.Open(ctx, id, func(client.Opened) error { return nil }))
		must(bob.Ledger("").Promote(ctx, id, client.Assertion{Reason: "why"}, false))
		testrig.Equal(t, "openings to open and promote", openings(), 1)

		must(bob.Status(ctx))
		testrig.Equal(t, "locked between calls", locked(), true)
		time.Sleep(101 * time.Millisecond) // as on a full pipe
		testrig.Equal(t, "locked while blocked", locked(), false)

		for name, wait := range map[string]func(){
			"for mail": func() { must(bob.Wait(ctx, postoffice.Query{}, time.Second)) },
			"for an opening": func() {
				sent := must(bob.Send(ctx, client.Letter{To: []string{"alice"}}))
				must(bob.WaitOpened(ctx, sent[0].ID.Hex(), time.Second))
			},
		} {
			var waiting sync.WaitGroup
			waiting.Go(wait)
			synctest.Wait()
			testrig.Equal(t, "locked while waiting "+name, locked(), false)
			waiting.Wait()
		}

		for range 15 {
			time.Sleep(90 * time.Millisecond)
			must(bob.Status(ctx))
		}
		testrig.Equal(t, "locked between the calls of long work", locked(), false)
		done()

		done = bob.KeepOpen()
		must(bob.Status(ctx))
		testrig.Equal(t, "locked for new work", locked(), true)
		done()
		testrig.Equal(t, "locked when it is done", locked(), false)
	})
}
