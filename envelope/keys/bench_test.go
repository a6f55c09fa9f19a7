package keys

import "testing"

func BenchmarkStretch(b *testing.B) {
	for b.Loop() {
		newStretch().derive(phrase)
	}
}
