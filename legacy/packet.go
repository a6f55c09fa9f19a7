package legacy

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Section is one finding, with the hashes of what its author says backs it.
type Section struct {
	Text     string
	Evidence []envelope.Hash
}

// Fields is what an account says.
type Fields struct {
	Subject    string    // what a successor asks for
	Scope      string    // where the findings were observed; they claim nothing beyond it
	Worked     Section   // what worked
	Failed     Section   // what failed
	Misleading Section   // what looked right but was wrong
	Watch      Section   // what to watch next; it alone may lack evidence
	Created    time.Time // the author's clock; it decides nothing
}

// sections yields the four sections in the packet's order, each with the field of its text.
func (f *Fields) sections(yield func(field, *Section) bool) {
	_ = yield(worked, &f.Worked) && yield(failed, &f.Failed) && yield(misleading, &f.Misleading) && yield(watch, &f.Watch)
}

// Packet is a well-formed account. Who wrote it is not proven yet.
// Only Build and Parse make one; the zero value has no bytes.
type Packet struct {
	text   string
	fields Fields
}

// Build makes the one packet that says f. It sorts each section's evidence,
// drops repeats from it, and cuts Created to seconds.
func Build(f Fields) (Packet, error) {
	v := f.values()
	fields, err := v.read(field.String)
	if err != nil {
		return Packet{}, err
	}
	text := marker + "\n" + v.lines(subject, created)
	if len(text) > MaxPacket {
		return Packet{}, refusal.LegacyPacketOversize.New("the account would be %d bytes, and the limit is %d", len(text), MaxPacket)
	}
	return Packet{text, fields}, nil
}

func (f *Fields) values() values {
	v := values{subject: f.Subject, scope: f.Scope, watchStatus: unverified, created: stamp(f.Created)}
	for text, section := range f.sections {
		v[text], v[text.evidence()] = section.Text, joinEvidence(section.Evidence)
	}
	return v
}

func joinEvidence(refs []envelope.Hash) string {
	if len(refs) == 0 {
		return noEvidence
	}
	texts := make([]string, len(refs))
	for i, ref := range refs {
		texts[i] = ref.String()
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ",")
}

func compareHashes(a, b envelope.Hash) int { return bytes.Compare(a[:], b[:]) }

// ID is the content id: the hash of the packet's bytes.
func (p Packet) ID() envelope.Hash { return envelope.HashOf(p.Bytes()) }

// Bytes returns a copy of the packet.
func (p Packet) Bytes() []byte { return []byte(p.text) }

// Fields returns a copy of what the packet says.
func (p Packet) Fields() Fields {
	f := p.fields
	for _, section := range f.sections {
		section.Evidence = slices.Clone(section.Evidence)
	}
	return f
}

// CitationState says whether cited evidence was found. No state means that it supports the claim.
type CitationState string

// The states of a citation.
const (
	Referenced CitationState = "REFERENCED" // nobody looked
	Resolved   CitationState = "RESOLVED"
	Unresolved CitationState = "UNRESOLVED"
)

// Citation is one hash that one section cites.
type Citation struct {
	Section string        `json:"section"` // the name of the section's text field
	Ref     envelope.Hash `json:"ref"`
	State   CitationState `json:"state"`
}

// Citations lists the evidence in the packet's order. exists, which may be nil, looks a hash up.
func (p Packet) Citations(exists func(envelope.Hash) bool) (citations []Citation) {
	for text, section := range p.fields.sections {
		for _, ref := range section.Evidence {
			state := Unresolved
			if exists == nil {
				state = Referenced
			} else if exists(ref) {
				state = Resolved
			}
			citations = append(citations, Citation{text.String(), ref, state})
		}
	}
	return citations
}
