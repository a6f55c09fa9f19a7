package testrig

import (
	"os"
	"strconv"
	"testing"
)

// Long reports whether SAIPOST_TEST_LONG=1 asks for the long version of each fault rig.
func Long() bool { return os.Getenv("SAIPOST_TEST_LONG") == "1" }

// Scale returns quick, or in a long run long.
func Scale[T any](quick, long T) T {
	if Long() {
		return long
	}
	return quick
}

// Seed returns SAIPOST_TEST_SEED, or 1, and says how to run a failed test again.
func Seed(t testing.TB) uint64 {
	t.Helper()
	seed := uint64(1)
	if typed := os.Getenv("SAIPOST_TEST_SEED"); typed != "" {
		var err error
		seed, err = strconv.ParseUint(typed, 10, 64)
		Must(t, err)
	}
	t.Logf("SAIPOST_TEST_SEED=%d", seed)
	return seed
}
