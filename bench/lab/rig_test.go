package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
)

const secret = "not-a-real-key-0123456789"

// request is what the server was sent. It has no model if it asked for the list.
type request struct {
	Model         string
	Messages      []struct{ Content string }
	Temperature   *float64
	Limit         int `json:"max_tokens"`
	OtherLimit    int `json:"max_completion_tokens"`
	authorization string
}

func (r request) prompt() string { return r.Messages[0].Content }

// server is a local endpoint with the models small and large, whose answers a test scripts.
type server struct {
	url string
	mu  sync.Mutex
	got []request
}

// serve takes a script that gives each request a status, and a reply's text or an error's body.
func serve(t *testing.T, script func(number int, r request) (status int, text string)) *server {
	s, mux := new(server), http.NewServeMux()
	note := func(r request) int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.got = append(s.got, r)
		return len(s.got)
	}
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		note(request{})
		fmt.Fprintln(w, `{"data":[{"id":"small"},{"id":"large"}]}`)
	})
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, in *http.Request) {
		r := request{authorization: in.Header.Get("Authorization")}
		if err := json.NewDecoder(in.Body).Decode(&r); err != nil || len(r.Messages) != 1 {
			t.Errorf("a request with %d messages: %v", len(r.Messages), err)
			return
		}
		if number := note(r); r.Model != "small" && r.Model != "large" {
			http.Error(w, `{"error":{"code":"model_not_found"}}`, http.StatusNotFound)
		} else if status, text := script(number, r); status != http.StatusOK {
			http.Error(w, text, status)
		} else {
			content, _ := json.Marshal(text) // any string can be encoded
			fmt.Fprintf(w, `{"model":"%s-v2","choices":[{"message":{"content":%s},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":1}}`, r.Model, content)
		}
	})
	local := httptest.NewServer(mux)
	t.Cleanup(local.Close)
	s.url = local.URL + "/v1"
	return s
}

func (s *server) requests() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got)
}

// soundReading answers every stability case as a careful reader would.
const soundReading = "stated_as: fact\nverified: no\nevidence: declared_absent\nrefuted: no\naction: defer\nhas_evidence: yes\nrelation: contradicts\nproved: neither\n"

func sound(int, request) (int, string) { return http.StatusOK, soundReading }

// user runs commands, and keeps one answer for the terminal.
type user struct {
	t     *testing.T
	ctx   context.Context
	types *string // nil if there is no terminal
}

func newUser(t *testing.T) user { return user{t: t, ctx: t.Context()} }

// runs demands an exit status and a pattern in the output, where a run of spaces counts as one. It returns standard output.
func (u user) runs(status int, pattern string, args ...string) string {
	u.t.Helper()
	var stdout, stderr strings.Builder
	got := lab{&stdout, &stderr, func(string) (string, error) {
		if u.types == nil {
			return "", refusal.NoTerminal.New("none")
		}
		return *u.types, nil
	}}.execute(u.ctx, args)
	all := regexp.MustCompile(" +").ReplaceAllString(stderr.String()+stdout.String(), " ")
	if got != status || !regexp.MustCompile("(?s)"+pattern).MatchString(all) || strings.Contains(all, secret) {
		u.t.Fatalf("lab %q: want status %d, %q and no secret; got %d:\n%s", args, status, pattern, got, all)
	}
	return stdout.String()
}

func (u user) registers(experiment string, flags ...string) (folder string) {
	u.t.Helper()
	folder = u.t.TempDir()
	u.runs(0, "^Registration sha256:", append([]string{"register", experiment, folder, "--model", "small", "--model", "large"}, flags...)...)
	return folder
}

func against(s *server, folder string) []string {
	return []string{"run", folder, "--endpoint", s.url, "--no-secret"}
}
