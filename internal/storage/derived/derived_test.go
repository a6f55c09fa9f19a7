package derived

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"pgregory.net/rapid"
)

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
	const entries, page = 400, 4096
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
