package erasure

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

func TestWhatHoldsAText(t *testing.T) {
	for _, c := range []struct {
		erased, other string
		held          bool
	}{
		{"The door code is 4711", "the DOOR  code\r\nis: 4711!", true},
		{"The door code is 4711", `{"text":"Hello\nThe door code is 4711\n"}`, true},
		{"The door code is 4711", "The door code is 47110", false},
		{"The door code is 4711", "The door code was 4711", false},
		{"keep the queue < 10", `keep the queue \u003c 10`, true},
		{"keep the queue < 10", "keep the queue > 10", false},
		{"Zoë lives on Rue Étroite", "so ZOE\u0308 lives on rue étroite", true},
		{"金庫の番号は七", "あの金庫の番号は七です", true},
		{"hunter2", "try hunter2 there", true},
		{"tests pass", "Tests pass.", true},
		{"tests pass", "no tests pass here", false},
		{"Deployed", "we deployed it", false},
		{"The build is green.", "merge when the build is green", false},
		{"The build is green.", "the build is green", true},
		{"The build is Zoë's.", "I hear the build is Zoë's", true},
		{"we can ship it when the build is green", "so we can ship it when the build is green", true},
		{"a a a b", "a a a a a b", true},
		{"---", "---", false},
	} {
		var text Text
		text.addWhole(c.erased)
		testrig.Equal(t, c.erased+" in "+c.other, holds(text.finder(), said{main: c.other}), c.held)
	}
}

// Offices hold bars that nothing can make again, so this value may never change.
func TestBarsKeepTheirValues(t *testing.T) {
	var text Text
	text.addWhole("Zoë's door code is > 4711, 金庫")
	barsOf := func(seed byte, space string) string {
		bar := text.Bars(envelope.NewSigningKey(envelope.Secret{seed}), space, "alice")[0].Passages[0]
		return fmt.Sprintf("%d %d %x", bar.Start, bar.Words, bar.Tag)
	}
	testrig.Equal(t, "the bar", barsOf(1, "main"), "24042 9 ab5b0af847719e7fab32b32deb4a1f03")
	testrig.Equal(t, "under another key", barsOf(2, "main") == barsOf(1, "main"), false)
	testrig.Equal(t, "in another space", barsOf(1, "other") == barsOf(1, "main"), false)
}

func FuzzATextIsFoundBetweenOthers(f *testing.F) {
	f.Add("before", "the text itself", "after")
	f.Add("\\", "n\\u00e9\xff 金", "\u0301")
	f.Fuzz(func(t *testing.T, before, text, after string) {
		p, finder := passageOf(text, false), newMatcher[bool](newKey(nil))
		finder.seek(p, true)
		found := false
		for m := range finder.in(strings.Join([]string{before, text, after}, "\n")) {
			found = found || m.from > len(before) && m.to <= len(before)+1+len(text) && m.extent >= wholeLines
		}
		testrig.Equal(t, "found", found, p.words > 0)
	})
}

func BenchmarkSearchingALog(b *testing.B) {
	var text Text
	text.addWhole("the door code is 4711")
	log := strings.Repeat("12:00:01 INFO the worker took job 17 from the queue\n", 20_000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		holds(text.finder(), said{main: log})
	}
}
