package mail

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/saipost/saipost/bench/internal/measure"
)

// load is a way to hand mail in.
type load struct {
	path                    string
	connections, perRequest int
}

var (
	oneAtATime  = load{"/v1/envelopes", 1, 1}
	oneARequest = load{"/v1/envelopes", 64, 1}
	inBatches   = load{"/v1/batches", 4, 64}
)

func (l load) inFlight() int { return l.connections * l.perRequest }

// line is a kept-alive HTTP connection. It spares the cores, which the daemon shares, the goroutines of an http.Client.
type line struct {
	net.Conn
	answers         *bufio.Reader
	request, answer bytes.Buffer
}

func (o *office) connect(ctx context.Context) (*line, error) {
	conn, err := o.Dial(ctx)
	return &line{Conn: conn, answers: bufio.NewReader(conn)}, err
}

func (l *line) hangUp() { _ = l.Close() } // every answer has been read

// post fails unless every letter is accepted.
func (l *line) post(path string, letters [][]byte) error {
	size := 0
	for _, letter := range letters {
		size += len(letter)
	}
	l.request.Reset()
	fmt.Fprintf(&l.request, "POST %s HTTP/1.1\r\nHost: office\r\nContent-Length: %d\r\n\r\n", path, size)
	for _, letter := range letters {
		l.request.Write(letter)
	}
	if _, err := l.Write(l.request.Bytes()); err != nil {
		return err
	}
	response, err := http.ReadResponse(l.answers, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	l.answer.Reset()
	if _, err := io.Copy(&l.answer, response.Body); err != nil {
		return err
	}
	if bytes.Count(l.answer.Bytes(), []byte(`"status":"ACCEPTED"`)) != len(letters) {
		return fmt.Errorf("not all was accepted: %.400s", &l.answer)
	}
	return nil
}

// deliver returns the letters a second.
func (o *office) deliver(ctx context.Context, letters [][]byte, how load) (rate float64, err error) {
	lines := make([]*line, how.connections)
	for i := range lines {
		if lines[i], err = o.connect(ctx); err != nil {
			return 0, err
		}
		defer lines[i].hangUp()
	}
	requests := slices.Collect(slices.Chunk(letters, how.perRequest))
	rate, err = measure.Rate(len(requests), len(lines), func(worker, i int) error { return lines[worker].post(how.path, requests[i]) })
	o.accepted += len(letters)
	return rate * float64(len(letters)) / float64(len(requests)), err
}

// deliverAlone returns the median milliseconds of a delivery that has the office to itself.
func (o *office) deliverAlone(ctx context.Context, letters [][]byte) (float64, error) {
	l, err := o.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer l.hangUp()
	o.accepted += len(letters)
	return measure.Latency(len(letters), func(i int) error { return l.post(oneAtATime.path, letters[i:i+1]) })
}
