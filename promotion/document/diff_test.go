package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/document"
)

func TestADiffShowsEveryChange(t *testing.T) {
	testrig.Equal(t, "equal texts", document.Diff("a", "b", "x", "x"), "")
	for _, c := range []struct{ from, to, want string }{
		{"x\n", "y\n", "-x\n+y\n"},
		{"x\r\n", "y\r\n", "-x\r\n+y\r\n"},
		{"x\n", "x\r\n", "-x\n+x␍\n"},
		{"x\n", "x", "-x\n+x\n\\ No newline at end of file\n"},
		{"x\n", bom + "x\n", "-x\n+<BOM>x\n"},
	} {
		testrig.Equal(t, "diff", document.Diff("a", "b", c.from, c.to), "--- a\n+++ b\n@@ -1,1 +1,1 @@\n"+c.want)
	}
}

func BenchmarkDiffOfTheLargestTexts(b *testing.B) {
	var up, down strings.Builder
	for n := range document.MaxText / 7 {
		fmt.Fprintf(&up, "%06d\n", n)
		fmt.Fprintf(&down, "%06d\n", document.MaxText/7-n)
	}
	for name, texts := range map[string][2]string{
		"reversed": {up.String(), down.String()},
		"repeated": {strings.Repeat("a\nb\n", document.MaxText/4), strings.Repeat("b\nc\n", document.MaxText/4)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				document.Diff("a", "b", texts[0], texts[1])
			}
		})
	}
}
