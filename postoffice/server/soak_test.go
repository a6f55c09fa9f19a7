//go:build linux

package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// A soak is cycles of rounds: one to warm up, and three equal parts. Each cycle ends with a check and a backup.
type soakPlan struct {
	cycles, roundsInACycle int
	pace                   time.Duration // the least that a round takes
}

func TestASoakLeavesDescriptorsGoroutinesAndHeapFlat(t *testing.T) {
	r := startRig(t, 0)
	leaked := r.soak(testrig.Scale(soakPlan{4, 2, 0}, soakPlan{10, 30, 2 * time.Second}), func() {})
	testrig.Equal(t, "what leaked", fmt.Sprint(leaked), "[]")
}

func TestASoakOfADaemonThatLeaksFails(t *testing.T) {
	r := startRig(t, 0)
	leaked := r.soak(soakPlan{4, 1, 0}, func() {
		for range 6 {
			r.order(leak)
		}
	})
	testrig.Equal(t, "what leaked", fmt.Sprint(leaked), fmt.Sprint([]string{descriptors, goroutines, liveHeap}))
}

// rise is by how much a gauge's median rose from the first third to the last.
func rise(t *testing.T, samples []gauges, name string) int {
	var medians []int
	for third := range slices.Chunk(samples, len(samples)/3) {
		var values []int
		for _, sample := range third {
			values = append(values, sample[name])
		}
		slices.Sort(values)
		medians = append(medians, values[(len(values)-1)/2])
	}
	t.Logf("%s, the median of each third of %d samples: %v", name, len(samples), medians)
	return medians[2] - medians[0]
}

// soak names the gauges that show a leak. The heap rightly grows with the indexes' tails, until each has
// 8,192 events. So it is compared with that of a new daemon which has replayed the same tails.
func (r *rig) soak(plan soakPlan, afterRound func()) (leaked []string) {
	s, start, rounds := newSoaker(r), time.Now(), plan.cycles*plan.roundsInACycle
	var samples []gauges
	for round := range rounds {
		time.Sleep(time.Until(start.Add(time.Duration(round+1) * plan.pace)))
		s.play(round)
		afterRound()
		if samples = append(samples, r.measure()); (round+1)%plan.roundsInACycle == 0 {
			s.maintain(round)
		}
	}
	s.play(rounds)
	old := r.measure()
	r.t.Logf("%d rounds and %d requests in %v", rounds, old.requests(), time.Since(start).Round(time.Second))

	r.replaceDaemon()
	s = newSoaker(r)
	s.play(rounds + 1)
	s.maintain(rounds + 1)
	s.play(rounds + 2)
	fresh := r.measure()
	r.audit()

	samples = samples[plan.roundsInACycle:]
	if rise(r.t, samples, descriptors) > 3 {
		leaked = append(leaked, descriptors)
	}
	if rise(r.t, samples, goroutines) > 5 {
		leaked = append(leaked, goroutines)
	}
	r.t.Logf("the heap rose by %d to end at %d; a new daemon's is %d", rise(r.t, samples, liveHeap), old[liveHeap], fresh[liveHeap])
	if old[liveHeap]-fresh[liveHeap] > 512<<10 {
		leaked = append(leaked, liveHeap)
	}
	return leaked
}

func newSoaker(r *rig) soaker {
	s := soaker{rig: r, forger: newForger(r), bobsToken: r.token("bob"), archive: filepath.Join(r.t.TempDir(), "office.tar")}
	for _, w := range ways {
		s.alices, s.bobs = append(s.alices, r.client("alice", w)), append(s.bobs, r.client("bob", w))
	}
	return s
}

func (s soaker) play(round int) {
	alice, bob := s.alices[round%2], s.bobs[round%2]
	s.converse(alice, bob, round)
	s.remember(alice, bob, round)
	s.misbehave(bob, round)
	s.operate()
	alice.Close() // so that she connects again
	bob.Close()
	s.operator.Close()
}

type soaker struct {
	*rig
	*forger
	alices, bobs []*client.Client
	bobsToken    string
	archive      string
}

// did takes the results of a call that must succeed.
func did[T any](result T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		testrig.Must(t, err)
		return result
	}
}

func (s soaker) converse(alice, bob *client.Client, round int) {
	t, ctx, topic := s.t, s.t.Context(), fmt.Sprint("round", round)
	woken := make(chan error, 1)
	go func() {
		page, err := bob.Wait(ctx, postoffice.Query{Topic: topic}, hang)
		if err == nil && len(page.Items) != 1 {
			err = fmt.Errorf("the wait ended with %d items", len(page.Items))
		}
		woken <- err
	}()
	id := send(t, alice, client.Letter{To: []string{"bob"}, Topic: topic, Key: topic, Payload: []byte(topic)})
	testrig.Must(t, <-woken)
	brief := send(t, alice, client.Letter{To: []string{"bob"}, TTL: "0H", Payload: make([]byte, 20<<10)})
	s.acknowledged = append(s.acknowledged, id, brief)
	testrig.Equal(t, "a retry", send(t, alice, client.Letter{To: []string{"bob"}, Topic: topic, Key: topic, Payload: []byte(topic)}), id)
	testrig.Must(t, bob.Open(ctx, id.Hex(), func(opened client.Opened) error {
		testrig.Equal(t, "the payload", string(opened.Payload), topic)
		return nil
	}))
	did(bob.Keep(ctx, id.Hex(), time.Time{}))(t)
	reply := send(t, bob, client.Letter{ReplyTo: id.Hex(), Payload: []byte("noted")})
	did(alice.Dismiss(ctx, reply.Hex()))(t)
	testrig.Equal(t, "the thread", len(did(alice.Thread(ctx, id.Hex(), "", 0))(t).Items), 2)
	did(bob.Scan(ctx, postoffice.Query{State: postoffice.AnyState, Backward: true, Limit: 20}))(t)
	did(bob.ChangeSettings(ctx, "bob", postoffice.SettingsChange{OpenBudget: new(int64(10_000 + round))}))(t)
}

func (s soaker) remember(alice, bob *client.Client, round int) {
	t, ctx, word := s.t, s.t.Context(), fmt.Sprint("word", round)
	writer, reader := alice.Ledger(""), bob.Ledger("")
	did(writer.Remember(ctx, client.Memory{Text: "the cache holds " + word}))(t)
	testrig.Equal(t, "recalled", len(did(reader.Recall(ctx, recall.Query{Text: word}))(t).Items) > 0, true)
	did(writer.Documents().Write(ctx, client.Edit{Name: "NOTES.md", Base: int64(round), Patch: document.Patch{Op: document.Full, Content: word}}))(t)
	did(reader.Documents().Get(ctx, "NOTES.md", 0))(t)
	did(reader.Log(ctx, 0, 20))(t)
	s.promote(alice, bob, word)
}

func (s soaker) promote(alice, bob *client.Client, word string) {
	t, ctx, log := s.t, s.t.Context(), promotion.ExhibitOf([]byte("a log of "+word))
	record := did(sailang.Build(sailang.Fields{Claim: "the test passes with " + word, Evidence: []envelope.Hash{log.Digest()}}.WithDefaults("alice", time.Now())))(t)
	id := send(t, alice, client.Letter{To: []string{"bob"}, Kind: envelope.Discovery, Payload: record.Bytes()})
	s.acknowledged = append(s.acknowledged, id)
	testrig.Must(t, bob.Open(ctx, id.Hex(), func(client.Opened) error { return nil }))
	did(bob.Ledger("").Promote(ctx, id.Hex(), client.Assertion{Reason: "it matters", Evidence: []promotion.Exhibit{log}}, false))(t)
	did(bob.Ledger("").Why(ctx, record.ID().Hex(), "v5"))(t)
}

func (s soaker) misbehave(bob *client.Client, round int) {
	t, ctx, never := s.t, s.t.Context(), postoffice.Query{Topic: "never", Since: time.Now()}
	testrig.Equal(t, "a wait that times out", len(did(bob.Wait(ctx, never, 5*time.Millisecond))(t).Items), 0)
	impatient, hangUp := context.WithTimeout(ctx, 20*time.Millisecond)
	defer hangUp()
	_, err := bob.Wait(impatient, never, hang)
	testrig.Equal(t, "a wait that hangs up", errors.Is(err, context.DeadlineExceeded), true)
	_, err = bob.Trace(ctx, envelope.Hash{1}.Hex())
	testrig.Refused(t, err, refusal.UnknownEnvelope)
	_, err = bob.Quarantine(ctx)
	testrig.Refused(t, err, refusal.Forbidden)
	for _, forgery := range s.forgeries[:len(s.forgeries)-1] { // all but the largest
		did(s.attempt(forgery, round))(t)
	}
	for _, unfinished := range [][]byte{
		nil, []byte("GET /v1/off"), []byte("junk\r\n\r\n"), append(head("POST /v1/envelopes", "", 100<<10), make([]byte, 20<<10)...),
		scanHead(op.Scan{Query: never, WaitMillis: 50_000}, s.bobsToken),
	} {
		conn := did(s.dial(ways[round%2]))(t)
		did(conn.Write(unfinished))(t)
		testrig.Must(t, conn.Close())
	}
	s.token("alice")
}

func (s soaker) operate() {
	t, ctx := s.t, s.t.Context()
	testrig.Equal(t, "swept", did(s.operator.Sweep(ctx, postoffice.Sweep{}))(t).Expired, 1)
	did(s.operator.Status(ctx))(t)
	status, _, err := s.request(http.MethodGet, s.metrics+"/healthz", nil)
	testrig.Equal(t, "health", did(status, err)(t), http.StatusOK)
}

func (s soaker) maintain(round int) {
	t, ctx := s.t, s.t.Context()
	s.enrol(fmt.Sprint("seat", round))
	writer := s.alices[0].Ledger("")
	did(writer.Decide(ctx, client.Resolution{Text: fmt.Sprint("use plan ", round)}))(t)
	did(writer.Handoff(ctx, nil))(t)
	did(writer.Export(ctx, io.Discard))(t)
	did(s.operator.Ledger("").Verify(ctx, ledger.Expected{}))(t)
	did(s.operator.RetryQuarantine(ctx))(t)
	did(s.operator.EmptyQuarantine(ctx))(t)
	did(server.Backup(ctx, s.home.Dir(), s.archive, nil))(t)
	testrig.Must(t, os.Remove(s.archive))
	s.check(false)
}

func (g gauges) requests() (total int) {
	for series, count := range g {
		if strings.HasPrefix(series, "requests_total") {
			total += count
		}
	}
	return total
}
