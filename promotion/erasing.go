package promotion

import (
	"slices"

	"github.com/saipost/saipost/envelope"
)

// Erasing says how far the erasures of a submission reach. It is for the office alone, and is not stored.
// With the zero value, the office refuses to erase a text that other entries of the space would still hold.
type Erasing struct {
	// Only, if set, is the words that must go, in place of all the text of the entries.
	Only string `json:"only,omitempty"`
	// Copies are those of the targets that are erased just because they hold the text of the others.
	Copies []envelope.Hash `json:"copies,omitempty"`
	// KeepCopies erases the entries alone. Their text may then stand elsewhere, and be entered again.
	KeepCopies bool `json:"keep_copies,omitempty"`
}

// Erasing returns what the submission said.
func (s Screened) Erasing() Erasing { return s.erasing }

// Erase adds an erasure of each target, and of each copy of their text.
func (d *Draft) Erase(targets []envelope.Hash, how Erasing, reason string) {
	d.submission.Erasing = how
	for _, target := range slices.Concat(how.Copies, targets) {
		d.Verdict(Judgment{Act: Erase, Target: target}, reason)
	}
}
