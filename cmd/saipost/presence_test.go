package main

import (
	"os/exec"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
)

func TestABlockedSeatIsWaitingUntilItsProcessDies(t *testing.T) {
	alone := func(t *testing.T) string {
		home := t.TempDir()
		run(t, home, "init", "alice", "bob")
		return home
	}
	for name, office := range map[string]func(*testing.T) (waitIn, lookIn string){
		"without a daemon": func(t *testing.T) (string, string) {
			home := alone(t)
			return home, home
		},
		"with a daemon": func(t *testing.T) (string, string) {
			home := alone(t)
			mustStart(t, home)
			return home, home
		},
		"at another daemon": func(t *testing.T) (string, string) {
			f := startFleet(t, pgrig.Shared(t).Empty(t), 2, "alice", "bob")
			return f.homes[0], f.homes[1]
		},
	} {
		t.Run(name, func(t *testing.T) {
			waitIn, lookIn := office(t)
			bobIs := func(want postoffice.Presence) func() bool {
				return func() bool {
					return testrig.Decode[postoffice.Who](t, run(t, lookIn, "who", "bob", "--json")).Seats[0].Presence == want
				}
			}
			for _, args := range [][]string{{"wait"}, {"ask", "--to", "alice", "--timeout", "10m", "There?"}, {"job", "take", "--timeout", "10m"}} {
				waiter := command(waitIn, append(args, "--as", "BOB")...)
				kill := begin(t, waiter)
				eventually(t, args[0]+" is waiting", bobIs(postoffice.Waiting))
				kill()
				eventually(t, args[0]+" has stopped waiting", bobIs(postoffice.Active))
			}
		})
	}
}

// begin starts a process, which ends with the test at the latest.
func begin(t *testing.T, cmd *exec.Cmd) (kill func()) {
	testrig.Must(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill() // it may have been killed already
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	return kill
}
