package promotion

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// imported is the body of the entry that stands for a Magpie event.
func imported(p magpie.Payload) (e Entry) {
	switch p.Kind {
	case magpie.ClaimAsserted:
		e.Record = &Record{Class: Claim, Name: p.ClaimID, Untyped: standing.Status(p.Status)}
	case magpie.ClaimAssertedV2:
		e.Record = &Record{Class: Claim, Name: p.ClaimID, Scope: p.Scope}
	case magpie.EvidenceRegistered:
		e.Record = &Record{Class: Evidence, Name: p.EvidenceID, Scope: p.Scope, EvidenceKind: standing.EvidenceKind(p.EvidenceKind)}
		if digest, ok := envelope.ParseHash("sha256:" + p.ContentHash); ok {
			e.Record.Digest = digest
		}
	case magpie.JustificationEdgeRecorded:
		e.Link = &Link{Name: p.EdgeID, Relation: standing.Relation(p.EdgeKind), Source: p.SourceID, Target: p.TargetID, Scope: p.Scope}
	case magpie.SegmentAnchored:
		e.Note = &Note{Anchor: &p.Anchor}
	case magpie.ClaimStatusChanged:
		e.Note = &Note{Claim: p.ClaimID, Status: standing.Status(p.To)}
	default:
		e.Note = &Note{}
	}
	return e
}

// Import adds an entry for each event of a verified Magpie history, then one for each item of its closure.
func (d *Draft) Import(key envelope.VerifyingKey, events []MagpieEvent, closure Closure) {
	for _, event := range events {
		payload, err := magpie.Read(event.Line)
		d.err = cmp.Or(d.err, err)
		e := imported(payload)
		e.Import = &Import{Format: FromMagpie, Key: key, Seq: event.Seq, Hash: event.Hash, Line: d.attach(event.Line)}
		d.add(e, "")
	}
	for _, artifact := range closure.Artifacts {
		d.add(Entry{Record: &Record{Class: Artifact, Digest: artifact.Digest, Content: d.attach(artifact.Bytes), Size: len(artifact.Bytes)}}, "")
	}
	for _, bundle := range closure.Bundles {
		d.bundle(bundle.Anchor, bundle.Bytes)
	}
}

func stratumRecord(e decision.Stratum) Record {
	return Record{Class: Decision, Name: e.ID, Event: new(e.Event())}
}

// ImportStratum adds an entry for each event of a Stratum log.
func (d *Draft) ImportStratum(events []decision.Stratum) {
	for i, e := range events {
		line := d.attach(e.Line)
		d.add(Entry{Record: new(stratumRecord(e)), Import: &Import{Format: FromStratum, Seq: uint64(i), Hash: line, Line: line}}, "")
	}
}

// Fork adds a copy of each decision event of another space.
func (d *Draft) Fork(copies []decision.Copy) {
	for i, c := range copies {
		r := Record{Class: Decision, Name: c.ID, Event: &c.Event}
		if c.Narrative != "" {
			r = d.with(r, Prose{Text: c.Narrative, Shadow: c.Shadow})
		}
		d.add(Entry{Record: &r, Import: &Import{Format: FromFork, Seq: uint64(i), Hash: c.Entry}}, "")
	}
}

// NameItem makes the refusal of an imported entry say which item that is. at is its index in the submission.
// Any other error stays as it is.
func NameItem(err error, at int, e Entry) error {
	var refused *refusal.Error
	item := itemOf(at, e)
	ofTheSeat := errors.Is(err, refusal.NotAllowed) || errors.Is(err, refusal.NotAMember)
	if item == "" || ofTheSeat || !errors.As(err, &refused) || refused.Code.Temporary() {
		return err
	}
	named := *refused
	named.Message = item + ": " + named.Message
	return &named
}

func itemOf(at int, e Entry) string {
	switch {
	case e.From(FromMagpie):
		return fmt.Sprintf("line %d of the history", e.Import.Seq+1)
	case e.From(FromMemories) && e.Record != nil:
		return fmt.Sprint("memory ", at+1)
	case e.Import != nil && e.Record != nil: // a decision event, of Stratum or of a fork
		return fmt.Sprintf("event %d%s", e.Import.Seq, withID(e.Record.Name))
	case e.Is(Artifact):
		return "artifact " + e.Record.Digest.Short()
	case e.Is(Bundle) && e.Record.Anchor != nil:
		return "a bundle" + withID(e.Record.Anchor.Root)
	}
	return ""
}

// withID leaves out an id that is itself what must not be repeated.
func withID(id string) string {
	if id == "" || describeSecrets(id) != "" {
		return ""
	}
	return " (id " + refusal.Quote(id) + ")"
}
