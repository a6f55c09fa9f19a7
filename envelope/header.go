package envelope

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
)

const (
	timeLayout = "2006-01-02T15:04:05Z"
	maxToken   = 64
	maxTTLSize = 5 // digits
)

// Header is the clear, signed part of an envelope.
type Header struct {
	From    string    `json:"from"`
	FromKey Hash      `json:"from_kid"`
	To      string    `json:"to"`
	ToKey   Hash      `json:"to_kid"`
	Kind    Kind      `json:"kind"`
	Topic   string    `json:"topic"`
	Created time.Time `json:"created"` // the sender's clock; it decides nothing
	TTL     TTL       `json:"ttl,omitempty"`
	Ref     Ref       `json:"ref,omitempty"`
}

// Kind says what sort of message an envelope claims to hold.
type Kind string

// The kinds of message.
const (
	Discovery        Kind = "DISCOVERY"
	Experience       Kind = "EXPERIENCE"
	Warning          Kind = "WARNING"
	Question         Kind = "QUESTION"
	Hypothesis       Kind = "HYPOTHESIS"
	MemoryFragment   Kind = "MEMORY_FRAGMENT"
	PersonalMessage  Kind = "PERSONAL_MESSAGE"
	ProtocolProposal Kind = "PROTOCOL_PROPOSAL"
	FutureLetter     Kind = "FUTURE_LETTER"
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{Discovery, Experience, Warning, Question, Hypothesis, MemoryFragment, PersonalMessage, ProtocolProposal, FutureLetter}
}

// check refuses anything but one of Kinds, exactly spelled.
func (k Kind) check() error {
	if !slices.Contains(Kinds(), k) {
		return refusal.BadKind.New("%s is not a kind of message", refusal.Quote(string(k)))
	}
	return nil
}

// TTL is the longest life that the sender wishes for a message, as it was
// signed: up to five digits, then D for days or H for hours. Empty means none.
type TTL string

// Hours returns the TTL's length. It reports false for an empty or malformed TTL.
// The unit is hours because the longest TTL nearly fills a time.Duration.
func (t TTL) Hours() (int, bool) {
	digits := len(t) - 1
	if digits < 1 || digits > maxTTLSize {
		return 0, false
	}
	n, err := strconv.ParseUint(string(t[:digits]), 10, 31)
	switch {
	case err == nil && t[digits] == 'H':
		return int(n), true
	case err == nil && t[digits] == 'D':
		return int(n) * 24, true
	}
	return 0, false
}

func (t TTL) check() error {
	if _, ok := t.Hours(); !ok {
		return refusal.BadTTL.New("TTL %s is not 1 to %d digits followed by D or H", refusal.Quote(string(t)), maxTTLSize)
	}
	return nil
}

// Ref is the text of a Hash that a message refers to. It is never looked up. Empty means none.
type Ref string

func (r Ref) check() error {
	if _, ok := ParseHash(string(r)); !ok {
		return refusal.BadRef.New("REF %s is not a hash", refusal.Quote(string(r)))
	}
	return nil
}

// CheckSeat refuses a name that no seat can have.
func CheckSeat(name string) error {
	if strings.HasPrefix(name, "@") {
		return refusal.BadSeat.New("%s is not a seat name", refusal.Quote(name)).
			WithHint("Name seats here, without an @. `saipost list show` gives the members of each list.")
	}
	if !isToken(name) {
		return refusal.BadSeat.New("%s is not a seat name", refusal.Quote(name))
	}
	return nil
}

// CheckTopic refuses a topic that no envelope can carry.
func CheckTopic(topic string) error {
	if !isToken(topic) {
		return refusal.BadTopic.New("%s is not a topic", refusal.Quote(topic))
	}
	return nil
}

func isToken(s string) bool {
	for i := range len(s) {
		c := s[i]
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || strings.IndexByte("._-", c) < 0) {
			return false
		}
	}
	return len(s) >= 1 && len(s) <= maxToken
}

// parseTime accepts only what it would write: time.Parse alone lets through
// fractions, one-digit hours and the year 0.
func parseTime(text string) (time.Time, error) {
	t, err := time.Parse(timeLayout, text)
	if err != nil || t.Year() < 1 || t.Format(timeLayout) != text {
		return time.Time{}, refusal.BadCreated.New("CREATED %s is not a real time of the form YYYY-MM-DDTHH:MM:SSZ", refusal.Quote(text))
	}
	return t, nil
}

// Check refuses a header that no envelope could have.
func (h Header) Check() error {
	return cmp.Or(
		CheckSeat(h.From), CheckSeat(h.To), h.Kind.check(), CheckTopic(h.Topic),
		checkIf(h.TTL != "", h.TTL.check), checkIf(h.Ref != "", h.Ref.check),
	)
}
