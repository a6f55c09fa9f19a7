package derived

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type model map[Key]string

var someKey = rapid.Map(rapid.StringMatching(`[abc]{1,3}`), func(s string) Key { return Key(s) })

// change writes or deletes a key and up to hundreds that start with it, so that chunks fill, divide and empty.
func (m model) change(t *rapid.T, b *Batch) {
	key, count, step := someKey.Draw(t, "key"), rapid.IntRange(0, 300).Draw(t, "count"), rapid.IntRange(1, 3).Draw(t, "step")
	value := strings.Repeat(rapid.String().Draw(t, "value"), rapid.SampledFrom([]int{1, 1, 1, 100}).Draw(t, "times"))
	deleted := rapid.Bool().Draw(t, "deleted")
	for i, k := 0, key; i <= count; i, k = i+step, key+Key(fmt.Sprint(i)) {
		if deleted {
			b.Delete(k)
			delete(m, k)
		} else {
			b.Put(k, []byte(value))
			m[k] = value
		}
	}
}

func (m model) checkGet(t *rapid.T, v *View, key Key) {
	want, there := m[key]
	if got, found := v.Get(key); string(got) != want || found != there {
		t.Fatalf("at %q got %.20q, %v; want %.20q, %v", key, got, found, want, there)
	}
}

func (m model) checkRange(t *rapid.T, v *View) {
	prefix, from := someKey.Draw(t, "prefix")[:1], someKey.Draw(t, "from")
	if rapid.Bool().Draw(t, "from the start") {
		from = ""
	}
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(key Key) bool { return key[:1] != prefix || key < from })
	var got []Key
	for key, value := range v.Range(prefix, from) {
		if got = append(got, key); string(value) != m[key] {
			t.Fatalf("ranged over %.20q at %q, want %.20q", value, key, m[key])
		}
		m.checkGet(t, v, key)
		m.checkGet(t, v, key+"5")
	}
	if !slices.Equal(got, want) {
		t.Fatalf("ranged over %q, want %q", got, want)
	}
}

// try changes and reads a batch, and may have it all taken back.
func (m model) try(t *rapid.T, b *Batch) model {
	tried := maps.Clone(m)
	err := b.Try(func() error {
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"change", "change", "get", "range", "fail"}), 1, 4).Draw(t, "steps") {
			switch step {
			case "change":
				tried.change(t, b)
			case "get":
				tried.checkGet(t, b.View, someKey.Draw(t, "key"))
			case "range":
				tried.checkRange(t, b.View)
			default:
				return errors.New("taken back")
			}
		}
		return nil
	})
	if err != nil {
		return m
	}
	return tried
}

func TestTheIndexAnswersAsAMapDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	rapid.Check(t, func(t *rapid.T) {
		var raised func() // rapid ends a case by a panic, which must not pass for damage
		must := func(err error) {
			if raised != nil {
				raised()
			} else if err != nil {
				t.Fatal(err)
			}
		}
		keep := func() {
			if cause := recover(); cause != nil {
				raised = func() { raised = nil; panic(cause) }
			}
		}
		x, err := Create(path, "test")
		must(err)
		defer func() { must(x.Close()) }()
		m := model{}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				must(x.Write(func(b *Batch) (err error) {
					defer keep()
					err = errors.New("cut short")
					m = m.try(t, b).try(t, b)
					return nil
				}))
			},
			"start a flush": func(*rapid.T) { must(x.StartFlush([]byte("cover"))) },
			"flush":         func(*rapid.T) { must(x.Flush([]byte("cover"))) },
			"": func(t *rapid.T) {
				must(x.Read(func(v *View) error {
					defer keep()
					m.checkRange(t, v)
					m.checkGet(t, v, someKey.Draw(t, "key"))
					return nil
				}))
			},
		})
	})
}
