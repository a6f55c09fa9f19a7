package words

import (
	"slices"
	"strings"
)

// maxTerms is the most terms of a query that count.
const maxTerms = 128

// Role is what a term stands for in its query.
type Role int

// The roles.
const (
	Word     Role = iota // a plain word, or characters of a script without spaces
	Spelling             // an identifier or a version, as it was typed
	Run                  // all or two neighbouring parts of an identifier, in any spelling
	Part                 // one part of an identifier
	Series               // the start of a version
)

// Term is one thing that a query asks for.
type Term struct {
	Text   string
	Role   Role
	Weight float64 // 1 for a word
}

// Query is what a text asks for.
type Query struct {
	Terms []Term
	// Identifier says that the query is one identifier or version, and nothing more.
	Identifier bool
	// Compound says that this identifier may as well be words with hyphens or slashes between.
	Compound bool
}

// Ask returns the distinct terms of a query. Stop words count only if it has no others.
func Ask(text string) Query {
	q := ask(text, isStopWord)
	if len(q.Terms) == 0 {
		return ask(text, func(string) bool { return false })
	}
	return q
}

func ask(text string, skips func(word string) bool) (q Query) {
	count := 0
	segment(text, func(word string) {
		count++
		parts := split(word)
		switch {
		case skips(word):
		case isPlain(parts):
			q.add(termOf(word), Word, 1)
		default:
			q.Identifier = true
			q.Compound = len(parts) > 1 && len(names(word, parts, "-/'")) == len(parts)
			q.addIdentifier(word, parts, skips)
		}
	}, func(run []rune) {
		count += len(run)
		size := min(2, len(run))
		for at := 0; at+size <= len(run); at++ {
			q.add(string(run[at:at+size]), Word, 1)
		}
	})
	q.Identifier = q.Identifier && count == 1
	q.Compound = q.Compound && q.Identifier
	return q
}

// addIdentifier shares the weight of one word between the spelling and the whole, and gives each part half of that.
// In pre-commit or read/write it is the parts that are words.
func (q *Query) addIdentifier(word string, parts []part, skips func(word string) bool) {
	whole, each := 0.75, 0.5
	if q.Compound {
		whole, each = 0.25, 1
	}
	q.add(exact(word), Spelling, 0.25)
	q.add(joined(parts), Run, whole)
	for i, p := range parts[:min(len(parts), maxTerms)] {
		if !skips(p.text) && (len(p.text) > 1 || !strings.Contains(word, "'")) {
			q.add(termOf(p.text), Part, each)
		}
		if i > 0 {
			q.add(joined(parts[i-1:i+1]), Run, 0.25)
		}
		for _, term := range series(p.text) {
			q.add(term, Series, 0.25)
		}
	}
}

// add keeps the greater weight of a term that is there already.
func (q *Query) add(text string, role Role, weight float64) {
	at := slices.IndexFunc(q.Terms, func(t Term) bool { return t.Text == text })
	if at >= 0 {
		q.Terms[at].Weight = max(q.Terms[at].Weight, weight)
	} else if len(q.Terms) < maxTerms {
		q.Terms = append(q.Terms, Term{text, role, weight})
	}
}

// Gist returns the terms of a text's words and of its identifiers' parts, without stop words.
func Gist(text string) map[string]bool {
	gist := map[string]bool{}
	segment(text, func(word string) {
		if isStopWord(word) {
			return
		}
		for _, p := range split(word) {
			gist[termOf(p.text)] = true
		}
	}, func(run []rune) {
		size := min(2, len(run))
		for at := 0; at+size <= len(run); at++ {
			gist[string(run[at:at+size])] = true
		}
	})
	return gist
}
