package index

import (
	"cmp"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
)

// TextContent is the content that holds the text of a record.
func (l Entry) TextContent() envelope.Hash {
	return cmp.Or(cmp.Or(l.Import, &promotion.Import{}).Line, l.Record.Content)
}

// Embeddings lists those that were made of some content.
func (s Space) Embeddings(content envelope.Hash) derived.Key {
	return s.List(content.String(), "embeddings")
}

// Erasure returns the content that erasing target removes: what it says, and every vector that was made of that.
func (s Space) Erasure(target Entry) []envelope.Hash {
	digests := s.WrittenErasure(target)
	for _, e := range s.All(Map(digests, s.Embeddings)...) {
		if !s.Erased(e.Record.Content) {
			digests = append(digests, e.Record.Content)
		}
	}
	return digests
}
