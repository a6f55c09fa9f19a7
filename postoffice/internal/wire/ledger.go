package wire

import (
	"net/url"
	"strconv"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// Parts lists the envelopes that carry a message's evidence.
type Parts struct {
	Parts []envelope.Hash `json:"parts"`
}

// Committed has one answer for each submitted entry.
type Committed struct {
	Entries []ledger.Written `json:"entries"`
}

// Receipt holds a receipt's exact text.
type Receipt struct {
	Receipt string `json:"receipt"`
}

// Audited holds a report if the ledger's file is damaged.
type Audited struct {
	Damage  *ledger.Report `json:"damage,omitempty"`
	Rebuilt bool           `json:"rebuilt,omitempty"` // its index was not what the file gives
}

// List is a whole list.
type List[T any] struct {
	Items []T `json:"items"`
}

// Recall is a query of one space.
type Recall struct {
	Space string `json:"space,omitempty"`
	recall.Query
}

// Copies asks which other entries of a space hold the text of some, or the part of it in Only.
type Copies struct {
	Space   string          `json:"space,omitempty"`
	Targets []envelope.Hash `json:"targets"`
	Only    string          `json:"only,omitempty"`
}

// Lookup is the query string of the routes that read the ledger. An imported id may hold anything, so none is in a path.
type Lookup struct {
	Space, ID, Policy, Name     string
	From, Size, Limit, Revision int64
	Epoch                       *int64
}

func (l *Lookup) fields() (map[string]*string, map[string]*int64) {
	return map[string]*string{"space": &l.Space, "id": &l.ID, "policy": &l.Policy, "name": &l.Name},
		map[string]*int64{"from": &l.From, "size": &l.Size, "limit": &l.Limit, "revision": &l.Revision}
}

// Encode writes the fields that are set.
func (l Lookup) Encode() string {
	values := url.Values{}
	texts, numbers := l.fields()
	for name, text := range texts {
		if *text != "" {
			values.Set(name, *text)
		}
	}
	for name, n := range numbers {
		if *n != 0 {
			values.Set(name, strconv.FormatInt(*n, 10))
		}
	}
	if l.Epoch != nil {
		values.Set("epoch", strconv.FormatInt(*l.Epoch, 10))
	}
	return values.Encode()
}

// ParseLookup reads a query string.
func ParseLookup(query string) (l Lookup, err error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return l, errMalformedQuery
	}
	texts, numbers := l.fields()
	err = eachParameter(values, func(name, value string) (known bool, err error) {
		switch {
		case name == "epoch":
			l.Epoch = new(int64)
			if *l.Epoch, err = strconv.ParseInt(value, 10, 64); err != nil {
				err = refusal.BadRequest.New("the epoch is not a whole number")
			}
		case texts[name] != nil:
			*texts[name] = value
		case numbers[name] != nil:
			if *numbers[name], err = strconv.ParseInt(value, 10, 64); err != nil || *numbers[name] < 0 {
				err = refusal.BadBudget.New("%s is not a whole number from 0 up", name)
			}
		default:
			return false, nil
		}
		return true, err
	})
	return l, err
}
