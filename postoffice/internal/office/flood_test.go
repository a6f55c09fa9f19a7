package office

import (
	"context"
	"fmt"
	"sync"
	"testing"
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
