package testrig

import (
	"errors"
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
)

// Accepted reports whether a parser took its input. It stops the test on an error
// that is not a refusal with a code, a message and a hint.
func Accepted(t testing.TB, err error) bool {
	t.Helper()
	var refused *refusal.Error
	if err != nil && (!errors.As(err, &refused) || refused.Code == "" || refused.Message == "" || refused.Hint == "") {
		t.Fatalf("not a refusal with a code, a message and a hint: %v", err)
	}
	return err == nil
}

// Edit returns a copy of sample with put in the place of up to cut bytes. Any at is a place in it.
func Edit(sample []byte, at, cut uint16, put []byte) []byte {
	from := int(at) % (len(sample) + 1)
	return slices.Concat(sample[:from], put, sample[min(from+int(cut), len(sample)):])
}
