package mcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/saipost/saipost/internal/refusal"
)

// schemaFor leaves out what would cost a model tokens and tell it nothing: that a field may be null,
// and that there are no others. parseArguments sees to both.
func schemaFor[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // In is a struct of this package
	}
	schema.AdditionalProperties = nil
	for _, field := range schema.Properties {
		if len(field.Types) > 0 {
			field.Type, field.Types = field.Types[slices.IndexFunc(field.Types, func(name string) bool { return name != "null" })], nil
		}
	}
	return schema
}

// unlisted, as a field's description, keeps it out of the definition. It is for what no task needs, or what a result
// names when it applies. The field is taken like any other, and a refusal lists it.
const unlisted = "-"

// offered is schema as a model is given it.
func offered(schema *jsonschema.Schema) *jsonschema.Schema {
	shown := schema.CloneSchemas()
	maps.DeleteFunc(shown.Properties, func(_ string, field *jsonschema.Schema) bool { return field.Description == unlisted })
	shown.PropertyOrder = slices.DeleteFunc(slices.Clone(schema.PropertyOrder), func(name string) bool {
		return shown.Properties[name] == nil
	})
	return shown
}

// parseArguments reads what a model plainly meant, by the tool's schema. It never
// passes over an unknown field, which might have been meant to name another sender.
func parseArguments[In any](tool string, schema *jsonschema.Schema, raw json.RawMessage) (in In, err error) {
	var given any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && decoder.Decode(&given) != nil {
		return in, refusal.Usage.New("the arguments are not JSON").WithHint("%s takes: %s.", tool, listFields(schema))
	}
	if given == nil {
		given = map[string]any{}
	}
	if text, isText := given.(string); isText && strings.HasPrefix(strings.TrimSpace(text), "{") {
		return parseArguments[In](tool, schema, json.RawMessage(text))
	}
	if members, isObject := given.(map[string]any); isObject {
		readGuesses(tool, schema, members)
	}
	given, err = conform("the arguments", schema, given)
	if err == nil {
		raw, _ = json.Marshal(given) // it was decoded from JSON
		if json.Unmarshal(raw, &in) != nil {
			err = refusal.Usage.New("an argument is out of range")
		}
	}
	if err != nil {
		return in, refusal.From(err).WithHint("%s takes: %s.", tool, listFields(schema))
	}
	return in, nil
}

func listFields(schema *jsonschema.Schema) string {
	var fields []string
	for _, name := range schema.PropertyOrder {
		about := schema.Properties[name].Type
		if slices.Contains(schema.Required, name) {
			about += ", required"
		}
		fields = append(fields, name+" ("+about+")")
	}
	return strings.Join(fields, ", ")
}

// conform returns value as the type that schema wants.
func conform(name string, schema *jsonschema.Schema, value any) (any, error) {
	text, isText := asText(value)
	word := strings.ToLower(strings.TrimSpace(text))
	switch want := schema.Type; want {
	case "string":
		if isText {
			return text, nil
		}
		return nil, refusal.Usage.New("%s must be a string", name)
	case "boolean":
		truth, err := strconv.ParseBool(word)
		if err == nil || word == "yes" || word == "no" {
			return truth || word == "yes", nil
		}
		return nil, refusal.Usage.New("%s must be true or false", name)
	case "integer", "number": // each is a count, a position or a length of time
		n, err := strconv.ParseFloat(word, 64)
		if err != nil || !(n >= 0) {
			return nil, refusal.Usage.New("%s must be a number from 0 up", name)
		}
		const exact = 1 << 53
		n = min(n, exact)
		if want == "integer" {
			return int64(math.Round(n)), nil
		}
		return n, nil
	case "array":
		return conformItems(name, schema.Items, value)
	case "object":
		return conformMembers(name, schema, value)
	}
	return value, nil
}

// listOf reads words with commas or white space between them.
func listOf(text string) []string {
	return strings.Fields(strings.ReplaceAll(unbracketed(text), ",", " "))
}

// unbracketed leaves the words of a list that came as JSON or Python text, and the commas between them.
func unbracketed(text string) string {
	inside, opens := strings.CutPrefix(strings.TrimSpace(text), "[")
	inside, closes := strings.CutSuffix(inside, "]")
	if !opens || !closes {
		return text
	}
	return strings.NewReplacer(`"`, "", "'", "").Replace(inside)
}

// takeOne reads a filter that takes one word. A list would match nothing, and pass for an empty inbox.
func takeOne(field string, text *string) error {
	words := listOf(*text)
	if len(words) > 1 {
		return refusal.Usage.New("%s takes one value", field).WithHint("Make one call for each, or leave it out.")
	}
	*text = strings.Join(words, "")
	return nil
}

// jsonList reads a list of strings that came as text, as some hosts send one.
func jsonList(text string) (items []string, isList bool) {
	err := json.Unmarshal([]byte(text), &items)
	return items, err == nil && items != nil
}

// takesOnly refuses an argument that a use of a tool would pass over. Any use takes a space.
func takesOnly[In any](use string, in In, fields ...string) error {
	var given map[string]json.RawMessage
	encoded, _ := json.Marshal(in)      // a struct of this package, which leaves out its empty fields
	_ = json.Unmarshal(encoded, &given) // and so an object
	for _, field := range slices.Sorted(maps.Keys(given)) {
		if field != "space" && !slices.Contains(fields, field) {
			return refusal.Usage.New("%s does not go with %s, so nothing was done", field, use).
				WithHint("Leave it out: %s takes %s.", use, strings.Join(fields, ", "))
		}
	}
	return nil
}

// asText spells out a scalar, and makes lines of a list of strings.
func asText(value any) (text string, ok bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	case []any:
		lines := make([]string, len(value))
		for i, item := range value {
			if lines[i], ok = item.(string); !ok {
				return "", false
			}
		}
		return strings.Join(lines, "\n"), true
	}
	return "", false
}

// quotedList is text that was meant as a list, in whatever language.
var quotedList = regexp.MustCompile(`(?s)^\s*\[\s*["'].*\]\s*$`)

func conformItems(name string, schema *jsonschema.Schema, value any) (_ []any, err error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	if text, isText := asText(value); isText && len(items) == 1 {
		listed, isJSON := jsonList(text)
		if isJSON {
			items = make([]any, len(listed))
			for i, item := range listed {
				items[i] = item
			}
		} else if quotedList.MatchString(text) {
			return nil, refusal.Usage.New("%s must be a JSON array of strings", name)
		}
	}
	for i, item := range items {
		if items[i], err = conform("each of "+name, schema, item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func conformMembers(name string, schema *jsonschema.Schema, value any) (_ map[string]any, err error) {
	members, ok := value.(map[string]any)
	if !ok {
		return nil, refusal.Usage.New("%s must be an object", name)
	}
	for _, field := range slices.Sorted(maps.Keys(members)) {
		switch property, member := schema.Properties[field], members[field]; {
		case property == nil:
			return nil, refusal.Usage.New("%s is not a field of %s", refusal.Quote(field), name)
		case member == nil, member == "" && property.Type != "string":
			delete(members, field)
		default:
			if members[field], err = conform(field, property, member); err != nil {
				return nil, err
			}
		}
	}
	for _, field := range schema.Required {
		if members[field] == nil {
			about := schema.Properties[field].Description
			return nil, refusal.Usage.New("%s is missing%s", field, only(about != "", " ("+about+")"))
		}
	}
	return members, nil
}
