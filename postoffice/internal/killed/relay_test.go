//go:build unix

package killed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// fault is what happens once the office has committed a step and answered it. With any, the answer is lost.
type fault string

const (
	noFault      fault = ""
	answerIsLost fault = "lost answers"
	callerDies   fault = "workers killed before their answer"
	anotherDies  fault = "workers killed at any moment"
	daemonDies   fault = "daemons killed"
)

// shuffledFaults has a card for each of the first steps. They are drawn by progress, and not by the clock.
func shuffledFaults(jobs int, dice *rand.Rand) []fault {
	cards := slices.Concat(
		slices.Repeat([]fault{answerIsLost}, jobs/15),
		slices.Repeat([]fault{callerDies, anotherDies}, jobs/30),
		slices.Repeat([]fault{daemonDies}, 2+jobs/150))
	cards = append(cards, make([]fault, 2*jobs-len(cards))...)
	dice.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
	return cards
}

// relay stands between one caller and whichever daemon runs, and records the steps of jobs.
// So the history has each request, with those that a client repeats by itself and those of a process that is killed.
type relay struct {
	*run
	seat   string
	worker *worker // nil unless the caller is a process
	faulty bool
}

// listen returns the relay's URL.
func (r relay) listen() string {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/leases", r.passing(takes))
	mux.Handle("POST /v1/jobs/{id}/renew", r.passing(renews))
	mux.Handle("POST /v1/jobs/{id}/finish", r.passing(finishes))
	mux.Handle("POST /v1/jobs", r.passing(adds))
	mux.Handle("/", r.passing(""))
	server := httptest.NewServer(mux)
	r.t.Cleanup(server.Close)
	return server.URL
}

func (r relay) passing(v verb) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil { // its caller was killed
			panic(http.ErrAbortHandler)
		}
		s := step{verb: v, seat: r.seat}
		status, answer, err := r.ask(&s, request, body)
		if v == takes && s.saw.Lease > 1 {
			r.haunt(s.saw)
		}
		committed := status == http.StatusOK && (v == adds || s.saw.State != "")
		if err != nil || committed && r.faulty && r.strike() {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		_, _ = w.Write(answer) // the caller may have been killed
	}
}

// shortestTimeout is less than any of the office's. A failure that comes later may be the machine's.
const shortestTimeout = 4 * time.Second

// ask passes a request on, and records it if it takes, renews or finishes a job. The lead records what it adds.
func (r relay) ask(s *step, request *http.Request, body []byte) (status int, answer []byte, err error) {
	r.asking.RLock()
	defer r.asking.RUnlock()
	address := r.daemon.await()
	s.call = time.Now()
	status, answer, err = r.forward(address, request, body)
	switch {
	case err != nil:
	case status < http.StatusInternalServerError:
		s.answer = time.Now()
	case time.Since(s.call) < shortestTimeout:
		r.must(fmt.Errorf("the office failed by itself: %s", answer))
	}
	if s.verb != "" && s.verb != adds && status != http.StatusUnauthorized {
		r.must(s.decode(request.PathValue("id"), body, status, answer))
		r.record(*s)
	}
	return status, answer, err
}

// forward waits for the daemon's answer even if the caller has gone.
func (r relay) forward(address string, from *http.Request, body []byte) (status int, answer []byte, err error) {
	url := "http://" + address + from.URL.RequestURI()
	request, err := http.NewRequestWithContext(r.t.Context(), from.Method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", from.Header.Get("Authorization"))
	response, err := r.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// decode fills in what a request asked, and what it was told.
func (s *step) decode(id string, body []byte, status int, answer []byte) (err error) {
	var asked struct {
		Attempt     string `json:"attempt"`
		Lease       int64  `json:"lease"`
		LeaseMillis int64  `json:"lease_ms"`
	}
	err = json.Unmarshal(body, &asked)
	s.attempt, s.lease, s.span = asked.Attempt, asked.Lease, asked.LeaseMillis
	if id != "" {
		err = errors.Join(err, s.job.UnmarshalText([]byte("sha256:"+id)))
	}
	switch {
	case err != nil || !s.answered():
	case status != http.StatusOK:
		refused := op.Refusal{Error: new(refusal.Error)}
		err = json.Unmarshal(answer, &refused)
		s.refused = refused.Error.Code
	case s.verb == takes:
		err = json.Unmarshal(answer, &struct{ Job *postoffice.Job }{&s.saw})
		s.job, s.lease = s.saw.ID, s.saw.Lease
	default:
		err = json.Unmarshal(answer, &s.saw)
	}
	return err
}

// strike draws the next fault and brings it about. It reports whether there was one.
func (r relay) strike() bool {
	drawn, victim := r.draw()
	switch {
	case drawn == daemonDies:
		r.must(r.daemon.restart(r.t.Context()))
	case drawn == callerDies && r.worker != nil:
		r.worker.kill()
	case drawn == callerDies, drawn == anotherDies:
		victim.kill()
	}
	return drawn != noFault
}
