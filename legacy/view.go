package legacy

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	// DefaultEntries is the usual Query.MaxEntries.
	DefaultEntries = 16
	// DefaultBytes is the usual Query.MaxBytes.
	DefaultBytes = 32 << 10

	minBytes = 256
)

// Query asks for one page of a subject's entries. A zero bound is refused, not defaulted.
type Query struct {
	Subject    string
	Scope      string // the successor's new task, shown beside each account's own scope
	MaxEntries int
	MaxBytes   int    // of Page.Text
	After      string // the Next of the page before; empty for the first page
}

// Match is what an index says about one entry of the query's subject.
type Match struct {
	ID         envelope.Hash
	ReceivedAt time.Time
}

// Page is one page of the successor's view.
type Page struct {
	Text    string // holds the accounts' text as it is, so make it inert before a terminal shows it
	Entries []Entry
	Next    string          // the After of the next page; empty on the last
	Total   int             // of the subject's entries on all pages, damaged ones included
	Damaged []envelope.Hash // the entries that this page had to pass over
}

// View renders one page of matches, which may come in any order, newest first.
// It loads the entries that it shows or passes over, and at most one more.
//
// An entry is damaged if load fails with refusal.LegacyEntryCorrupt or
// refusal.LegacyUnknownEntry, or returns something else than was matched.
// Any other error of load is returned, since the entry may well be sound.
func View(q Query, matches []Match, load func(id envelope.Hash) (Entry, error)) (Page, error) {
	if err := q.check(); err != nil {
		return Page{}, err
	}
	matches = newestFirst(matches)
	rest, err := q.remaining(matches)
	if err != nil {
		return Page{}, err
	}
	h := head{Query: q, total: len(matches), truncated: len(rest) > 0}
	if need := h.boundFor(0); need > q.MaxBytes {
		return Page{}, refusal.LegacyContextBoundTooSmall.New("not even the head of the page fits in %d bytes", q.MaxBytes).
			WithHint("The head alone needs a byte bound of %d. Raise the bound, or shorten the new task's scope.", need)
	}
	page := Page{Total: h.total}
	var body strings.Builder
	for i, match := range rest {
		if h.included == q.MaxEntries {
			break
		}
		entry, err := load(match.ID)
		if err != nil && !errors.Is(err, refusal.LegacyEntryCorrupt) && !errors.Is(err, refusal.LegacyUnknownEntry) {
			return Page{}, err
		}
		// The continuation passes a damaged entry too, so that only one page names it.
		grown := h.past(match.ID, i+1 < len(rest))
		if err != nil || !entry.answers(q, match) {
			page.Damaged, h = append(page.Damaged, match.ID), grown
			continue
		}
		grown.included++
		block := entry.block()
		if need := grown.boundFor(body.Len() + len(block)); need > q.MaxBytes {
			if h.included > 0 {
				break
			}
			return Page{}, refusal.LegacyContextEntryTooLarge.New("entry %s does not fit in a page of %d bytes", match.ID.Short(), q.MaxBytes).
				WithHint("Raise the byte bound to %d or more. An entry is never cut or skipped.", need)
		}
		body.WriteString(block)
		page.Entries, h = append(page.Entries, entry), grown
	}
	page.Text, page.Next = h.String()+body.String(), h.next
	return page, nil
}

func (q Query) check() error {
	if err := cmp.Or(checkSubject("the subject", q.Subject), checkText("the new task's scope", q.Scope, maxValue)); err != nil {
		return err
	}
	if q.MaxEntries < 1 {
		return refusal.LegacyBadEntryBound.New("the entry bound %d is below 1", q.MaxEntries)
	}
	if q.MaxBytes < minBytes {
		return refusal.LegacyBadByteBound.New("the byte bound %d is below %d", q.MaxBytes, minBytes)
	}
	return nil
}

// newestFirst goes by the receiver's clock in whole seconds, as provenance records it.
func newestFirst(matches []Match) []Match {
	return slices.SortedFunc(slices.Values(matches), func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.ReceivedAt.Unix(), a.ReceivedAt.Unix()), compareHashes(b.ID, a.ID))
	})
}

// remaining returns the matches that follow the continuation.
func (q Query) remaining(sorted []Match) ([]Match, error) {
	if q.After == "" {
		return sorted, nil
	}
	after, ok := envelope.ParseHash(q.After)
	if !ok {
		return nil, refusal.LegacyBadContinuation.New("the continuation %s is not sha256: and 64 lower-case hex digits", refusal.Quote(q.After))
	}
	i := slices.IndexFunc(sorted, func(m Match) bool { return m.ID == after })
	if i < 0 {
		return nil, refusal.LegacyBadContinuation.New("the continuation %s is no entry of this subject", after.Short())
	}
	return sorted[i+1:], nil
}

// answers reports whether e is what the index said. The zero Entry has no subject, so it never is.
func (e Entry) answers(q Query, m Match) bool {
	return e.id == m.ID && e.packet.fields.Subject == q.Subject && e.source.ReceivedAt.Unix() == m.ReceivedAt.Unix()
}
