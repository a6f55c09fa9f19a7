package erasure

import (
	"slices"
	"strings"
	"unicode"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// edits finds erased lines in the texts that were made from theirs, or that it was made from, even if reworded.
type edits struct {
	target index.Entry
	// versions are the ids of all versions of a memory, and sources those of what it was made from.
	versions, sources []envelope.Hash

	gone, kept map[passage]bool
	// lines has the words of the erased lines, under each of their rare words that no kept line has.
	lines map[uint64][]map[uint64]bool
}

const (
	rareWord = 4 // bytes; a shorter word counts only if it has a digit
	// maxLinesOfAWord keeps the search linear. A word of more lines than this is not what is being erased.
	maxLinesOfAWord = 16
)

func wordSet(text string) map[uint64]bool {
	set := map[uint64]bool{}
	for w := range wordsOf(text) {
		set[w.hash] = true
	}
	return set
}

func editsOf(r *index.Reader, target index.Entry, gone []line, h history) edits {
	x := edits{target: target, gone: map[passage]bool{}, lines: map[uint64][]map[uint64]bool{}}
	if target.Is(promotion.Memory) {
		for version := range r.Entries(r.Named(promotion.Memory, target.Name())) {
			x.versions = append(x.versions, version.ID)
			x.sources = append(x.sources, version.Record.Memory.Sources...)
		}
	}
	for _, l := range gone {
		x.gone[l.passage] = true
	}
	kept := []string{h.current}
	for _, l := range linesOf(h.base) {
		if !x.gone[l.passage] {
			kept = append(kept, l.text)
		}
	}
	keptText := strings.Join(kept, "\n")
	keptWords := wordSet(keptText)
	x.kept = setOf(keptText)
	for _, l := range gone {
		words := wordSet(l.text)
		for w := range wordsOf(l.text) {
			rare := w.to-w.from >= rareWord || strings.ContainsFunc(l.text[w.from:w.to], unicode.IsDigit)
			if rare && !keptWords[w.hash] && len(x.lines[w.hash]) < maxLinesOfAWord {
				x.lines[w.hash] = append(x.lines[w.hash], words)
			}
		}
	}
	return x
}

// related reports whether e is another write of the document, or a version, a source or a merge of the memory.
func (x edits) related(e index.Entry) bool {
	if !e.Is(x.target.Record.Class) {
		return false
	}
	if e.Is(promotion.Document) {
		return strings.EqualFold(e.Record.Name, x.target.Record.Name)
	}
	isVersion := func(id envelope.Hash) bool { return slices.Contains(x.versions, id) }
	return isVersion(e.ID) || slices.Contains(x.sources, e.ID) || slices.ContainsFunc(e.Record.Memory.Sources, isVersion)
}

// foundIn reports whether a text has an erased line, or a line with a rare word of one and half of all its words.
func (x edits) foundIn(text string) bool {
	for _, l := range linesOf(text) {
		if x.gone[l.passage] {
			return true
		}
		if !x.kept[l.passage] && x.rewords(wordSet(l.text)) {
			return true
		}
	}
	return false
}

func (x edits) rewords(words map[uint64]bool) bool {
	for rare := range words {
		for _, erased := range x.lines[rare] {
			if mostlyAmong(erased, words) {
				return true
			}
		}
	}
	return false
}

func mostlyAmong(erased, words map[uint64]bool) bool {
	if len(erased) > 2*len(words) {
		return false
	}
	shared := 0
	for hash := range erased {
		if words[hash] {
			shared++
		}
	}
	return 2*shared >= len(erased)
}
