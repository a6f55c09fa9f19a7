package office

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// stuckQuarantine holds nothing until it is freed.
type stuckQuarantine struct {
	store.Store
	queued chan struct{}
	freed  context.Context
}

func (s stuckQuarantine) Hold(ctx context.Context, entry postoffice.QuarantineEntry, raw []byte, limit int64) error {
	s.queued <- struct{}{}
	<-s.freed.Done()
	return s.Store.Hold(ctx, entry, raw, limit)
}

func TestNeitherMailNorEndlessForgeriesQueueForTheQuarantine(t *testing.T) {
	r := newRig(t, "alice", "bob")
	freed, free := context.WithTimeout(t.Context(), time.Minute)
	defer free()
	stuck := stuckQuarantine{r.store, make(chan struct{}, 2*maxHolding), freed}
	r.store = stuck
	var forgers sync.WaitGroup
	for i := range maxHolding {
		forgers.Go(func() { r.Deliver(t.Context(), fmt.Append(nil, "junk ", i)) })
		<-stuck.queued
	}
	late := r.Deliver(t.Context(), []byte("more junk"))
	testrig.Equal(t, "past the queue's end", late.Status, postoffice.Refused)
	testrig.Refused(t, late.Err(), refusal.BadVersion)
	r.send("alice", "bob", envelope.Warning, "ci", "")
	testrig.Must(t, freed.Err())

	free()
	forgers.Wait()
	testrig.Equal(t, "after the flood", r.Deliver(t.Context(), []byte("more junk")).Status, postoffice.Quarantined)
	held, err := r.Quarantine(t.Context(), Operator())
	testrig.Must(t, err)
	testrig.Equal(t, "entries", held.Entries, maxHolding+1)
}

// countingQuarantine only counts what it is given.
type countingQuarantine struct {
	store.Store
	held *atomic.Int64
}

func (s countingQuarantine) Hold(context.Context, postoffice.QuarantineEntry, []byte, int64) error {
	s.held.Add(1)
	return nil
}

func TestTheQuarantineIsPacedButHoldsAllFromALoneSender(t *testing.T) {
	r, held := newRig(t), new(atomic.Int64)
	r.store = countingQuarantine{r.store, held}
	synctest.Test(t, func(t *testing.T) {
		deliver := func(count int) time.Duration {
			began := time.Now()
			for range count {
				testrig.Equal(t, "one at a time", r.Deliver(t.Context(), []byte("junk")).Status, postoffice.Quarantined)
			}
			return time.Since(began)
		}
		testrig.Equal(t, "the burst takes", deliver(1000), 0)
		testrig.Equal(t, "500 more take", deliver(500), 50*time.Second)

		held.Store(0)
		var forgers sync.WaitGroup
		for range 200 {
			forgers.Go(func() { r.Deliver(t.Context(), []byte("junk")) })
		}
		forgers.Wait()
		testrig.Equal(t, "held of 200 at once", held.Load(), 10)

		time.Sleep(time.Hour)
		testrig.Equal(t, "after a rest, the burst and one more take", deliver(1001), 100*time.Millisecond)
	})
}

func TestSmallMailDoesNotWaitForLargeContainers(t *testing.T) {
	r := newRig(t, "alice", "bob")
	for range cap(largeTurns) {
		largeTurns <- struct{}{}
	}
	large := make(chan postoffice.Delivery, 1)
	go func() { large <- r.Deliver(t.Context(), make([]byte, largeContainer)) }()
	r.send("alice", "bob", envelope.Warning, "ci", "")
	select {
	case <-large:
		t.Fatal("a large container did not wait for its turn")
	case <-time.After(100 * time.Millisecond):
	}
	for range cap(largeTurns) {
		<-largeTurns
	}
	testrig.Equal(t, "in its turn", (<-large).Status, postoffice.Quarantined)
}
