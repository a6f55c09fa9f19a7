package exactjson

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"
)

// form is how the values of one type are spelled. Each v is addressable.
type form struct {
	// write appends v to text.
	write func(text []byte, v reflect.Value) ([]byte, error)
	// read fills the zero value v from the start of text, which is inside depth lists or objects.
	// It returns how many bytes it took, or 0 unless write gives exactly those for v.
	read func(text []byte, v reflect.Value, depth int) int
	// unsupported names a part of the type that has no form. A text that lacks that part can still be read.
	unsupported error
}

var finished sync.Map // reflect.Type -> *form

func formFor[T any]() *form {
	t := reflect.TypeFor[T]()
	f, known := finished.Load(t)
	if !known {
		f, _ = finished.LoadOrStore(t, forms{}.of(t))
	}
	return f.(*form)
}

// forms holds those that are made or being made, so that a type may contain itself.
type forms map[reflect.Type]*form

func (made forms) of(t reflect.Type) *form {
	if made[t] == nil {
		made[t] = new(form)
		*made[t] = made.build(t)
	}
	return made[t]
}

func is[I any](t reflect.Type) bool { return t.Implements(reflect.TypeFor[I]()) }

func (made forms) build(t reflect.Type) form {
	pointer := reflect.PointerTo(t)
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		return form{write: writeRaw, read: readRaw}
	case t == reflect.TypeFor[time.Time]():
		return form{write: writeTime, read: readTime}
	case t == reflect.TypeFor[[]byte]():
		return nullable(form{write: writeBytes, read: readBytes})
	case is[ownJSON](pointer):
		return form{write: writeOwnJSON, read: readOwnJSON}
	case is[json.Marshaler](pointer), is[json.Unmarshaler](pointer), t == reflect.TypeFor[json.Number]():
		return noForm(t)
	case is[ownText](pointer):
		return form{write: writeOwnText, read: readOwnText}
	case is[encoding.TextMarshaler](pointer), is[encoding.TextUnmarshaler](pointer):
		return noForm(t)
	}
	switch t.Kind() {
	case reflect.String:
		return form{write: writeString, read: readString}
	case reflect.Bool:
		return form{write: writeBool, read: readBool}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return form{write: writeInt, read: readInt}
	case reflect.Uint32, reflect.Uint64:
		return form{write: writeUint, read: readUint}
	case reflect.Float32, reflect.Float64:
		return form{write: writeFloat, read: readFloat}
	case reflect.Struct:
		return made.object(t)
	case reflect.Pointer:
		return nullable(pointerTo(made.of(t.Elem())))
	case reflect.Slice:
		return nullable(listOf(made.of(t.Elem())))
	case reflect.Array:
		return listOf(made.of(t.Elem()))
	}
	return noForm(t)
}

func noForm(t reflect.Type) form {
	err := fmt.Errorf("the type %v has no canonical form", t)
	return form{
		write:       func([]byte, reflect.Value) ([]byte, error) { return nil, err },
		read:        func([]byte, reflect.Value, int) int { return 0 },
		unsupported: err,
	}
}

const null = "null"

// nullable spells a nil pointer or slice as null.
func nullable(f form) form {
	write := func(text []byte, v reflect.Value) ([]byte, error) {
		if v.IsNil() {
			return append(text, null...), nil
		}
		return f.write(text, v)
	}
	read := func(text []byte, v reflect.Value, depth int) int {
		if bytes.HasPrefix(text, []byte(null)) {
			return len(null)
		}
		return f.read(text, v, depth)
	}
	return form{write, read, f.unsupported}
}

func pointerTo(target *form) form {
	write := func(text []byte, v reflect.Value) ([]byte, error) { return target.write(text, v.Elem()) }
	read := func(text []byte, v reflect.Value, depth int) int {
		v.Set(reflect.New(v.Type().Elem()))
		return target.read(text, v.Elem(), depth)
	}
	return form{write, read, target.unsupported}
}

// listOf is for a slice or an array.
func listOf(item *form) form {
	write := func(text []byte, v reflect.Value) (_ []byte, err error) {
		text = append(text, '[')
		for i := range v.Len() {
			if i > 0 {
				text = append(text, ',')
			}
			if text, err = item.write(text, v.Index(i)); err != nil {
				return nil, err
			}
		}
		return append(text, ']'), nil
	}
	read := func(text []byte, v reflect.Value, depth int) int {
		grows := v.Kind() == reflect.Slice
		count := 0
		n := listLength(text, '[', ']', depth, func(text []byte) int {
			count++
			if grows {
				v.Grow(1)
				v.SetLen(count)
			}
			if count > v.Len() {
				return 0
			}
			return item.read(text, v.Index(count-1), depth+1)
		})
		if count != v.Len() {
			return 0
		}
		if grows && count == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0)) // nil would be null
		}
		return n
	}
	return form{write, read, item.unsupported}
}
