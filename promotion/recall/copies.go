package recall

import "strings"

// CopyText is a text without its differences of case and spacing, and so is equal for its copies.
func CopyText(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

// Copy is an item that is not listed, as a hit of its kind has the same text but for case and spacing.
// It has what may tell it from that hit.
type Copy struct {
	ID             string   `json:"id"`
	Author         string   `json:"author"`
	Position       int64    `json:"position"`
	Evidence       Evidence `json:"evidence"`
	Status         string   `json:"status,omitempty"`
	Lapsed         bool     `json:"lapsed,omitempty"`
	UnderReview    bool     `json:"under_review,omitempty"`
	DisputedBy     []string `json:"disputed_by,omitempty"`
	ContradictedBy []string `json:"contradicted_by,omitempty"`
}

// AsCopy returns how an item is listed under a hit with its text.
func (item Item) AsCopy() Copy {
	return Copy{
		ID: item.ID, Author: item.Author, Position: item.Position, Evidence: item.Evidence, Status: item.Status,
		Lapsed: item.Lapsed, UnderReview: item.UnderReview, DisputedBy: item.DisputedBy, ContradictedBy: item.ContradictedBy,
	}
}
