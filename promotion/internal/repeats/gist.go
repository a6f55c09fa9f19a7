package repeats

import (
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
)

// gist is the digest of a meaning. Unlike that of content it can be guessed, so it must go when its text is erased.
type gist envelope.Hash

// meaning is what a repeat has in common with the record that it repeats. It leaves out salt, dates and reasons,
// and the order of lists. A memory's expiry and vector need not be equal, and are compared apart.
type meaning struct {
	Space, Seat string
	Class       promotion.Class
	Text        string

	Claim  sailang.Fields
	Filing promotion.Filing
	Sender string

	Event   decision.Event
	Grounds *decision.Grounds
	Shadow  *decision.Shadow

	Memory promotion.Remembered

	Document string
	Base     int64
}

// authored reports whether e is a claim, a decision, a memory or a change in its own seat's words.
func authored(e promotion.Entry) bool {
	return e.Import == nil && (e.Is(promotion.Claim) || e.Is(promotion.Decision) || e.Is(promotion.Memory) || e.Is(promotion.Document))
}

// gistOf is for an authored record. It reports false if the content is not of its class.
func gistOf(e promotion.Entry, content []byte) (gist, bool) {
	m := meaning{Space: e.Space, Seat: e.Seat, Class: e.Record.Class}
	read := m.readProse
	if e.Is(promotion.Claim) {
		read = m.readClaim
	}
	if err := read(*e.Record, content); err != nil {
		return gist{}, false
	}
	data, err := exactjson.Encode(m)
	return gist(envelope.HashOf(data)), err == nil
}

// storedGist reports false for a record whose content is erased or damaged, which nothing repeats.
func storedGist(r *index.Reader, e index.Entry) (gist, bool) {
	content, held := r.Content(e.Record.Content)
	r.Err = nil // damage must not stop its seat from writing
	if !held {
		return gist{}, false
	}
	return gistOf(e.Entry, content)
}

func (m *meaning) readClaim(r promotion.Record, content []byte) error {
	record, err := sailang.Parse(content)
	m.Claim, m.Filing = record.Fields(), promotion.FilingOf(r)
	m.Claim.Created, m.Claim.Evidence = time.Time{}, asSet(m.Claim.Evidence)
	if r.Promotion != nil {
		m.Sender = r.Promotion.Sender
	}
	return err
}

func (m *meaning) readProse(r promotion.Record, content []byte) error {
	prose, err := exactjson.Unmarshal[promotion.Prose](content)
	m.Text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(prose.Text, "\ufeff"), "\r\n", "\n"))
	switch r.Class {
	case promotion.Decision:
		m.Event, m.Grounds, m.Shadow = *r.Event, r.Grounds, prose.Shadow
		m.Event.Refs = asSet(m.Event.Refs)
	case promotion.Memory:
		m.Memory = promotion.Remembered{Class: r.Memory.Class, Sources: asSet(r.Memory.Sources), Merge: r.Memory.Merge}
	default: // every byte of a document counts
		m.Text, m.Document, m.Base = prose.Text, strings.ToLower(r.Name), r.Base
	}
	return err
}

func asSet(hashes []envelope.Hash) []envelope.Hash {
	order := func(a, b envelope.Hash) int { return slices.Compare(a[:], b[:]) }
	return slices.Compact(slices.SortedFunc(slices.Values(hashes), order))
}
