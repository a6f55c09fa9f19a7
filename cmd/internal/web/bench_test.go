package web

import (
	"fmt"
	"sync"
	"testing"

	"github.com/saipost/saipost/postoffice/client"
)

// BenchmarkPages times whole pages of an office with 100,000 messages among 20 seats. Use -benchtime 20x.
func BenchmarkPages(b *testing.B) {
	var seats []string
	for i := range 20 {
		seats = append(seats, fmt.Sprint("seat-", i))
	}
	r := newRig(b, seats...)
	_, stop := r.startDaemon()
	var senders sync.WaitGroup
	for i := range 50 {
		from := r.as(seats[i%len(seats)])
		senders.Go(func() {
			for range 100 {
				sure(from.Send(b.Context(), client.Letter{To: seats, Topic: "bench", Payload: []byte("The build is green")}))
			}
		})
	}
	senders.Wait()
	first := r.page(200, "", "<b>100,000</b> received")
	pages := [][2]string{
		{"traffic", ""}, {"older", all(`rel="next" href="([^"]*)"`, first)[0]}, {"one-route", "?from=seat-3&to=seat-7"}, {"no-match", "?topic=none"},
		{"envelope", all(`href="(mail[^"]*)"`, first)[0]}, {"seats", "seats"}, {"tombstones", "tombstones"},
	}
	for _, way := range []string{"daemon", "no-daemon"} {
		b.Run(way+"/first", func(b *testing.B) {
			for b.Loop() {
				r.room.recent.kept = nil
				r.page(200, "")
			}
		})
		for _, page := range pages {
			b.Run(way+"/"+page[0], func(b *testing.B) {
				for b.Loop() {
					r.page(200, page[1])
				}
			})
		}
		stop()
	}
}
