package derived

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"pgregory.net/rapid"
)

func TestTheIndexAnswersAsAMapDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	rapid.Check(t, func(t *rapid.T) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		x, err := Create(path, "test")
		must(err)
		defer func() { must(x.Close()) }()
		model := map[Key]string{}
		keys := rapid.Map(rapid.StringMatching(`[abc]{1,3}`), func(s string) Key { return Key(s) })
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				put, deleted, fails := keys.Draw(t, "put"), keys.Draw(t, "deleted"), rapid.Bool().Draw(t, "fails")
				value := rapid.String().Draw(t, "value")
				must(x.Write(func(b *Batch) error {
					_ = b.Try(func() error {
						b.Put(put, []byte(value))
						b.Delete(deleted)
						if fails {
							return errors.New("taken back")
						}
						model[put] = value
						delete(model, deleted)
						return nil
					})
					return nil
				}))
			},
			"start a flush": func(*rapid.T) { must(x.StartFlush([]byte("cover"))) },
			"flush":         func(*rapid.T) { must(x.Flush([]byte("cover"))) },
			"": func(t *rapid.T) {
				prefix, from := keys.Draw(t, "prefix")[:1], keys.Draw(t, "from")
				var got, want []string
				for _, key := range slices.Sorted(maps.Keys(model)) {
					if strings.HasPrefix(string(key), string(prefix)) && key >= from {
						want = append(want, string(key)+"="+model[key])
					}
				}
				value, found := model[from]
				want = append(want, fmt.Sprint(value, found))
				must(x.Read(func(v *View) error {
					for key, value := range v.Range(prefix, from) {
						got = append(got, string(key)+"="+string(value))
					}
					value, found := v.Get(from)
					got = append(got, fmt.Sprint(string(value), found))
					return nil
				}))
				if !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
			},
		})
	})
}

func TestDamageIsAnErrorAndNeverAWrongAnswer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	x, err := Create(path, "test")
	testrig.Must(t, err)
	testrig.Must(t, x.Write(func(b *Batch) error {
		for i := range int64(2000) {
			b.Put(Key("t").Int(i), fmt.Appendf(nil, "value %d;", i))
		}
		return nil
	}))
	testrig.Must(t, errors.Join(x.Flush(nil), x.Close()))
	whole := testrig.Read(t, path)
	for name, damaged := range map[string][]byte{
		"a changed value": bytes.Replace(whole, []byte("value 1234;"), []byte("value 4321;"), 1),
		"a cut file":      whole[:5*4096],
		"not a database":  bytes.Repeat([]byte("junk"), 8192),
	} {
		testrig.Write(t, path, damaged)
		x, err := Open(path, "test")
		if err == nil {
			err = x.Read(func(v *View) error { v.Digest(); return nil })
			_ = x.Close()
		}
		testrig.Equal(t, name+" is damage", errors.Is(err, ErrDamaged), true)
	}
}

// The start of each page says how many entries it has and where, which no checksum covers.
func TestAFlipInThePagesStructureHidesNoEntry(t *testing.T) {
	const entries, page = 300, 4096
	path := filepath.Join(t.TempDir(), "index.db")
	x, err := Create(path, "test")
	testrig.Must(t, err)
	testrig.Must(t, x.Write(func(b *Batch) error {
		for i := range int64(entries) {
			b.Put(Key("t").Int(i), []byte("a value of some length"))
		}
		return nil
	}))
	testrig.Must(t, errors.Join(x.Flush([]byte("cover")), x.Close()))
	whole, noticed := bytes.TrimRight(testrig.Read(t, path), "\x00"), 0
	whole = append(whole, make([]byte, page-len(whole)%page)...)
	for at := range whole {
		for bit := 0; bit < 8 && at%page < testrig.Scale(12, 128); bit += testrig.Scale(3, 1) {
			whole[at] ^= 1 << bit
			testrig.Write(t, path, whole)
			whole[at] ^= 1 << bit
			ranged, found, cover := 0, 0, []byte(nil)
			if x, err = Open(path, "test"); err == nil {
				cover, _ = x.Cover()
				err = x.Read(func(v *View) error {
					for range v.Range("t", "") {
						ranged++
					}
					for i := range int64(entries) {
						if _, ok := v.Get(Key("t").Int(i)); ok {
							found++
						}
					}
					return nil
				})
				_ = x.Close()
			}
			if errors.Is(err, ErrDamaged) {
				noticed++
			} else if err != nil || cover != nil && (ranged != entries || found != entries) { // with no cover it is rebuilt
				t.Fatalf("bit %d of byte %d: ranged over %d, found %d, %v", bit, at, ranged, found, err)
			}
		}
	}
	testrig.Equal(t, "some flips are noticed", noticed > 0, true)
}

func TestKeysSortAsTheirNumbersAndRecordsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, text := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b"), rapid.String().Draw(t, "text")
		if _, back := Key("t").Int(a).CutInt(); back != a || (a < b) != (Key("t").Int(a) < Key("t").Int(b)) {
			t.Fatalf("%d and %d sort or read back wrongly", a, b)
		}
		f := Fields(Record(nil).Int(a).Text(text).Time(time.Time{}))
		if f.Int() != a || f.Text() != text || !f.Time().IsZero() || f.Int() != 0 {
			t.Fatal("the record reads back wrongly")
		}
	})
}
