package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
)

// traffic is mail and ledger writes from clients that fail over, and what was acknowledged of them.
type traffic struct {
	*fleet
	ending  atomic.Bool
	workers sync.WaitGroup
	done    []*atomic.Int64 // by each worker

	mu       sync.Mutex
	messages map[string]envelope.Hash // by topic, which each letter has of its own
	entries  map[envelope.Hash]bool
	refusals int
}

// work repeats a step, with a new name each time. Only a refusal that says "try again" is to be expected.
func (l *traffic) work(step func(name string) error) {
	done, worker := new(atomic.Int64), len(l.done)
	l.done = append(l.done, done)
	l.workers.Go(func() {
		for n := 0; !l.ending.Load(); n++ {
			err := step(fmt.Sprintf("w%d-%d", worker, n))
			if err == nil {
				done.Add(1)
			} else if !l.passing(err) {
				return
			}
		}
	})
}

func (l *traffic) passing(err error) bool {
	if !refusal.From(err).Code.Temporary() {
		l.t.Error(err)
		return false
	}
	l.mu.Lock()
	l.refusals++
	l.mu.Unlock()
	time.Sleep(100 * time.Millisecond)
	return !l.ending.Load()
}

// send with a key insists on each letter. Without, it gives up one that is refused, which may have arrived.
func (l *traffic) send(c *client.Client, keyed bool) {
	l.work(func(name string) error {
		letter := client.Letter{To: []string{"hub"}, Topic: name, Payload: make([]byte, 1000)}
		if keyed {
			letter.Key = name
		}
		sent, err := sendOne(context.Background(), c, letter)
		for keyed && err != nil && l.passing(err) {
			sent, err = sendOne(context.Background(), c, letter)
		}
		if err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.messages[name] = sent.ID
		}
		return err
	})
}

func (l *traffic) remember(c *client.Client) {
	l.work(func(name string) error {
		item, err := c.Ledger("").Remember(context.Background(), client.Memory{Text: "It came to " + name})
		if err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.entries[item.Entry] = true
		}
		return err
	})
}

// goesOn returns once every worker has had more acknowledged.
func (l *traffic) goesOn(when string) {
	var before []int64
	for _, done := range l.done {
		before = append(before, done.Load())
	}
	for i, done := range l.done {
		eventually(l.t, fmt.Sprint("worker ", i, " went on ", when), func() bool { return done.Load() >= before[i]+testrig.Scale[int64](5, 200) })
	}
}

func (l *traffic) end() {
	l.ending.Store(true)
	l.workers.Wait()
}

// replicated returns a primary, its synchronous standby, and a DSN that names both.
func replicated(t *testing.T) (primary, standby *pgrig.Server, dsn string) {
	primary = pgrig.New(t)
	standby = primary.Standby(t)
	conn := pgrig.Connect(t, primary.DSN("postgres"))
	follows := func(state string) {
		eventually(t, "the standby is "+state, func() (is bool) {
			testrig.Must(t, conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = $1)", state).Scan(&is))
			return is
		})
	}
	follows("async")
	early := startFleet(t, primary.Empty(t), 1).daemons[0]
	testrig.Equal(t, "a daemon warns of the standby", strings.Contains(early.ready, "synchronous_standby_names"), true)
	testrig.Must(t, early.stop())
	primary.Exec(t, "ALTER SYSTEM SET synchronous_standby_names = 'standby'")
	primary.Exec(t, "SELECT pg_reload_conf()")
	follows("sync")
	return primary, standby, strings.Replace(primary.DSN("postgres"), "/postgres?", fmt.Sprintf(",127.0.0.1:%d/postgres?", standby.Port), 1)
}

func TestNothingAcknowledgedIsLostWithADaemonAndThenThePrimary(t *testing.T) {
	primary, standby, dsn := replicated(t)
	seats := []string{"ann", "ben", "cat"}
	l := &traffic{fleet: startFleet(t, dsn, 3, append(seats, "hub")...), messages: map[string]envelope.Hash{}, entries: map[envelope.Hash]bool{}}
	testrig.Equal(t, "warnings", strings.Contains(l.daemons[0].ready, "warnings"), false)
	defer l.end()
	for i, seat := range seats {
		l.send(l.as(seat, i, i+1, i+2), true)
		l.send(l.as(seat, i, i+2, i+1), false)
		l.remember(l.as(seat, i, i+1, i+2))
	}
	hub, followed, q := l.as("hub", 0, 1, 2), map[envelope.Hash]int{}, postoffice.Query{}
	follow := func(patience time.Duration) (more bool, err error) {
		page, err := hub.Wait(context.Background(), q, patience)
		for _, item := range page.Items {
			followed[item.ID]++
		}
		if err == nil {
			q.Cursor = page.Cursor
		}
		return len(page.Items) > 0, err
	}
	l.work(func(string) error {
		_, err := follow(time.Second)
		return err
	})

	l.goesOn("at first")
	l.daemons[0].kill()
	l.goesOn("without a daemon")
	l.mu.Lock()
	testrig.Equal(t, "refusals that the death of a daemon caused", l.refusals, 0)
	l.mu.Unlock()
	primary.Kill()
	standby.Exec(t, "SELECT pg_promote()")
	l.goesOn("on the standby")
	l.end()

	for more, err := true, error(nil); more; testrig.Must(t, err) {
		more, err = follow(0)
	}
	arrived := map[string]envelope.Hash{}
	for all := (postoffice.Page{More: true}); all.More; {
		var err error
		all, err = hub.Scan(t.Context(), postoffice.Query{State: postoffice.AnyState, Cursor: all.Cursor, Limit: 1000})
		testrig.Must(t, err)
		for _, item := range all.Items {
			testrig.Equal(t, "an earlier copy of "+item.Topic, arrived[item.Topic], envelope.Hash{})
			testrig.Equal(t, "times that the waiter saw "+item.Topic, followed[item.ID], 1)
			arrived[item.Topic] = item.ID
		}
	}
	testrig.Equal(t, "messages that the waiter saw", len(followed), len(arrived))
	for topic, id := range l.messages {
		testrig.Equal(t, "the acknowledged "+topic, arrived[topic], id)
	}

	for survivor := 1; survivor < 3; survivor++ {
		log, found := l.as("ann", survivor).Ledger(""), 0
		report, err := log.Verify(t.Context(), ledger.Expected{}) // which also holds it to every checkpoint that a client saw
		testrig.Must(t, err)
		testrig.Equal(t, "the ledger", report.Status, ledger.Intact)
		for from, more := int64(0), true; more; {
			page, err := log.Log(t.Context(), from, 100)
			testrig.Must(t, err)
			for _, item := range page.Items {
				from = item.Position + 1
				if l.entries[item.ID] {
					found++
				}
			}
			more = len(page.Items) > 0
		}
		testrig.Equal(t, "acknowledged entries in the log", found, len(l.entries))
	}
	run(t, l.homes[1], "check")
	t.Logf("%d messages and %d entries were acknowledged, %d more messages arrived, and %d requests were refused", len(l.messages), len(l.entries), len(arrived)-len(l.messages), l.refusals)
}
