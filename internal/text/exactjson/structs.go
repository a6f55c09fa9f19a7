package exactjson

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// member is a field of a struct.
type member struct {
	*form
	label    []byte // its quoted name and the colon
	index    []int
	omitted  func(reflect.Value) bool
	optional bool // its zero value is omitted
}

// object is the members of a struct, in their order.
type object []member

func (made forms) object(t reflect.Type) form {
	members, ok := made.membersOf(t, nil)
	if !ok {
		return noForm(t)
	}
	f := form{write: members.write, read: members.read}
	for i, m := range members {
		if slices.ContainsFunc(members[:i], func(other member) bool { return bytes.Equal(other.label, m.label) }) {
			return noForm(t)
		}
		f.unsupported = cmp.Or(f.unsupported, m.unsupported)
	}
	return f
}

func (o object) write(text []byte, v reflect.Value) (_ []byte, err error) {
	text = append(text, '{')
	start := len(text)
	for _, m := range o {
		field := v.FieldByIndex(m.index)
		if m.omitted(field) {
			continue
		}
		if len(text) > start {
			text = append(text, ',')
		}
		text = append(text, m.label...)
		if text, err = m.write(text, field); err != nil {
			return nil, err
		}
	}
	return append(text, '}'), nil
}

func (o object) read(text []byte, v reflect.Value, depth int) int {
	left := o
	n := listLength(text, '{', '}', depth, func(text []byte) int {
		for len(left) > 0 && left[0].optional && !bytes.HasPrefix(text, left[0].label) {
			left = left[1:]
		}
		if len(left) == 0 || !bytes.HasPrefix(text, left[0].label) {
			return 0
		}
		m := &left[0]
		left = left[1:]
		field := v.FieldByIndex(m.index)
		n := m.read(text[len(m.label):], field, depth+1)
		if n == 0 || m.omitted(field) {
			return 0
		}
		return len(m.label) + n
	})
	for i := range left {
		if !left[i].optional {
			return 0
		}
	}
	return n
}

// membersOf reports false for a struct with a tag or an embedding that is beyond our formats.
func (made forms) membersOf(t reflect.Type, path []int) (members object, ok bool) {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		index := slices.Concat(path, f.Index)
		name, option, _ := strings.Cut(tag, ",")
		name = cmp.Or(name, f.Name)
		omitted := omission(f.Type, option)
		switch {
		case tag == "-" || !f.IsExported() && !f.Anonymous:
		case f.Anonymous && f.IsExported() && tag == "" && f.Type.Kind() == reflect.Struct:
			inner, ok := made.membersOf(f.Type, index)
			if !ok {
				return nil, false
			}
			members = append(members, inner...)
		case f.Anonymous || omitted == nil || strings.Trim(name, nameBytes) != "":
			return nil, false
		default:
			optional := omitted(reflect.New(f.Type).Elem())
			members = append(members, member{made.of(f.Type), []byte(`"` + name + `":`), index, omitted, optional})
		}
	}
	return members, true
}

type zeroer interface{ IsZero() bool }

// omission returns the test by which a field is left out, or nil if that is not known.
func omission(t reflect.Type, option string) func(reflect.Value) bool {
	switch kind := t.Kind(); {
	case option == "", option == "omitempty" && kind == reflect.Struct:
		return func(reflect.Value) bool { return false }
	case option == "omitempty" && slices.Contains([]reflect.Kind{reflect.Array, reflect.Map, reflect.Slice}, kind):
		return func(v reflect.Value) bool { return v.Len() == 0 }
	case option == "omitempty" && (kind == reflect.Float32 || kind == reflect.Float64):
		return func(v reflect.Value) bool { return v.Float() == 0 } // of either sign
	case option == "omitzero" && is[zeroer](reflect.PointerTo(t)):
		return func(v reflect.Value) bool { return v.Addr().Interface().(zeroer).IsZero() }
	case option == "omitempty", option == "omitzero" && !is[zeroer](t):
		return reflect.Value.IsZero
	}
	return nil
}
