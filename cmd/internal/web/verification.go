package web

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
)

const (
	// A verification stands for resultLife, or for restFactor times as long as it took if that is more.
	resultLife = time.Minute
	restFactor = 20
	// resultPatience is how long the page that starts a verification waits for it.
	resultPatience = 250 * time.Millisecond
)

// verification is the last replay of a log. At is zero until one has ended.
type verification struct {
	Report  ledger.Report
	Failed  *refusal.Error // it could not be done, which says nothing about the log
	At      time.Time
	Running bool
	due     time.Time
}

// Word is one word for the result.
func (a verification) Word() string {
	switch {
	case a.At.IsZero():
		return "verifying"
	case a.Failed != nil:
		return "unverified"
	}
	return string(a.Report.Status)
}

// verifier verifies in the background, and only while someone reads the ledger's pages.
type verifier struct {
	ctx     context.Context
	client  *client.Client
	running sync.WaitGroup

	mu sync.Mutex
	of map[string]*verification // by space
}

// latest returns the last verification of a space, and starts the next if that is due.
func (a *verifier) latest(ctx context.Context, space string) verification {
	if done := a.startIfDue(space); done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(resultPatience):
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.of[space]
}

func (a *verifier) startIfDue(space string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.of[space] == nil {
		a.of[space] = &verification{}
	}
	last, started, done := a.of[space], time.Now(), make(chan struct{})
	if last.Running || started.Before(last.due) || a.ctx.Err() != nil {
		return nil
	}
	last.Running = true
	a.running.Go(func() {
		defer close(done)
		var report ledger.Report
		err := crash.Guard(func() (err error) {
			report, err = a.client.Ledger(space).Verify(a.ctx, ledger.Expected{})
			return err
		})
		a.mu.Lock()
		defer a.mu.Unlock()
		due := time.Now().Add(max(resultLife, restFactor*time.Since(started)))
		*last = verification{Report: report, At: time.Now(), due: due}
		if err != nil {
			last.Failed = refusal.From(err)
		}
	})
	return done
}

type logPage struct {
	paged[ledger.Item]
	Checkpoint ledger.Checkpoint
	Unverified int64          // entries that came after the verification
	Refused    *refusal.Error // the log cannot be listed, which is when its verification matters most
}

// log lists a stretch of positions, newest first. Those of other spaces, and key statements, are left out.
func (v *visit) log(l client.Ledger) (p logPage, err error) {
	before := v.number("before")
	head, err := v.Client.Checkpoint(v.ctx)
	size := max(0, head.Checkpoint.Size())
	if before == 0 || before > size {
		before = size
	}
	from := max(0, before-pageSize)
	var page ledger.Listing[ledger.Item]
	if err == nil {
		page, err = l.Log(v.ctx, from, pageSize)
	}
	if err != nil {
		if !slices.Contains(v.Spaces, v.Space) {
			return p, err
		}
		p.Refused = refusal.From(err)
		return p, nil
	}
	items := slices.DeleteFunc(page.Items, func(item ledger.Item) bool { return item.Position >= before })
	slices.Reverse(items)
	p.paged, p.Checkpoint = onward(v, items, from > 0, "before", strconv.FormatInt(from, 10)), head.Checkpoint
	p.Unverified = max(0, head.Checkpoint.Size()-v.Verification.Report.Entries)
	return p, nil
}
