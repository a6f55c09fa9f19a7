package documents

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
)

// Waits reports whether a change is open in the state that a new one with its base would get.
func Waits(in index.Space, change index.Entry) bool {
	s := space{in}
	switch s.fate(change).state {
	case document.Pending:
		return s.ruling(change.Record.Name).Protected
	case document.Conflict:
		return s.lineage(change.Record).CheckBase(change.Record.Base) != nil
	}
	return false
}

// StillStale returns the refusal of a write that repeats a conflict, and nil for any other change.
func StillStale(in index.Space, earlier index.Entry) error {
	s := space{in}
	if s.fate(earlier).state != document.Conflict {
		return nil
	}
	change, id := earlier.Record, earlier.ID.Short()
	head := s.lineage(change).Head()
	return refusal.StaleWrite.
		New("%s is at revision %d, and this write names %d; it is already queued as the conflict %s",
			change.Name, head, change.Base, id).
		WithHint("See it with `saipost doc diff %s`, and settle it with `saipost doc resolve %[1]s --base %d`, or `--drop`.",
			id, head)
}
