package spill

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/testrig"
)

func firstFew(b *derived.Batch, prefix, from derived.Key) (few []string) {
	for key, value := range b.Range(prefix, from) {
		if few = append(few, fmt.Sprintf("%x %d", key, len(value))); len(few) == 5 {
			break
		}
	}
	return few
}

func TestTheTablesAnswerAsAnIndexDoes(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(testrig.Seed(t), 1)), t.TempDir()
	table := func() derived.Key { // keys differ before, at and past the end of a slot's head, and in trailing zeros
		return derived.Key("t" + strings.Repeat("\x00", []int{0, 1, 22, 23, 24, 40}[random.IntN(6)]))
	}
	key := func() derived.Key {
		return table().Int(random.Int64N(2000)) + derived.Key(make([]byte, random.IntN(3)))
	}
	testrig.Must(t, derived.Scratch().Write(func(want *derived.Batch) error {
		return Use(dir, func(got *derived.Batch) error {
			for i := range 40_000 {
				k, value := key(), bytes.Repeat([]byte{byte(i)}, random.IntN(3)*random.IntN(1000))
				if i%10_000 == 0 {
					value = bytes.Repeat([]byte{1}, growBy*i/30_000)
				}
				for _, b := range []*derived.Batch{want, got} {
					b.Put(k, value)
					b.Put(derived.Key("log").Int(int64(i)), nil)
					b.Delete(derived.Key("log").Int(int64(i/200*100 + i%200)))
				}
				if k = key(); i%3 == 0 {
					want.Delete(k)
					got.Delete(k)
				}
				a, inWant := want.Get(k)
				b, inGot := got.Get(k)
				testrig.Equal(t, "a value", inWant == inGot && bytes.Equal(a, b), true)
				prefix := []derived.Key{table(), k[:len(k)-3], k, "log"}[i%4]
				if i%5 == 0 {
					testrig.Equal(t, "a range", fmt.Sprint(firstFew(got, prefix, k)), fmt.Sprint(firstFew(want, prefix, k)))
				}
			}
			testrig.Equal(t, "everything", got.Digest(), want.Digest())
			files, err := os.ReadDir(dir)
			testrig.Equal(t, "files with a name", len(files), 0)
			return err
		})
	}))
}

func fill(b *derived.Batch, size int) {
	value := make([]byte, 1<<10)
	for i := range size >> 10 {
		b.Put(derived.Key("t").Int(int64(i)), value)
	}
}

func TestWhatOutgrowsMemoryGoesToAFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no file here")
	}
	testrig.Must(t, Use(t.TempDir(), func(b *derived.Batch) error {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		fill(b, 4*inMemory)
		runtime.GC()
		runtime.ReadMemStats(&after)
		testrig.Equal(t, "the heap stays small", after.HeapAlloc < before.HeapAlloc+2*inMemory, true)
		return nil
	}))
	missing := filepath.Join(t.TempDir(), "missing")
	testrig.Must(t, Use(missing, func(b *derived.Batch) error { fill(b, inMemory/2); return nil }))
	testrig.Refused(t, Use(missing, func(b *derived.Batch) error { fill(b, inMemory); return nil }), refusal.StorageFailed)
}
