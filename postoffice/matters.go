package postoffice

import "github.com/saipost/saipost/promotion/recall"

// Matters is what waits in the ledger: changes to approve, conflicts to settle, and disputes to answer.
type Matters struct {
	recall.Matters
	// Cursor is where to go on from, if only new ones were asked for.
	Cursor int64 `json:"cursor,omitempty"`
}
