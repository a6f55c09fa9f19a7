package ledgers

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const vocabulary = 20_000

// writer draws words by Zipf's law, the same each time.
type writer struct {
	random *rand.Rand
	zipf   *rand.Zipf
}

func newWriter() writer {
	random := rand.New(rand.NewPCG(1, 2))
	return writer{random, rand.NewZipf(random, 1.1, 1, vocabulary-1)}
}

// word spells a rank in syllables, so that the stemmer has its usual work.
func word(rank uint64) string {
	const consonants, vowels = "bdfgklmnprtv", "aiou"
	var spelled []byte
	for n := rank + 48; n > 0; n /= 48 {
		spelled = append(spelled, consonants[n%12], vowels[n/12%4])
	}
	return string(spelled)
}

func (w writer) words(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = word(w.zipf.Uint64())
	}
	return strings.Join(words, " ")
}

func ownWord(item int) string { return fmt.Sprint("case", item) }

// question has one of the ten commonest words, and three that are drawn as those of a text are.
func (w writer) question() string { return word(w.random.Uint64N(10)) + " " + w.words(3) }
