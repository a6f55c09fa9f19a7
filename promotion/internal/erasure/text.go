// Package erasure says which text an erasure is about, finds the other entries that hold it, and keeps it from
// being entered again. These are the office's demands on new entries: an auditor, who lacks the text, makes none.
//
// Texts are compared by their words, so letter case, spacing and punctuation hide no copy.
// spec/ledger.md defines the rules.
package erasure

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// Text is what the erasure of some entries must remove from their space.
type Text struct {
	sought []passage
	barred []passage
	prose  bool // it is that of memories, decisions or documents
	edits  []edits
}

// TextOf returns the text of the entries, or if only is not empty just that part of it.
// It refuses a revision whose text still stands in the current one.
func TextOf(r *index.Reader, targets []index.Entry, only string) (t Text, err error) {
	t.prose = !slices.ContainsFunc(targets, func(e index.Entry) bool { return !isProse(e.Entry) })
	if only != "" {
		return t, t.addPart(r, targets, only)
	}
	for _, target := range targets {
		text := saidIn(target.Entry, r.Content).main
		if !target.Is(promotion.Document) && !target.Is(promotion.Memory) {
			t.addWhole(text)
			continue
		}
		if err := t.addRevision(r, target, text, targets); err != nil {
			return Text{}, err
		}
	}
	return t, nil
}

// Same reports whether both look for the same words.
func (t Text) Same(other Text) bool { return slices.Equal(t.sought, other.sought) }

func (t *Text) add(p passage, barred bool) {
	if p.words == 0 {
		return
	}
	t.sought = append(t.sought, p)
	if barred {
		t.barred = append(t.barred, p)
	}
}

func (t *Text) addWhole(text string) { t.add(passageOf(text, false), true) }

func (t *Text) addPart(r *index.Reader, targets []index.Entry, part string) error {
	p := passageOf(part, false)
	p.telling = true // on its eraser's word
	t.add(p, true)
	finder, left := t.finder(), false
	for _, target := range targets {
		if holds(finder, saidIn(target.Entry, r.Content)) {
			return nil
		}
		left = left || len(r.Erasure(target)) > 0
	}
	t.sought, t.barred = nil, nil
	if !left {
		return nil // it is a repeat
	}
	return refusal.Usage.New("the entry does not have the words that --only gives").
		WithHint("Give whole words, in the order that it has them.")
}

// addRevision takes the lines that a revision brought, and those that the next one dropped, less those that the
// current one has. The rest is history that came before it, or text that is wanted.
// A next revision that kept all that was brought and is gone made some other change, and says nothing.
func (t *Text) addRevision(r *index.Reader, target index.Entry, text string, targets []index.Entry) error {
	h := historyOf(r, target, targets)
	lines := linesOf(text)
	base, next := setOf(h.base), setOf(h.next)
	broughtAny := slices.ContainsFunc(lines, func(l line) bool { return !base[l.passage] })
	standing := within(lines, h.current)
	isBrought := func(l line) bool { return !base[l.passage] || !broughtAny }
	lost := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !isBrought(l) || standing[l.passage] })
	broughtIsGone := len(lost) > 0
	dropped := func(l line) bool { return h.hasNext && !next[l.passage] }
	nextCleansUp := !broughtIsGone || slices.ContainsFunc(lost, dropped)
	var gone []line
	var stays []string
	for _, l := range lines {
		brought := isBrought(l)
		switch {
		case standing[l.passage] && brought:
			stays = append(stays, l.text)
		case standing[l.passage]:
		case brought || nextCleansUp && dropped(l):
			gone = append(gone, l)
		}
	}
	if len(stays) > 0 && (!broughtIsGone || len(secrets.Scan([]byte(strings.Join(stays, "\n")))) > 0) {
		return stillCurrent(r, target, h.head)
	}
	// Unless lines were picked out of a text that goes on, some of them are harmless, and may be wanted again.
	pickedOut := len(standing) > 0
	var whole []string
	for _, l := range gone {
		whole = append(whole, l.text)
		if l.telling && len(gone) > 1 {
			t.add(l.passage, pickedOut)
		}
	}
	t.addWhole(strings.Join(whole, "\n"))
	t.edits = append(t.edits, editsOf(r, target, gone, h))
	return nil
}

// history is the texts around a revision that stay.
type history struct {
	base, next, current string
	hasNext             bool
	head                index.Entry
}

func lineageOf(s index.Space, e index.Entry) index.Lineage {
	return s.Lineage(e.Record.Class, e.Name())
}

func historyOf(r *index.Reader, target index.Entry, targets []index.Entry) (h history) {
	textOf := func(e index.Entry) (string, bool) {
		if e.Record == nil || slices.ContainsFunc(targets, func(t index.Entry) bool { return t.ID == e.ID }) {
			return "", false
		}
		prose, held := r.Prose(e)
		return prose.Text, held
	}
	lineage := lineageOf(r.Space, target)
	h.head = lineage.Current()
	h.current, _ = textOf(h.head)
	for n, held := min(target.Record.Base, lineage.Head()), false; n > 0 && !held; n-- {
		h.base, held = textOf(lineage.Revision(n))
	}
	if lineage.Revision(target.Record.Base+1).ID == target.ID {
		h.next, h.hasNext = textOf(lineage.Revision(target.Record.Base + 2))
	}
	return h
}

// line is a line that has words.
type line struct {
	text string
	passage
}

func linesOf(text string) (lines []line) {
	for one := range strings.SplitSeq(text, "\n") {
		if p := passageOf(one, true); p.words > 0 {
			lines = append(lines, line{one, p})
		}
	}
	return lines
}

func setOf(text string) map[passage]bool {
	set := map[passage]bool{}
	for _, l := range linesOf(text) {
		set[l.passage] = true
	}
	return set
}

// within returns those of the lines whose words a text has, also as part of a longer line.
func within(lines []line, text string) map[passage]bool {
	finder, found := newMatcher[passage](newKey(nil)), map[passage]bool{}
	sought := map[passage]bool{}
	for _, l := range lines {
		if !sought[l.passage] {
			sought[l.passage] = true
			finder.seek(l.passage, l.passage)
		}
	}
	for m := range finder.in(text) {
		found[m.about] = true
	}
	return found
}

// contents gives the content that can be read.
type contents func(envelope.Hash) ([]byte, bool)

// said is all that people wrote in an entry.
type said struct {
	main   string   // its text or its bytes; for an entry without those, its reason
	beside []string // its reason, its patch and the like
}

func saidIn(e promotion.Entry, get contents) (s said) {
	var words promotion.Words
	if data, held := get(e.Words); held {
		words, _ = exactjson.Unmarshal[promotion.Words](data) // checked at the gate, as is all below
	}
	data, _ := get(Body(e))
	switch {
	case Body(e) == e.Words:
		return said{words.Reason, []string{words.Override}}
	case e.From(promotion.FromMagpie):
		p, _ := magpie.Read(data)
		s = said{p.Words(), shape.Strings(data)}
	case e.From(promotion.FromStratum):
		event, _ := decision.ParseStratum(data)
		narrative, _ := event.Words()
		s = said{*cmp.Or(narrative, new("")), shape.Strings(data)}
	case promotion.OfAView(e):
		prose, _ := exactjson.Unmarshal[promotion.Prose](data)
		rest, _ := json.Marshal([]any{prose.Shadow, prose.Patch, prose.Run})
		s = said{prose.Text, shape.Strings(rest)}
		if origin := prose.Origin; origin != nil {
			s.beside = slices.Concat(s.beside, origin.IDs, []string{origin.File})
		}
	case e.Is(promotion.Embedding): // it has no words, and goes with its text
	case e.Is(promotion.Claim):
		record, _ := sailang.Parse(data)
		s = said{record.Fields().Claim, []string{string(data)}}
	default:
		s.main = string(data)
	}
	s.beside = append(s.beside, words.Reason, words.Override)
	return s
}

// Body returns the content that holds what an entry is there to say.
func Body(e promotion.Entry) envelope.Hash {
	var line, content envelope.Hash
	if e.Import != nil {
		line = e.Import.Line
	}
	if e.Record != nil {
		content = e.Record.Content
	}
	return cmp.Or(line, content, e.Words)
}

// isProse reports whether e is a memory, a decision or a change to a document.
func isProse(e promotion.Entry) bool {
	return e.Is(promotion.Memory) || e.Is(promotion.Decision) || e.Is(promotion.Document)
}
