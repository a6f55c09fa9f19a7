package client

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/postoffice/client/internal/embeddings"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/recall"
)

// Embeddings names an OpenAI-compatible endpoint, which is sent the texts of claims, decisions, memories and queries.
type Embeddings struct {
	URL   string // with or without /v1 or /v1/embeddings
	Model string
	// KeyFile holds the API key. Without one the key is that of SAIPOST_EMBEDDINGS_KEY, if any.
	KeyFile   string
	AllowHTTP bool          // to a host that is not this machine
	Timeout   time.Duration // for a query or a new text; zero means 5 seconds
}

// Coverage is the endpoint in use, and how much of a space it has yet to embed.
type Coverage struct {
	URL     string       `json:"url"`
	Model   recall.Model `json:"model"`
	Space   string       `json:"space"`
	Lacking int          `json:"lacking"`
}

// UseEmbeddings tries an endpoint, and names it for every client of the same Home, even one that runs already.
func (c *Client) UseEmbeddings(ctx context.Context, e Embeddings) (model recall.Model, err error) {
	settings := embeddings.Settings{URL: e.URL, Model: e.Model, AllowHTTP: e.AllowHTTP}
	if e.Timeout != 0 {
		settings.Timeout = e.Timeout.String()
	}
	if e.KeyFile != "" {
		settings.KeyFile, err = filepath.Abs(e.KeyFile)
	}
	if err != nil {
		return model, err
	}
	if _, err := os.Stat(c.Home()); err != nil {
		return model, refusal.NoOffice.New("there is no office or seat in %s", c.Home())
	}
	endpoint, err := settings.Endpoint()
	if err != nil {
		return model, err
	}
	model, _, err = endpoint.Embed(ctx, embeddings.LongWait)
	if err != nil {
		return model, err
	}
	settings.URL = endpoint.URL
	return model, settings.Save(c.home.FS(), c.Home())
}

// StopEmbeddings leaves the clients of the Home to words alone. The vectors stay in the ledger.
func (c *Client) StopEmbeddings() error { return embeddings.Remove(c.home.FS(), c.Home()) }

// Coverage asks the endpoint which model it serves, and the office what lacks a vector of that in each of the
// seat's spaces, or for the operator in every seat's. It is empty if no endpoint is named.
func (c *Client) Coverage(ctx context.Context) (coverage []Coverage, err error) {
	endpoint, err := embeddings.Load(c.Home())
	if endpoint == nil || err != nil {
		return nil, err
	}
	model, _, err := endpoint.Embed(ctx, endpoint.Wait)
	if err != nil {
		return nil, err
	}
	seats, err := c.Seats(ctx)
	if err != nil {
		return nil, err
	}
	spaces := []string{roster.MainSpace}
	for _, seat := range seats {
		if c.seat == "" || strings.EqualFold(c.seat, seat.Name) {
			spaces = append(spaces, seat.Spaces...)
		}
	}
	slices.Sort(spaces)
	for _, space := range slices.Compact(spaces) {
		backlog, err := c.Ledger(space).unembedded(ctx, recall.Unembedded{Model: model})
		if err != nil {
			return nil, err
		}
		coverage = append(coverage, Coverage{endpoint.URL, model, space, backlog.Count})
	}
	return coverage, nil
}

func (l Ledger) unembedded(ctx context.Context, q recall.Unembedded) (recall.Backlog, error) {
	return call(ctx, l.client, op.ListUnembedded, op.Unembedded{InSpace: l.in(), Unembedded: q})
}

// recallFused searches by meaning too if it can, and if it should have but could not, says why.
func (l Ledger) recallFused(ctx context.Context, q recall.Query) (recall.Result, error) {
	q, whyNot := l.client.withMeaning(ctx, q)
	result, err := witnessed(ctx, l, op.RecallItems, op.Recall{InSpace: l.in(), Purposed: l.purpose, Query: q})
	if err == nil && q.Meaning != nil && result.Compared == 0 && result.Gate == "" {
		whyNot = refusal.EmbeddingsFailed.New("no item has a vector of the model served as %s", q.Meaning.Model.Name).
			WithHint("`saipost embeddings fill` embeds what the space has.")
	}
	result.WordsOnly = whyNot
	return result, err
}

// withMeaning gives a query by words its meaning, if an endpoint is named. If that fails, it says why.
func (c *Client) withMeaning(ctx context.Context, q recall.Query) (_ recall.Query, whyNot *refusal.Error) {
	settled, err := q.Settled()
	byWords := settled.Text != "" && q.ID == "" && len(q.Vector) == 0 && q.Meaning == nil
	if err != nil || !byWords || q.WordsOnly {
		return q, nil //nolint:nilerr // the office refuses a bad query
	}
	endpoint, err := embeddings.Load(c.Home())
	if err != nil {
		return q, refusal.From(err)
	}
	if endpoint == nil {
		return q, nil
	}
	if len(secrets.Scan([]byte(q.Text))) > 0 {
		return q, refusal.SecretFound.New("the query looks like a credential, so it was not sent to the model").
			WithHint("Ask without it.")
	}
	model, vectors, err := c.stall.embedSoon(ctx, endpoint, settled.Text)
	if err != nil {
		return q, refusal.From(err)
	}
	if vectors[0] == nil {
		return q, refusal.EmbeddingsFailed.New("the model gave the query a vector of zeros").
			WithHint("Try other words.")
	}
	q.Meaning = &recall.Meaning{Model: model, Vector: vectors[0]}
	return q, nil
}

// stallFor is how long a client leaves alone an endpoint that did not answer in time.
const stallFor = 30 * time.Second

// stall is the last time that an endpoint was too slow, so that a client which lives on does not wait at every call.
type stall struct {
	mu       sync.Mutex
	endpoint embeddings.Endpoint
	until    time.Time
	cause    error
}

// embedSoon is Embed for a caller that has something better to do than wait.
func (s *stall) embedSoon(
	ctx context.Context, endpoint *embeddings.Endpoint, texts ...string,
) (recall.Model, [][]float32, error) {
	s.mu.Lock()
	stalled, cause := s.endpoint == *endpoint && time.Now().Before(s.until), s.cause
	s.mu.Unlock()
	if stalled {
		return recall.Model{}, nil, cause
	}
	model, vectors, err := endpoint.Embed(ctx, endpoint.Wait, texts...)
	if errors.Is(err, embeddings.ErrSlow) {
		s.mu.Lock()
		s.endpoint, s.until, s.cause = *endpoint, time.Now().Add(stallFor), err
		s.mu.Unlock()
	}
	return model, vectors, err
}
