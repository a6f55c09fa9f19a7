// Package credential gets an endpoint's secret from the one source that the user chose. Neither source backs up the other.
package credential

import (
	"os"
	"strings"

	"github.com/saipost/saipost/bench/lab/internal/fault"
)

const maxSecret = 2048 // bytes: Windows keeps no more than 2,560

// Secret is safe to print or encode: only Reveal gives its value. The zero Secret is none.
type Secret struct {
	Origin Origin
	value  func() string // which no formatter can look into
}

// Origin says where a secret came from, and is safe to record.
type Origin struct {
	Source  string `json:"source"`
	Handle  string `json:"handle,omitempty"` // or the variable's name
	Backend string `json:"backend,omitempty"`
}

// None is for an endpoint that asks for no secret.
func None() Secret { return Secret{Origin: Origin{Source: "none"}} }

// FromVariable reads one environment variable. An error leaves its name out, as a secret may have been given in its place.
func FromVariable(name string) (Secret, error) {
	typed, set := os.LookupEnv(name)
	if !set {
		return Secret{}, fault.NotProvisioned.New("the variable that --secret-env names is not set").WithHint("Export it, and give its name, without a $.")
	}
	return newSecret(typed, Origin{Source: "variable", Handle: name, Backend: "environment"})
}

func newSecret(typed string, origin Origin) (Secret, error) {
	value := strings.TrimSpace(strings.TrimPrefix(typed, "\ufeff"))
	switch {
	case value == "":
		return Secret{}, fault.BadSecret.New("the secret is empty")
	case len(value) > maxSecret:
		return Secret{}, fault.BadSecret.New("the secret is over %d bytes", maxSecret)
	case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }):
		return Secret{}, fault.BadSecret.New("the secret holds a space, or a character that is not printable ASCII")
	}
	return Secret{origin, func() string { return value }}, nil
}

// Reveal returns the value, which is empty for no secret.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return s.value()
}

// Hide takes the value out of text that an endpoint wrote. It passes over the short
// stand-ins that local servers take, such as "none", which may well be words of an answer.
func (s Secret) Hide(text string) string {
	const shortest = 12
	if len(s.Reveal()) < shortest {
		return text
	}
	return strings.ReplaceAll(text, s.Reveal(), "[secret]")
}
