package standing

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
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
	if !utf8.ValidString(text) || !json.Valid([]byte(text)) || hasLoneSurrogate(text) {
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

// hasLoneSurrogate needs valid JSON, in which every backslash starts a whole escape.
func hasLoneSurrogate(text string) bool {
	for {
		_, escape, found := strings.Cut(text, `\`)
		if !found {
			return false
		}
		text = escape[1:]
		if escape[0] != 'u' || !utf16.IsSurrogate(codeUnit(text)) {
			continue
		}
		low, paired := strings.CutPrefix(text[4:], `\u`)
		if !paired || utf16.DecodeRune(codeUnit(text), codeUnit(low)) == unicode.ReplacementChar {
			return true
		}
		text = low
	}
}

func codeUnit(digits string) rune {
	unit, _ := strconv.ParseUint(digits[:4], 16, 16)
	return rune(unit)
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
func (v value) canonical() string {
	var out strings.Builder
	v.writeTo(&out)
	return out.String()
}

func (v value) writeTo(out *strings.Builder) {
	if !v.isObject {
		writeString(out, v.text)
		return
	}
	out.WriteByte('{')
	for i, m := range v.members {
		if i > 0 {
			out.WriteByte(',')
		}
		writeString(out, m.name)
		out.WriteByte(':')
		m.writeTo(out)
	}
	out.WriteByte('}')
}

func writeString(out *strings.Builder, text string) {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out.WriteByte('"')
	for _, c := range []byte(text) {
		switch i := strings.IndexByte(escaped, c); {
		case i >= 0:
			out.Write([]byte{'\\', letters[i]})
		case c < ' ':
			fmt.Fprintf(out, `\u%04x`, c)
		default:
			out.WriteByte(c)
		}
	}
	out.WriteByte('"')
}

func decodeLowerHex(digits string) ([]byte, bool) {
	data, err := hex.DecodeString(digits)
	return data, err == nil && !strings.ContainsAny(digits, "ABCDEF")
}

func isDigest(digits string) bool {
	data, ok := decodeLowerHex(digits)
	return ok && len(data) == 32
}
