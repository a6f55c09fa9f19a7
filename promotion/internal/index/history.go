package index

import (
	"cmp"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// maxWitness is the size of the largest evidence that a policy reads as metadata.
const maxWitness = 64 << 10

// Reader is one space with its content, and implements standing.History. After
// a failed read it answers as if the content were erased, and keeps the error.
type Reader struct {
	Space
	Seats roster.Roster
	Body  func(key derived.Key) ([]byte, error)
	// InOrder, in the office, returns a Body that is quicker for much content in the order of the log.
	InOrder func() func(key derived.Key) ([]byte, error)
	Err     error
	// Unreached is set once the store has refused a read, which then said nothing about the content. No more are tried.
	Unreached error

	BytesRead     int
	invalidations map[envelope.Hash][]standing.Edge // by digest, as one may be cited under many names
}

// In returns a reader of another space of the same snapshot.
func (r *Reader) In(space string) *Reader {
	return &Reader{Space: In(r.View, space), Seats: r.Seats, Body: r.Body}
}

// Content returns bytes that the space holds, checked against their digest.
func (r *Reader) Content(digest envelope.Hash) ([]byte, bool) {
	if !r.Holds(digest) {
		return nil, false
	}
	return r.Held(digest)
}

// Held is Content for bytes that the space is known to hold.
func (r *Reader) Held(digest envelope.Hash) ([]byte, bool) {
	if digest == EmptyDigest {
		return []byte{}, true
	}
	if r.Unreached != nil {
		return nil, false
	}
	data, err := r.Body(r.ContentKey(digest))
	if errors.As(err, new(*refusal.Error)) {
		r.Unreached = err
		return nil, false
	}
	r.BytesRead += len(data)
	if err != nil || envelope.HashOf(data) != digest {
		holder, _ := r.First(r.Naming(digest))
		r.Err = cmp.Or(r.Err, error(refusal.ContentDamaged.New("the content of entry %s is not what was stored", holder.ID.Short())))
		return nil, false
	}
	return data, true
}

// MagpieEvent returns the event that an imported entry stands for, unless it was erased.
func (r *Reader) MagpieEvent(e Entry) magpie.Payload {
	line, _ := r.Content(e.Import.Line)
	payload, _ := magpie.Read(line) // verified at the gate
	return payload
}

// StratumEvent is MagpieEvent for an entry from Stratum.
func (r *Reader) StratumEvent(e Entry) decision.Stratum {
	line, _ := r.Content(e.Import.Line)
	event, _ := decision.ParseStratum(line) // it passed the gate, or was erased
	return event
}

// SAIL returns the SAIL1 record of a claim that was made here, unless it was erased.
func (r *Reader) SAIL(e Entry) (sailang.Fields, bool) {
	text, _ := r.Content(e.Record.Content)
	record, err := sailang.Parse(text)
	return record.Fields(), err == nil
}

func (r *Reader) act(e Entry) standing.Act {
	return standing.Act{Entry: e.ID, Position: e.Position, Seat: e.Seat, Withdrawn: r.Withdrawn(e), KeyRevoked: r.Revoked(e)}
}

func (r *Reader) acts(act promotion.Act, target Entry) []standing.Act {
	return Map(r.All(r.Verdicts(act, target.ID)), r.act)
}

// Claim implements standing.History.
func (r *Reader) Claim(id string) (standing.Claim, bool) {
	c := standing.Claim{ID: id}
	for e := range r.Entries(r.Named(promotion.Claim, id)) {
		assertion := standing.Assertion{Act: r.act(e)}
		if e.Record.Promotion != nil {
			assertion.Sender = e.Record.Promotion.Sender
		}
		c.Assertions, c.Ratifications = append(c.Assertions, assertion), append(c.Ratifications, r.acts(promotion.Ratify, e)...)
		c.Raw = cmp.Or(c.Raw, e.Record.Untyped, standing.Conjectured)
		if !c.Typed {
			r.describe(&c, e)
		}
	}
	if len(c.Assertions) == 0 {
		return c, false
	}
	for e := range r.Entries(r.statusChanges(id)) {
		if e.Position > c.Assertions[0].Position {
			c.Raw, c.StatusChanged = e.Note.Status, true
		}
	}
	return c, true
}

func (r *Reader) describe(c *standing.Claim, e Entry) {
	c.Typed, c.Scope, c.Hypothesis = e.Record.Untyped == "", e.Record.Scope, e.Record.Kind == sailang.Hypothesis
	switch {
	case !c.Typed:
		c.UntypedStatement = cmp.Or(c.UntypedStatement, new(r.MagpieEvent(e).Statement))
	case e.Import != nil:
		p := r.MagpieEvent(e)
		c.Statement, c.ContentHash, c.Metadata = p.Statement, p.ContentHash, p.Metadata
	default:
		f, _ := r.SAIL(e)
		c.Statement, c.ContentHash, c.Metadata = f.Claim, envelope.HashOf([]byte(f.Claim)).Hex(), standing.MetadataOf(e.Record.Domain, f.Claim)
	}
}

// Evidence implements standing.History.
func (r *Reader) Evidence(id string) (standing.Evidence, bool) {
	e, ok := r.First(r.Named(promotion.Evidence, id))
	if !ok {
		return standing.Evidence{}, false
	}
	evidence := standing.Evidence{ID: id, Kind: e.Record.EvidenceKind, Scope: e.Record.Scope}
	if e.Record.Digest != none {
		evidence.ContentHash = e.Record.Digest.Hex()
	}
	if e.Import != nil {
		evidence.Metadata = r.MagpieEvent(e).Metadata
	} else if evidence.Kind == standing.DeterministicVerification || evidence.Kind == standing.DeadboltAnchor {
		if holder, ok := r.First(r.Naming(e.Record.Digest)); ok && holder.Record != nil && holder.Record.Size <= maxWitness {
			data, _ := r.Content(e.Record.Digest)
			evidence.Metadata = string(data)
		}
	}
	return evidence, true
}

func (r *Reader) edgeOf(e Entry) standing.Edge {
	l := e.Link
	edge := standing.Edge{
		ID: e.EdgeID(), Relation: l.Relation, Source: l.Source, Target: l.Target, Scope: l.Scope,
		Act: r.act(e), BroughtBy: e.Seat, Checks: r.acts(promotion.Check, e), Ratifications: r.acts(promotion.Ratify, e),
	}
	if e.From(promotion.FromMemories) { // its importer vouches only for the copying
		edge.Seat = ""
	}
	if l.Relation == standing.Contradicts {
		edge.SourceState = r.sourceState(l.Source, End)
	}
	if claim, ok := r.First(r.Named(promotion.Claim, l.Target)); ok && claim.Record.Promotion != nil {
		if source, ok := r.First(r.Named(promotion.Evidence, l.Source)); ok && slices.Contains(claim.Record.Cites, source.Record.Digest) {
			edge.BroughtBy = claim.Record.Promotion.Sender
		}
	}
	return edge
}

// Edge implements standing.History.
func (r *Reader) Edge(id string) (standing.Edge, bool) {
	if e, ok := r.First(r.EdgeList(id)); ok {
		return r.edgeOf(e), true
	}
	return standing.Edge{}, false
}

// EdgesInto implements standing.History.
func (r *Reader) EdgesInto(id string) []standing.Edge { return Map(r.All(r.Into(id)), r.edgeOf) }

// Invalidations implements standing.History.
func (r *Reader) Invalidations(evidence standing.Evidence) []standing.Edge {
	digest, ok := envelope.ParseHash("sha256:" + evidence.ContentHash)
	if !ok || digest == none {
		return r.invalidationsOf(evidence.ID)
	}
	if r.invalidations == nil {
		r.invalidations = map[envelope.Hash][]standing.Edge{}
	}
	if _, known := r.invalidations[digest]; !known {
		r.invalidations[digest] = r.invalidationsOf(r.namesOf(digest)...)
	}
	return slices.Clone(r.invalidations[digest])
}

func (r *Reader) invalidationsOf(names ...string) (edges []standing.Edge) {
	for _, e := range r.All(Map(names, r.Into)...) {
		if e.Link.Relation == standing.Invalidates {
			edge := r.edgeOf(e)
			edge.Withdrawn = edge.Withdrawn || r.Rejected(e)
			edges = append(edges, edge)
		}
	}
	return edges
}

// Anchored implements standing.History.
func (r *Reader) Anchored(anchor standing.Anchor) bool { return r.Has(r.AnchorList("anchor", anchor)) }

// Anchors implements standing.History.
func (r *Reader) Anchors(bundleKind string) []standing.Anchor {
	return Map(r.All(r.anchorsOf(bundleKind)), func(e Entry) standing.Anchor { return *e.Note.Anchor })
}

// Artifact is any content that has the digest, and otherwise whatever a closure supplied under it.
func (r *Reader) Artifact(hex string) ([]byte, bool) {
	digest, _ := envelope.ParseHash("sha256:" + hex)
	if e, ok := r.Supplied(r.ArtifactList(digest)); ok && !r.Holds(digest) {
		digest = e.Record.Content
	}
	return r.Content(digest)
}

// Bundle implements standing.History.
func (r *Reader) Bundle(anchor standing.Anchor) ([]byte, bool) {
	if e, ok := r.Supplied(r.AnchorList("bundle", anchor)); ok {
		return r.Content(e.Record.Content)
	}
	return nil, false
}

// Seat implements standing.History.
func (r *Reader) Seat(name string) standing.Seat {
	enrolled := r.Seats.Seat(name)
	keys := Map(r.Seats.Signers(name), envelope.VerifyingKey.ID)
	return standing.Seat{Keys: keys, Approver: enrolled.Role == roster.Approver, Group: enrolled.Group}
}

// EmptyDigest names the one content that takes no room in a bag.
var EmptyDigest = envelope.HashOf(nil)
