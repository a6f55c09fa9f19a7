package recall

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion/internal/markdown"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// MaxNotes is the size of the largest Markdown file, in bytes.
const MaxNotes = shape.MaxText

// Omission is lines of a file whose words are in no memory.
type Omission struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	LastLine int    `json:"last_line"`
	Reason   string `json:"reason"`
}

// ReadNotes makes a semantic memory of each bullet, paragraph and table row of a Markdown file. Each text starts
// with the headings and lead-ins above it. name is what their origin calls the file.
func ReadNotes(name string, data []byte) (memories []Foreign, omitted []Omission, err error) {
	notes, omissions, err := markdown.Split(string(data))
	if err != nil {
		return nil, nil, err
	}
	if len(notes) > maxForeign {
		return nil, nil, tooMany()
	}
	for _, note := range notes {
		if len(note.Text) > MaxText {
			return nil, nil, refusal.BadMemories.New("the note on line %d is over %d bytes", note.Line, MaxText).
				WithHint("Break it into paragraphs, or close the block of code that starts there.")
		}
		memories = append(memories, Foreign{
			Origin:  WordsOf(note.Text), // so a note is the same wherever it is moved
			Text:    note.Text,
			Class:   Semantic,
			From:    Origin{File: name, Line: note.Line, Number: note.Number},
			Secrets: secrets.Describe(note.Secrets),
		})
	}
	for _, o := range omissions {
		omitted = append(omitted, Omission{name, o.First, o.Last, string(o.Reason)})
	}
	return memories, omitted, nil
}
