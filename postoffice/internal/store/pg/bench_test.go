package pg

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion/ledger"
)

const (
	benchSeats = 50
	inFlight   = 64
	perRound   = 20_000
)

// rate calls do for each of count items, inFlight at a time, and returns how many that was a second.
func rate(count int, do func(worker, i int)) float64 {
	var next atomic.Int64
	var workers sync.WaitGroup
	start := time.Now()
	for worker := range inFlight {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				do(worker, i)
			}
		})
	}
	workers.Wait()
	return float64(count) / time.Since(start).Seconds()
}

func secretOf(seat int) envelope.Secret { return envelope.Secret{1, byte(seat % benchSeats)} }

func benchOffice(b *testing.B, s store.Store) *office.Office {
	quiet := slog.New(slog.DiscardHandler)
	o := office.New(office.Config{
		Store: s, Ledger: ledger.In(disk.OS{}, b.TempDir(), quiet), Log: quiet, Clock: time.Now,
		Key:    func() (envelope.SigningKey, error) { return envelope.NewSigningKey(envelope.Secret{9}), nil },
		Policy: func() (office.Policy, error) { return office.DefaultPolicy(), nil },
	})
	testrig.Must(b, o.Found(b.Context()))
	for seat := range 2 * benchSeats {
		_, err := o.Enrol(b.Context(), office.Operator(), roster.Seat{Name: fmt.Sprint("seat-", seat), PublicKeys: envelope.PublicKeys{
			Verifying: []envelope.VerifyingKey{envelope.NewSigningKey(secretOf(seat)).Public()}, Sealing: []envelope.SealingKey{envelope.NewOpeningKey(secretOf(seat)).Public()},
		}})
		testrig.Must(b, err)
	}
	return o
}

func benchMail(b *testing.B) [][]byte {
	mail := make([][]byte, perRound)
	rate(perRound, func(_, i int) {
		from, to := i%benchSeats, benchSeats+(i+i/benchSeats)%benchSeats
		header := envelope.Header{From: fmt.Sprint("seat-", from), To: fmt.Sprint("seat-", to), Kind: envelope.Warning, Topic: "bench", Created: time.Now()}
		sealed, err := envelope.Seal(header, make([]byte, 512), envelope.NewSigningKey(secretOf(from)), envelope.NewOpeningKey(secretOf(to)).Public())
		if mail[i] = sealed.Bytes(); err != nil {
			b.Error(err)
		}
	})
	return mail
}

// BenchmarkDeliveryAgainstBareInserts gives the same containers in turn to an office, which parses, verifies and files them,
// and to a table without an index, by a prepared INSERT on a connection of its own for each in flight. Use -benchtime 7x.
func BenchmarkDeliveryAgainstBareInserts(b *testing.B) {
	dsn := pgrig.New(b).Empty(b)
	s := open(b, dsn)
	o, conns := benchOffice(b, s), make([]*pgx.Conn, inFlight)
	for i := range conns {
		conns[i] = pgrig.Connect(b, dsn)
	}
	_, err := conns[0].Exec(b.Context(), "CREATE TABLE bare (container bytea NOT NULL)")
	testrig.Must(b, err)
	var ours, bare, ratios []float64
	for b.Loop() {
		mail := benchMail(b)
		bare = append(bare, rate(perRound, func(worker, i int) {
			if _, err := conns[worker].Exec(context.Background(), "INSERT INTO bare VALUES ($1)", mail[i]); err != nil {
				b.Error(err)
			}
		}))
		ours = append(ours, rate(perRound, func(_, i int) {
			if d := o.Deliver(b.Context(), mail[i]); d.Status != postoffice.Accepted {
				b.Error(d.Status, d.Err())
			}
		}))
		ratios = append(ratios, ours[len(ours)-1]/bare[len(bare)-1])
	}
	var filed, inserted, size int
	testrig.Must(b, conns[0].QueryRow(b.Context(), `SELECT (SELECT count(*) FROM saipost_bodies), (SELECT count(*) FROM bare),
		pg_total_relation_size('saipost_bodies') + pg_total_relation_size('saipost_messages')`).Scan(&filed, &inserted, &size))
	testrig.Equal(b, "stored", [2]int{filed, inserted}, [2]int{len(ours) * perRound, len(bare) * perRound})
	b.ReportMetric(float64(size)/float64(filed), "bytes/msg")
	for unit, values := range map[string][]float64{"msg/s": ours, "inserts/s": bare, "ratio": ratios} {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
		b.Logf("%s from %.2f to %.2f", unit, values[0], values[len(values)-1])
	}
}
