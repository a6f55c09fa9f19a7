package exactjson

import (
	"bytes"
	"slices"
	"testing"
)

func TestEightBytesAtOnceAreJudgedAsOneByOne(t *testing.T) {
	for at := range 10 {
		text := bytes.Repeat([]byte("a"), 11)
		for pair := range 1 << 16 { // a carry or a borrow reaches the next byte
			text[at], text[at+1] = byte(pair), byte(pair>>8)
			want := slices.IndexFunc(append(text, 0), func(c byte) bool { return c > '~' || escapeOf(rune(c)) != "" })
			if got := plainEnd(text, 0); got != want {
				t.Fatalf("%q is plain up to %d, not %d", text, want, got)
			}
		}
	}
}
