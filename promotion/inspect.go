package promotion

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/internal/rawjson"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

var none envelope.Hash

const maxWeight = 5

func malformed(e Entry, why string) error {
	return refusal.BadEntry.New("the %s entry %s", e.Type(), why)
}

// Inspect checks that an entry has the shape of its type and agrees with its
// content, and returns the links that must come before it. Content that is
// absent, as erased content is, is not held against it.
func Inspect(e Entry, contents Contents) (needs []Link, err error) {
	bodies := 0
	for _, set := range []bool{e.Record != nil, e.Link != nil, e.Verdict != nil, e.Note != nil} {
		if set {
			bodies++
		}
	}
	if space, _ := roster.ParseSpace(e.Space); bodies != 1 || space == "" || space != e.Space || e.Override && e.Words == none {
		return nil, malformed(e, "needs a space in lower case, exactly one body, and words if it is an override")
	}
	if _, err := wordsOf(e, contents); err != nil {
		return nil, err
	}
	switch {
	case e.From(FromMagpie):
		return nil, inspectImport(e, contents)
	case e.From(FromMemories) && e.Link != nil:
		return nil, inspectImportedLink(e)
	case e.Is(Embedding):
		return nil, inspectEmbedding(e, contents)
	case e.Seat == "" && e.Import == nil && !e.Is(Artifact) && !e.Is(Bundle) && !e.Is(Rule) && !e.Does(Erase):
		return nil, refusal.SeatRequired.New("the operator only imports and sets rules; any other entry needs a seat")
	case e.Import != nil || OfAView(e):
		return nil, inspectView(e, contents)
	case e.Link != nil && (e.Link.Weight < 0 || e.Link.Weight > maxWeight):
		return nil, refusal.BadEntry.New("a link's weight is above 0, and at most %d", maxWeight).WithHint("Leave it out for 1.")
	case e.Is(Claim):
		return inspectClaim(e, contents)
	case !wellFormed(e, contents):
		return nil, malformed(e, "lacks a member, has one that its type may not, or does not fit its content")
	}
	return nil, nil
}

// wellFormed builds each body again from the members that its type has, so that any other shows.
func wellFormed(e Entry, contents Contents) bool {
	switch r, l, v := e.Record, e.Link, e.Verdict; {
	case l != nil:
		return l.Name == "" && slices.Contains(relations, l.Relation) && l.Target != "" && l.Scope != "" && l.Source != l.Target &&
			(l.Source != "" || l.Relation == standing.Invalidates || l.Relation == standing.Supports)
	case v != nil:
		return slices.Contains(Acts(), v.Act) && ((v.Digest != none) == (v.Act == Check) || v.Act == Ratify) &&
			(v.Level == "" && v.Act != Attest || v.Act == Attest && slices.Contains(recall.Levels(), v.Level))
	case e.Note != nil:
		n := *e.Note
		return validAnchor(n.Anchor) && reflect.DeepEqual(n, Note{Anchor: n.Anchor}) ||
			len(n.Recalled) > 0 && reflect.DeepEqual(n, Note{Recalled: n.Recalled}) || e.Words != none && reflect.DeepEqual(n, Note{Override: true})
	default:
		want := Record{Class: r.Class, Content: r.Content, Size: r.Size}
		fits := r.Content != none
		switch r.Class {
		case Evidence:
			want.Name, want.Digest, want.EvidenceKind, want.Scope, want.Withheld = evidenceName(r.Digest, r.EvidenceKind, r.Scope), r.Digest, r.EvidenceKind, r.Scope, r.Withheld
			fits = r.Digest != none && r.Scope != "" && slices.Contains(standing.EvidenceKinds(), r.EvidenceKind) &&
				(len(r.Withheld) > 0) == (r.Content != none && r.Content != r.Digest)
		case Artifact:
			want.Digest = r.Digest
		case Bundle:
			want.Anchor, fits = r.Anchor, fits && r.Anchor != nil
		default:
			return false
		}
		data, present := contents.Get(r.Content)
		return fits && reflect.DeepEqual(*r, want) && (!present || len(data) == r.Size)
	}
}

func validAnchor(a *standing.Anchor) bool {
	return a != nil && rawjson.IsDigest(a.Root) && a.BundleKind != "" && a.Algorithm != "" && a.Profile != "" && a.Run != ""
}

func claimRecord(record sailang.Record, filing Filing, promotion *Promotion) Record {
	f, text := record.Fields(), record.Bytes()
	return Record{
		Class: Claim, Name: record.ID().String(), Content: envelope.HashOf(text), Size: len(text), Kind: f.Kind, Cites: f.Evidence,
		Domain: filing.Domain, Scope: filing.Scope, EvidenceKind: filing.EvidenceKind, Promotion: promotion,
	}
}

func inspectClaim(e Entry, contents Contents) ([]Link, error) {
	r := *e.Record
	filing := FilingOf(r)
	if settled, err := filing.settled(""); err != nil || settled != filing || r.Content == none || r.Promotion != nil && (r.Promotion.Proof == none || e.Words == none) {
		return nil, malformed(e, "needs a record, a domain, a scope and a kind of evidence, and as a promotion a proof and a reason")
	}
	text, present := contents.Get(r.Content)
	if !present {
		return nil, nil
	}
	record, err := sailang.Parse(text)
	if err != nil {
		return nil, err
	}
	want := claimRecord(record, filing, r.Promotion)
	if len(want.Cites) == 0 {
		want.Cites = nil
	}
	if !reflect.DeepEqual(r, want) {
		return nil, malformed(e, "does not say what its record says")
	}
	return impliedLinks(r, record.Fields()), Judge(record)
}

// Prove shows that a promoted claim is exactly what its sender sealed to its
// promoter. Any other entry passes, as does one whose proof is absent.
func Prove(e Entry, contents Contents, seats roster.Roster) error {
	if e.Record == nil || e.Record.Promotion == nil {
		return nil
	}
	p := e.Record.Promotion
	proof, present := contents.Get(p.Proof)
	if !present {
		return nil
	}
	var key envelope.Secret
	parsed, err := envelope.Parse(proof[copy(key[:], proof):])
	if err != nil {
		return err
	}
	verified, err := parsed.Verify(seats)
	if err != nil {
		return err
	}
	if h := verified.Header(); verified.ID() != p.Envelope || h.From != p.Sender || h.To != e.Seat {
		return malformed(e, "is not of an envelope that its sender sealed to its promoter")
	}
	if err := seats.Seat(p.Sender).CheckUnrevoked(verified.Header().FromKey); err != nil {
		return err
	}
	opened, err := verified.OpenDisclosed(key)
	if err != nil {
		return err
	}
	if envelope.HashOf(opened.Payload()) != e.Record.Content {
		return refusal.PayloadMismatch.New("the record is not the payload of %s", p.Envelope.Short())
	}
	if _, present := contents.Get(e.Words); !present {
		return nil // with the record's own checks, the payload's are done
	}
	words, _ := wordsOf(e, contents)
	_, _, err = Propose(opened, words.Reason)
	return err
}

func inspectImport(e Entry, contents Contents) error {
	if e.Import.Line == none {
		return malformed(e, "is imported without its event")
	}
	// This holds even without the line, or an office could slip a verdict in as an erased import.
	if r := e.Record; e.Verdict != nil || r != nil && (r.Class != Claim && r.Class != Evidence || r.Content != none || r.Promotion != nil) {
		return malformed(e, "is of a type that no import has")
	}
	line, present := contents.Get(e.Import.Line)
	if !present {
		return nil
	}
	payload, err := magpie.Read(line)
	if err != nil {
		return err
	}
	if want := imported(payload); bytes.ContainsAny(line, "\r\n") || !reflect.DeepEqual(Entry{Record: e.Record, Link: e.Link, Verdict: e.Verdict, Note: e.Note}, want) {
		return malformed(e, "does not say what the imported event says")
	}
	return nil
}
