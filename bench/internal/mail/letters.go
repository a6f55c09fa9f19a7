// Package mail measures delivery, reading, restarts, sweeps and whole commands, through the real daemon on its socket.
package mail

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/envelope"
)

const (
	senders, inboxes = 50, 50
	payloadSize      = 512
	// dueAtOnce is the TTL of mail for the next sweep.
	dueAtOnce envelope.TTL = "0H"
)

// seat has the same keys in every office, so that mail is sealed once for all of them.
type seat struct {
	name    string
	secret  envelope.Secret
	signing envelope.SigningKey
	sealing envelope.SealingKey
}

func seatsCalled(prefix string, count int) []seat {
	seats := make([]seat, count)
	for i := range seats {
		name := fmt.Sprintf("%s-%02d", prefix, i)
		secret := envelope.Secret(sha256.Sum256([]byte(name)))
		seats[i] = seat{name, secret, envelope.NewSigningKey(secret), envelope.NewOpeningKey(secret).Public()}
	}
	return seats
}

// world is who writes to whom.
type world struct{ writers, readers []seat }

func newWorld(readers int) world {
	return world{seatsCalled("writer", senders), seatsCalled("reader", readers)}
}

// readerOf is the recipient of a batch's letter number i. Every writer comes to write to every reader.
func (w world) readerOf(i int) int { return (i + i/senders) % len(w.readers) }

// seal makes new letters.
func (w world) seal(count int, ttl envelope.TTL) ([][]byte, error) {
	letters, payload := make([][]byte, count), make([]byte, payloadSize)
	_, err := measure.Rate(count, runtime.GOMAXPROCS(0), func(_, i int) error {
		from, to := w.writers[i%senders], w.readers[w.readerOf(i)]
		header := envelope.Header{From: from.name, To: to.name, Kind: envelope.Discovery, Topic: "build", Created: time.Now(), TTL: ttl}
		sealed, err := envelope.Seal(header, payload, from.signing, to.sealing)
		letters[i] = sealed.Bytes()
		return err
	})
	return letters, err
}
