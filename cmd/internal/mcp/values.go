package mcp

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/saipost/saipost/internal/text/when"
)

// guessedValue is an argument that a model may give, and the one that it plainly means.
type guessedValue struct {
	tools, field, words string // any of the tools, with any of the words in that field
	meantField          string
	meant               string // empty for what is the default
}

// A word that could mean two things, such as replace for a document, is not here. It is refused with the choices.
var guessedValues = []guessedValue{
	{"send job", "priority", "urgent high highest critical", "urgent", "true"},
	{"send job", "priority", "normal medium low default", "urgent", ""},
	{"send", "kind", "urgent", "urgent", "true"},
	{"send", "claim_kind", "finding result discovery report claim", "claim_kind", "fact"},
	{"scan", "state", "new unseen", "state", "unread"},
	{"scan", "state", "sent", "sent", "true"},
	{"scan", "unread", "true", "state", "unread"},
	{"scan", "unread_only", "true", "state", "unread"},
	{"open", "evidence", "true", "evidence", "1"},
	{"open", "evidence", "false", "evidence", ""},
	{"open", "save", "true", "save", "attachments"},
	{"open", "save", "false", "save", ""},
	{"open", "mark_read", "true", "skip", ""},
	{"job", "state", "pending queued ready available", "state", "open"},
	{"job", "state", "running active in_progress claimed", "state", "taken"},
	{"job", "state", "completed finished", "state", "done"},
	{"remember decide", "action", "create new save store record remember decide", "action", "add"},
	{"remember", "action", "delete remove", "action", "forget"},
	{"recall", "kind", "memories", "kind", "memory"},
	{"recall", "kind", "decisions", "kind", "decision"},
	{"recall", "kind", "claims", "kind", "claim"},
	{"doc_write", "op", "create write overwrite", "op", "full"},
}

// readGuesses rewrites a call's arguments as they were plainly meant. It never replaces one that was given.
func readGuesses(tool string, schema *jsonschema.Schema, members map[string]any) {
	renameGuesses(schema, members)
	for _, guess := range guessedValues {
		guess.apply(tool, members)
	}
	for field, value := range members {
		members[field] = respell(field, value)
	}
}

func (g guessedValue) apply(tool string, members map[string]any) {
	word, _ := asText(members[g.field])
	isGuessed := hasWord(g.tools, tool) && hasWord(g.words, strings.ToLower(strings.TrimSpace(word)))
	if !isGuessed || g.meantField != g.field && members[g.meantField] != nil {
		return
	}
	delete(members, g.field)
	if g.meant != "" {
		members[g.meantField] = g.meant
	}
}

func hasWord(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// respell returns a value in the form that its field takes, or else as it is.
func respell(field string, value any) any {
	text, isText := value.(string)
	_, isObject := value.(map[string]any)
	switch {
	case field == "text" && isObject:
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		return string(encoded)
	case field == "from" && isText: // a seat, as a chat would name it
		return strings.TrimPrefix(text, "@")
	case field == "timeout_seconds" && isText:
		span, err := when.Span(text)
		if err == nil {
			return strconv.FormatFloat(span.Seconds(), 'f', -1, 64)
		}
	}
	return value
}
