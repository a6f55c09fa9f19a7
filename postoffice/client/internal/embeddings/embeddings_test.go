package embeddings

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/modelrig"
)

func TestURLsAsPeopleTypeThem(t *testing.T) {
	const local = "http://localhost:11434/v1/embeddings"
	for typed, want := range map[string]string{
		"localhost:11434":                       local,
		" HTTP://LocalHost:11434/ \n":           local, //nolint:gocritic // as it is pasted
		"http://localhost:11434/v1":             local,
		"http://localhost:11434/v1/":            local,
		"http://localhost:11434/v1/embeddings/": local,
		"http://localhost:11434/api/embed":      local,
		"[::1]:8080":                            "http://[::1]:8080/v1/embeddings",
		"models.example":                        "https://models.example/v1/embeddings",
		"https://models.example/api/v1":         "https://models.example/api/v1/embeddings",
		"https://models.example/v1beta/openai/": "https://models.example/v1beta/openai/embeddings",
		"https://models.example/ollama":         "https://models.example/ollama/v1/embeddings",

		"": "", "ftp://localhost": "", "http://models.example": "", "http://localhost.example": "",
		"https://me:hunter2@models.example": "", "https://models.example?key=hunter2": "",
	} {
		got, err := fullURL(typed, false)
		testrig.Equal(t, typed, got, want)
		if want == "" && (!errors.Is(err, refusal.BadEmbeddings) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%q: %v", typed, err)
		}
	}
	got, _ := fullURL("http://models.example", true)
	testrig.Equal(t, "when allowed", got, "http://models.example/v1/embeddings")
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	home := t.TempDir()
	write := func(name, text string) { testrig.Must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600)) }
	write("key", "\ufeffhunter2\r\n\r\n")
	write(fileName, "\ufeff\r\nURL = 'localhost:1'\r\nmodel = 'Toy'\r\nkey_file = 'key'\r\ntimeout = '2 S'\r\n")
	e, err := Load(home)
	testrig.Must(t, err)
	testrig.Equal(t, "endpoint", *e, Endpoint{"http://localhost:1/v1/embeddings", "Toy", 2 * time.Second, "hunter2"})
	for _, text := range []string{
		"key = 'hunter2'", "hunter2", "url = 'localhost'", "url = 'localhost'\nmodel = 'm'\nkey_file = 'hunter2'",
		"url = 'localhost'\nmodel = 'm'\ntimeout = '1h'",
	} {
		write(fileName, text)
		_, err := Load(home)
		testrig.Refused(t, err, refusal.BadEmbeddings)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func start(t *testing.T) (*modelrig.Server, *Endpoint) {
	t.Setenv(keyVariable, "hunter2")
	server := modelrig.Start(t)
	e, err := Settings{URL: server.URL, Model: "Toy:latest"}.Endpoint()
	testrig.Must(t, err)
	return server, e
}

func TestBadAnswersAreRefusedInOurOwnWords(t *testing.T) {
	server, e := start(t)
	elsewhere := modelrig.Start(t)
	says := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	long := "[1" + strings.Repeat(",1", 5000) + "]"
	for name, answer := range map[string]http.HandlerFunc{
		"a page":      says("<html>hunter2</html>"),
		"too few":     says(`{"data":[{"embedding":[1]}]}`),
		"one twice":   says(`{"data":[{"index":0,"embedding":[1]},{"index":0,"embedding":[1]}]}`),
		"no such":     says(`{"data":[{"index":-1,"embedding":[1]},{"index":2,"embedding":[1]}]}`),
		"two lengths": says(`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`),
		"empty":       says(`{"data":[{"embedding":[]},{"embedding":[]}]}`),
		"not finite":  says(`{"data":[{"embedding":[1e99]},{"embedding":[1]}]}`),
		"too long":    says(fmt.Sprintf(`{"data":[{"embedding":%s},{"embedding":%[1]s}]}`, long)),
		"too large":   says(strings.Repeat(" ", 1<<20) + `{"data":[{"embedding":[1]},{"embedding":[1]}]}`),
		"an echo": func(w http.ResponseWriter, r *http.Request) {
			testrig.Equal(t, "key", r.Header.Get("Authorization"), "Bearer hunter2")
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		},
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+"/v1/embeddings", http.StatusTemporaryRedirect)
		},
	} {
		server.Override(func(w http.ResponseWriter, r *http.Request, _ []string) bool {
			answer(w, r)
			return true
		})
		_, _, err := e.Embed(t.Context(), LongWait, "a text")
		if !errors.Is(err, refusal.EmbeddingsFailed) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", name, err)
		}
	}
	testrig.Equal(t, "texts that followed the redirect", elsewhere.Heard(""), 0)
}

func TestLongTextIsShortenedUntilItIsTaken(t *testing.T) {
	server, e := start(t)
	server.Override(func(w http.ResponseWriter, _ *http.Request, inputs []string) bool {
		if len(inputs[0]) > 512 {
			http.Error(w, "input is too large to process", http.StatusInternalServerError)
		}
		return len(inputs[0]) > 512
	})
	model, vectors, err := e.Embed(t.Context(), LongWait, strings.Repeat("日本語 ", 900), "1234")
	testrig.Must(t, err)
	testrig.Equal(t, "name", model.Name, "toy")
	testrig.Equal(t, "numbers", len(vectors[0]), modelrig.Dimensions)
	testrig.Equal(t, "numbers of a text with no direction", len(vectors[1]), 0)
}

func TestFingerprintOutlastsNoiseAndNotAnotherModel(t *testing.T) {
	server, e := start(t)
	model, vectors, err := e.Embed(t.Context(), LongWait, probe)
	testrig.Must(t, err)
	for i := range vectors[0] {
		vectors[0][i] += float32(i%3-1) * 0.02
	}
	noisy := model
	noisy.Fingerprint = fingerprint(vectors[0])
	testrig.Equal(t, "with noise", model.Same(noisy), true)
	server.Load("other")
	other, _, err := e.Embed(t.Context(), LongWait)
	testrig.Must(t, err)
	testrig.Equal(t, "another", model.Same(other), false)
}
