package mcp

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/saipost/saipost/internal/refusal"
)

// guessedFields has the names that models give to arguments, each with the fields that it may mean, the likeliest first.
// Names are in lower case, with no underscore. None may stand for a sender.
var guessedFields = map[string]string{
	"message": "text id", "body": "text content", "content": "text", "text": "content query reason", "result": "text",
	"description": "text", "task": "text query", "memory": "text", "decision": "text", "reason": "text", "title": "subject",

	"recipient": "to", "recipients": "to", "list": "to", "members": "seats", "sender": "from", "type": "kind",
	"inreplyto": "reply_to", "thread": "reply_to", "replyto": "answers_to", "name": "to",
	"idempotencykey": "key", "dependson": "after", "status": "state",

	"attachment": "attach file", "attachments": "attach", "files": "attach paths", "file": "attach paths", "replyall": "all",
	"filename": "file", "saveto": "save", "path": "paths name", "filepath": "paths", "pattern": "paths", "patterns": "paths",

	"messageid": "id thread reply_to", "jobid": "id", "job": "id", "claimid": "id", "threadid": "thread reply_to",
	"id": "ids thread name", "ids": "id",

	"timeout": "timeout_seconds", "seconds": "timeout_seconds", "q": "query", "search": "query words", "query": "words",
	"tokens": "budget", "maxtokens": "budget", "tokenbudget": "budget", "budgettokens": "budget",
	"op": "action", "action": "op verdict", "revision": "base", "baserevision": "base", "document": "name",
}

// renameGuesses gives each argument that is no field the name of the field that it plainly means, if that is free.
func renameGuesses(schema *jsonschema.Schema, members map[string]any) {
	for _, guess := range slices.Sorted(maps.Keys(members)) {
		if schema.Properties[guess] != nil {
			continue
		}
		field := meantField(schema, guess)
		if field != "" && members[field] == nil {
			members[field] = members[guess]
			delete(members, guess)
		}
	}
}

// meantField is empty if a name means no field of the schema.
func meantField(schema *jsonschema.Schema, guess string) string {
	bare := strings.NewReplacer("_", "", "-", "").Replace
	name := bare(strings.ToLower(guess))
	for field := range schema.Properties {
		if bare(field) == name {
			return field
		}
	}
	for field := range strings.FieldsSeq(guessedFields[name]) {
		if schema.Properties[field] != nil {
			return field
		}
	}
	return ""
}

// takeTopic is takeOne for a topic, which may be typed as several words.
func takeTopic(text *string) error {
	*text = strings.TrimSpace(unbracketed(*text))
	items := strings.FieldsFunc(*text, func(r rune) bool { return r == ',' || r == '\n' })
	if len(items) > 1 && len(items) == len(listOf(*text)) {
		return refusal.Usage.New("topic takes one value").WithHint("Make one call for each, or leave it out.")
	}
	return nil
}
