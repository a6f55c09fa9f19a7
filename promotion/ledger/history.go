package ledger

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// maxWitness is the size of the largest evidence that a policy reads as metadata.
const maxWitness = 64 << 10

// reader is one space with its content, and implements standing.History. After
// a failed read it answers as if the content were erased, and keeps the error.
type reader struct {
	space
	seats roster.Roster
	body  func(key derived.Key) ([]byte, error)
	err   error

	bytesRead     int
	invalidations map[envelope.Hash][]standing.Edge // by digest, as one may be cited under many names
}

// content returns bytes that the space holds, checked against their digest.
func (r *reader) content(digest envelope.Hash) ([]byte, bool) {
	if !r.holds(digest) {
		return nil, false
	}
	if digest == emptyDigest {
		return []byte{}, true
	}
	data, err := r.body(r.contentKey(digest))
	if r.bytesRead += len(data); err != nil || envelope.HashOf(data) != digest {
		holder, _ := r.first(r.naming(digest))
		r.err = cmp.Or(r.err, error(refusal.ContentDamaged.New("the content of entry %s is not what was stored", holder.id.Short())))
		return nil, false
	}
	return data, true
}

// payload returns the event that an imported entry stands for, unless it was erased.
func (r *reader) payload(e logged) magpie.Payload {
	line, _ := r.content(e.Import.Line)
	payload, _ := magpie.Read(line) // verified at the gate
	return payload
}

// record returns the SAIL1 record of a claim that was made here, unless it was erased.
func (r *reader) record(e logged) (sailang.Fields, bool) {
	text, _ := r.content(e.Record.Content)
	record, err := sailang.Parse(text)
	return record.Fields(), err == nil
}

func (r *reader) act(e logged) standing.Act {
	return standing.Act{Entry: e.id, Position: e.position, Seat: e.Seat, Withdrawn: r.withdrawn(e)}
}

func (r *reader) acts(act entry.Act, target logged) (acts []standing.Act) {
	for e := range r.entries(r.verdicts(act, target.id)) {
		acts = append(acts, r.act(e))
	}
	return acts
}

func (r *reader) Claim(id string) (standing.Claim, bool) {
	c := standing.Claim{ID: id}
	for e := range r.entries(r.named(entry.Claim, id)) {
		assertion := standing.Assertion{Act: r.act(e)}
		if e.Record.Promotion != nil {
			assertion.Sender = e.Record.Promotion.Sender
		}
		c.Assertions, c.Ratifications = append(c.Assertions, assertion), append(c.Ratifications, r.acts(entry.Ratify, e)...)
		c.Raw = cmp.Or(c.Raw, e.Record.Untyped, standing.Conjectured)
		if !c.Typed {
			r.describe(&c, e)
		}
	}
	if len(c.Assertions) == 0 {
		return c, false
	}
	for e := range r.entries(r.statusChanges(id)) {
		if e.position > c.Assertions[0].Position {
			c.Raw, c.StatusChanged = e.Note.Status, true
		}
	}
	return c, true
}

func (r *reader) describe(c *standing.Claim, e logged) {
	c.Typed, c.Scope, c.Hypothesis = e.Record.Untyped == "", e.Record.Scope, e.Record.Kind == sailang.Hypothesis
	switch {
	case !c.Typed:
		c.UntypedStatement = cmp.Or(c.UntypedStatement, new(r.payload(e).Statement))
	case e.Import != nil:
		p := r.payload(e)
		c.Statement, c.ContentHash, c.Metadata = p.Statement, p.ContentHash, p.Metadata
	default:
		f, _ := r.record(e)
		c.Statement, c.ContentHash, c.Metadata = f.Claim, envelope.HashOf([]byte(f.Claim)).Hex(), standing.MetadataOf(e.Record.Domain, f.Claim)
	}
}

func (r *reader) Evidence(id string) (standing.Evidence, bool) {
	e, ok := r.first(r.named(entry.Evidence, id))
	if !ok {
		return standing.Evidence{}, false
	}
	evidence := standing.Evidence{ID: id, Kind: e.Record.EvidenceKind, Scope: e.Record.Scope}
	if e.Record.Digest != none {
		evidence.ContentHash = e.Record.Digest.Hex()
	}
	if e.Import != nil {
		evidence.Metadata = r.payload(e).Metadata
	} else if evidence.Kind == standing.DeterministicVerification || evidence.Kind == standing.DeadboltAnchor {
		if holder, ok := r.first(r.naming(e.Record.Digest)); ok && holder.Record != nil && holder.Record.Size <= maxWitness {
			data, _ := r.content(e.Record.Digest)
			evidence.Metadata = string(data)
		}
	}
	return evidence, true
}

func (r *reader) edgeOf(e logged) standing.Edge {
	l := e.Link
	edge := standing.Edge{
		ID: e.edgeID(), Relation: l.Relation, Source: l.Source, Target: l.Target, Scope: l.Scope,
		Act: r.act(e), BroughtBy: e.Seat, Checks: r.acts(entry.Check, e), Ratifications: r.acts(entry.Ratify, e),
	}
	if claim, ok := r.first(r.named(entry.Claim, l.Target)); ok && claim.Record.Promotion != nil {
		if source, ok := r.first(r.named(entry.Evidence, l.Source)); ok && slices.Contains(claim.Record.Cites, source.Record.Digest) {
			edge.BroughtBy = claim.Record.Promotion.Sender
		}
	}
	return edge
}

func (r *reader) Edge(id string) (standing.Edge, bool) {
	if e, ok := r.first(r.edge(id)); ok {
		return r.edgeOf(e), true
	}
	return standing.Edge{}, false
}

func (r *reader) EdgesInto(id string) (edges []standing.Edge) {
	for e := range r.entries(r.into(id)) {
		edges = append(edges, r.edgeOf(e))
	}
	return edges
}

func (r *reader) Invalidations(evidence standing.Evidence) []standing.Edge {
	digest, ok := envelope.ParseHash("sha256:" + evidence.ContentHash)
	if !ok || digest == none {
		return r.invalidationsOf(evidence.ID)
	}
	if r.invalidations == nil {
		r.invalidations = map[envelope.Hash][]standing.Edge{}
	}
	if _, known := r.invalidations[digest]; !known {
		var names []string
		for e := range r.entries(r.evidenceOf(digest)) {
			names = append(names, e.Record.Name)
		}
		slices.Sort(names)
		r.invalidations[digest] = r.invalidationsOf(slices.Compact(names)...)
	}
	return slices.Clone(r.invalidations[digest])
}

func (r *reader) invalidationsOf(names ...string) (edges []standing.Edge) {
	for _, name := range names {
		for e := range r.entries(r.into(name)) {
			if e.Link.Relation == standing.Invalidates {
				edges = append(edges, r.edgeOf(e))
			}
		}
	}
	return edges
}

func (r *reader) Anchored(anchor standing.Anchor) bool { return r.has(r.anchored("anchor", anchor)) }

func (r *reader) Anchors(bundleKind string) (anchors []standing.Anchor) {
	for e := range r.entries(r.anchorsOf(bundleKind)) {
		anchors = append(anchors, *e.Note.Anchor)
	}
	return anchors
}

// Artifact is any content that has the digest, and otherwise whatever a closure supplied under it.
func (r *reader) Artifact(hex string) ([]byte, bool) {
	digest, _ := envelope.ParseHash("sha256:" + hex)
	if e, ok := r.supplied(r.artifact(digest)); ok && !r.holds(digest) {
		digest = e.Record.Content
	}
	return r.content(digest)
}

func (r *reader) Bundle(anchor standing.Anchor) ([]byte, bool) {
	if e, ok := r.supplied(r.anchored("bundle", anchor)); ok {
		return r.content(e.Record.Content)
	}
	return nil, false
}

func (r *reader) Seat(name string) standing.Seat {
	enrolled := r.seats.Seat(name)
	seat := standing.Seat{Approver: enrolled.Role == roster.Approver, Group: enrolled.Group}
	for _, key := range r.seats.Signers(name) {
		seat.Keys = append(seat.Keys, key.ID())
	}
	return seat
}
