package words

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

const maxTermBytes = 64

// termSet collects distinct terms in order. The zero value is ready.
type termSet struct {
	list []string
	seen map[string]bool
}

func (s *termSet) add(term string) {
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	if term != "" && !s.seen[term] {
		s.seen[term] = true
		s.list = append(s.list, term)
	}
}

func (s *termSet) addWord(word string) {
	word = foldCase(strings.TrimFunc(word, isEdge))
	if len(word) > maxTermBytes {
		s.add(shorten(word))
	} else {
		s.add(stem(word))
	}
}

// addGrams adds every size neighbouring characters of run.
func (s *termSet) addGrams(run []rune, size int) {
	for at := 0; at+size <= len(run); at++ {
		s.add(string(run[at : at+size]))
	}
}

// shorten ends in a digest, so that long words with one beginning stay apart.
func shorten(word string) string {
	digest := sha256.Sum256([]byte(word))
	tail := fmt.Sprintf("#%x", digest[:8])
	return strings.ToValidUTF8(word[:maxTermBytes-len(tail)], "") + tail
}

// stem takes a word of a to z as English and one of а to я as Russian. Any
// other, such as an identifier with a digit or an underscore, stays exact.
func stem(word string) string {
	only := func(first, last rune) bool {
		return !strings.ContainsFunc(word, func(r rune) bool { return r < first || r > last })
	}
	env := snowballstem.NewEnv(word)
	switch {
	case only('a', 'z'):
		english.Stem(env)
	case only('а', 'я'):
		russian.Stem(env)
	}
	return env.Current()
}
