//go:build linux

package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store/file"
)

// forgery is a kind of request that must be refused with a code. Each n gives an envelope other bytes.
type forgery struct {
	path string
	code refusal.Code
	body func(n int) []byte
}

type forger struct {
	send      func(path string, body []byte) (int, []byte, error)
	forgeries []forgery // the largest is last
}

func newForger(r *rig) *forger {
	bob := did(r.home.Keys().Seat("bob"))(r.t).Public().Sealing[0]
	stranger := envelope.NewSigningKey(envelope.NewSecret())
	// A new topic spoils the signature, at no cost to the forger.
	retitled := func(from string, key envelope.SigningKey, size int) func(int) []byte {
		header := envelope.Header{From: from, To: "bob", Kind: envelope.Warning, Topic: "signed", Created: time.Now()}
		sealed := did(envelope.Seal(header, make([]byte, size), key, bob))(r.t).Bytes()
		return func(n int) []byte {
			return bytes.Replace(sealed, []byte("TOPIC:signed"), fmt.Append(nil, "TOPIC:t", n), 1)
		}
	}
	badLogin := r.login("alice", stranger)
	return &forger{r.post, []forgery{
		{"/v1/envelopes", refusal.SignatureInvalid, retitled("alice", r.key("alice"), 100)},
		{"/v1/envelopes", refusal.UnknownSenderKey, retitled("mallory", stranger, 100)},
		{"/v1/envelopes", refusal.BadVersion, func(n int) []byte { return fmt.Append(nil, "junk ", n) }},
		{"/v1/logins", refusal.LoginRefused, func(int) []byte { return badLogin }},
		{"/v1/logins", refusal.BadRequest, func(n int) []byte { return fmt.Append(nil, "{", n) }},
		{"/v1/sweeps", refusal.LoginRequired, func(int) []byte { return nil }},
		{"/v1/nothing", refusal.UnknownRoute, func(int) []byte { return nil }},
		{"/v1/envelopes", refusal.SignatureInvalid, retitled("alice", r.key("alice"), envelope.MaxPayload)},
	}}
}

// attempt returns what became of a forged envelope, and fails unless the forgery is refused for its own reason.
func (f *forger) attempt(kind forgery, n int) (postoffice.Outcome, error) {
	status, answer, err := f.send(kind.path, kind.body(n))
	if err != nil {
		return "", err
	}
	var delivery postoffice.Delivery
	refused := op.Refusal{Error: &delivery.Error}
	if json.Unmarshal(answer, &delivery) != nil || json.Unmarshal(answer, &refused) != nil || status == http.StatusOK {
		return "", fmt.Errorf("a forgery got %d %s", status, answer)
	}
	if expiredChallenge := kind.code == refusal.LoginRefused && delivery.Code == refusal.LoginRequired; delivery.Code != kind.code && !expiredChallenge {
		return "", fmt.Errorf("a forgery got %s, not %s", answer, string(kind.code))
	}
	return delivery.Status, nil
}

// flood sends forgeries over many connections, each as soon as the last is answered, until stop, which returns how many.
func (f *forger) flood(t *testing.T, connections int) (stop func() int) {
	var forgers sync.WaitGroup
	var sent atomic.Int64
	var stopped atomic.Bool
	seed := testrig.Seed(t)
	for i := range connections {
		forgers.Go(func() {
			for random := rand.New(rand.NewPCG(seed, uint64(i))); !stopped.Load(); {
				if _, err := f.attempt(f.forgeries[random.IntN(len(f.forgeries))], random.Int()); err != nil {
					t.Error(err)
					return
				}
				sent.Add(1)
			}
		})
	}
	stop = func() int {
		stopped.Store(true)
		forgers.Wait()
		return int(sent.Load())
	}
	return stop
}

// onDisk is what the files under dir take.
func onDisk(t *testing.T, dir string) (size int) {
	testrig.Must(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += int(info.Sys().(*syscall.Stat_t).Blocks) * 512
		}
		return disk.IgnoreMissing(err)
	}))
	return size
}

func TestAFloodOfForgeriesLeavesMailFlowingAndTheDiskBounded(t *testing.T) {
	r := startRig(t, 0)
	f, quarantineCap := newForger(r), int(office.DefaultPolicy().QuarantineBytes)
	r.baseline()
	journal, before := testrig.Read(t, file.JournalPath(r.home.Dir())), onDisk(t, r.home.Dir())

	// The largest first, which reach the cap at least cost.
	largest := f.forgeries[len(f.forgeries)-1]
	for n := range quarantineCap/len(largest.body(0)) + 2 {
		testrig.Equal(t, "a lone forgery", did(f.attempt(largest, n))(t), postoffice.Quarantined)
	}
	start, stop := time.Now(), f.flood(t, testrig.Scale(16, 200))
	defer stop()
	var counted, heap int
	r.await("the cap has pushed entries out", 5*hang, func(now gauges) bool {
		counted, heap = max(counted, now["quarantine_bytes"]), max(heap, now[liveHeap])
		return now["quarantine_dropped_total"] >= testrig.Scale(10, 200) && now.requests() >= testrig.Scale(300, 20_000) || t.Failed()
	})
	t.Logf("%d forgeries in %v", stop(), time.Since(start).Round(time.Millisecond))
	r.atMost("the quarantine's highest count of bytes", counted, quarantineCap)
	r.atMost("the highest live heap", heap, 256<<20)
	r.atMost("the office's growth on disk", onDisk(t, r.home.Dir())-before, quarantineCap+64<<10)
	testrig.Equal(t, "the journal is as it was", slices.Equal(testrig.Read(t, file.JournalPath(r.home.Dir())), journal), true)

	stop = f.flood(t, testrig.Scale(16, 200))
	defer stop()
	r.honestMailFor(hang, "in the flood")
	t.Logf("%d forgeries meanwhile", stop())
	r.atMost("the log's lines", strings.Count(r.log(), "\n"), 1+10*len(f.forgeries))
	r.audit()
}
