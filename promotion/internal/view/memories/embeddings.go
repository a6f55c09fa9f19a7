package memories

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/recall"
)

// These tables of the search file follow the log apart from the rest, so a recall by words pays nothing for them.
// Their positions are negated.
const (
	meaningCoverTable derived.Key = "~c" // space -> how far it is taken in
	currentTextTable  derived.Key = "~t" // space, position
	// space, the model's name and dimensions, the positions of the text and of its embedding ->
	// the fingerprint, the seat and the id of its key, a vector of length 1
	embeddingTable derived.Key = "~e"
)

// exactBacklog is how many texts a count judges. Any more are counted without a look at their denials.
const exactBacklog = 2000

// embeds admits an embedding. Any member may give a text the vector that it lacks. One that stands is replaced
// only by its own seat, the text's, an approver or the operator.
func (g gate) embeds() (*index.Entry, error) {
	embeds := g.E.Record.Embeds
	text, found := g.ByID(embeds.Text)
	if !found {
		return nil, refusal.UnknownEntry.New("the space %s has no entry %s", g.Name, embeds.Text.Short())
	}
	_, searched := g.s.searched(text)
	switch {
	case !searched || text.TextContent() == envelope.Hash{}:
		return nil, refusal.NotAllowed.New("only the text of a claim, a decision or a memory is embedded")
	case g.Has(g.Naming(g.E.Record.Content)):
		return nil, refusal.BadEntry.New("another entry has the content of this embedding")
	case g.Erased(text.TextContent()):
		return &text, nil
	case g.E.Seat == "" || g.E.Seat == text.Seat || g.Approver(g.E.Seat):
		return nil, nil
	}
	var standing *index.Entry
	for e := range g.Entries(g.Embeddings(text.TextContent())) {
		if e.Record.Embeds.Model.Same(embeds.Model) && g.Stands(e) && !g.Erased(e.Record.Content) {
			standing = &e
		}
	}
	if standing != nil && standing.Seat == g.E.Seat {
		return nil, nil
	}
	return standing, nil
}

// meanings is the tables of one space's embeddings.
type meanings struct {
	*derived.View
	r *index.Reader
}

// useMeanings calls read with tables that cover r's snapshot of its space.
func (x *Search) useMeanings(r *index.Reader, read func(meanings)) error {
	take := func(b *derived.Batch, entries []index.Entry) {
		for _, e := range entries {
			meanings{b.View, r}.take(b, e)
		}
	}
	feed := index.Feed{List: r.Everything(), Cover: meaningCoverTable.Name(r.Name), Take: take}
	return x.Use(r, feed, func(v *derived.View) { read(meanings{v, r}) })
}

func (m meanings) texts() derived.Key { return currentTextTable.Name(m.r.Name) }

func (m meanings) vectorsOf(model recall.Model) derived.Key {
	return embeddingTable.Name(m.r.Name).Name(model.Name).Int(int64(model.Dimensions))
}

// rowOf returns the key of an embedding, and the text that it is of.
func (m meanings) rowOf(embedding index.Entry) (derived.Key, index.Entry) {
	text, _ := m.r.ByID(embedding.Record.Embeds.Text)
	return m.vectorsOf(embedding.Record.Embeds.Model).Int(-text.Position).Int(-embedding.Position), text
}

// take enters the next entry of the space.
func (m meanings) take(b *derived.Batch, e index.Entry) {
	var dropped []index.Entry
	replaced, searched := space{m.r.Space}.searched(e)
	if searched {
		b.Put(m.texts().Int(-e.Position), nil)
	}
	switch {
	case replaced != nil:
		b.Delete(m.texts().Int(-replaced.Position))
		dropped = m.r.All(m.r.Embeddings(replaced.TextContent()))
	case e.Does(promotion.Withdraw) && m.r.TargetOf(e.Entry).Is(promotion.Embedding):
		dropped = append(dropped, m.r.TargetOf(e.Entry))
	case e.Is(promotion.Embedding):
		m.takeEmbedding(b, e)
	}
	for _, embedding := range dropped {
		key, _ := m.rowOf(embedding)
		b.Delete(key)
	}
}

func (m meanings) takeEmbedding(b *derived.Batch, e index.Entry) {
	key, text := m.rowOf(e)
	if _, current := m.Get(m.texts().Int(-text.Position)); !current {
		return
	}
	content, held := m.r.Content(e.Record.Content)
	if !held {
		m.r.Err = nil // a damaged vector is one that is lacking, and hides no text
		return
	}
	keyID := e.Key.ID()
	row := derived.Record(nil).Text(e.Record.Embeds.Model.Fingerprint).Text(e.Seat).Raw(keyID[:])
	row, _ = binary.Append(row, binary.LittleEndian, unit(promotion.VectorIn(content))) // floats cannot fail
	b.Put(key, row)
}

// storedVector is the embedding that counts for a text.
type storedVector struct {
	seat    string
	numbers []byte
}

func (v storedVector) at(i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(v.numbers[4*i:]))
}

// vectors yields the position of each text that has a vector of the model, with its newest such vector.
// The newest text is first, and a zero before means the end of the log.
func (m meanings) vectors(model recall.Model, from, before int64) iter.Seq2[int64, storedVector] {
	return func(yield func(int64, storedVector) bool) {
		list, last := m.vectorsOf(model), int64(-1)
		for key, value := range m.Range(list, list.Int(1-cmp.Or(before, math.MaxInt64))) {
			key, _ = key.CutInt()
			_, negated := key.CutInt()
			if -negated < from {
				return
			}
			row, made := derived.Fields(value), model
			made.Fingerprint = row.Text()
			seat := row.Text()
			keyID := envelope.Hash(row.Raw(len(envelope.Hash{})))
			if -negated == last || !made.Same(model) || m.r.Seats.Seat(seat).CheckUnrevoked(keyID) != nil {
				continue
			}
			last = -negated
			if !yield(last, storedVector{seat, row}) {
				return
			}
		}
	}
}

// lacking yields the positions of the current texts that have no vector of the model, newest first.
func (m meanings) lacking(q recall.Unembedded) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		nextEmbedded, stop := iter.Pull2(m.vectors(q.Model, q.From, q.Before))
		defer stop()
		embedded, _, more := nextEmbedded()
		for key := range m.Range(m.texts(), m.texts().Int(1-cmp.Or(q.Before, math.MaxInt64))) {
			_, negated := key.CutInt()
			position := -negated
			for more && embedded > position {
				embedded, _, more = nextEmbedded()
			}
			has := more && embedded == position
			if position < q.From || !has && !yield(position) {
				return
			}
		}
	}
}

// Unembedded lists or counts the texts that lack a vector.
func (x *Search) Unembedded(r *index.Reader, q recall.Unembedded, now time.Time) (backlog recall.Backlog, err error) {
	err = x.useMeanings(r, func(m meanings) {
		backlog = recall.Backlog{Space: r.Name, Texts: []recall.Text{}}
		read := r.BytesRead
		for position := range m.lacking(q) {
			if q.Limit == 0 && backlog.Count >= exactBacklog {
				backlog.Count++
				continue
			}
			text, wanted := readerOf(r).embeddable(r.At(position), now)
			if !wanted {
				continue
			}
			backlog.Count++
			if q.Limit == 0 {
				continue
			}
			backlog.Texts = append(backlog.Texts, text)
			if backlog.Count == q.Limit || r.BytesRead-read > pageBytes {
				backlog.Next = position
				return
			}
		}
	})
	return backlog, err
}

// embeddable returns the words of an entry, if a model should read them. What recall denies is not sent to one.
func (m reader) embeddable(e index.Entry, now time.Time) (recall.Text, bool) {
	item := m.item(m.s.firstOf(e))
	words := item.Text
	if e.Is(promotion.Decision) {
		words += "\n" + decisions.Considered(m.r, e)
	}
	damaged := m.r.Err != nil
	m.r.Err = nil // recall names it
	denial := recall.Query{}.Deny(item, now)
	wanted := !damaged && item.Text != "" && (denial == "" || denial == recall.Unreleased)
	return recall.Text{Entry: e.ID, Words: words}, wanted
}

// embeddingsOf returns those of some records, of which several may have one text.
func (m reader) embeddingsOf(records []index.Entry) []index.Entry {
	texts := slices.Compact(index.Map(records, index.Entry.TextContent))
	return m.r.All(index.Map(texts, m.r.Embeddings)...)
}
