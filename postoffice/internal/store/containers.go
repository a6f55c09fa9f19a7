package store

import (
	"bytes"
	"iter"

	"github.com/saipost/saipost/envelope"
)

const containerStart = "SENV2\nFROM:"

// StartsAsContainer reports whether data is sealed mail, or a part of some.
func StartsAsContainer(data []byte) bool { return bytes.HasPrefix(data, []byte(containerStart)) }

// ContainersIn yields the containers that lie anywhere in data, by their offsets.
func ContainersIn(data []byte) iter.Seq2[int, envelope.Parsed] {
	return func(yield func(int, envelope.Parsed) bool) {
		for at := 0; ; at++ {
			skipped := bytes.Index(data[at:], []byte(containerStart))
			if skipped < 0 {
				return
			}
			at += skipped
			near := data[at:min(len(data), at+envelope.MaxContainer)]
			_, body, _ := bytes.Cut(near, []byte("\n\n"))
			_, rest, _ := bytes.Cut(body, []byte("\n"))
			parsed, err := envelope.Parse(near[:len(near)-len(rest)])
			if err == nil && !yield(at, parsed) {
				return
			}
		}
	}
}
