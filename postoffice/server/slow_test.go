//go:build linux

package server_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
)

// dribble sends a byte a second on each connection, until the test ends.
func (r *rig) dribble(conns []net.Conn) {
	for _, conn := range conns {
		go func() {
			for err := error(nil); err == nil; _, err = conn.Write([]byte("a")) {
				time.Sleep(time.Second)
			}
		}()
	}
}

func (r *rig) openMany(count int, w way, text ...[]byte) (conns []net.Conn) {
	for range count {
		conns = append(conns, r.open(w, text...))
	}
	return conns
}

func hangUp(conns []net.Conn) {
	for _, conn := range conns {
		_ = conn.Close()
	}
}

// highestHeap watches for long enough that the daemon has read all that it will. It takes the lower of two
// readings, as a collection during which room changes hands counts the buffers of both the old holders and the new.
func (r *rig) highestHeap() (highest int) {
	for range testrig.Scale(3, 20) {
		time.Sleep(400 * time.Millisecond)
		highest = max(highest, min(r.measure()[liveHeap], r.measure()[liveHeap]))
	}
	return highest
}

// fetches asks, many times over, for the largest message that there can be.
func (r *rig) fetches() []byte {
	id := send(r.t, r.client("alice", overSocket), client.Letter{To: []string{"bob"}, Payload: make([]byte, envelope.MaxPayload)})
	r.acknowledged = append(r.acknowledged, id)
	return bytes.Repeat(head("POST /v1/messages/"+id.Hex()+"/fetch", r.token("bob"), 0), 40)
}

func TestSlowClientsCannotUseUpTheDescriptors(t *testing.T) {
	limit, each := testrig.Scale[uint64](256, 1024), testrig.Scale(60, 500)
	r := startRig(t, limit)
	r.baseline()
	before, wait := r.scrape(), waitFor("never", r.token("bob"))
	var slow []net.Conn
	for _, w := range ways {
		slow = append(slow, r.openMany(2*each, w, wait)...)
		slow = append(slow, r.openMany(each, w)...)
		dribbling := append(r.openMany(each, w, []byte("GET /v1/office HTTP/1.1\r\nSlow: ")), r.openMany(each, w, head("POST /v1/envelopes", "", 1000))...)
		r.dribble(dribbling)
		slow = append(slow, dribbling...)
	}
	r.honestMail(fmt.Sprint("with ", len(slow), " slow clients and ", limit, " descriptors"))
	r.atMost("descriptors", r.scrape()[descriptors], int(limit)*3/4+before[descriptors])
	r.audit()
	testrig.Equal(t, "the daemon ran out", strings.Contains(r.log(), "too many open files"), false)
	hangUp(slow)
	r.awaitCalm(before, promptly)
}

func TestSlowClientsHoldBoundedMemoryAndNoLock(t *testing.T) {
	padding := bytes.Repeat([]byte(" "), 24<<20)
	for _, load := range []struct {
		name          string
		clients, most int
		text          func(*rig) [][]byte
	}{
		{"bodies with no login", testrig.Scale(250, 3000), testrig.Scale(112, 144) << 20, func(*rig) [][]byte {
			return [][]byte{head("POST /v1/envelopes", "", envelope.MaxContainer), padding[:envelope.MaxContainer-100]}
		}},
		{"headers", testrig.Scale(400, 3000), testrig.Scale(40, 96) << 20, func(*rig) [][]byte {
			return [][]byte{[]byte("GET /v1/office HTTP/1.1\r\nSlow: a"), padding[:120<<10]}
		}},
		// Each declares half of all the room, and sends a tenth of that.
		{"bodies for the ledger", testrig.Scale(8, 50), 96 << 20, func(r *rig) [][]byte {
			return [][]byte{head("POST /v1/ledger/entries", r.token("alice"), 128<<20), padding[:12<<20]}
		}},
		{"unread answers", testrig.Scale(0, 2000), 192 << 20, func(r *rig) [][]byte { return [][]byte{r.fetches()} }},
	} {
		t.Run(load.name, func(t *testing.T) {
			if load.clients == 0 {
				t.Skip("takes long to fill the room; set SAIPOST_TEST_LONG=1")
			}
			r := startRig(t, 0)
			text, before := load.text(r), r.scrape()
			slow := r.openMany(load.clients, overSocket, text...) // whose buffers, unlike TCP's, hide little
			if bytes.Contains(text[0], []byte("/fetch")) {        // what counts is what they hold, not what it takes to answer all at once
				r.await("all are answered", hang, func(now gauges) bool { return now.requests() >= before.requests()+load.clients })
			}
			r.atMost("the live heap", r.highestHeap(), load.most)
			r.honestMail(fmt.Sprint("with ", load.clients, " slow clients"))
			did(r.client("alice", overSocket).Ledger("").Remember(t.Context(), client.Memory{
				Text: "a large write gets in too", Evidence: []promotion.Exhibit{promotion.ExhibitOf(padding[:600<<10])},
			}))(t)
			r.audit()
			hangUp(slow)
			r.awaitCalm(before, hang)
		})
	}
}

func TestSlowClientsAreCutOffInTheEnd(t *testing.T) {
	if !testrig.Long() {
		t.Skip("outwaits the real timeouts; set SAIPOST_TEST_LONG=1")
	}
	r := startRig(t, 0)
	fetches, before := r.fetches(), r.scrape()
	// net/http answers a path that is not clean by itself, with a redirect as long as the path.
	redirects := bytes.Repeat(head("GET //"+strings.Repeat("a", 4000), "", 0), 5000)
	const each = 5
	var silent []net.Conn
	for _, w := range ways {
		silent = append(silent, r.openMany(each, w)...)
		r.dribble(r.openMany(each, w, []byte("GET /v1/office HTTP/1.1\r\nSlow: ")))
		r.dribble(r.openMany(each, w, head("POST /v1/envelopes", "", 1000)))
		r.dribble(r.openMany(each, w, head("POST /v1/sweeps", "no token", 1000)))
		r.openMany(each, w, fetches)
		r.openMany(each, w, redirects)
	}
	start := time.Now()
	r.await("all are connected", hang, func(now gauges) bool { return now[descriptors] >= before[descriptors]+11*each })
	r.honestMail("with 60 slow clients")
	r.check(true)                       // a rebuild outwaits every lock and snapshot
	r.awaitCalm(before, 90*time.Second) // less than a connection may idle
	t.Logf("all were cut off after %v", time.Since(start).Round(time.Second))
	for _, conn := range silent {
		testrig.Equal(t, "what a silent client is told", len(did(io.ReadAll(conn))(t)), 0)
	}
	r.audit()
}
