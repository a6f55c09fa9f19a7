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
	"github.com/saipost/saipost/internal/jsonsize"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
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
	Text    string
	Class   string
	Vector  []float32
	Expires time.Time
}

type foreignJSON struct {
	Items       json.RawMessage `json:"items"` // of a Snapshot
	ID          json.RawMessage `json:"id"`
	SourceID    json.RawMessage `json:"source_id"`
	Text        string          `json:"text"`
	Payload     json.RawMessage `json:"payload"`
	Class       string          `json:"class"`
	MemoryClass string          `json:"memory_class"`
	Kind        Kind            `json:"kind"`
	Vector      []float32       `json:"vector"`
	Expires     time.Time       `json:"expires_at"`
	Opponents   []string        `json:"contradicted_by"`
	UnderReview bool            `json:"under_review"`
	Status      string          `json:"status"`
}

// caveats puts into words what counted against an item where it was, since its links do not come along.
func (o foreignJSON) caveats() string {
	var words []string
	if kind := map[Kind]string{Claim: cmp.Or(o.Class, "claim"), Decision: "decision", Foreclosure: "ruled out"}[o.Kind]; kind != "" {
		words = append(words, kind)
	}
	if slices.Contains([]string{"disputed", "contradicted", "Refuted"}, o.Status) || len(o.Opponents) > 0 {
		words = append(words, "was contested")
	}
	if o.UnderReview {
		words = append(words, "was under review")
	}
	return strings.Join(words, ", ")
}

// ReadForeign reads a Snapshot, or objects in JSON lines or an array. It returns them oldest first.
func ReadForeign(data []byte) (memories []Foreign, err error) {
	var objects []foreignJSON
	tooMany := refusal.ContentOversize.New("an import has at most %d memories, and no longer list", maxForeign).WithHint("Import it in several files.")
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var raw json.RawMessage
		var some []foreignJSON
		if err = decoder.Decode(&raw); errors.Is(err, io.EOF) {
			break
		} else if err == nil && raw[0] != '[' {
			raw = slices.Concat([]byte("["), raw, []byte("]"))
		}
		if jsonsize.Of(raw).Longest > maxForeign {
			return nil, tooMany
		}
		err = json.Unmarshal(raw, &some)
		if len(some) == 1 && bytes.HasPrefix(some[0].Items, []byte("[")) {
			raw, some = some[0].Items, nil
			err = cmp.Or(err, json.Unmarshal(raw, &some))
			slices.Reverse(some)
		}
		if err != nil {
			return nil, refusal.BadMemories.New("what follows memory %d is not JSON of that form", len(objects))
		}
		if objects = append(objects, some...); len(objects) > maxForeign {
			return nil, tooMany
		}
	}
	for i, o := range objects {
		m := Foreign{Text: o.Text, Class: cmp.Or(o.Class, o.MemoryClass, Episodic), Vector: o.Vector, Expires: o.Expires.UTC().Truncate(time.Second)}
		if m.Text == "" && json.Unmarshal(o.Payload, &m.Text) != nil && o.Payload != nil {
			var compact bytes.Buffer
			_ = json.Compact(&compact, o.Payload) // it was decoded above
			m.Text = compact.String()
		}
		if was := o.caveats(); was != "" && m.Text != "" {
			m.Text = "(" + was + ") " + m.Text
		}
		if slices.Contains([]Kind{Claim, Decision, Foreclosure}, o.Kind) {
			m.Class = Semantic
		}
		if err := cmp.Or(spell(&m.Class, "class", Episodic, Semantic), CheckVector(m.Vector), when.Check(m.Expires)); err != nil || strings.TrimSpace(m.Text) == "" || len(m.Text) > MaxText {
			return nil, refusal.BadMemories.New("memory %d has no text of 1 to %d bytes, an unknown class, a bad vector or an expiry past the year 9999", i+1, MaxText)
		}
		m.Origin = envelope.HashOf(fmt.Appendf(nil, "%s %s %s", o.ID, o.SourceID, m.Text))
		memories = append(memories, m)
	}
	return memories, nil
}
