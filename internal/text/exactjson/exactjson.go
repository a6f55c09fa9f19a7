// Package exactjson reads JSON that is spelled exactly as encoding/json writes it,
// several times faster than decoding it and encoding it again.
//
// A text in that spelling is read in one pass. What the pass does not
// recognise is left to encoding/json, so the answers are always that package's.
package exactjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/saipost/saipost/internal/text/jsonsize"
)

// Decode reports whether text is the one spelling of a T, and has no list that is too long.
func Decode[T any](text []byte) (value T, ok bool) {
	if !jsonsize.Fits(text) {
		return value, false
	}
	if recognise(text, &value) {
		return value, true
	}
	err := json.Unmarshal(text, &value)
	again, _ := json.Marshal(value) // what cannot be written is no spelling of it
	return value, err == nil && bytes.Equal(again, text)
}

// Unmarshal is json.Unmarshal into a new T, for a text that is likely to be in the one spelling.
func Unmarshal[T any](text []byte) (value T, err error) {
	if !recognise(text, &value) {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// Verbatim reports whether encoding/json is sure to write text unchanged as a json.RawMessage.
func Verbatim(text []byte) bool { return len(text) > 0 && valueLength(text, 0) == len(text) }

var readers sync.Map // reflect.Type -> reader

// recognise fills a zero value, and leaves it zero if it fails.
func recognise[T any](text []byte, value *T) bool {
	t := reflect.TypeFor[T]()
	read, known := readers.Load(t)
	if !known {
		read, _ = readers.LoadOrStore(t, readerOf(t, 0))
	}
	if len(text) > 0 && read.(reader)(text, reflect.ValueOf(value).Elem()) == len(text) {
		return true
	}
	*value = *new(T)
	return false
}
