//go:build linux

package server_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// hang is how long anything may take. It stops a hang, and measures nothing.
const hang = 2 * time.Minute

// rig is a daemon in a process of its own, on default settings, with the seats alice and bob.
type rig struct {
	t            *testing.T
	home         home.Home
	tcp, metrics string
	logFile      string
	state        string
	child        *exec.Cmd
	orders       io.WriteCloser
	answers      *bufio.Reader
	web          *http.Client
	operator     *client.Client
	acknowledged []envelope.Hash // by honestMail
}

func startRig(t *testing.T, descriptors uint64) *rig {
	t.Parallel()
	h, err := home.At(t.TempDir())
	testrig.Must(t, err)
	r := &rig{t: t, home: h, state: t.TempDir(), logFile: filepath.Join(t.TempDir(), "log"), web: &http.Client{Timeout: hang, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	r.operator = r.client("", overSocket)
	_, err = r.operator.Init(t.Context())
	testrig.Must(t, err)

	r.startDaemon(descriptors)
	t.Cleanup(func() {
		defer time.AfterFunc(hang, func() { _ = r.child.Process.Kill() }).Stop()
		if err := cmp.Or(r.orders.Close(), r.child.Wait()); err != nil || strings.Contains(r.log(), "panic") {
			t.Errorf("the daemon ended with %v:\n%s", err, r.log())
		}
	})
	r.enrol("alice")
	r.enrol("bob")
	return r
}

func (r *rig) startDaemon(descriptors uint64) {
	log, err := os.OpenFile(r.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	testrig.Must(r.t, err)
	defer log.Close()
	options, _ := json.Marshal(childOptions{r.home.Dir(), descriptors})
	child := exec.Command(os.Args[0]) //nolint:noctx // it must outlive the test's context, to stop cleanly
	child.Env, child.Stderr = append(os.Environ(), childVariable+"="+string(options)), log
	orders, errIn := child.StdinPipe()
	answers, errOut := child.StdoutPipe()
	testrig.Must(r.t, cmp.Or(errIn, errOut, child.Start()))
	r.child, r.orders, r.answers = child, orders, bufio.NewReader(answers)
	_, err = fmt.Fscanln(r.answers, &r.tcp, &r.metrics)
	testrig.Must(r.t, err)
}

// replaceDaemon kills the daemon, which leaves the next to replay all that it had not flushed.
func (r *rig) replaceDaemon() {
	testrig.Must(r.t, r.child.Process.Kill())
	_ = r.child.Wait() // it was killed
	r.startDaemon(0)
}

func (r *rig) log() string { return string(testrig.Read(r.t, r.logFile)) }

func (r *rig) order(o order) {
	_, err := fmt.Fprintln(r.orders, o)
	testrig.Must(r.t, err)
	_, err = r.answers.ReadString('\n')
	testrig.Must(r.t, err)
}

func (r *rig) enrol(seat string) {
	_, _, err := r.operator.AddSeat(r.t.Context(), seat, roster.Agent, keys.File)
	testrig.Must(r.t, err)
}

type way string

const overSocket, overTCP way = "unix", "tcp"

var ways = []way{overSocket, overTCP}

func (r *rig) client(seat string, w way) *client.Client {
	options := client.Options{Home: r.home.Dir(), Seat: seat, State: r.state}
	if w == overTCP {
		options.Office = r.tcp
	}
	c, err := client.New(options)
	testrig.Must(r.t, err)
	r.t.Cleanup(c.Close)
	return c
}

// open connects and sends text, in the background, as the daemon need not take all of it.
func (r *rig) open(w way, text ...[]byte) net.Conn {
	conn, err := r.dial(w)
	for start := time.Now(); err != nil && time.Since(start) < hang; conn, err = r.dial(w) {
		time.Sleep(10 * time.Millisecond) // a Unix socket refuses while its backlog is full
	}
	testrig.Must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	go func() { _, _ = new(net.Buffers(slices.Clone(text))).WriteTo(conn) }()
	return conn
}

func (r *rig) dial(w way) (net.Conn, error) {
	if w == overSocket {
		return r.home.Dial(r.t.Context())
	}
	return new(net.Dialer).DialContext(r.t.Context(), "tcp", r.tcp)
}

// head is a request up to its body.
func head(route, token string, length int) []byte {
	return fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: office\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", route, token, length)
}

func (r *rig) post(path string, body []byte) (status int, answer []byte, err error) {
	return r.request(http.MethodPost, r.tcp+path, body)
}

func (r *rig) request(method, address string, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, "http://"+address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := r.web.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func (r *rig) key(seat string) envelope.SigningKey {
	id, err := r.home.Keys().Seat(seat)
	testrig.Must(r.t, err)
	key, err := id.Signing()
	testrig.Must(r.t, err)
	return key
}

// login is the body that answers a fresh challenge for seat with key.
func (r *rig) login(seat string, key envelope.SigningKey) []byte {
	_, answer, err := r.post("/v1/challenges", fmt.Appendf(nil, `{"seat":%q}`, seat))
	testrig.Must(r.t, err)
	challenge := testrig.Decode[op.Challenge](r.t, answer).Challenge
	body, _ := json.Marshal(op.Login{Challenge: challenge, Key: key.Public(), Signature: office.Answer(challenge, key)})
	return body
}

func (r *rig) token(seat string) string {
	status, answer, err := r.post("/v1/logins", r.login(seat, r.key(seat)))
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "the login's status", status, http.StatusOK)
	return testrig.Decode[op.Token](r.t, answer).Token
}

// gauges are from /metrics, by the series' names less their prefix.
type gauges map[string]int

const (
	descriptors = "open_descriptors"
	goroutines  = "goroutines"
	liveHeap    = "live_heap_bytes"
)

func (r *rig) scrape() gauges {
	status, page, err := r.request(http.MethodGet, r.metrics+"/metrics", nil)
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "the scrape's status", status, http.StatusOK)
	found := gauges{}
	for line := range strings.Lines(string(page)) {
		if series, ok := strings.CutPrefix(strings.TrimSpace(line), "saipost_"); ok {
			space := strings.LastIndexByte(series, ' ')
			value, _ := strconv.ParseFloat(series[space+1:], 64)
			found[series[:space]] = int(value)
		}
	}
	testrig.Equal(r.t, "the process's gauges are there", min(found[descriptors], found[goroutines]) > 0, true)
	return found
}

// measure is scrape with the live heap as it is now.
func (r *rig) measure() gauges {
	r.order(collectGarbage)
	return r.scrape()
}

func (r *rig) await(what string, within time.Duration, done func(gauges) bool) {
	r.t.Helper()
	for start := time.Now(); !done(r.scrape()); time.Sleep(100 * time.Millisecond) {
		if now := r.scrape(); time.Since(start) > within {
			r.t.Fatalf("gave up waiting until %s, at %d descriptors and %d goroutines", what, now[descriptors], now[goroutines])
		}
	}
}

// awaitCalm waits until the daemon holds no more than it did before, but for a few idle connections of the rig's own.
func (r *rig) awaitCalm(before gauges, within time.Duration) {
	r.t.Helper()
	r.await("all is freed", within, func(now gauges) bool {
		return now[descriptors] <= before[descriptors]+4 && now[goroutines] <= before[goroutines]+4
	})
}

func (r *rig) atMost(what string, got, most int) {
	r.t.Helper()
	r.t.Logf("%s: %d, of at most %d", what, got, most)
	if got > most {
		r.t.Errorf("%s is over its bound", what)
	}
}

func send(t *testing.T, from *client.Client, letter client.Letter) envelope.Hash {
	t.Helper()
	sent, err := from.Send(t.Context(), letter)
	testrig.Must(t, err)
	testrig.Must(t, sent[0].Err())
	return sent[0].ID
}

// honestMail has alice write to bob over new connections, both ways in, one letter at a time. Every letter
// must be accepted. The first has the largest size, and the rest 1 KiB. It logs how long those took.
// On a busy machine it sends fewer, or slow clients would time out meanwhile.
func (r *rig) honestMail(while string) {
	r.t.Helper()
	r.honestMailFor(5*time.Second, while)
}

func (r *rig) honestMailFor(most time.Duration, while string) {
	r.t.Helper()
	for _, w := range ways {
		alice, began := r.client("alice", w), time.Now()
		var took []time.Duration
		for size := envelope.MaxPayload; len(took) < 2 || len(took) <= testrig.Scale(3, 100) && time.Since(began) < most; size = 1 << 10 {
			start := time.Now()
			r.acknowledged = append(r.acknowledged, send(r.t, alice, client.Letter{To: []string{"bob"}, Payload: make([]byte, size)}))
			took = append(took, time.Since(start).Round(100*time.Microsecond))
		}
		alice.Close()
		small := slices.Sorted(slices.Values(took[1:]))
		r.t.Logf("%s, over %s: %d accepted; 1 KiB: median %v, 99%% %v; 256 KiB: %v", while, w, len(took), small[len(small)/2], small[(len(small)-1)*99/100], took[0])
	}
}

// baseline gives a long run figures to compare its others with.
func (r *rig) baseline() {
	if testrig.Long() {
		r.honestMail("with no load")
	}
}

// audit demands that bob's inbox holds exactly the honest mail, in order, and that the office passes
// its check with a rebuild, which outwaits every lock and snapshot.
func (r *rig) audit() {
	r.t.Helper()
	page, err := r.operator.Scan(r.t.Context(), postoffice.Query{To: "bob", State: postoffice.AnyState, Limit: postoffice.MaxRows})
	testrig.Must(r.t, err)
	same := slices.EqualFunc(page.Items, r.acknowledged, func(item postoffice.Item, id envelope.Hash) bool { return item.ID == id })
	testrig.Equal(r.t, "bob has what was acknowledged", same, true)
	r.check(true)
}

func (r *rig) check(rebuild bool) {
	r.t.Helper()
	report, err := r.operator.Check(r.t.Context(), rebuild)
	testrig.Must(r.t, err)
	testrig.Equal(r.t, fmt.Sprint("the check, with ", report.Problems), report.OK, true)
}

func scanHead(scan op.Scan, token string) []byte {
	target, _ := op.ScanMail.Target(scan) // it names no id and no seat, which could be malformed
	return head("GET "+target, token, 0)
}
