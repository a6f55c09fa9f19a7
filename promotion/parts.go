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
