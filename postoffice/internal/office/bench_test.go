package office

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

const benchSeats = 50

func benchSeat(i int) string { return fmt.Sprint("seat-", i%benchSeats) }

func inParallel(count, inFlight int, do func(i int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range inFlight {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	group.Wait()
}

func benchMail(b *testing.B, count int) [][]byte {
	mail := make([][]byte, count)
	inParallel(count, 4, func(i int) {
		mail[i] = seal(b, envelope.Header{From: benchSeat(i / 7), To: benchSeat(i), Kind: envelope.Warning, Topic: "bench"})
	})
	return mail
}

func (r *rig) deliverAll(mail [][]byte, inFlight int) {
	inParallel(len(mail), inFlight, func(i int) {
		if d := r.Deliver(r.t.Context(), mail[i]); d.Status != postoffice.Accepted {
			r.t.Errorf("%s %v", d.Status, d.Err())
		}
	})
}

func officeOf(b *testing.B, mail [][]byte) *rig {
	var seats []string
	for i := range benchSeats {
		seats = append(seats, benchSeat(i))
	}
	r := newRig(b, seats...)
	r.deliverAll(mail, 256)
	return r
}

// BenchmarkDeliver times parse, verify and a synced commit. An office is
// replaced once it has doubled, so the small one stays small. It also never
// flushes its index, which the large one does if the count is high enough: use -benchtime 20000x.
func BenchmarkDeliver(b *testing.B) {
	history := benchMail(b, 100_000)
	for _, inFlight := range []int{64, 1} {
		for _, stored := range []int{1_000, 100_000} {
			b.Run(fmt.Sprintf("in-flight=%d/stored=%d", inFlight, stored), func(b *testing.B) {
				if b.N == 1 {
					return // the framework's trial run is not worth an office
				}
				b.StopTimer()
				for mail := range slices.Chunk(benchMail(b, b.N), stored) {
					r := officeOf(b, history[:stored])
					b.StartTimer()
					r.deliverAll(mail, inFlight)
					b.StopTimer()
					testrig.Must(b, r.store.Close())
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "msg/s")
			})
		}
	}
}

// BenchmarkScan times a page of 100 from the end of the office's history.
func BenchmarkScan(b *testing.B) {
	history := benchMail(b, 100_000)
	for _, stored := range []int{1_000, 100_000} {
		r := officeOf(b, history[:stored-postoffice.DefaultLimit])
		var q postoffice.Query
		for more := true; more; {
			page := r.scan(Operator(), q)
			q.Cursor, more = page.Cursor, page.More
		}
		r.deliverAll(history[stored-postoffice.DefaultLimit:stored], 64)
		testrig.Must(b, errOf(r.store.Check(b.Context(), true))) // both sizes then read from the file
		b.Run(fmt.Sprint("stored=", stored), func(b *testing.B) {
			for b.Loop() {
				testrig.Equal(b, "items", len(r.scan(Operator(), q).Items), postoffice.DefaultLimit)
			}
		})
	}
}
