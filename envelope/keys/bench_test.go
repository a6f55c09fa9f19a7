package keys

import "testing"

func BenchmarkStretch(b *testing.B) {
	for b.Loop() {
		newKDF().derive(phrase)
	}
}
