package crash

import (
	"net/http"

	"github.com/saipost/saipost/internal/refusal"
)

// Handler answers a request whose handler panics with INTERNAL_ERROR, in plain text.
// Left to itself, net/http would log the panic's value and hang up.
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := Guard(func() error {
			next.ServeHTTP(w, r)
			return nil
		})
		if err != nil {
			http.Error(w, err.Error(), refusal.Internal.Status())
		}
	})
}
