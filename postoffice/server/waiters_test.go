//go:build linux

package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// promptly is too short for a wait to have run out by itself.
const promptly = op.MaxWait / 2

// waitFor is a request that waits as long as any can for mail on a topic.
func waitFor(topic, token string) []byte {
	return scanHead(op.Scan{Query: postoffice.Query{Topic: topic}, WaitMillis: int(op.MaxWait.Milliseconds())}, token)
}

func answerOn(t *testing.T, conn net.Conn) (status int, body []byte) {
	testrig.Must(t, conn.SetReadDeadline(time.Now().Add(hang)))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	testrig.Must(t, err)
	defer response.Body.Close()
	return response.StatusCode, did(io.ReadAll(response.Body))(t)
}

func TestAThousandIdleWaiters(t *testing.T) {
	const waiters, seats, answered = 1000, 10, `request_duration_seconds_count{route="GET /v1/messages"}`
	r := startRig(t, 0)
	seatOf := func(waiter int) string { return fmt.Sprint("seat", waiter%seats) }
	topicOf := func(waiter int) string { return fmt.Sprint("topic", waiter/seats) }
	var tokens []string
	for i := range seats {
		r.enrol(seatOf(i))
		tokens = append(tokens, r.token(seatOf(i)))
	}
	r.baseline()
	alice, before := r.client("alice", overSocket), r.measure()
	conns := make([]net.Conn, waiters)
	for i := range conns {
		conns[i] = r.open(ways[i/seats%2], waitFor(topicOf(i), tokens[i%seats]))
	}
	r.await("all wait", hang, func(now gauges) bool { return now[goroutines] >= before[goroutines]+2*waiters-4 })
	r.atMost("the heap for each waiter", (r.measure()[liveHeap]-before[liveHeap])/waiters, 32<<10)
	r.honestMail("with 1,000 waiters")

	wake := func(waiter int) {
		id := send(t, alice, client.Letter{To: []string{seatOf(waiter)}, Topic: topicOf(waiter)})
		_, body := answerOn(t, conns[waiter])
		items := testrig.Decode[postoffice.Page](t, body).Items
		testrig.Equal(t, "the waiter has its mail, and no other", len(items) == 1 && items[0].ID == id, true)
	}
	wake(123)
	r.enrol("newcomer") // a statement wakes everyone, to look at their keys
	wake(456)
	testrig.Equal(t, "waits that have ended", r.scrape()[answered], 2)

	did(r.operator.Revoke(t.Context(), seatOf(9)))(t)
	for i := 9; i < waiters; i += seats {
		status, _ := answerOn(t, conns[i])
		testrig.Equal(t, "a wait under a revoked key", status, http.StatusUnauthorized)
	}
	wake(0)
	testrig.Equal(t, "waits that have ended", r.scrape()[answered], 3+waiters/seats)

	hangUp(conns)
	r.awaitCalm(before, promptly)
	r.atMost("the heap that is left over", r.measure()[liveHeap]-before[liveHeap], 4<<20)
	r.audit()
}
