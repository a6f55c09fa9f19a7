package recall

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/jsonsize"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// Schema names the form of a Snapshot.
const Schema = "saipost-recall 1"

// Snapshot is what was sound at one time, newest first.
type Snapshot struct {
	Schema string    `json:"schema"`
	Space  string    `json:"space"`
	At     time.Time `json:"at"`
	Items  []Item    `json:"items"`
}

// maxForeign is the most memories in one import: as many entries as one write has.
const maxForeign = 100_000

// Foreign is a memory to import.
type Foreign struct {
	Origin  envelope.Hash // the same whenever it is imported again
	ID      string        // in its file, if it has one; it stands for the memory from then on
	Text    string
	Class   string
	Vector  []float32
	Expires time.Time
	From    Origin // its IDs are those that it had before ID
	Links   Links

	// A refusal uses these.
	Place   int    // among the memories of a JSON file, from 1
	Secrets string // what looks like a credential in it, by the lines of a Markdown file
}

// Links names other memories by the ids that they are, or were, imported with.
type Links struct {
	ContradictedBy IDs `json:"contradicted_by"`
	SupersededBy   IDs `json:"superseded_by"`
	Supersedes     IDs `json:"supersedes"`
	Sources        IDs `json:"sources"`
	Related        IDs `json:"related"`
}

// IDs is a list of ids, or one alone.
type IDs []string

// UnmarshalJSON passes over what is no id, as another system may mean something else by the member's name.
func (ids *IDs) UnmarshalJSON(data []byte) error {
	var values []json.RawMessage
	if json.Unmarshal(data, &values) != nil {
		values = []json.RawMessage{data}
	}
	for _, value := range values {
		if id := idOf(value); id != "" {
			*ids = append(*ids, id)
		}
	}
	return nil
}

// idOf reads a string or a number, and returns nothing for any other value.
func idOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	var number json.Number
	_ = json.Unmarshal(value, &number) // it stays empty otherwise
	return number.String()
}

type foreignJSON struct {
	ID          json.RawMessage `json:"id"`
	SourceID    json.RawMessage `json:"source_id"`
	Text        string          `json:"text"`
	Payload     json.RawMessage `json:"payload"`
	Class       string          `json:"class"`
	MemoryClass string          `json:"memory_class"`
	Kind        Kind            `json:"kind"`
	Vector      []float32       `json:"vector"`
	Expires     time.Time       `json:"expires_at"`
	From        json.RawMessage `json:"origin"`
	UnderReview bool            `json:"under_review"`
	Status      string          `json:"status"`
	Links
}

// caveats puts into words what counted against an item where it was, since the other side may not come along.
func (o foreignJSON) caveats() string {
	var words []string
	if kind := map[Kind]string{Claim: cmp.Or(o.Class, "claim"), Decision: "decision", Foreclosure: "ruled out"}[o.Kind]; kind != "" {
		words = append(words, kind)
	}
	if slices.Contains([]string{"disputed", "contradicted", "Refuted"}, o.Status) || len(o.ContradictedBy) > 0 {
		words = append(words, "was contested")
	}
	if o.UnderReview {
		words = append(words, "was under review")
	}
	return strings.Join(words, ", ")
}

// ReadForeign reads a Snapshot, or objects in JSON lines or an array. It returns them oldest first.
// It counts before it decodes, and keeps only what is a memory, as an object of two bytes decodes to hundreds.
func ReadForeign(data []byte) (memories []Foreign, err error) {
	objects, err := splitForeign(data)
	if err != nil {
		return nil, err
	}
	for i, object := range objects {
		var o foreignJSON
		if json.Unmarshal(object, &o) != nil {
			return nil, notForeign(i)
		}
		objects[i] = nil
		m, ok := o.memory()
		if !ok {
			const flaws = "memory %d has no text of 1 to %d bytes, an unknown class, " +
				"a bad vector or an expiry past the year 9999"
			return nil, refusal.BadMemories.New(flaws, i+1, MaxText)
		}
		m.Place = i + 1
		memories = append(memories, m)
	}
	return memories, nil
}

func notForeign(after int) error {
	return refusal.BadMemories.New("what follows memory %d is not JSON of that form", after)
}

func tooMany() error {
	return refusal.ContentOversize.New("an import has at most %d memories, and no longer list", maxForeign).
		WithHint("Import it in several files.")
}

// splitForeign returns the text of each memory, oldest first.
func splitForeign(data []byte) (objects []json.RawMessage, err error) {
	size := jsonsize.Of(data)
	if max(size.Records, size.Longest) > maxForeign {
		return nil, tooMany()
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, notForeign(len(objects))
		}
		objects = append(objects, objectsOf(value)...)
		if len(objects) > maxForeign {
			return nil, tooMany()
		}
	}
}

// objectsOf returns the items of an array or of a Snapshot, or else the value itself, which is valid JSON.
func objectsOf(value json.RawMessage) []json.RawMessage {
	objects := []json.RawMessage{value}
	if value[0] == '[' {
		objects = nil
		_ = json.Unmarshal(value, &objects) // any array fits
	}
	var snapshot struct {
		Items []json.RawMessage `json:"items"`
	}
	if len(objects) != 1 || json.Unmarshal(objects[0], &snapshot) != nil || snapshot.Items == nil {
		return objects
	}
	slices.Reverse(snapshot.Items)
	return snapshot.Items
}

// memory reports false if o is none.
func (o foreignJSON) memory() (Foreign, bool) {
	m := Foreign{
		ID:      cmp.Or(idOf(o.ID), idOf(o.SourceID)),
		Text:    o.Text,
		Class:   cmp.Or(o.Class, o.MemoryClass, Episodic),
		Vector:  o.Vector,
		Expires: o.Expires.UTC().Truncate(time.Second),
		Links:   o.Links,
	}
	if json.Unmarshal(o.From, &m.From) != nil || !m.From.Fits() { // it is another system's
		m.From = Origin{}
	}
	if m.Text == "" && json.Unmarshal(o.Payload, &m.Text) != nil && o.Payload != nil {
		var compact bytes.Buffer
		_ = json.Compact(&compact, o.Payload) // it was decoded
		m.Text = compact.String()
	}
	if was := o.caveats(); was != "" && m.Text != "" && !strings.HasPrefix(m.Text, "("+was+") ") {
		m.Text = "(" + was + ") " + m.Text
	}
	if slices.Contains([]Kind{Claim, Decision, Foreclosure}, o.Kind) {
		m.Class = Semantic
	}
	err := cmp.Or(spell(&m.Class, "class", Episodic, Semantic), shape.Vector(m.Vector), when.Check(m.Expires))
	if err != nil || strings.TrimSpace(m.Text) == "" || len(m.Text) > MaxText {
		return Foreign{}, false
	}
	m.Origin = envelope.HashOf(fmt.Appendf(nil, "%s %s %s", o.ID, o.SourceID, m.Text))
	return m, true
}
