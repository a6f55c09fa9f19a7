package exactjson

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// reader fills the zero value v from the start of text, and returns how many bytes
// it took, or 0 if it is not sure that encoding/json would write exactly those for v.
type reader func(text []byte, v reflect.Value) int

func decline([]byte, reflect.Value) int { return 0 }

type (
	ownJSON interface {
		json.Marshaler
		json.Unmarshaler
	}
	ownText interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
)

func is[I any](t reflect.Type) bool { return t.Implements(reflect.TypeFor[I]()) }

func hasOwnJSON(t reflect.Type) bool {
	return is[json.Marshaler](reflect.PointerTo(t)) || is[json.Unmarshaler](reflect.PointerTo(t))
}

func hasOwnForm(t reflect.Type) bool {
	return hasOwnJSON(t) || is[encoding.TextMarshaler](reflect.PointerTo(t)) || is[encoding.TextUnmarshaler](reflect.PointerTo(t))
}

func readerOf(t reflect.Type, depth int) reader {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return readRaw
	case is[json.Marshaler](t) && is[ownJSON](pointer):
		return readOwnJSON
	case is[encoding.TextMarshaler](t) && is[ownText](pointer) && !hasOwnJSON(t):
		return readOwnText
	case hasOwnForm(t) || t == reflect.TypeFor[json.Number]() || depth > maxDepth:
		return decline
	case t == reflect.TypeFor[[]byte]():
		return readBytes
	case t == reflect.TypeFor[[]float32]():
		return readSlowly
	}
	switch t.Kind() {
	case reflect.String:
		return readString
	case reflect.Int, reflect.Int64:
		return readInt
	case reflect.Bool, reflect.Uint64, reflect.Float64:
		return readSlowly
	case reflect.Struct:
		return structReader(t, depth)
	case reflect.Pointer:
		read := readerOf(t.Elem(), depth+1)
		return func(text []byte, v reflect.Value) int {
			v.Set(reflect.New(t.Elem()))
			return read(text, v.Elem())
		}
	case reflect.Slice:
		return sliceReader(t, readerOf(t.Elem(), depth+1))
	default:
		return decline
	}
}

// token is the value that text starts with. It is empty for null, whose meaning depends on where it stands.
func token(text []byte) []byte {
	if has(text, 0, 'n') {
		return nil
	}
	return text[:valueLength(text, 0)]
}

func lengthIfSame(read, written []byte, err error) int {
	if err != nil || !bytes.Equal(read, written) {
		return 0
	}
	return len(read)
}

func readRaw(text []byte, v reflect.Value) int {
	v.SetBytes(bytes.Clone(token(text)))
	return v.Len()
}

func readSlowly(text []byte, v reflect.Value) int {
	if text = token(text); json.Unmarshal(text, v.Addr().Interface()) != nil {
		return 0
	}
	again, err := json.Marshal(v.Interface())
	return lengthIfSame(text, again, err)
}

func readOwnJSON(text []byte, v reflect.Value) int {
	value := v.Addr().Interface().(ownJSON)
	if text = token(text); len(text) == 0 || value.UnmarshalJSON(text) != nil {
		return 0
	}
	again, err := value.MarshalJSON()
	return lengthIfSame(text, again, err)
}

func readOwnText(text []byte, v reflect.Value) int {
	value, n := v.Addr().Interface().(ownText), plainLength(text)
	if n == 0 || value.UnmarshalText(text[1:n-1]) != nil {
		return 0
	}
	if again, err := value.MarshalText(); err != nil || !bytes.Equal(again, text[1:n-1]) {
		return 0
	}
	return n
}

func readString(text []byte, v reflect.Value) int {
	n := plainLength(text)
	if n == 0 {
		return readSlowly(text, v)
	}
	v.SetString(string(text[1 : n-1]))
	return n
}

func readInt(text []byte, v reflect.Value) int {
	text = text[:literalLength(text)]
	n, err := strconv.ParseInt(string(text), 10, v.Type().Bits())
	v.SetInt(n)
	var again [20]byte
	return lengthIfSame(text, strconv.AppendInt(again[:0], n, 10), err)
}

var strictBase64 = base64.StdEncoding.Strict()

func readBytes(text []byte, v reflect.Value) int {
	if !has(text, 0, '"') {
		return 0
	}
	length := bytes.IndexByte(text[1:], '"')
	data, err := strictBase64.AppendDecode([]byte{}, text[1:][:max(0, length)])
	if err != nil || strictBase64.EncodedLen(len(data)) != length { // it skips line ends
		return 0
	}
	v.SetBytes(slices.Clip(data))
	return length + 2
}

func sliceReader(t reflect.Type, read reader) reader {
	if t.Elem().Kind() == reflect.Uint8 {
		return decline
	}
	return func(text []byte, v reflect.Value) int {
		if has(text, 1, ']') {
			v.Set(reflect.MakeSlice(t, 0, 0))
		}
		return listLength(text, '[', ']', func(item []byte) int {
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			return read(item, v.Index(v.Len()-1))
		})
	}
}
