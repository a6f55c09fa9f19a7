package promotion

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/saipost/saipost/envelope"
)

const (
	partHeader = "SAIPOST-EVIDENCE1 %s %d\n" // the digest of the whole, and this part's offset in it
	partSize   = envelope.MaxPayload - 128
)

// Exhibit is a piece of evidence: its bytes, or only their digest.
type Exhibit struct {
	digest envelope.Hash
	bytes  []byte
	here   bool
}

// ExhibitOf returns the exhibit with these bytes.
func ExhibitOf(data []byte) Exhibit { return Exhibit{envelope.HashOf(data), data, true} }

// Cite returns an exhibit whose bytes are elsewhere.
func Cite(digest envelope.Hash) Exhibit { return Exhibit{digest: digest} }

// Digest is the hash of the exhibit's bytes.
func (x Exhibit) Digest() envelope.Hash { return x.digest }

// Bytes reports false for an exhibit that is only cited.
func (x Exhibit) Bytes() ([]byte, bool) { return x.bytes, x.here }

// Parts cuts an exhibit into payloads. One that is only cited has none.
func (x Exhibit) Parts() (payloads [][]byte) {
	for offset := 0; x.here && (offset == 0 || offset < len(x.bytes)); offset += partSize {
		payloads = append(payloads, append(fmt.Appendf(nil, partHeader, x.digest, offset), x.bytes[offset:min(offset+partSize, len(x.bytes))]...))
	}
	return payloads
}

// Assemble returns an exhibit for each digest: with its bytes if the payloads,
// in any order, hold them all, and otherwise only cited.
func Assemble(digests []envelope.Hash, payloads [][]byte) (exhibits []Exhibit) {
	for _, digest := range digests {
		x := Cite(digest)
		for data := []byte{}; len(data) <= MaxContent; {
			header := fmt.Appendf(nil, partHeader, digest, len(data))
			i := slices.IndexFunc(payloads, func(payload []byte) bool { return bytes.HasPrefix(payload, header) })
			if i >= 0 {
				data = append(data, payloads[i][len(header):]...)
			}
			if i < 0 || len(payloads[i]) == len(header) {
				if whole := ExhibitOf(data); whole.digest == digest {
					x = whole
				}
				break
			}
		}
		exhibits = append(exhibits, x)
	}
	return exhibits
}
