// Package refusal is how Saipost says no: a stable code for programs, a
// message that names the cause and a hint that says what to do.
//
// A message never holds a key, a token or a payload.
package refusal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/agnivade/levenshtein"
)

// Code names a kind of refusal. It is an error itself, so that
// errors.Is(err, code) matches any refusal of that kind.
type Code string

func (c Code) Error() string { return string(c) }

// Error is one refusal, in the shape that the API and --json print.
type Error struct {
	Code    Code   `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	Hint    string `json:"hint,omitempty"`
	// RetryAfter, if it is known, is how many seconds a limit will still hold.
	RetryAfter int `json:"retry_after,omitempty"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// WithHint replaces the code's usual hint with one that fits the case.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// Suggesting starts the hint with the names that are nearest to a mistyped one.
func (e *Error) Suggesting(typed string, names []string) *Error {
	distance := make(map[string]int, len(names))
	for _, name := range names {
		distance[name] = levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
	}
	nearest := slices.SortedFunc(maps.Keys(distance), func(a, b string) int {
		return cmp.Or(distance[a]-distance[b], strings.Compare(a, b))
	})
	if len(nearest) == 0 {
		return e
	}
	return e.WithHint("Nearest names: %s. %s", strings.Join(nearest[:min(3, len(nearest))], ", "), e.Hint)
}

// New returns a refusal with the code's usual hint.
func (c Code) New(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...), Hint: catalogue[c].hint}
}

// Status is the HTTP status that the code is answered with.
func (c Code) Status() int {
	if known, ok := catalogue[c]; ok {
		return known.status
	}
	return http.StatusInternalServerError
}

// Temporary reports whether the same request may succeed later.
func (c Code) Temporary() bool {
	return c.Status() == http.StatusServiceUnavailable || c.Status() == http.StatusTooManyRequests
}

// From returns the refusal inside err. Any other error came from the
// operating system and is reported as a storage fault.
func From(err error) *Error {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return DiskFull.New("%v", err)
	}
	return StorageFailed.New("%v", err)
}

// Quote renders a user's value for a message: quoted, inert and short.
func Quote(value string) string {
	const most = 80
	if len(value) > most {
		return fmt.Sprintf("%q...", value[:most])
	}
	return fmt.Sprintf("%q", value)
}

// Codes lists every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(catalogue)) }

type definition struct {
	status int
	hint   string
}

var catalogue = map[Code]definition{}

func define(code Code, status int, hint string) Code {
	catalogue[code] = definition{status, hint}
	return code
}
