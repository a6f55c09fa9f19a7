package sailang

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

// Atom is one meaning that a claim can name.
type Atom struct {
	Name   string `json:"name"`   // as records and interests spell it
	Wire   string `json:"wire"`   // as frames spell it
	Render string `json:"render"` // a phrase for people, used in no decision
}

type dictionary struct {
	byName map[string]Atom
	byWire map[string]string // to the atom's name
}

// document is a dictionary file whose atoms are still to be checked.
type document struct {
	version string // empty if it is not a JSON string
	atoms   json.RawMessage
}

// object keeps the names of members exact, where a struct would match them in any case.
type object map[string]json.RawMessage

// text returns a member that is a string, or else nothing.
func (o object) text(name string) string {
	var value string
	if json.Unmarshal(o[name], &value) != nil {
		return ""
	}
	return value
}

func parseDocument(text []byte) (document, error) {
	if !utf8.Valid(text) || bytes.HasPrefix(text, []byte("\xef\xbb\xbf")) {
		return document{}, refusal.DictionaryMalformed.New("the dictionary is not plain UTF-8").
			WithHint("Save it as UTF-8 without a byte order mark. The profile's id follows the file's bytes, so it will change.")
	}
	var members object
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(text, &members); {
	case errors.As(err, &syntax):
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return document{}, refusal.DictionaryMalformed.New("the dictionary stops being JSON on line %d", line)
	case err != nil || members["version"] == nil || members["atoms"] == nil:
		return document{}, refusal.DictionaryMalformed.New(`the dictionary is not a JSON object with "version" and "atoms"`)
	}
	return document{members.text("version"), members["atoms"]}, nil
}

// parseAtoms goes through the entries in the file's order, since the first fault names the refusal.
func parseAtoms(atoms json.RawMessage) (dictionary, error) {
	entries := json.NewDecoder(bytes.NewReader(atoms))
	if open, err := entries.Token(); err != nil || open != json.Delim('{') {
		return dictionary{}, refusal.DictionaryMalformed.New(`"atoms" is not a JSON object`)
	}
	d := dictionary{map[string]Atom{}, map[string]string{}}
	for entries.More() {
		key, err := entries.Token()
		name, _ := key.(string)
		var entry object
		if err != nil || entries.Decode(&entry) != nil {
			return dictionary{}, refusal.DictionaryMalformed.New("the entry of the atom %s is not a JSON object", refusal.Quote(name))
		}
		if err := d.add(Atom{name, entry.text("wire"), entry.text("render")}); err != nil {
			return dictionary{}, err
		}
	}
	return d, nil
}

func (d dictionary) add(atom Atom) error {
	name := refusal.Quote(atom.Name)
	switch {
	case !isSegment(atom.Name):
		return refusal.DictionaryMalformed.New("the atom %s is not made of A-Z, 0-9 and _", name)
	case !isSegment(atom.Wire):
		return refusal.DictionaryMalformed.New(`the atom %s has no "wire" made of A-Z, 0-9 and _`, name)
	case trim(atom.Render) == "":
		return refusal.DictionaryMalformed.New(`the atom %s has no phrase in "render"`, name)
	case d.byName[atom.Name] != Atom{}:
		return refusal.DictionaryAmbiguous.New("the atom %s is listed twice", name)
	case d.byWire[atom.Wire] != "":
		return refusal.DictionaryAmbiguous.New("the atoms %s and %s share the wire token %s",
			refusal.Quote(d.byWire[atom.Wire]), name, refusal.Quote(atom.Wire))
	}
	d.byName[atom.Name], d.byWire[atom.Wire] = atom, atom.Name
	return nil
}

func isSegment(text string) bool {
	return text != "" && strings.TrimLeft(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
}
