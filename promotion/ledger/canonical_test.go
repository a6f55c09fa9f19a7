package ledger

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// spelling is a line of spec/vectors/canonical.jsonl.
type spelling struct {
	Type, Why string
	Value     *string
	Text      string
	Canonical bool
}

// checkSpelling reads the text, and writes the value that parse makes or else the one that was read.
func checkSpelling[T any](t *testing.T, s spelling, parse func(string) T) {
	value, ok := exactjson.Decode[T]([]byte(s.Text))
	if ok != s.Canonical {
		t.Errorf("%s: %s is canonical: %v", s.Why, s.Text, ok)
	}
	if s.Value != nil {
		value = parse(*s.Value)
	} else if !ok {
		return
	}
	if text, err := exactjson.Encode(value); string(text) != s.Text {
		t.Errorf("%s: wrote %s, %v; want %s", s.Why, text, err, s.Text)
	}
}

func TestTheVectorsOfCanonicalJSON(t *testing.T) {
	file, err := os.ReadFile(testrig.Repository("spec/vectors/canonical.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	unhex := func(digits string) []byte {
		data, _ := hex.DecodeString(digits)
		return data
	}
	number := func(digits string, base int) int64 {
		n, _ := strconv.ParseUint(digits, base, 64)
		return int64(n)
	}
	for text := range bytes.Lines(file) {
		var s spelling
		if err := json.Unmarshal(text, &s); err != nil {
			t.Fatal(err)
		}
		switch s.Type {
		case "string":
			checkSpelling(t, s, func(v string) string { return string(unhex(v)) })
		case "bytes":
			checkSpelling(t, s, unhex)
		case "binary64":
			checkSpelling(t, s, func(v string) float64 { return math.Float64frombits(uint64(number(v, 16))) })
		case "binary32":
			checkSpelling(t, s, func(v string) float32 { return math.Float32frombits(uint32(number(v, 16))) })
		case "time":
			checkSpelling(t, s, func(v string) time.Time { return time.Unix(0, number(v, 10)).UTC() })
		case "integer":
			checkSpelling[int64](t, s, nil)
		case "link":
			checkSpelling[promotion.Link](t, s, nil)
		case "prose":
			checkSpelling[promotion.Prose](t, s, nil)
		case "line":
			checkSpelling[line](t, s, nil)
		default:
			t.Errorf("unknown type %q", s.Type)
		}
	}
}

// fill gives random values to about three in four of v's parts, with pieces of text as its strings.
func fill(v reflect.Value, random *rand.Rand, text string) {
	if !v.CanSet() || random.IntN(4) == 0 {
		return
	}
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		zone := time.FixedZone("", (random.IntN(5)-2)*19800)
		v.Set(reflect.ValueOf(time.Unix(random.Int64N(1<<37), random.Int64N(1000)*1e6).In(zone)))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		raw, _ := json.Marshal([]string{text})
		v.SetBytes(raw)
	case v.CanInt():
		v.SetInt(int64(random.Uint64()) >> random.IntN(64))
	case v.CanUint():
		v.SetUint(random.Uint64())
	case v.CanFloat():
		v.SetFloat(random.NormFloat64() * math.Pow10(random.IntN(80)-45))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(text[random.IntN(len(text)+1):])
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random, text)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), random, text)
		}
	case v.Kind() == reflect.Slice:
		n := random.IntN(3)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		fallthrough
	default:
		for i := range v.Len() {
			fill(v.Index(i), random, text)
		}
	}
}

func spelledAsByEncodingJSON[T any](t *testing.T, random *rand.Rand, text string) {
	var value, read T
	fill(reflect.ValueOf(&value).Elem(), random, text)
	want, errWant := json.Marshal(value)
	got, err := exactjson.Encode(value)
	if (err == nil) != (errWant == nil) || !bytes.Equal(got, want) {
		t.Fatalf("%T is written as\n%s, %v; want\n%s, %v", value, got, err, want, errWant)
	}
	err = json.Unmarshal(want, &read)
	again, _ := json.Marshal(read)
	decoded, ok := exactjson.Decode[T](want)
	if ok != (err == nil && bytes.Equal(again, want)) || ok && !reflect.DeepEqual(decoded, read) {
		t.Fatalf("%s is read as %+v, %v; want %+v, %v", want, decoded, ok, read, err)
	}
}

// The first releases wrote and judged these with encoding/json, and their logs must verify for ever.
func FuzzSignedFormsAreSpelledAsByEncodingJSON(f *testing.F) {
	for seed := range uint64(50) {
		f.Add(seed, "a <b> & \"c\"\\\x00\b\n\x7f/")
		f.Add(seed, "é\u2028\ufffd\xff😀")
	}
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		random := rand.New(rand.NewPCG(seed, 0))
		spelledAsByEncodingJSON[promotion.Entry](t, random, text)
		spelledAsByEncodingJSON[promotion.Prose](t, random, text)
		spelledAsByEncodingJSON[promotion.Words](t, random, text)
		spelledAsByEncodingJSON[index.Leaf](t, random, text)
		spelledAsByEncodingJSON[receipt](t, random, text)
		spelledAsByEncodingJSON[header](t, random, text)
		spelledAsByEncodingJSON[line](t, random, text)
	})
}
