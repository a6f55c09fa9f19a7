package standing

import "strings"

// SetAside is why a seat keeps a claim or a decision out of recall. No policy reads it. Empty means that none does.
type SetAside string

// The reasons, in recall's words.
const (
	Held    SetAside = "held"
	Expired SetAside = "expired"
)

// Mark is how it is shown beside a standing.
func (s SetAside) Mark() string { return strings.ToUpper(string(s)) }
