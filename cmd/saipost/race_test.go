//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func TestFiftyProcessesRaceADaemonThatComesAndGoes(t *testing.T) {
	seed, home := testrig.Seed(t), filepath.Join(t.TempDir(), "office")
	seats := make([]string, racingSeats)
	for i := range seats {
		seats[i] = racingSeat(uint64(i))
	}
	run(t, home, append([]string{"init"}, seats...)...)
	testrig.Write(t, filepath.Join(home, "config.toml"), []byte(`sweep_every = "never"`)) // the model knows each sweep
	as := func(seat string) *client.Client {
		c, err := racingClient(home, seat)
		testrig.Must(t, err)
		return c
	}

	logs, over := make([]racerLog, 50), make(chan struct{})
	var racers, others sync.WaitGroup
	for i := range logs {
		racers.Go(func() {
			logs[i] = runRacer(t, racerOrders{Home: home, Seed: seed, Number: uint64(i), Turns: testrig.Scale(8, 32)})
		})
	}
	var followed []string
	reader := as(seats[0])
	others.Go(func() { followed = readSlowly(t, reader, over) })
	var tallies []tally
	others.Go(func() { tallies = askHooks(t, home, over) })
	others.Go(func() { harassDaemon(t, home, seed, over) })
	racers.Wait()
	// On a slow machine the fifty may all be turned away from one kind of call. The history must still hold each.
	logs = append(logs, runRacer(t, racerOrders{Home: home, Seed: seed, Number: uint64(len(logs)), EachKind: true}))
	close(over)
	others.Wait()

	var steps []step
	done, unknown, ledger := map[string]int{}, 0, as(seats[0]).Ledger("")
	for _, log := range logs {
		for _, fault := range log.Faults {
			t.Error(fault)
		}
		for name, n := range log.Done {
			done[name] += n
		}
		for id, by := range log.Entries {
			if _, err := ledger.Show(t.Context(), id); err != nil {
				t.Errorf("an entry of %s: %v", by, err)
			}
		}
		steps, unknown = append(steps, log.Steps...), unknown+log.Unknown
		tallies = append(tallies, log.Tallies...)
	}
	for _, kind := range racedKinds {
		if done[kind] == 0 {
			t.Errorf("no %s ever succeeded", kind)
		}
	}
	mail, topics := inbox(t, home), map[string]bool{}
	for _, item := range mail {
		testrig.Equal(t, item.Topic+" came twice", topics[item.Topic], false)
		topics[item.Topic] = true
	}
	steps = append(steps, mailSteps(t, mail, logs)...)
	t.Logf("%d steps, %d messages, %d calls without an answer; done: %v", len(steps), len(mail), unknown, done)
	testrig.Must(t, linearize(steps))
	rejectDoctored(t, steps)
	checkTallies(t, tallies, unreadSpans(steps))

	var ids []string
	for _, item := range mail {
		if item.To == seats[0] {
			ids = append(ids, item.ID.Hex())
		}
	}
	testrig.Equal(t, "what the slow reader saw", fmt.Sprint(followed), fmt.Sprint(ids))
	for _, seat := range seats {
		checkAgreement(t, home, seat, as(seat))
	}
}

func runRacer(t *testing.T, orders racerOrders) (log racerLog) {
	encoded, errOrders := json.Marshal(orders)
	self, errSelf := os.Executable()
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = []string{racerVariable + "=" + string(encoded), "XDG_STATE_HOME=" + orders.Home + "-state", "GORACE=" + noRacePause}
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err := cmp.Or(errOrders, errSelf, err, json.Unmarshal(out, &log)); err != nil {
		t.Errorf("process %d: %v", orders.Number, err)
	}
	return log
}

func isOver(over <-chan struct{}, within time.Duration) bool {
	select {
	case <-over:
		return true
	case <-time.After(within):
		return false
	}
}

// harassDaemon starts daemons, and in turn kills and stops them.
func harassDaemon(t *testing.T, home string, seed uint64, over <-chan struct{}) {
	random, lives := rand.New(rand.NewPCG(seed, 1<<32)), 0
	for ; !isOver(over, time.Duration(1+random.IntN(100))*time.Millisecond); lives++ {
		d, err := startDaemon(home)
		if err == nil {
			isOver(over, time.Duration(random.IntN(500))*time.Millisecond)
			if lives%2 == 0 {
				d.kill()
			} else {
				err = d.stop()
			}
		}
		if err != nil && !strings.Contains(err.Error(), string(refusal.OfficeBusy)) {
			t.Errorf("daemon: %v", err)
		}
	}
	t.Logf("%d daemons", lives)
}

// readSlowly follows an inbox by its cursor, two messages at a time, until it has all.
func readSlowly(t *testing.T, c *client.Client, over <-chan struct{}) (ids []string) {
	for q := (postoffice.Query{State: postoffice.AnyState, Limit: 2}); ; {
		last := isOver(over, 200*time.Millisecond)
		page, err := c.Wait(t.Context(), q, 200*time.Millisecond)
		if errors.Is(err, refusal.OfficeBusy) {
			continue
		} else if err != nil {
			t.Errorf("slow reader: %v", err)
			return ids
		}
		for _, item := range page.Items {
			ids = append(ids, item.ID.Hex())
		}
		q.Cursor = page.Cursor
		if last && len(page.Items) == 0 {
			return ids
		}
	}
}

// mailSteps ties the sends and sweeps to the mail as it ended. It fails if an acknowledged message is not there.
func mailSteps(t *testing.T, mail []postoffice.Item, logs []racerLog) (steps []step) {
	sends := map[string]step{}
	var sweeps []step
	for _, log := range logs {
		sweeps = append(sweeps, log.Sweeps...)
		for id, s := range log.Sends {
			if other, raced := sends[id]; raced {
				s.Call, s.Return = min(s.Call, other.Call), min(s.Return, other.Return)
			}
			sends[id] = s
		}
	}
	places, end := map[string]int64{}, tick()
	for _, item := range mail {
		id := item.ID.Hex()
		sent, acknowledged := sends[id]
		delete(sends, id)
		if !acknowledged {
			sent.Return = unanswered
		}
		places[item.To]++
		steps = append(steps,
			step{Object: item.To, Verb: arrives, N: places[item.To], Saw: id, Call: sent.Call, Return: sent.Return},
			step{Object: id, Verb: isSeen, Saw: string(item.State), Call: end, Return: end})
		if item.TTL == briefTTL {
			steps = append(steps, sweepOf(id, sent, sweeps)...)
		}
	}
	testrig.Equal(t, "acknowledged and lost", len(sends), 0)
	return steps
}

// sweepOf is the first sweep to find a brief message, after which others change nothing. It is no earlier
// than the first that could, and has happened once one that began after the acknowledgement has ended.
func sweepOf(id string, sent step, sweeps []step) []step {
	first := step{Object: id, Verb: isSwept, Call: unanswered, Return: unanswered}
	for _, s := range sweeps {
		if s.Return >= sent.Call {
			first.Call = min(first.Call, s.Call)
		}
		if s.Call > sent.Return {
			first.Return = min(first.Return, s.Return)
		}
	}
	if first.Call == unanswered {
		return nil
	}
	return []step{first}
}

// rejectDoctored is the control: the history that passed must fail with any one of these lies in it.
func rejectDoctored(t *testing.T, steps []step) {
	for lie, c := range map[string]struct {
		verb verb
		saw  string
		tell func(*step)
	}{
		"an inbox is empty at the end": {arrives, "", func(s *step) { s.Verb, s.N, s.Call, s.Return = counts, 0, unanswered-1, unanswered-1 }},
		"expired mail comes back":      {isSeen, "EXPIRED", func(s *step) { s.Saw, s.Call, s.Return = "UNREAD", unanswered-1, unanswered-1 }},
		"a key sends twice":            {claims, "", func(s *step) { s.Saw = "another" }},
		"two writes make one revision": {writes, "applied", func(*step) {}},
	} {
		i := slices.IndexFunc(steps, func(s step) bool {
			return s.Verb == c.verb && s.Return != unanswered && (c.saw == "" || s.Saw == c.saw)
		})
		testrig.Equal(t, "the history has a place for the lie that "+lie, i >= 0, true)
		told := steps[i]
		c.tell(&told)
		err := linearize(append(slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.Object != told.Object }), told))
		testrig.Equal(t, "illegal that "+lie, strings.HasPrefix(fmt.Sprint(err), "Illegal"), true)
	}
}

// checkAgreement asks an office at rest for a seat's unread mail in each of four ways.
func checkAgreement(t *testing.T, home, seat string, c *client.Client) {
	q := postoffice.Query{Limit: postoffice.MaxRows}
	status, errStatus := c.Status(t.Context())
	scanned, errScan := c.Scan(t.Context(), q)
	waited, errWait := c.Wait(t.Context(), q, 0)
	testrig.Must(t, errors.Join(errStatus, errScan, errWait))
	unread := len(scanned.Items)
	testrig.Equal(t, "counted", status.Seats[0].Unread, int64(unread))
	testrig.Equal(t, "waited for", fmt.Sprint(waited), fmt.Sprint(scanned))
	notice := ""
	for try := 0; try <= min(10*unread, 10) && notice == ""; try++ { // on a slow machine a hook gives up
		notice = firstNotice(t, home, seat)
	}
	testrig.Equal(t, "the notice agrees: "+notice, strings.Contains(notice, fmt.Sprintf("has %d unread, %[1]d new", unread)), unread > 0)
}
