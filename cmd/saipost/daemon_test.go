package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func run(t *testing.T, home string, args ...string) []byte {
	for {
		cmd := command(home, args...)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil && strings.Contains(stderr.String()+string(out), "another process has held the office") {
			continue // on a slow machine a queue can outlast a command's patience, and nothing was done
		} else if err != nil {
			t.Errorf("%q: %v\n%s%s", args, err, out, &stderr)
		}
		return out
	}
}

func mustStart(t *testing.T, home string, args ...string) *daemon {
	d, err := startDaemon(home, args...)
	testrig.Must(t, err)
	t.Cleanup(d.kill)
	return d
}

func inbox(t *testing.T, home string) []postoffice.Item {
	run(t, home, "check")
	page := testrig.Decode[postoffice.Page](t, run(t, home, "scan", "--state", "all", "--limit", "10000", "--json"))
	testrig.Equal(t, "more", page.More, false)
	return page.Items
}

func TestASecondDaemonNamesTheFirstWhichStopsCleanly(t *testing.T) {
	home := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	run(t, home, "init", "bob")
	first := mustStart(t, home)
	_, err := startDaemon(home)
	if want := fmt.Sprint(`"DAEMON_RUNNING","message":"the daemon with pid `, first.Process.Pid, " "); err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %s", err, want)
	}
	testrig.Equal(t, "who answers", testrig.Decode[postoffice.Status](t, run(t, home, "status", "--json")).DaemonPID, first.Process.Pid)
	testrig.Must(t, first.stop())
	_, err = os.Lstat(filepath.Join(home, "office.sock"))
	testrig.Equal(t, "the socket is gone", os.IsNotExist(err), true)
}

func TestFiftyProcessesAtOnce(t *testing.T) {
	for _, way := range []string{"without a daemon", "with a daemon"} {
		t.Run(way, func(t *testing.T) {
			home := t.TempDir()
			atOnce := func(agent func(seat string)) {
				var group sync.WaitGroup
				for i := range 50 {
					group.Go(func() { agent(fmt.Sprint("seat", i)) })
				}
				group.Wait()
			}
			atOnce(func(seat string) { run(t, home, "init", "hub", seat) })
			if way == "with a daemon" {
				d := mustStart(t, home)
				defer func() { testrig.Must(t, d.stop()) }()
			}
			atOnce(func(seat string) {
				run(t, home, "send", "--as", seat, "--to", "hub", "--ttl", "0h", "brief")
				run(t, home, "send", "--as", "hub", "--to", seat, "for "+seat)
				run(t, home, "sweep")
				if got := string(run(t, home, "open", "--as", seat, "--next", "--raw")); got != "for "+seat {
					t.Errorf("%s opened %q", seat, got)
				}
			})
			states := map[postoffice.State]int{}
			for _, item := range inbox(t, home) {
				states[item.State]++
			}
			testrig.Equal(t, "states", fmt.Sprint(states), "map[EXPIRED:50 READ:50]")
		})
	}
}

// The senders use TCP, so that they cannot fall back to the office's files when the daemon dies.
func TestKillingTheDaemonLosesNothingAcknowledged(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "alice", "bob")
	acknowledged := map[envelope.Hash]postoffice.Delivery{}
	for round := range 6 {
		d := mustStart(t, home, "--listen", "127.0.0.1:0")
		alice, err := client.New(client.Options{Home: home, Seat: "alice", Office: testrig.Decode[struct{ Listen string }](t, []byte(d.ready)).Listen})
		testrig.Must(t, err)
		answers := make(chan postoffice.Delivery)
		var senders sync.WaitGroup
		for range 16 {
			senders.Go(func() {
				for {
					sent, err := alice.Send(t.Context(), client.Letter{To: []string{"bob"}, Payload: make([]byte, 2000)})
					if err != nil || sent[0].Err() != nil {
						return
					}
					answers <- sent[0]
				}
			})
		}
		go func() { senders.Wait(); close(answers) }()
		count, killAt := 0, 30+37*round
		for delivery := range answers {
			acknowledged[delivery.ID] = delivery
			count++
			if count == killAt {
				d.kill()
			}
		}
		testrig.Equal(t, "the senders ran until the kill", count >= killAt, true)
	}
	for _, item := range inbox(t, home) {
		if delivery, ok := acknowledged[item.ID]; ok {
			testrig.Equal(t, "received at", item.ReceivedAt, delivery.ReceivedAt)
			delete(acknowledged, item.ID)
		}
	}
	testrig.Equal(t, "acknowledged and lost", len(acknowledged), 0)
}
