package api

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func TestAPanicIsAnsweredAsAnInternalError(t *testing.T) {
	logged := testrig.DefaultLog(t)
	a := &API{office: newRig(t).handler.(*API).office, log: slog.Default()}
	handler := a.serve(handle(op.NameOffice, func(*request, op.None) (op.Office, error) { panic("a payload") }))
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	testrig.Equal(t, "status", w.Code, http.StatusInternalServerError)
	testrig.Refused(t, testrig.Decode[op.Refusal](t, w.Body.Bytes()).Error, refusal.Internal)
	testrig.Equal(t, "the stack is logged", strings.Contains(logged(), "panic_test.go"), true)
	testrig.Equal(t, "the value is told", strings.Contains(logged()+w.Body.String(), "a payload"), false)
}
