package store

import "encoding/json"

// TeamRow is one row of package team, which alone knows what it means.
//
// A row is filed under its key and under any number of other names, each of which is an index's entry.
// All names are printable ASCII, sort by their bytes, and belong to one row.
type TeamRow struct {
	Key   string          `json:"key"`
	Names []string        `json:"names,omitempty"`
	Value json.RawMessage `json:"value,omitempty"` // nil for a row that is deleted
}

// Lookup asks for the team rows that are filed under a name with a prefix, in the order of those names.
type Lookup struct {
	Prefix string
	After  string // a whole name; empty is the start
	Limit  int    // at least 1
	// Whole says that Prefix is a whole name, so that a store need not scan. Longer names may still be found.
	Whole bool
}

// Found is a team row, and the name under which a Lookup found it.
type Found struct {
	Name string
	TeamRow
}

// TeamScope says whether a transaction may write team rows. Those that may take turns.
type TeamScope int

// The scopes.
const (
	NoTeam TeamScope = iota
	// TeamWork is for steps such as taking a job, which damage may undo if it comes with power loss.
	TeamWork
	// TeamBans is for changes that may shut somebody out. A store guards them as it does a revocation.
	TeamBans
)
