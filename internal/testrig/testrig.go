// Package testrig holds what the tests of several packages share.
package testrig

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
)

// Missing skips a test that needs something this machine lacks, or fails it under SAIPOST_TEST_ALL=1.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("SAIPOST_TEST_ALL") == "1" {
		t.Fatalf("SAIPOST_TEST_ALL=1, but this test needs %s", what)
	}
	t.Skipf("needs %s", what)
}

// startDir is the folder of the package under test, before any test has left it.
var startDir, _ = os.Getwd()

// Repository returns the path of a file of this repository.
func Repository(name string) string {
	dir := startDir
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, name)
}

// Vector reads one file of the test vectors that other implementations wrote.
func Vector(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Repository("../shared/vectors/" + name))
	if errors.Is(err, os.ErrNotExist) {
		Missing(t, "../shared/vectors/"+name)
	}
	Must(t, err)
	return data
}

// Decode reads one JSON value.
func Decode[T any](t testing.TB, data []byte) (value T) {
	t.Helper()
	Must(t, json.Unmarshal(data, &value))
	return value
}

// Lines reads one JSON value a line, and demands at least one.
func Lines[T any](t testing.TB, data []byte) (values []T) {
	t.Helper()
	for line := range bytes.Lines(data) {
		values = append(values, Decode[T](t, line))
	}
	if len(values) == 0 {
		t.Fatal("no cases")
	}
	return values
}

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Refused stops the test unless err is a refusal with the code, a message and a hint.
func Refused(t testing.TB, err error, code refusal.Code) {
	t.Helper()
	var refused *refusal.Error
	if !errors.As(err, &refused) || refused.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	if refused.Message == "" || refused.Hint == "" {
		t.Fatalf("%s lacks a message or a hint: %+v", code, refused)
	}
}

// Equal stops the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Read returns the bytes of a file.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

// Write gives a file these bytes.
func Write(t testing.TB, path string, data []byte) {
	t.Helper()
	Must(t, os.WriteFile(path, data, 0o600))
}

// FilesHolding returns the plain files under dir that contain needle.
func FilesHolding(t testing.TB, dir string, needle []byte) (paths []string) {
	t.Helper()
	Must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(Read(t, path), needle) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
