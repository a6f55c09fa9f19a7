package op

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Legacy entries.
var (
	AdoptLegacy = declare[Adoption, Adopted](
		"keep a legacy entry", "POST /v1/legacies", Recipient)
	ListLegacies = declare[LegacyFilter, List[store.Legacy]](
		"list legacy entries", "GET /v1/legacies", Owner)
	GetLegacy = declare[Legacy, Fetched](
		"get a legacy entry", "GET /v1/legacies/{entry}", Owner)
)

// Adoption is a legacy entry, sealed by its seat to itself.
type Adoption struct {
	ID      envelope.Hash `json:"id"`
	Subject envelope.Hash `json:"subject_tag"`
	Source  envelope.Hash `json:"source"`
	Sealed  []byte        `json:"container_b64"`
	Replace bool          `json:"replace,omitempty"`
}

// Adopted says whether an entry was there before.
type Adopted struct {
	Repeat bool `json:"repeat"`
}

// LegacyFilter selects the entries of one subject, or if it is zero all.
type LegacyFilter struct {
	Subject envelope.Hash `url:"subject_tag"`
}

// Legacy names a legacy entry.
type Legacy struct {
	Entry envelope.Hash
}
