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
	// An audit stands for auditLife, or for auditRest times as long as it took if that is more.
	auditLife = time.Minute
	auditRest = 20
	// auditPatience is how long the page that starts an audit waits for it.
	auditPatience = 250 * time.Millisecond
)

// audit is the last verification of a log. At is zero until one has ended.
type audit struct {
	Report  ledger.Report
	Failed  *refusal.Error // it could not be done, which says nothing about the log
	At      time.Time
	Running bool
	due     time.Time
}

// Verdict is one word for the result.
func (a audit) Verdict() string {
	switch {
	case a.At.IsZero():
		return "verifying"
	case a.Failed != nil:
		return "unverified"
	}
	return string(a.Report.Status)
}

// audits verifies in the background, and only while someone reads the ledger's pages.
type audits struct {
	ctx     context.Context
	client  *client.Client
	running sync.WaitGroup

	mu sync.Mutex
	of map[string]*audit // by space
}

// latest returns the last audit of a space, and starts the next if that is due.
func (a *audits) latest(ctx context.Context, space string) audit {
	if done := a.startIfDue(space); done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(auditPatience):
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.of[space]
}

func (a *audits) startIfDue(space string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.of[space] == nil {
		a.of[space] = &audit{}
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
		*last = audit{Report: report, At: time.Now(), due: time.Now().Add(max(auditLife, auditRest*time.Since(started)))}
		if err != nil {
			last.Failed = refusal.From(err)
		}
	})
	return done
}

type logPage struct {
	paged[ledger.Item]
	Checkpoint ledger.Checkpoint
	Unverified int64          // entries that came after the audit
	Refused    *refusal.Error // the log cannot be listed, which is when its audit matters most
}

// log lists a stretch of positions, newest first. Those of other spaces, and key statements, are left out.
func (v *visit) log(l client.Ledger) (p logPage, err error) {
	before, err := v.number("before")
	if err != nil {
		return p, err
	}
	head, err := v.Client.Checkpoint(v.ctx)
	if size := max(0, head.Checkpoint.Size()); before == 0 || before > size {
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
	p.Unverified = max(0, head.Checkpoint.Size()-v.Audit.Report.Entries)
	return p, nil
}
