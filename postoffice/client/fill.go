package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/embeddings"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// Filling says how much Fill does. The zero value embeds all that lacks a vector.
type Filling struct {
	Limit int // the most texts to embed; zero means no limit
	// Again also replaces the vectors that the caller may: its own and those of its texts, or as an approver
	// or the operator any.
	Again bool
}

// Filled is what Fill did, and what is left.
type Filled struct {
	Embedded int `json:"embedded"`
	Coverage
}

// Fill embeds the space's claims, decisions and memories, newest first, whoever wrote them. It changes none of them.
// Each batch is committed by itself, so after an error the result counts what was done, and a next call goes on.
func (l Ledger) Fill(ctx context.Context, how Filling) (Filled, error) {
	endpoint, err := embeddings.Load(l.client.Home())
	if err == nil && endpoint == nil {
		err = refusal.BadEmbeddings.New("no embeddings endpoint is named in %s", l.client.Home())
	}
	if err != nil {
		return Filled{}, err
	}
	model, _, err := endpoint.Embed(ctx, embeddings.LongWait)
	if err != nil {
		return Filled{}, err
	}
	q := recall.Unembedded{Model: model}
	backlog, err := l.unembedded(ctx, q)
	if err != nil {
		return Filled{}, err
	}
	f := filler{Ledger: l, endpoint: endpoint, limit: how.Limit, expected: backlog.Count}
	if how.Again {
		q, f.expected = recall.Unembedded{}, 0
	}
	stopped := f.fill(ctx, q)
	left, err := l.unembedded(ctx, recall.Unembedded{Model: model})
	if err != nil {
		left.Count = max(0, backlog.Count-f.embedded)
	}
	return Filled{f.embedded, Coverage{endpoint.URL, model, backlog.Space, left.Count}}, cmp.Or(stopped, err)
}

type unembeddedWatcher struct{}

// OnUnembedded returns a context whose writes call tell, and do not log, when they store a text without the vector
// that the endpoint should have given it. Such a write succeeds.
func OnUnembedded(ctx context.Context, tell func(why *postoffice.Error)) context.Context {
	return context.WithValue(ctx, unembeddedWatcher{}, tell)
}

// embedWritten embeds the texts that a commit has added, if an endpoint is named. It comes after the commit,
// so the endpoint can neither lose a text nor see one that the gate refuses.
func (l Ledger) embedWritten(ctx context.Context, written []ledger.Written) {
	recallable := []recall.Kind{recall.Claim, recall.Decision, recall.Foreclosure, recall.Memory}
	var positions []int64
	for _, w := range written {
		if w.Added && slices.Contains(recallable, recall.Kind(w.Type)) {
			positions = append(positions, w.Position)
		}
	}
	if len(positions) == 0 {
		return
	}
	endpoint, err := embeddings.Load(l.client.Home())
	if endpoint != nil && err == nil {
		f := filler{Ledger: l, endpoint: endpoint, soon: len(positions) == 1, expected: len(positions)}
		err = f.fillNew(ctx, recall.Unembedded{From: slices.Min(positions), Before: slices.Max(positions) + 1})
	}
	if err == nil {
		return
	}
	cause := refusal.From(err)
	why := cause.Code.New("stored without a vector: %s", cause.Message).
		WithHint("Words find it, and `saipost embeddings fill` adds the vector later.")
	if tell, watched := ctx.Value(unembeddedWatcher{}).(func(*postoffice.Error)); watched {
		tell(why)
	} else {
		l.client.log.Warn(why.Message, "hint", why.Hint)
	}
}

// filler embeds one run of texts.
type filler struct {
	Ledger
	endpoint *embeddings.Endpoint
	soon     bool // it waits only as long as for a query
	limit    int
	expected int // texts in all, if that is known

	embedded int
	skipped  error // why the last text that has no vector has none
}

// fillNew is fill for a writer, who is not kept waiting by an endpoint that is stuck.
func (f *filler) fillNew(ctx context.Context, q recall.Unembedded) error {
	if !f.soon {
		if _, _, err := f.client.stall.embedSoon(ctx, f.endpoint); err != nil {
			return err
		}
	}
	return f.fill(ctx, q)
}

func (f *filler) fill(ctx context.Context, q recall.Unembedded) error {
	for f.limit == 0 || f.embedded < f.limit {
		q.Limit = embeddings.Batch
		if f.limit > 0 {
			q.Limit = min(q.Limit, f.limit-f.embedded)
		}
		page, err := f.unembedded(ctx, q)
		if err == nil && len(page.Texts) > 0 {
			err = f.enterVectors(ctx, page.Space, page.Texts)
		}
		if err != nil {
			return err
		}
		progress.Report(ctx, progress.Step{Doing: "Embedding", Done: int64(f.embedded), Total: int64(f.expected)})
		if page.Next == 0 {
			break
		}
		q.Before = page.Next
	}
	return f.skipped
}

// enterVectors commits the vectors of one batch.
func (f *filler) enterVectors(ctx context.Context, space string, texts []recall.Text) error {
	meanings, err := f.meaningsOf(ctx, texts)
	if err != nil || !slices.ContainsFunc(meanings, func(m recall.Meaning) bool { return m.Vector != nil }) {
		return err
	}
	d, err := f.draftIn(ctx, space)
	if err != nil {
		return err
	}
	for i, meaning := range meanings {
		if meaning.Vector != nil {
			d.Embed(texts[i].Entry, meaning)
		}
	}
	written, err := f.submit(ctx, d)
	for _, w := range written {
		if w.Added && w.Type == string(promotion.Embedding) {
			f.embedded++
		}
	}
	return err
}

// meaningsOf returns one for each text. That of a text which the model does not take has no vector.
func (f *filler) meaningsOf(ctx context.Context, texts []recall.Text) (meanings []recall.Meaning, err error) {
	var words []string
	for _, text := range texts {
		words = append(words, text.Words)
	}
	var model recall.Model
	var vectors [][]float32
	if f.soon {
		model, vectors, err = f.client.stall.embedSoon(ctx, f.endpoint, words...)
	} else {
		model, vectors, err = f.endpoint.Embed(ctx, embeddings.LongWait, words...)
	}
	if errors.Is(err, embeddings.ErrInput) && !f.soon {
		return f.meaningsApart(ctx, texts, err)
	}
	for i, vector := range vectors {
		meanings = append(meanings, recall.Meaning{Model: model, Vector: vector})
		if vector == nil {
			f.skip(texts[i], "the model gave it a vector of zeros")
		}
	}
	return meanings, err
}

// meaningsApart finds the texts for which a batch was refused, so that they keep no other from its vector.
func (f *filler) meaningsApart(ctx context.Context, texts []recall.Text, cause error) ([]recall.Meaning, error) {
	if _, _, err := f.endpoint.Embed(ctx, embeddings.LongWait); err != nil {
		return nil, err // it refuses anything
	}
	if len(texts) == 1 {
		f.skip(texts[0], refusal.From(cause).Message)
		return []recall.Meaning{{}}, nil
	}
	first, err := f.meaningsOf(ctx, texts[:len(texts)/2])
	if err != nil {
		return nil, err
	}
	second, err := f.meaningsOf(ctx, texts[len(texts)/2:])
	return append(first, second...), err
}

func (f *filler) skip(text recall.Text, why string) {
	f.skipped = refusal.EmbeddingsFailed.New("entry %s has no vector: %s", text.Entry.Short(), why).
		WithHint("Its words still find it. The endpoint's log may say what is wrong with its text.")
}
