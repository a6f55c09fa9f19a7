package exactjson

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
)

var (
	errNotFinite  = errors.New("a number is not finite")
	errNotCompact = errors.New("a text that is to be copied is not compact JSON")
)

// lengthIfSame ends a read that has parsed a value and written it again.
func lengthIfSame(read, written []byte, err error) int {
	if err != nil || !bytes.Equal(read, written) {
		return 0
	}
	return len(read)
}

func writeBool(text []byte, v reflect.Value) ([]byte, error) {
	return strconv.AppendBool(text, v.Bool()), nil
}

func readBool(text []byte, v reflect.Value, _ int) int {
	v.SetBool(has(text, 0, 't'))
	return wordLength(text, strconv.FormatBool(v.Bool()))
}

func writeInt(text []byte, v reflect.Value) ([]byte, error) {
	return strconv.AppendInt(text, v.Int(), 10), nil
}

func readInt(text []byte, v reflect.Value, _ int) int {
	text = text[:numberLength(text)]
	n, err := strconv.ParseInt(string(text), 10, v.Type().Bits())
	v.SetInt(n)
	return lengthIfSame(text, strconv.AppendInt(make([]byte, 0, 20), n, 10), err)
}

func writeUint(text []byte, v reflect.Value) ([]byte, error) {
	return strconv.AppendUint(text, v.Uint(), 10), nil
}

func readUint(text []byte, v reflect.Value, _ int) int {
	text = text[:numberLength(text)]
	n, err := strconv.ParseUint(string(text), 10, v.Type().Bits())
	v.SetUint(n)
	return lengthIfSame(text, strconv.AppendUint(make([]byte, 0, 20), n, 10), err)
}

// writeFloat gives the fewest digits that name v at its own width.
func writeFloat(text []byte, v reflect.Value) ([]byte, error) {
	f, bits := v.Float(), v.Type().Bits()
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errNotFinite
	}
	small, large := 1e-6, 1e21
	if bits == 32 {
		small, large = float64(float32(small)), float64(float32(large))
	}
	if f == 0 || small <= math.Abs(f) && math.Abs(f) < large {
		return strconv.AppendFloat(text, f, 'f', -1, bits), nil
	}
	text = strconv.AppendFloat(text, f, 'e', -1, bits)
	tens := len(text) - 2
	if string(text[tens-1:tens+1]) == "-0" { // strconv pads an exponent to two digits
		text = slices.Delete(text, tens, tens+1)
	}
	return text, nil
}

func readFloat(text []byte, v reflect.Value, _ int) int {
	text = text[:numberLength(text)]
	f, err := strconv.ParseFloat(string(text), v.Type().Bits())
	if err != nil {
		return 0
	}
	v.SetFloat(f)
	again, err := writeFloat(make([]byte, 0, 32), v)
	return lengthIfSame(text, again, err)
}

func writeTime(text []byte, v reflect.Value) ([]byte, error) {
	text = append(text, '"')
	text, err := v.Addr().Interface().(*time.Time).AppendText(text)
	return append(text, '"'), err
}

func readTime(text []byte, v reflect.Value, _ int) int {
	content, n := unquote(text)
	if n == 0 || v.Addr().Interface().(*time.Time).UnmarshalText(content) != nil {
		return 0
	}
	again, err := writeTime(make([]byte, 0, 40), v)
	return lengthIfSame(text[:n], again, err)
}

var strictBase64 = base64.StdEncoding.Strict()

func writeBytes(text []byte, v reflect.Value) ([]byte, error) {
	text = slices.Grow(text, strictBase64.EncodedLen(v.Len())+len(`""]}`)) // so that large content is not copied again
	text = append(text, '"')
	text = strictBase64.AppendEncode(text, v.Bytes())
	return append(text, '"'), nil
}

func readBytes(text []byte, v reflect.Value, _ int) int {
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

// appendCompact copies a text that may be signed, so it refuses what it would have to mend.
func appendCompact(text, value []byte) ([]byte, error) {
	if len(value) == 0 || valueLength(value, 0) != len(value) {
		return nil, errNotCompact
	}
	return append(text, value...), nil
}

func writeRaw(text []byte, v reflect.Value) ([]byte, error) {
	if v.IsNil() {
		return append(text, null...), nil
	}
	return appendCompact(text, v.Bytes())
}

func readRaw(text []byte, v reflect.Value, depth int) int {
	n := valueLength(text, depth)
	v.SetBytes(bytes.Clone(text[:n]))
	return n
}

// ownJSON is a type that spells itself, such as a hash of the Merkle tree.
type ownJSON interface {
	json.Marshaler
	json.Unmarshaler
}

func writeOwnJSON(text []byte, v reflect.Value) ([]byte, error) {
	value, err := v.Addr().Interface().(ownJSON).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return appendCompact(text, value)
}

func readOwnJSON(text []byte, v reflect.Value, depth int) int {
	value := v.Addr().Interface().(ownJSON)
	text = text[:valueLength(text, depth)]
	if len(text) == 0 || value.UnmarshalJSON(text) != nil {
		return 0
	}
	again, err := value.MarshalJSON()
	return lengthIfSame(text, again, err)
}

// ownText is a type that stands as a string, such as a key.
type ownText interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

func writeOwnText(text []byte, v reflect.Value) ([]byte, error) {
	content, err := v.Addr().Interface().(ownText).MarshalText()
	return appendQuoted(text, content), err
}

func readOwnText(text []byte, v reflect.Value, _ int) int {
	value := v.Addr().Interface().(ownText)
	content, n := unquote(text)
	if n == 0 || value.UnmarshalText(content) != nil {
		return 0
	}
	again, err := value.MarshalText()
	if err != nil || !bytes.Equal(again, content) {
		return 0
	}
	return n
}
