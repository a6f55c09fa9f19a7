package standing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/promotion/internal/rawjson"
)

// value is a JSON value as it was written: members keep their order, their
// letter case and their repeats. The rules read only strings and objects, so
// every other value is the zero one.
type value struct {
	isString, isObject bool
	text               string
	members            []member
}

type member struct {
	name string
	value
}

// parseObject returns the zero value unless text is exactly one JSON object.
func parseObject(text string) value {
	// The decoder would quietly repair bad UTF-8 and lone surrogates.
	if !utf8.ValidString(text) || !json.Valid([]byte(text)) || rawjson.HasLoneSurrogate(text) {
		return value{}
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if v := readValue(decoder); v.isObject {
		return v
	}
	return value{}
}

// readValue reads from JSON that is known to be valid, so no token fails.
func readValue(decoder *json.Decoder) (v value) {
	token, _ := decoder.Token()
	switch token := token.(type) {
	case string:
		return value{isString: true, text: token}
	case json.Delim:
		v.isObject = token == '{'
		for decoder.More() {
			if first := readValue(decoder); v.isObject {
				v.members = append(v.members, member{first.text, readValue(decoder)})
			}
		}
		_, _ = decoder.Token()
	}
	return v
}

func (v value) names() []string {
	names := make([]string, len(v.members))
	for i, m := range v.members {
		names[i] = m.name
	}
	return names
}

func (v value) repeatsAName() bool { return len(setOf(v.names()...)) != len(v.members) }

// get returns the zero value unless the name occurs exactly once.
func (v value) get(name string) value {
	names := v.names()
	i := slices.Index(names, name)
	if i < 0 || slices.Contains(names[i+1:], name) {
		return value{}
	}
	return v.members[i].value
}

// hasOnly reports whether v has these members, once each and in any order, and no others.
func (v value) hasOnly(names ...string) bool {
	return len(v.members) == len(names) && slices.Equal(setOf(v.names()...), setOf(names...))
}

// hasOnlyStrings is hasOnly for members that must all be strings.
func (v value) hasOnlyStrings(names ...string) bool {
	return v.hasOnly(names...) && !slices.ContainsFunc(v.members, func(m member) bool { return !m.isString })
}

// isFilled reports whether v is a non-empty string, or a non-empty object of such values with no repeated name.
func (v value) isFilled() bool {
	if !v.isObject {
		return v.text != ""
	}
	return len(v.members) > 0 && !v.repeatsAName() && !slices.ContainsFunc(v.members, func(m member) bool { return !m.isFilled() })
}

func object(members ...member) value { return value{isObject: true, members: members} }

func stringMember(name, text string) member { return member{name, value{isString: true, text: text}} }

// canonical writes strings and objects with no spaces and the shortest escapes.
func (v value) canonical() string { return string(v.appendTo(nil)) }

func (v value) appendTo(out []byte) []byte {
	if !v.isObject {
		return appendString(out, v.text)
	}
	out = append(out, '{')
	for _, m := range v.members {
		out = append(appendString(out, m.name), ':')
		out = append(m.appendTo(out), ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

func appendString(out []byte, text string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, c := range []byte(text) {
		switch i := strings.IndexByte(escaped, c); {
		case i >= 0:
			out = append(out, '\\', letters[i])
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
