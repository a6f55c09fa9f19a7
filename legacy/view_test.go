package legacy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func query() Query {
	return Query{Subject: sample().Subject, Scope: "production", MaxEntries: DefaultEntries, MaxBytes: DefaultBytes}
}

// history returns n entries, newest first.
func history(t *testing.T, n int) (entries []Entry) {
	for i := range n {
		entries = append(entries, adopt(t, sample(), noon.Add(-time.Duration(i)*time.Second)))
	}
	return entries
}

func TestPagingMeetsEveryEntryOnceWhicheverAreDamaged(t *testing.T) {
	entries := history(t, 5)
	for damage := range 1 << len(entries) {
		s := shelve(entries...)
		var sound, damaged []envelope.Hash
		for i, e := range entries {
			if damage>>i&1 == 0 {
				sound = append(sound, e.ID())
				continue
			}
			damaged = append(damaged, e.ID())
			s.stored[e.ID()] = e.Provenance()
			if i%2 == 0 {
				delete(s.stored, e.ID())
			}
		}
		for _, bounds := range [][2]int{{1, DefaultBytes}, {2, DefaultBytes}, {9, DefaultBytes}, {9, 1300}, {9, 2200}} {
			q := query()
			q.MaxEntries, q.MaxBytes = bounds[0], bounds[1]
			var shown, named []envelope.Hash
			for range entries {
				page, err := s.view(q)
				testrig.Must(t, err)
				testrig.Equal(t, "total", page.Total, len(entries))
				testrig.Equal(t, "blocks", strings.Count(page.Text, "\nENTRY_BEGIN\n"), len(page.Entries))
				testrig.Equal(t, "within bounds", len(page.Text) <= q.MaxBytes && len(page.Entries) <= q.MaxEntries, true)
				for _, e := range page.Entries {
					shown = append(shown, e.ID())
				}
				named = append(named, page.Damaged...)
				if q.After = page.Next; q.After == "" {
					break
				}
			}
			if !slices.Equal(shown, sound) || !slices.Equal(named, damaged) || q.After != "" {
				t.Fatalf("damage %05b, bounds %v: showed %d, named %d, next %q", damage, bounds, len(shown), len(named), q.After)
			}
		}
	}
}

func TestAPageLoadsOnlyWhatItNeeds(t *testing.T) {
	s, q := shelve(history(t, 9)...), query()
	q.MaxEntries, q.After = 2, s.entries[3].ID().String()
	page, err := s.view(q)
	testrig.Must(t, err)
	testrig.Equal(t, "next", page.Next, s.entries[5].ID().String())
	testrig.Equal(t, "loads", s.loads, 2)
}

func TestAnEntryThatIsNotTheMatchedOneIsDamaged(t *testing.T) {
	other := sample()
	other.Subject = "other"
	entry, misfiled := adopt(t, sample(), noon), adopt(t, other, noon)
	for name, c := range map[string]struct {
		match  Match
		loaded Entry
	}{
		"zero":    {Match{}, Entry{}},
		"id":      {Match{misfiled.ID(), noon}, entry},
		"subject": {Match{misfiled.ID(), noon}, misfiled},
		"time":    {Match{entry.ID(), noon.Add(time.Hour)}, entry},
	} {
		page, err := View(query(), []Match{c.match}, func(envelope.Hash) (Entry, error) { return c.loaded, nil })
		testrig.Must(t, err)
		testrig.Equal(t, name, len(page.Entries) == 0 && slices.Equal(page.Damaged, []envelope.Hash{c.match.ID}), true)
	}
}

func TestAnUnreachableOfficeIsNotDamage(t *testing.T) {
	_, err := View(query(), []Match{{}}, func(envelope.Hash) (Entry, error) { return Entry{}, refusal.OfficeUnreachable.New("no answer") })
	testrig.Refused(t, err, refusal.OfficeUnreachable)
}

func TestTheHintNamesTheLeastBoundThatFits(t *testing.T) {
	f := sample()
	f.Scope = strings.Repeat("x", maxValue) // so that the bound gains a digit
	s, q := shelve(adopt(t, f, noon), adopt(t, f, noon)), query()
	q.MaxBytes = 999
	_, err := s.view(q)
	testrig.Refused(t, err, refusal.LegacyContextEntryTooLarge)
	_, err = fmt.Sscanf(refusal.From(err).Hint, "Raise the byte bound to %d", &q.MaxBytes)
	testrig.Must(t, err)
	page, err := s.view(q)
	testrig.Must(t, err)
	testrig.Equal(t, "size", len(page.Text), q.MaxBytes)
	q.MaxBytes--
	_, err = s.view(q)
	testrig.Refused(t, err, refusal.LegacyContextEntryTooLarge)
}
