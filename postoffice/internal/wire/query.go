package wire

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// MaxWait is the longest that one request waits for mail. It is under the minute after which proxies hang up.
const MaxWait = 50 * time.Second

// MaxTarget is the size of the longest path and query, in bytes.
const MaxTarget = 120 << 10

// Scan is the query string of GET /v1/messages.
type Scan struct {
	postoffice.Query
	WaitMillis int
}

func (s *Scan) fields() (map[string]*string, map[string]*time.Time, map[string]*int) {
	return map[string]*string{"to": &s.To, "from": &s.From, "kind": (*string)(&s.Kind), "topic": &s.Topic, "state": (*string)(&s.State), "cursor": &s.Cursor},
		map[string]*time.Time{"since": &s.Since, "until": &s.Until},
		map[string]*int{"limit": &s.Limit, "budget": &s.Budget, "wait_ms": &s.WaitMillis}
}

func (s *Scan) switches() map[string]*bool {
	return map[string]*bool{"backward": &s.Backward, "peek": &s.Peek}
}

// Encode writes the fields that are set.
func (s Scan) Encode() string {
	values := url.Values{}
	texts, times, numbers := s.fields()
	for name, text := range texts {
		if *text != "" {
			values.Set(name, *text)
		}
	}
	for name, t := range times {
		if !t.IsZero() {
			values.Set(name, t.UTC().Format(time.RFC3339))
		}
	}
	for name, n := range numbers {
		if *n != 0 {
			values.Set(name, strconv.Itoa(*n))
		}
	}
	for name, on := range s.switches() {
		if *on {
			values.Set(name, "true")
		}
	}
	for id, verdict := range s.Raise {
		values.Add("raise", id+"="+string(verdict))
	}
	return values.Encode()
}

var errMalformedQuery = refusal.BadRequest.New("the query string is malformed")

// eachParameter refuses what set does not know, as a mistyped filter would silently select too much.
func eachParameter(values url.Values, set func(name, value string) (known bool, err error)) error {
	for name, given := range values {
		switch known, err := set(name, given[0]); {
		case err != nil:
			return err
		case !known || len(given) > 1:
			return refusal.BadRequest.New("%s is not a parameter of this route, or is repeated", refusal.Quote(name))
		}
	}
	return nil
}

// ParseScan reads a query string.
func ParseScan(query string) (s Scan, err error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return s, errMalformedQuery
	}
	s.Raise = map[string]postoffice.Verdict{}
	for _, pair := range values["raise"] {
		id, verdict, _ := strings.Cut(pair, "=")
		s.Raise[id] = postoffice.Verdict(verdict)
	}
	delete(values, "raise")
	texts, times, numbers := s.fields()
	switches := s.switches()
	err = eachParameter(values, func(name, value string) (known bool, err error) {
		switch {
		case switches[name] != nil:
			*switches[name] = value == "true"
			if value != "true" && value != "false" {
				err = refusal.BadRequest.New("%s is true or false", name)
			}
		case texts[name] != nil:
			*texts[name] = value
		case times[name] != nil:
			if *times[name], err = time.Parse(time.RFC3339, value); err != nil {
				err = refusal.BadTime.New("%s is not an RFC 3339 time", name).WithHint("Write it as 2026-03-01T09:30:00Z.")
			}
		case numbers[name] != nil:
			if *numbers[name], err = strconv.Atoi(value); err != nil || *numbers[name] < 1 {
				err = refusal.BadBudget.New("%s is not a whole number from 1 up", name)
			}
		default:
			return false, nil
		}
		return true, err
	})
	return s, err
}

// Parameters reads a query string that may have only these parameters, and returns their values in that order.
func Parameters(query string, names ...string) ([]string, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, errMalformedQuery
	}
	given := make([]string, len(names))
	return given, eachParameter(values, func(name, value string) (bool, error) {
		i := slices.Index(names, name)
		if i >= 0 {
			given[i] = value
		}
		return i >= 0, nil
	})
}
