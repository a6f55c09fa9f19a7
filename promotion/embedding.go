package promotion

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/recall"
)

// The content of an embedding is its label, a salt, and the numbers. The label keeps it from being any other
// content, which would be erased with it, and the salt keeps its digest from confirming a guess at an erased text.
const (
	embeddingLabel = "SAIPOST-EMBEDDING-1\x00"
	embeddingSalt  = 16
)

// Embeds says of an embedding which text it stands for, and what made it.
type Embeds struct {
	Text  envelope.Hash `json:"text"` // the entry that has it
	Model recall.Model  `json:"model"`
}

// Embed adds the meaning of an entry's text. It changes nothing about that entry.
func (d *Draft) Embed(text envelope.Hash, meaning recall.Meaning) {
	salt := envelope.NewSecret()
	data := append([]byte(embeddingLabel), salt[:embeddingSalt]...)
	data, _ = binary.Append(data, binary.LittleEndian, meaning.Vector) // a slice of floats cannot fail
	r := Record{Class: Embedding, Content: d.attach(data), Size: len(data), Embeds: &Embeds{text, meaning.Model}}
	d.add(Entry{Record: &r}, "")
}

// VectorIn returns the numbers in the content of an embedding, or none if that is something else.
func VectorIn(content []byte) []float32 {
	rest, labelled := bytes.CutPrefix(content, []byte(embeddingLabel))
	if !labelled || len(rest) < embeddingSalt || len(rest)%4 != 0 {
		return nil
	}
	vector := make([]float32, (len(rest)-embeddingSalt)/4)
	_, _ = binary.Decode(rest[embeddingSalt:], binary.LittleEndian, vector) // it has that many
	return vector
}

func inspectEmbedding(e Entry, contents Contents) error {
	r := *e.Record
	want := Record{Class: Embedding, Content: r.Content, Size: r.Size, Embeds: r.Embeds}
	if r.Embeds == nil || r.Content == none || e.Import != nil || e.Words != none || !reflect.DeepEqual(r, want) {
		return malformed(e, "lacks a member, or has one that its class may not")
	}
	if r.Embeds.Model.Check() != nil {
		return malformed(e, "needs a model with a name, dimensions and a fingerprint")
	}
	data, present := contents.Get(r.Content)
	if !present {
		return nil
	}
	meaning := recall.Meaning{Model: r.Embeds.Model, Vector: VectorIn(data)}
	notFinite := func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }
	if len(data) != r.Size || meaning.Check() != nil || slices.ContainsFunc(meaning.Vector, notFinite) {
		return malformed(e, "does not fit its content")
	}
	return nil
}
