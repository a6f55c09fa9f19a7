package recall

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/shape"
)

const (
	maxModelName = 200
	// maxDrift is how many bits of two fingerprints of one model may differ. Other hardware or another
	// quantisation moves a few, and another model about half of the 64.
	maxDrift = 10
)

// Model says what made a vector. Only vectors of the same model are compared.
type Model struct {
	Name       string `json:"name"`
	Dimensions int    `json:"dimensions"`
	// Fingerprint is 16 hex digits that come from the model's vector of a fixed sentence.
	// It tells apart two models that were served under one name.
	Fingerprint string `json:"fingerprint"`
}

// CheckModelName refuses a name that an entry could not hold.
func CheckModelName(name string) error {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) }
	if name == "" || len(name) > maxModelName || !utf8.ValidString(name) || strings.ContainsFunc(name, unfit) {
		return refusal.BadQuery.New("the name of a model is 1 to %d bytes of printable text", maxModelName).
			WithHint("Give the name that the endpoint knows it by.")
	}
	return nil
}

// Check refuses a model that lacks a member, or has one in another spelling.
func (m Model) Check() error {
	_, err := strconv.ParseUint(m.Fingerprint, 16, 64)
	spelt := err == nil && len(m.Fingerprint) == 16 && m.Fingerprint == strings.ToLower(m.Fingerprint)
	if !spelt || m.Dimensions < 1 || m.Dimensions > shape.MaxDimensions {
		return refusal.BadQuery.New("a model has 1 to %d dimensions, and a fingerprint of 16 hex digits",
			shape.MaxDimensions)
	}
	return CheckModelName(m.Name)
}

// Same reports whether the vectors of two models can be compared.
func (m Model) Same(other Model) bool {
	mine, _ := strconv.ParseUint(m.Fingerprint, 16, 64) // Check refuses what fails here
	theirs, _ := strconv.ParseUint(other.Fingerprint, 16, 64)
	return m.Name == other.Name && m.Dimensions == other.Dimensions && bits.OnesCount64(mine^theirs) <= maxDrift
}

// Meaning is what a model made of a text.
type Meaning struct {
	Model  Model     `json:"model"`
	Vector []float32 `json:"vector"`
}

// Check refuses a vector that is not its model's length, or has no direction. Having no meaning is fine.
func (m *Meaning) Check() error {
	if m == nil {
		return nil
	}
	if err := m.Model.Check(); err != nil {
		return err
	}
	if len(m.Vector) != m.Model.Dimensions {
		return refusal.BadQuery.New("the vector has %d numbers, and its model %d", len(m.Vector), m.Model.Dimensions)
	}
	return shape.Vector(m.Vector)
}

// Nearness says how a hit's meaning compares with the query's.
type Nearness struct {
	Similarity float64 `json:"similarity"` // the cosine, whose scale is the model's own
	// Only says that the words of the query did not find the hit, so it may be about something else.
	Only bool `json:"only"`
	// EmbeddedBy is the seat that supplied the vector, unless that is the one that signed the text, or the operator.
	EmbeddedBy string `json:"embedded_by,omitempty"`
}

// Unembedded asks for the texts that lack a vector of a model, newest first.
type Unembedded struct {
	Model  Model `json:"model,omitzero"`   // the zero one means every text, whatever vectors it has
	From   int64 `json:"from,omitempty"`   // a position in the log
	Before int64 `json:"before,omitempty"` // another; zero means its end
	Limit  int   `json:"limit,omitempty"`  // zero counts them, and lists none
}

// Backlog is the answer to Unembedded. It has only what recall serves, and imports that wait for their release.
type Backlog struct {
	Space string `json:"space"`
	Texts []Text `json:"texts"`
	// Count is that of Texts or, if no limit was given, of all. Past 2,000 it takes in denied ones too.
	Count int   `json:"count"`
	Next  int64 `json:"next,omitempty"` // the Before of the next page, if there may be one
}

// Text is the current words of an item, and the entry that has them.
type Text struct {
	Entry envelope.Hash `json:"entry"`
	Words string        `json:"words"`
}
