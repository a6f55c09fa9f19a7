package erasure

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// barsPerEvent keeps an event well within a line of the journal.
const barsPerEvent = 4096

// Bars keep erased text out of a space. They are events of the office's journal, and in no leaf and no export.
type Bars struct {
	Space    string `json:"space"`
	Seat     string `json:"seat"`            // who erased the text
	Prose    bool   `json:"prose,omitempty"` // it was that of a memory, a decision or a document
	Passages []Bar  `json:"passages"`
}

// Bar is a passage under the key of its space.
type Bar struct {
	Start   uint16 `json:"start"`
	Words   int    `json:"words"`
	Tag     []byte `json:"tag"`
	Telling bool   `json:"telling,omitempty"`
}

// Bars returns what keeps the text, which a seat has erased, out of a space.
func (t Text) Bars(office envelope.SigningKey, space, seat string) (events []Bars) {
	k := keyOf(office, space)
	for passages := range slices.Chunk(t.barred, barsPerEvent) {
		bars := Bars{Space: space, Seat: seat, Prose: t.prose}
		for _, p := range passages {
			hidden := k.tag(p.sum, p.words)
			bars.Passages = append(bars.Passages, Bar{k.start(p.first), p.words, hidden[:], p.telling})
		}
		events = append(events, bars)
	}
	return events
}

// barTable has a key for each bar of a space: its start, and then all else that is known of it.
func barTable(s index.Space) derived.Key { return s.List("", "bars") }

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// Fold enters bars. Entering them again changes nothing.
func (bars Bars) Fold(b *derived.Batch) {
	table := barTable(index.In(b.View, bars.Space))
	for _, bar := range bars.Passages {
		rest := derived.Record(nil).Int(int64(bar.Words)).Text(string(bar.Tag)).Int(flag(bar.Telling))
		rest = rest.Text(bars.Seat).Int(flag(bars.Prose))
		b.Put(table.Int(int64(bar.Start))+derived.Key(rest), nil)
	}
}

// storedBar is a bar with its terms.
type storedBar struct {
	Bar
	seat  string
	prose bool
}

func barIn(table, key derived.Key) (bar storedBar) {
	startsAt := len(table.Int(0))
	_, start := key[:startsAt].CutInt()
	f := derived.Fields(key[startsAt:])
	bar.Bar = Bar{uint16(start), int(f.Int()), []byte(f.Text()), f.Int() == 1}
	bar.seat, bar.prose = f.Text(), f.Int() == 1
	return bar
}

// Stored returns events that give the bars of every space.
func Stored(v *derived.View) (events []Bars) {
	type terms struct {
		seat  string
		prose bool
	}
	for _, space := range index.Spaces(v) {
		table, filling := barTable(index.In(v, space)), map[terms]int{}
		for key := range v.Range(table, "") {
			bar := barIn(table, key)
			i, begun := filling[terms{bar.seat, bar.prose}]
			if !begun || len(events[i].Passages) == barsPerEvent {
				i = len(events)
				filling[terms{bar.seat, bar.prose}] = i
				events = append(events, Bars{Space: space, Seat: bar.seat, Prose: bar.prose})
			}
			events[i].Passages = append(events[i].Passages, bar.Bar)
		}
	}
	return events
}

// barsOf returns nil if the space has none.
func barsOf(s index.Space, office envelope.SigningKey) *matcher[storedBar] {
	table := barTable(s)
	for range s.Range(table, "") {
		finder := newMatcher[storedBar](keyOf(office, s.Name))
		finder.load = func(start uint16) {
			for key := range s.Range(table.Int(int64(start)), "") {
				var hidden tag
				bar := barIn(table, key)
				copy(hidden[:], bar.Tag)
				finder.add(start, bar.Words, hidden, bar)
			}
		}
		return finder
	}
	return nil
}

// CheckEntry refuses a new entry that would bring back text which is barred to its seat.
// Of a document it judges only the lines that the write adds.
func CheckEntry(r *index.Reader, office envelope.SigningKey, e promotion.Entry, contents promotion.Contents) error {
	if len(e.Contents()) == 0 {
		return nil
	}
	finder := barsOf(r.Space, office)
	if finder == nil {
		return nil
	}
	s := saidIn(e, func(digest envelope.Hash) ([]byte, bool) {
		if r.Barred(digest, e.Seat) { // it is not stored
			return nil, false
		}
		return contents.Get(digest)
	})
	if e.Does(promotion.Erase) { // a word or two may be both the text and the reason for erasing it
		s = said{beside: append(s.beside, s.main)}
	}
	least := wholeText
	if e.Is(promotion.Document) {
		s.main, least = addedBy(r, e, s.main), wholeLines
	}
	for i, text := range append([]string{s.main}, s.beside...) {
		for m := range finder.in(text) {
			bar := m.about
			var barred bool
			if r.Binds(bar.seat, e.Seat) {
				barred = bar.Telling || i == 0 && m.extent >= least
			} else if bar.prose && isProse(e) && !r.Approver(e.Seat) { // or one agent could ban a phrase for all
				barred = i == 0 && (m.extent >= least || m.extent == wholeLines && bar.Telling)
			}
			if barred {
				return refuseEntry(r, e, bar.seat)
			}
		}
	}
	return nil
}

func refuseEntry(r *index.Reader, e promotion.Entry, eraser string) error {
	what := "the " + e.Type()
	if Body(e) == e.Words {
		what = "the reason"
	} else if e.Words != (envelope.Hash{}) {
		what += ", or its reason,"
	}
	return refusal.ContentErased.New("%s has text that %s erased from the space %s", what, eraser, r.Name).
		WithHint("Leave that text out. Nothing was stored.")
}

func addedBy(r *index.Reader, e promotion.Entry, text string) string {
	lineage := r.Lineage(promotion.Document, e.Record.Name)
	var before []string
	for _, n := range slices.Compact([]int64{e.Record.Base, lineage.Head()}) {
		if revision := lineage.Revision(n); revision.Record != nil {
			prose, _ := r.Prose(revision)
			before = append(before, prose.Text)
		}
	}
	had := setOf(strings.Join(before, "\n"))
	var added []string
	for _, l := range linesOf(text) {
		if !had[l.passage] {
			added = append(added, l.text)
		}
	}
	return strings.Join(added, "\n")
}

// Blank overwrites with zeros whatever data has of a text that was erased from any space.
// It reports whether there was some.
func Blank(v *derived.View, office envelope.SigningKey, data []byte) (found bool) {
	text := string(data)
	for _, space := range index.Spaces(v) {
		finder := barsOf(index.In(v, space), office)
		if finder == nil {
			continue
		}
		for m := range finder.in(text) {
			quoted := strings.HasSuffix(text[:m.from], `"text":"`) // as the text of a memory is
			if m.about.Telling || m.extent >= wholeLines || quoted {
				clear(data[m.from:m.to])
				found = true
			}
		}
	}
	return found
}
