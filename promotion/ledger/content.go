package ledger

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
)

// Content is the bytes of a record.
type Content struct {
	Digest envelope.Hash `json:"digest"` // of Bytes
	Bytes  []byte        `json:"bytes_b64"`
	// Original is set if Bytes are a redacted copy, and is the digest of what was withheld.
	Original envelope.Hash `json:"original,omitzero"`
}

// Content returns a claim's record, or the bytes of evidence.
func (l *Ledger) Content(space, typed string) (Content, error) {
	return read(l, space, func(r *reader) (c Content, err error) {
		found, err := r.Find(typed)
		if err != nil {
			return c, err
		}
		switch e := found[0]; {
		case e.Is(promotion.Evidence), e.Is(promotion.Authorship):
			c.Digest = e.Record.Digest
			if copied, ok := r.Redacted(c.Digest); ok && !r.Holds(c.Digest) {
				c.Digest, c.Original = copied.Content, c.Digest
			}
		case e.Import != nil && e.Import.Line != none:
			c.Digest = e.Import.Line
		case e.Record != nil:
			c.Digest = e.Record.Content
		}
		if r.Erased(c.Digest) {
			return c, refusal.ContentErased.New("the bytes of %s were erased", refusal.Quote(typed))
		}
		var held bool
		if c.Bytes, held = r.Content(c.Digest); !held && r.Err == nil {
			return c, refusal.ContentAbsent.New("the space %s has no bytes for %s", space, refusal.Quote(typed))
		}
		return c, nil
	})
}
