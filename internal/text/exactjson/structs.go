package exactjson

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// member is a field as encoding/json writes it.
type member struct {
	label    []byte // its quoted name and the colon
	index    []int
	read     reader
	omitted  func(reflect.Value) bool
	optional bool // its zero value is omitted
}

func structReader(t reflect.Type, depth int) reader {
	members, ok := membersOf(t, nil, depth)
	for i, m := range members {
		ok = ok && !slices.ContainsFunc(members[:i], func(other member) bool { return bytes.Equal(other.label, m.label) })
	}
	if !ok {
		return decline
	}
	return func(text []byte, v reflect.Value) int {
		left := members
		n := listLength(text, '{', '}', func(text []byte) int {
			for len(left) > 0 && left[0].optional && !bytes.HasPrefix(text, left[0].label) {
				left = left[1:]
			}
			if len(left) == 0 || !bytes.HasPrefix(text, left[0].label) {
				return 0
			}
			m, field := &left[0], v.FieldByIndex(left[0].index)
			left = left[1:]
			if n := m.read(text[len(m.label):], field); n > 0 && !m.omitted(field) {
				return len(m.label) + n
			}
			return 0
		})
		for i := range left {
			if !left[i].optional {
				return 0
			}
		}
		return n
	}
}

// membersOf reports false for a struct that uses the finer rules of encoding/json.
func membersOf(t reflect.Type, path []int, depth int) (members []member, ok bool) {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	for f := range t.Fields() {
		tag, index := f.Tag.Get("json"), slices.Concat(path, f.Index)
		name, option, _ := strings.Cut(tag, ",")
		name = cmp.Or(name, f.Name)
		switch omitted := omission(f.Type, option); {
		case tag == "-" || !f.IsExported() && !f.Anonymous:
		case f.Anonymous && f.IsExported() && tag == "" && f.Type.Kind() == reflect.Struct:
			inner, ok := membersOf(f.Type, index, depth)
			if members = append(members, inner...); !ok {
				return nil, false
			}
		case f.Anonymous || omitted == nil || strings.Trim(name, nameBytes) != "":
			return nil, false
		default:
			members = append(members, member{[]byte(`"` + name + `":`), index, readerOf(f.Type, depth+1), omitted, omitted(reflect.New(f.Type).Elem())})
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
	case option == "omitzero" && is[zeroer](reflect.PointerTo(t)):
		return func(v reflect.Value) bool { return v.Addr().Interface().(zeroer).IsZero() }
	case option == "omitempty", option == "omitzero" && !is[zeroer](t):
		return reflect.Value.IsZero
	}
	return nil
}
