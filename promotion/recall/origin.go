package recall

import (
	"fmt"
	"strings"

	"github.com/saipost/saipost/envelope"
)

// The limits of an Origin.
const (
	MaxIDs  = 8
	MaxName = 1024 // bytes of an id, or of a file's name
)

// Origin is where an imported memory came from, on its importer's word.
type Origin struct {
	IDs    []string `json:"ids,omitempty"`    // that it had elsewhere, oldest first; each stands for it here
	File   string   `json:"file,omitempty"`   // never an absolute path
	Line   int      `json:"line,omitempty"`   // of a Markdown file, when it was imported
	Number int      `json:"number,omitempty"` // that it had there in a numbered list
}

// Fits reports whether o keeps to the limits.
func (o Origin) Fits() bool {
	for _, id := range o.IDs {
		if id == "" || len(id) > MaxName {
			return false
		}
	}
	return len(o.IDs) <= MaxIDs && len(o.File) <= MaxName && o.Line >= 0 && o.Number >= 0
}

// Place names the file and the line, as far as they are known.
func (o Origin) Place() string {
	switch {
	case o.Line == 0:
		return o.File
	case o.Number == 0:
		return fmt.Sprintf("%s:%d", o.File, o.Line)
	}
	return fmt.Sprintf("%s:%d (number %d of its list)", o.File, o.Line, o.Number)
}

// Imported is a memory that some import brought, as the next import needs to know it.
type Imported struct {
	First  envelope.Hash `json:"first_entry"`
	Mark   envelope.Hash `json:"mark"`           // the hash in its entry's import, which its importer keyed
	Words  envelope.Hash `json:"words,omitzero"` // the WordsOf the text that it came with, unless that was erased
	Origin Origin        `json:"origin"`
	Denial Denial        `json:"denial,omitempty"`
}

// WordsOf is the same for texts that differ only in their white space.
func WordsOf(text string) envelope.Hash {
	return envelope.HashOf([]byte(strings.Join(strings.Fields(text), " ")))
}
