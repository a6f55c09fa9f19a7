// Package exactjson writes and reads canonical JSON, the one spelling of everything that is signed or hashed.
// spec/ledger.md defines it, and nothing that encoding/json does has any part in it.
//
// Start with [Encode] and [Decode]. A Go type has one form, which both follow: the members of a struct are its
// fields in order, named and left out as their json tags say. Maps and interfaces have no canonical form.
package exactjson

import (
	"encoding/json"
	"reflect"

	"github.com/saipost/saipost/internal/text/jsonsize"
)

// Encode writes value. It fails for a number that is not finite, a time outside RFC 3339, a json.RawMessage
// that is not compact, and for every value of a type of which any part has no canonical form.
func Encode[T any](value T) ([]byte, error) {
	f := formFor[T]()
	if f.unsupported != nil {
		return nil, f.unsupported
	}
	return f.write(make([]byte, 0, 512), reflect.ValueOf(&value).Elem())
}

// Decode reports whether text is the one spelling of a T, and has no list that is too long.
// If it is not, value is zero.
func Decode[T any](text []byte) (value T, ok bool) {
	ok = jsonsize.Fits(text) && recognise(text, &value)
	return value, ok
}

// Unmarshal is json.Unmarshal into a new T, and several times faster for a text that is canonical.
// It accepts any spelling, so it is for what has been checked already, or need not be.
func Unmarshal[T any](text []byte) (value T, err error) {
	if !recognise(text, &value) {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// recognise fills a zero value, and leaves it zero if it fails.
func recognise[T any](text []byte, value *T) bool {
	n := formFor[T]().read(text, reflect.ValueOf(value).Elem(), 0)
	if n == 0 || n != len(text) {
		*value = *new(T)
		return false
	}
	return true
}
