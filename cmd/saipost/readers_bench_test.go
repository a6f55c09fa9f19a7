package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// BenchmarkReading has lead search and open 10,000 messages of 1 KB, of which it sent half.
func BenchmarkReading(b *testing.B) {
	for _, way := range []string{"without a daemon", "with a daemon", "on PostgreSQL"} {
		b.Run(way, func(b *testing.B) {
			home := b.TempDir()
			testrig.Must(b, command(home, "init", "lead", "worker").Run())
			var args []string
			if way == "on PostgreSQL" {
				args = []string{"--database", pgrig.Shared(b).Empty(b)}
			}
			if way != "without a daemon" {
				d, err := startDaemon(home, args...)
				testrig.Must(b, err)
				defer d.kill()
			}
			lead := fillFrom(b, home, "lead", "worker")
			fillFrom(b, home, "worker", "lead")
			b.Run("search", func(b *testing.B) { benchmarkSearch(b, home) })
			b.Run("open", func(b *testing.B) { benchmarkHold(b, lead) })
		})
	}
}

func fillFrom(b *testing.B, home, from, to string) *client.Client {
	c, err := client.New(client.Options{Home: home, Seat: from})
	testrig.Must(b, err)
	b.Cleanup(c.Close)
	letter := client.Letter{To: []string{to}, Payload: []byte(strings.Repeat("Some hay. ", 100))}
	containers := make([][]byte, 5000)
	for i := range containers {
		sealed, err := c.Seal(b.Context(), letter)
		testrig.Must(b, err)
		containers[i] = sealed[0].Bytes()
	}
	_, err = c.Deliver(b.Context(), containers...)
	testrig.Must(b, err)
	return c
}

func benchmarkSearch(b *testing.B, home string) {
	var processor time.Duration
	for b.Loop() {
		search := command(home, "search", "--as", "lead", "--json", "needle")
		out, err := search.Output()
		testrig.Must(b, err)
		testrig.Equal(b, "searched", testrig.Decode[client.Found](b, out).Searched, 10_000)
		processor += search.ProcessState.UserTime() + search.ProcessState.SystemTime()
	}
	b.ReportMetric(processor.Seconds()/float64(b.N), "client-cpu-s/op")
}

// benchmarkHold takes turns between OpenNext and the same work with no hold, so that both meet the same load.
func benchmarkHold(b *testing.B, lead *client.Client) {
	const pairs = 100
	ctx, use := b.Context(), func(client.Opened) error { return nil }
	var held, plain time.Duration
	for b.Loop() {
		for range pairs {
			start := time.Now()
			found, err := lead.OpenNext(ctx, use, nil)
			testrig.Equal(b, fmt.Sprint("found: ", err), found, true)
			between := time.Now()
			page, err := lead.Scan(ctx, postoffice.Query{Limit: 1})
			testrig.Must(b, err)
			testrig.Must(b, lead.Open(ctx, page.Items[0].ID.Hex(), use))
			held, plain = held+between.Sub(start), plain+time.Since(between)
		}
	}
	b.ReportMetric(1000*held.Seconds()/float64(pairs*b.N), "ms/held")
	b.ReportMetric(1000*plain.Seconds()/float64(pairs*b.N), "ms/plain")
}
