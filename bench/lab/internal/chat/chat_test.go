package chat

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/bench/lab/internal/credential"
	"github.com/saipost/saipost/bench/lab/internal/fault"
	"github.com/saipost/saipost/internal/testrig"
)

const key = "a_key_of_plain_letters"

func TestAnAddressIsReadAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"HTTPS://Models.example/v1/":                 "https://models.example/v1",
		"https://models.example/v1/chat/completions": "https://models.example/v1",
		"http://[::1]:8080":                          "http://[::1]:8080",
		"http://LOCALHOST:1/v1":                      "http://localhost:1/v1",
	} {
		address, err := ParseAddress(" "+typed+"\r\n", true)
		testrig.Must(t, err)
		testrig.Equal(t, typed, address.String(), want)
	}
	for _, typed := range []string{
		key, "localhost:8080/v1", "ftp://models.example", "https://", "http://models.example/v1", "http://localhost.example/v1",
		"https://me:" + key + "@models.example", "https://models.example?key=" + key, "https://models.example/" + strings.Repeat("x", maxURL),
	} {
		_, err := ParseAddress(typed, true)
		testrig.Refused(t, err, fault.BadEndpoint.Code)
		testrig.Equal(t, "quotes the key", strings.Contains(err.Error(), key), false)
	}
	_, err := ParseAddress("http://models.example/v1", false)
	testrig.Must(t, err)
}

func completed(t *testing.T, timeout time.Duration, handler http.HandlerFunc) (Reply, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	t.Setenv("LAB_KEY", key)
	secret, err := credential.FromVariable("LAB_KEY")
	testrig.Must(t, err)
	address, err := ParseAddress(server.URL, true)
	testrig.Must(t, err)
	return Endpoint{address, secret, timeout}.Complete(t.Context(), Request{Model: "m", Prompt: "hello"})
}

func TestEachFailureHasItsCodeAndNoSecret(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   fault.Kind
	}{
		{401, `{"error":{"message":"wrong key ` + key[:12] + `***","code":"` + key + `"}}`, fault.SecretRejected},
		{404, "no such page", fault.CallRefused},
		{429, `{"error":"slow down"}`, fault.EndpointBusy},
		{503, "", fault.EndpointBusy},
		{307, "", fault.BadEndpoint},
		{200, "<html>" + key, fault.BadReply},
		{200, `{"choices":[]}`, fault.BadReply},
		{200, `{"choices":[{"message":{"content":"` + strings.Repeat("x", maxReply) + `"}}]}`, fault.BadReply},
	} {
		_, err := completed(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/chat/completions" {
				t.Errorf("a redirect was followed to %s", r.URL)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprintln(w, c.body)
		})
		testrig.Refused(t, err, c.want.Code)
		testrig.Equal(t, err.Error()+" quotes the key", strings.Contains(err.Error(), key[:12]), false)
		testrig.Equal(t, "asks for the other limit", errors.Is(err, ErrOtherLimit), false)
	}
}

func TestASilentEndpointIsGivenUp(t *testing.T) {
	_, err := completed(t, 20*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		_ = r.Body.Close() // so that the server notices the client going
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	testrig.Refused(t, err, fault.Unreachable.Code)
}

func TestContentComesInThreeForms(t *testing.T) {
	for content, want := range map[string]string{
		`"your key is ` + key + `"`: "your key is [secret]",
		`null`:                      "",
		`[{"type":"thinking","text":"hm"},{"type":"text","text":"a"},{"type":"text","text":"b"}]`: "ab",
	} {
		reply, err := completed(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"choices":[{"message":{"content":%s}}]}`, content)
		})
		testrig.Must(t, err)
		testrig.Equal(t, content, reply.Text, want)
	}
}
