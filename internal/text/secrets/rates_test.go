package secrets

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// The rules that let words and code pass must not let much that is random pass with them.
func TestRandomCredentialsAreFound(t *testing.T) {
	settings := []string{
		"DB_PASSWORD=%s", "password: %s", `"password": "%s",`, "API_KEY=%s", "token: %s", "client_secret = '%s'",
		"login(password=%s)", "**Token**: `%s` for staging", "run --password %s now",
	}
	const tries = 500
	source := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name, alphabet string
		length         int
		leastPercent   float64
	}{
		{"letters and digits", alphanumerics, 12, 99},
		{"letters and digits", alphanumerics, 32, 99.9},
		{"hex", "0123456789abcdef", 32, 99.9},
		{"lower case and digits", lowerCase + decimal, 20, 99.5},
		{"base64", alphanumerics + "+/", 40, 99.5},
		{"with symbols", alphanumerics + "!@#$%^&*()-_.?", 16, 97},
	} {
		found := 0
		for _, setting := range settings {
			for range tries {
				value := make([]byte, c.length)
				for i := range value {
					value[i] = c.alphabet[source.IntN(len(c.alphabet))]
				}
				if len(Scan(fmt.Appendf(nil, setting, value))) > 0 {
					found++
				}
			}
		}
		percent := 100 * float64(found) / float64(tries*len(settings))
		t.Logf("%d %s: %.2f%% found", c.length, c.name, percent)
		if percent < c.leastPercent {
			t.Errorf("want %.1f%%", c.leastPercent)
		}
	}
}
