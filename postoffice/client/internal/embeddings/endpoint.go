package embeddings

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// Batch is the most texts of one request. With the probe they are 32, which some servers set as their limit.
	Batch = 31
	// LongWait is how long a batch may take, or a model to load.
	LongWait = 2 * time.Minute
	// maxAnswerPerText has room for the longest vector, indented.
	maxAnswerPerText = 256 << 10

	// probe goes with every request, and its vector gives the model's fingerprint. A name is not enough:
	// llama.cpp answers to any with the model that it has loaded.
	probe = "A lighthouse keeper counts the ships that pass before dawn."
)

// cuts are the bytes of a text that are sent, at each try. llama.cpp refuses an input of more tokens
// than its batch, which is 512 by default, and the last is below that in any script.
var cuts = []int{2000, 1000, 400}

// The causes that callers tell apart. Each comes wrapped together with a refusal.
var (
	ErrSlow  = errors.New("no answer in time")
	ErrInput = errors.New("a text may be at fault")
)

// client follows no redirect, so texts and the key go only where the user said.
var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Endpoint is a model at a URL.
type Endpoint struct {
	URL   string
	Model string
	Wait  time.Duration // for one query or one new text
	key   string
}

// Embed returns the model that answered within a time, and the vector of each text, of which there are at most Batch.
// A text that the model gives no direction has none. What looks like a credential is not sent.
func (e *Endpoint) Embed(ctx context.Context, wait time.Duration, texts ...string) (recall.Model, [][]float32, error) {
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	vectors, err := e.askShortening(bounded, texts)
	if err != nil && ctx.Err() != nil {
		return recall.Model{}, nil, ctx.Err()
	}
	if err != nil && bounded.Err() != nil {
		return recall.Model{}, nil, errors.Join(e.failed("did not answer within %v", wait), ErrSlow)
	}
	if err != nil {
		return recall.Model{}, nil, err
	}
	probed := vectors[len(texts)]
	model := recall.Model{Name: modelName(e.Model), Dimensions: len(probed), Fingerprint: fingerprint(probed)}
	if model.Check() != nil {
		return recall.Model{}, nil, e.failed("gave vectors of %d numbers, which the ledger does not take", len(probed))
	}
	for i, vector := range vectors {
		if !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 }) {
			vectors[i] = nil
		}
	}
	return model, vectors[:len(texts)], nil
}

// askShortening returns the vectors of the texts, and then that of the probe.
func (e *Endpoint) askShortening(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	var inputs, refused []string
	for _, text := range texts {
		data := []byte(text)
		inputs = append(inputs, string(secrets.Redact(data, secrets.Scan(data))))
	}
	inputs = append(inputs, probe)
	for _, most := range cuts {
		for i, text := range inputs {
			inputs[i] = strings.ToValidUTF8(text[:min(len(text), most)], "")
		}
		if slices.Equal(inputs, refused) {
			continue
		}
		vectors, err = e.ask(ctx, inputs)
		if !errors.Is(err, ErrInput) {
			break
		}
		refused = slices.Clone(inputs)
	}
	return vectors, err
}

// failed is never given the endpoint's own words, which may repeat the key or a text, or speak to a model.
func (e *Endpoint) failed(format string, args ...any) *refusal.Error {
	return refusal.EmbeddingsFailed.New("the embeddings endpoint %s %s", e.URL, fmt.Sprintf(format, args...))
}

func (e *Endpoint) ask(ctx context.Context, inputs []string) ([][]float32, error) {
	body, _ := json.Marshal(struct { // strings cannot fail
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{e.Model, inputs})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return nil, e.failed("is no URL that can be asked")
	}
	request.Header.Set("Content-Type", "application/json")
	if e.key != "" {
		request.Header.Set("Authorization", "Bearer "+e.key)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, e.unreached(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, e.refused(response.StatusCode)
	}
	vectors, sound := vectorsIn(io.LimitReader(response.Body, int64(len(inputs))*maxAnswerPerText), len(inputs))
	if !sound {
		return nil, e.failed("did not answer with one vector for each text").
			WithHint("Name an OpenAI-compatible endpoint, and a model that is made for embeddings.")
	}
	return vectors, nil
}

func (e *Endpoint) unreached(cause error) error {
	if failure, is := errors.AsType[*net.OpError](cause); is {
		return e.failed("cannot be reached: %v", failure.Err)
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](cause); is {
		return e.failed("has a certificate that this machine does not trust")
	}
	return e.failed("broke off, or speaks another protocol").WithHint("Check the port, and http:// or https://.")
}

func (e *Endpoint) refused(status int) error {
	failure := e.failed("answered %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return failure.WithHint("Give its key in %s, or with `saipost embeddings use --key-file`.", keyVariable)
	case http.StatusNotFound:
		return failure.WithHint("Check the URL and the model's name. Ollama needs `ollama pull MODEL` first.")
	case http.StatusNotImplemented:
		return failure.WithHint("Use a model that is made for embeddings. Start llama-server with --embeddings.")
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusInternalServerError:
		return errors.Join(failure.WithHint("Its own log says why. Check that the model makes embeddings."), ErrInput)
	}
	if status/100 == 3 {
		return failure.WithHint("Redirects are not followed. Name the final URL with `saipost embeddings use`.")
	}
	return failure
}

// vectorsIn reads an answer that has so many vectors of one length, and puts them in the order of the inputs.
func vectorsIn(answer io.Reader, count int) (vectors [][]float32, sound bool) {
	var list struct {
		Data []struct {
			Index     *int      `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if json.NewDecoder(answer).Decode(&list) != nil || len(list.Data) != count {
		return nil, false
	}
	vectors = make([][]float32, count)
	for i, item := range list.Data {
		if item.Index != nil {
			i = *item.Index
		}
		alike := len(item.Embedding) > 0 && len(item.Embedding) == len(list.Data[0].Embedding)
		if i < 0 || i >= count || vectors[i] != nil || !alike {
			return nil, false
		}
		vectors[i] = item.Embedding
	}
	return vectors, true
}

// fingerprint says on which side of 64 fixed planes a vector lies, so near vectors differ in few bits.
func fingerprint(vector []float32) string {
	var sums [64]float64
	for i, x := range vector {
		hash := sha256.Sum256([]byte(strconv.Itoa(i)))
		signs := binary.BigEndian.Uint64(hash[:])
		for plane := range sums {
			sums[plane] += float64(x) * (2*float64(signs>>plane&1) - 1)
		}
	}
	var sides uint64
	for plane, sum := range sums {
		if sum > 0 {
			sides |= 1 << plane
		}
	}
	return fmt.Sprintf("%016x", sides)
}
