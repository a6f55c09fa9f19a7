package client_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// overdue is an office with no daemon, whose sweep is due and would expire one message.
type overdue struct {
	*testing.T
	options client.Options
}

func newOverdue(t *testing.T) overdue {
	o := overdue{t, newOffice(t)}
	letter := client.Letter{To: []string{"bob"}, TTL: "0H", Payload: []byte("due at once")}
	deliveries, err := connect(t, o.options, "alice").Send(t.Context(), letter)
	testrig.Must(t, err)
	testrig.Must(t, deliveries[0].Err())
	o.pass(time.Hour)
	o.mustHaveExpired(0)
	return o
}

// pass moves the bubble's clock, and waits for what its timers start.
func (overdue) pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// scans returns a client that has made one call, and lives on.
func (o overdue) scans() *client.Client {
	bob := connect(o.T, o.options, "bob")
	_, err := bob.Scan(o.Context(), postoffice.Query{})
	testrig.Must(o, err)
	return bob
}

func (o overdue) mustHaveExpired(want int) {
	o.Helper()
	operator := connect(o.T, client.Options{Home: o.options.Home, NoSweep: true}, "")
	page, err := operator.Scan(o.Context(), postoffice.Query{State: postoffice.Expired})
	testrig.Must(o, err)
	testrig.Equal(o, "expired", len(page.Items), want)
}

func TestAClientThatLivesOnSweeps(t *testing.T) {
	for name, story := range map[string]func(overdue){
		"ten seconds after a call": func(o overdue) {
			o.scans()
			o.pass(9 * time.Second)
			o.mustHaveExpired(0)
			o.pass(time.Second)
			o.mustHaveExpired(1)
		},
		"at once if it is asked": func(o overdue) {
			o.scans().SweepIfDue(o.Context())
			o.mustHaveExpired(1)
		},
		"not once it is closed": func(o overdue) {
			o.scans().Close()
			o.pass(time.Minute)
			o.mustHaveExpired(0)
		},
		"not if it was told not to": func(o overdue) {
			o.options.NoSweep = true
			bob := o.scans()
			o.pass(time.Minute)
			bob.SweepIfDue(o.Context())
			o.mustHaveExpired(0)
		},
		"not if sweeps are switched off meanwhile": func(o overdue) {
			o.scans()
			testrig.Write(o, filepath.Join(o.options.Home, "config.toml"), []byte(`sweep_every = "never"`))
			o.pass(time.Minute)
			o.mustHaveExpired(0)
		},
		"not in a folder that was cleared for a restore": func(o overdue) {
			o.scans()
			testrig.Must(o, os.Rename(o.options.Home, o.options.Home+".old"))
			testrig.Must(o, os.Mkdir(o.options.Home, 0o700))
			o.pass(time.Minute)
			left, err := os.ReadDir(o.options.Home)
			testrig.Must(o, err)
			testrig.Equal(o, "files made there", len(left), 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { story(newOverdue(t)) })
		})
	}
}
