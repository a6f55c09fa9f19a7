// Package modelrig is an OpenAI-compatible embeddings endpoint on loopback, with a toy model.
package modelrig

import (
	"encoding/json"
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
)

// Dimensions is the length of every vector.
const Dimensions = 256

// synonyms is all that the model knows. Any other word means only itself.
var synonyms = map[string]string{
	"automobile": "car", "vehicle": "car", "physician": "doctor", "storage": "disk", "exhausted": "full",
	"hound": "dog", "deploy": "ship", "release": "ship",
}

// Server answers at /v1/embeddings.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	weights  string
	override func(w http.ResponseWriter, r *http.Request, inputs []string) (answered bool)
	heard    []string
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/embeddings", s.answer)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

// Load serves another model of the same length, under whatever name is asked for.
func (s *Server) Load(weights string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.weights = weights
}

// Override lets a function answer first. Nil ends that.
func (s *Server) Override(f func(w http.ResponseWriter, r *http.Request, inputs []string) (answered bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.override = f
}

// Heard counts the inputs so far that had some text.
func (s *Server) Heard(text string) (times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, input := range s.heard {
		if strings.Contains(input, text) {
			times++
		}
	}
	return times
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.Model == "" || slices.Contains(request.Input, "") {
		http.Error(w, "invalid input", http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.heard = append(s.heard, request.Input...)
	weights, override := s.weights, s.override
	s.mu.Unlock()
	if override != nil && override(w, r, request.Input) {
		return
	}
	type item struct {
		Index     int       `json:"index"`
		Embedding []float32 `json:"embedding"`
	}
	var answer struct {
		Data []item `json:"data"`
	}
	for i, text := range slices.Backward(request.Input) { // only the index gives the order
		answer.Data = append(answer.Data, item{i, vector(weights, text)})
	}
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

// vector counts the words of a text, and like a real model makes little of digits.
func vector(weights, text string) []float32 {
	counts := make([]float32, Dimensions)
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if same, known := synonyms[word]; known {
			word = same
		}
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(weights + word)) // it never fails
		counts[hash.Sum32()>>8%Dimensions]++
	}
	return counts
}
