// Package document holds the rules for texts that agents rewrite while they run:
// names, patches, diffs and rendered files. It does no I/O. spec/views.md defines the rules.
//
// Start with [Patch], which is what a writer gives, and [Render], which makes a file of a revision.
package document

import (
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// Rule is what the operator says of some documents.
type Rule struct {
	Writers   []string `json:"writers,omitempty"`    // none means every member of the space
	Protected bool     `json:"protected,omitempty"`  // a change waits for an approver
	MaxLength int      `json:"max_length,omitempty"` // in characters
}

// Everything is the pattern of a Rule for every document that has no other.
const Everything = shape.Everything

// ParsePattern reads what a Rule is for: a document's name, a folder with its final slash, or Everything.
func ParsePattern(typed string) (string, error) {
	if typed == Everything {
		return typed, nil
	}
	folder, isFolder := strings.CutSuffix(strings.TrimSuffix(typed, Everything), "/")
	if !isFolder {
		return ParseName(typed)
	}
	name, err := ParseName(folder)
	return name + "/", err
}

// CheckLength lets a document that is over its cap shrink, and none grow past it.
func (r Rule) CheckLength(before, after int) error {
	if r.MaxLength > 0 && after > max(r.MaxLength, before) {
		return refusal.DocumentTooLong.New("it would grow from %d to %d characters, and its cap is %d", before, after, r.MaxLength)
	}
	return nil
}

// Ruling is a Rule as it stands.
type Ruling struct {
	Pattern  string `json:"pattern"`
	Revision int64  `json:"revision"`
	Rule
}

// State is what became of a change.
type State string

// The states. The first three are what a write can give.
const (
	Applied  State = "applied"
	Pending  State = "pending"  // it waits for an approver
	Conflict State = "conflict" // its base is not the current revision
	Rejected State = "rejected"
	Resolved State = "resolved" // another change took its place
)

// Change is one write of a document, whatever became of it.
type Change struct {
	Entry    envelope.Hash `json:"entry"`
	Position int64         `json:"position"`
	At       time.Time     `json:"at"`
	Name     string        `json:"name"`
	Author   string        `json:"author"`
	State    State         `json:"state"`
	Base     int64         `json:"base"`
	// Revision is the one that it made if it is applied, and otherwise the document's current one.
	Revision int64 `json:"revision"`
	// CollidedWith is the revision that was current when it became a conflict. Nothing later changes it.
	CollidedWith int64 `json:"collided_with,omitempty"`

	SettledBy string        `json:"settled_by,omitempty"` // who approved, rejected or resolved it
	Content   envelope.Hash `json:"content"`              // what an approval signs
	Length    int           `json:"length"`               // in characters
	Patch     *Patch        `json:"patch,omitempty"`
	Run       string        `json:"run,omitempty"` // the id of its host's run, on its author's word
	Reason    string        `json:"reason,omitempty"`
	Rejection string        `json:"rejection,omitempty"` // why it was rejected
	Erased    bool          `json:"erased"`
	// KeyRevoked says that the key that signed it has since been revoked, so it may not be its author's.
	KeyRevoked bool `json:"key_revoked,omitempty"`
	// Repeat, in the answer to a write, says that its seat had entered this already.
	Repeat bool `json:"repeat,omitempty"`
}

// Signer is its author, with a warning if that is in doubt.
func (c Change) Signer() string {
	if c.KeyRevoked {
		return c.Author + " (under a revoked key)"
	}
	return c.Author
}

// Document is a change with its whole text.
type Document struct {
	Change
	Text string `json:"text"`
}

// Index lists a space's documents by their current revisions, and its rules.
type Index struct {
	Documents []Change `json:"documents"`
	Rules     []Ruling `json:"rules"`
}

// Governing returns the rule for a name or a pattern, which is the zero one if there is none.
func (x Index) Governing(name string) Ruling {
	for _, pattern := range shape.Patterns(name) {
		if i := slices.IndexFunc(x.Rules, func(r Ruling) bool { return strings.EqualFold(r.Pattern, pattern) }); i >= 0 {
			return x.Rules[i]
		}
	}
	return Ruling{}
}
