package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/jsonsize"
	"github.com/saipost/saipost/postoffice/internal/connlimit"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// bodyPiece is more than any envelope.
const bodyPiece = 1 << 20

// readInput puts an input together from a request's body and URL.
func readInput[In, Out any](r *request, o op.Op[In, Out]) (in In, err error) {
	raw, isRaw := any(&in).(*op.Raw)
	switch {
	case isRaw:
		*raw, err = r.body()
	case o.TakesBody():
		in, err = readJSON[In](r)
	default:
		_, err = readJSON[op.None](r)
	}
	if err == nil {
		err = o.ParseTarget(&in, r.PathValue, r.URL.RawQuery)
	}
	return in, err
}

// body reads one byte past limit, so that the caller can tell a small body that is too long.
// It refuses a large one itself.
func (r *request) body() ([]byte, error) {
	limit := r.op.MaxBody
	conn, size := connlimit.Of(r.ctx), limit
	if r.ContentLength >= 0 {
		size = min(r.ContentLength, limit)
	}
	if !conn.Expect(size) {
		return nil, refusal.OfficeBusy.New("other large requests take all the memory that there is for them").
			WithHint("Try again.")
	}
	var pieces [][]byte // which are joined only if they fit, so that a refusal costs no second copy
	rest := &io.LimitedReader{R: r.Body, N: limit + 1}
	for len(pieces) == 0 || len(pieces[len(pieces)-1]) == bodyPiece {
		piece, err := io.ReadAll(io.LimitReader(rest, bodyPiece))
		pieces = append(pieces, piece)
		if err != nil {
			return nil, refusal.BadRequest.New("the body did not arrive whole and in time")
		}
		if rest.N == 0 && len(pieces) > 1 {
			return nil, tooLong(limit)
		}
	}
	if r.op.Runs == op.Waits {
		conn.Waiting()
	} else {
		conn.Working()
	}
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	return slices.Concat(pieces...), nil
}

func tooLong(limit int64) error { return refusal.RequestTooBig.New("the body is over %d bytes", limit) }

// readJSON takes an empty body for {}. It refuses unknown members: a mistyped dry_run must not sweep.
func readJSON[T any](r *request) (value T, err error) {
	limit := r.op.MaxBody
	var body []byte
	if r.ContentLength > limit {
		_, _ = io.CopyN(io.Discard, r.Body, limit+1) // a client that is cut off as it sends may never see the refusal
	} else {
		body, err = r.body()
	}
	if err != nil {
		return value, err
	}
	if max(r.ContentLength, int64(len(body))) > limit {
		return value, tooLong(limit)
	}
	if !jsonsize.Fits(body) {
		return value, refusal.RequestTooBig.New("the body has a list of over %d items", jsonsize.MaxList)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&value)
	if err == nil {
		_, err = decoder.Token()
	}
	if err == nil {
		err = errors.New("more than one value")
	}
	if !errors.Is(err, io.EOF) {
		return value, refusal.BadRequest.New("the body is not what this route takes: %s", refusal.Quote(err.Error()))
	}
	return value, nil
}
