package main

import (
	"bufio"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func TestAnOfficeThatWasOffForYearsIsSweptOnlyOnRequest(t *testing.T) {
	home := t.TempDir()
	synctest.Test(t, func(t *testing.T) { // whose clock starts in the year 2000
		operator, err := client.New(client.Options{Home: home})
		testrig.Must(t, err)
		bob, err := client.New(client.Options{Home: home, Seat: "bob"})
		testrig.Must(t, err)
		_, err = operator.Init(t.Context())
		testrig.Must(t, err)
		_, _, err = operator.AddSeat(t.Context(), "bob", "", "")
		testrig.Must(t, err)
		_, err = bob.Send(t.Context(), client.Letter{To: []string{"bob"}, Payload: []byte("old")})
		testrig.Must(t, err)
	})
	explains := func(said string) bool {
		return strings.Contains(said, "CLOCK_LEAPT") && strings.Contains(said, "saipost sweep --clock-is-right")
	}
	run(t, home, "send", "--as", "bob", "--to", "bob", "new")

	d := &daemon{Cmd: command(home, "serve", "--sweep-every", "1h")}
	log, err := d.StderrPipe()
	testrig.Must(t, err)
	testrig.Must(t, d.Start())
	t.Cleanup(d.kill)
	lines := bufio.NewScanner(log)
	for lines.Scan() && !strings.Contains(lines.Text(), "swept") {
		continue
	}
	testrig.Equal(t, "the daemon explains: "+lines.Text(), explains(lines.Text()), true)
	d.kill()

	said, err := command(home, "sweep").CombinedOutput()
	testrig.Equal(t, "the command refuses, and explains: "+string(said), err != nil && explains(string(said)), true)
	report := testrig.Decode[postoffice.SweepReport](t, run(t, home, "sweep", "--clock-is-right", "--json"))
	testrig.Equal(t, "expired and retained", [2]int64{report.Expired, report.Retained}, [2]int64{1, 1})
	run(t, home, "sweep")
}
