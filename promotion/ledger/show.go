package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/standing"
)

// Item is one entry, with its words.
type Item struct {
	ID       envelope.Hash `json:"entry"`
	Position int64         `json:"position"`
	At       time.Time     `json:"at"`
	Type     string        `json:"type"`
	Seat     string        `json:"seat"` // empty for the operator

	Record  *promotion.Record   `json:"record,omitempty"`
	Link    *promotion.Link     `json:"link,omitempty"`
	Verdict *promotion.Judgment `json:"verdict,omitempty"`
	Note    *promotion.Note     `json:"note,omitempty"`

	Text      string `json:"text,omitempty"` // of a claim, a decision or a memory, or what an imported event says
	Reason    string `json:"reason,omitempty"`
	Override  string `json:"override,omitempty"` // why its content was let in although it looks like a credential
	Imported  bool   `json:"imported"`
	Withdrawn bool   `json:"withdrawn"`
	Erased    bool   `json:"erased"`
	// NotCounted says that a link, a check or a ratification does not do what it says, under the default policy.
	NotCounted bool `json:"not_counted,omitempty"`
	// Damaged says, in a listing, that some of its content could not be read.
	Damaged bool `json:"damaged,omitempty"`
	// KeyRevoked says that the key that signed it has since been revoked, so it may not be its seat's.
	KeyRevoked bool `json:"key_revoked,omitempty"`
}

func (r *reader) item(e index.Entry) Item {
	item := Item{
		ID: e.ID, Position: e.Position, At: e.At, Type: e.Type(), Seat: e.Seat, Record: e.Record, Link: e.Link, Verdict: e.Verdict, Note: e.Note,
		Imported: e.Import != nil, Withdrawn: r.Withdrawn(e), Erased: slices.ContainsFunc(e.Contents(), r.Erased), KeyRevoked: r.Revoked(e),
	}
	words := r.Words(e)
	item.Reason, item.Override = words.Reason, words.Override
	if e.From(promotion.FromMagpie) {
		item.Text = r.MagpieEvent(e).Words()
	} else if e.Is(promotion.Claim) || e.Is(promotion.Decision) || e.Is(promotion.Memory) {
		item.Text, _ = memories.Text(&r.Reader, e)
	}
	return item
}

// Claim is a claim as it was asserted.
type Claim struct {
	ID          string               `json:"id"`
	Statement   string               `json:"statement"`
	Kind        sailang.Kind         `json:"kind,omitempty"`
	Domain      standing.Domain      `json:"domain,omitempty"`
	Scope       string               `json:"scope,omitempty"`
	Record      *sailang.Fields      `json:"fields,omitempty"`
	Sender      string               `json:"sender,omitempty"` // of its first assertion, if that came by mail
	Seat        string               `json:"seat"`             // who first asserted or imported it
	Currentness standing.Currentness `json:"currentness"`
	Policy      standing.Policy      `json:"policy"`                // always the default
	Standing    standing.Status      `json:"standing,omitempty"`    // empty without a typed assertion
	DisputedBy  []string             `json:"disputed_by,omitempty"` // the seats whose contradictions are open
	SetAside    standing.SetAside    `json:"set_aside,omitempty"`
	Imported    bool                 `json:"imported"`
	Erased      bool                 `json:"erased"`
	Damaged     bool                 `json:"damaged,omitempty"` // in a listing: some content that it rests on could not be read
	standing.Ties
}

func (r *reader) claim(assertions []index.Entry) Claim {
	e := assertions[max(0, slices.IndexFunc(assertions, func(e index.Entry) bool { return e.Record.Untyped == "" }))]
	item, outcome := r.item(e), standing.Resolve(r, standing.Default, e.Record.Name)
	c := Claim{
		ID: e.Record.Name, Statement: item.Text, Kind: e.Record.Kind, Domain: cmp.Or(e.Record.Domain, outcome.Domain), Scope: e.Record.Scope,
		Seat: e.Seat, Currentness: outcome.Currentness, Imported: item.Imported, Erased: lostItsText(r.View, e),
		Policy: outcome.Policy, DisputedBy: outcome.DisputedBy, SetAside: r.SetAside(assertions[0], index.End),
	}
	if outcome.Standing != nil {
		c.Standing = *outcome.Standing
	}
	if e.Record.Promotion != nil {
		c.Sender = e.Record.Promotion.Sender
	}
	if fields, ok := r.SAIL(e); ok {
		c.Record = &fields
	}
	return c
}

// Stands says the claim's standing, with any dispute, hold or expiry beside it.
func (c Claim) Stands() string {
	words := cmp.Or(string(c.Standing), "no standing")
	if len(c.DisputedBy) > 0 {
		words += ", " + standing.Disputed(c.DisputedBy)
	}
	if c.SetAside != "" {
		words += ", " + c.SetAside.Mark()
	}
	return words
}

// State is how much is known of a piece of evidence.
type State string

// The states.
const (
	Cited     State = "cited"     // only its digest is here
	Available State = "available" // its exact bytes are here
	Checked   State = "checked"   // a seat independent of the claim has signed that it examined them
)

// Citation is a piece of evidence as it bears on one claim.
type Citation struct {
	Link      envelope.Hash         `json:"link"` // the entry that a check names
	Relation  standing.Relation     `json:"relation"`
	Claim     string                `json:"claim"`
	ID        string                `json:"id"`
	Digest    envelope.Hash         `json:"digest,omitzero"`
	Kind      standing.EvidenceKind `json:"evidence_kind"`
	State     State                 `json:"state"`
	Available bool                  `json:"available"` // checked evidence may be here or not
	Erased    bool                  `json:"erased"`
	Redacted  envelope.Hash         `json:"redacted,omitzero"` // the copy that is here in place of withheld bytes
	Withheld  []promotion.Secret    `json:"withheld,omitempty"`
	Checks    []standing.ActOutcome `json:"checks"`
	// DisputedBy names the seats that dispute what this evidence supports.
	DisputedBy []string `json:"disputed_by,omitempty"`
}

// citations returns those of the links whose source is evidence.
func (r *reader) citations(links []index.Entry) []Citation {
	citations, outcomes := []Citation{}, map[string]standing.Outcome{}
	for _, link := range links {
		l := link.Link
		source, ok := r.First(r.Named(promotion.Evidence, l.Source))
		if !ok || l.Relation != standing.Supports && l.Relation != standing.Contradicts {
			continue
		}
		c := Citation{Link: link.ID, Relation: l.Relation, Claim: l.Target, ID: l.Source, Digest: source.Record.Digest, Kind: source.Record.EvidenceKind, State: Cited, Checks: []standing.ActOutcome{}}
		c.Available, c.Erased = r.Holds(c.Digest), r.Erased(c.Digest)
		if c.Available {
			c.State = Available
		} else if copied, ok := r.Redacted(c.Digest); ok {
			c.Redacted, c.Withheld, c.Erased = copied.Content, copied.Withheld, r.Erased(copied.Content)
		}
		if _, known := outcomes[l.Target]; !known {
			outcomes[l.Target] = r.outcomeOf(l.Target)
		}
		if l.Relation == standing.Supports {
			c.DisputedBy = outcomes[l.Target].DisputedBy
		}
		edges := outcomes[l.Target].Edges
		if i := slices.IndexFunc(edges, func(edge standing.EdgeOutcome) bool { return edge.ID == link.EdgeID() }); i >= 0 {
			c.Checks = edges[i].Checks
		}
		if target, found := r.recordOfAView(l.Target); found {
			c.Checks = r.plainChecks(link, target)
		}
		if slices.ContainsFunc(c.Checks, func(check standing.ActOutcome) bool { return check.Counts }) {
			c.State = Checked
		}
		citations = append(citations, c)
	}
	return citations
}

// outcomeOf judges a claim. Of a decision or a memory it tells only who disputes it.
func (r *reader) outcomeOf(name string) standing.Outcome {
	target, found := r.recordOfAView(name)
	switch {
	case !found:
		return standing.Resolve(r, standing.Default, name)
	case target.Is(promotion.Decision):
		return standing.Outcome{DisputedBy: decisions.Of(&r.Reader, target).DisputedBy}
	}
	open := r.OpenContradictions(target, target.Seat, index.End)
	return standing.Outcome{DisputedBy: standing.Disputers(r, open)}
}

// recordOfAView returns the decision, or the version of a memory, that a link's end names.
func (r *reader) recordOfAView(name string) (index.Entry, bool) {
	if e, found := r.First(r.Named(promotion.Decision, name)); found {
		return e, true
	}
	id, _ := envelope.ParseHash(name)
	e, _ := r.ByID(id)
	return e, e.Is(promotion.Memory)
}

func (r *reader) plainChecks(link, target index.Entry) []standing.ActOutcome {
	checks := []standing.ActOutcome{}
	for check := range r.Entries(r.Verdicts(promotion.Check, link.ID)) {
		judged := standing.ActOutcome{ID: check.ID.String(), Seat: check.Seat}
		judged.Counts = memories.CheckCounts(&r.Reader, check, link, target)
		if r.Revoked(check) {
			judged.Reason = standing.KeyRevoked
		}
		checks = append(checks, judged)
	}
	return checks
}

// Subject is all that a space says about one id.
type Subject struct {
	Space    string     `json:"space"`
	Claim    *Claim     `json:"claim,omitempty"`
	Entries  []Item     `json:"entries"`  // those that the id stands for; never empty
	Evidence []Citation `json:"evidence"` // of a claim, of a link, or the uses of evidence
	Links    []Item     `json:"links"`    // into it and out of it
	Verdicts []Item     `json:"verdicts"` // on the entries and the links
	// Ties are those of a claim, a decision or a memory.
	standing.Ties
	// BarredTo is the members that cannot enter its content again, if that is erased.
	BarredTo []string `json:"barred_to,omitempty"`

	Damage *refusal.Error `json:"damage,omitempty"` // some content could not be read, and is left out
}

// Show describes what a typed id stands for.
func (l *Ledger) Show(space, typed string) (Subject, error) {
	return read(l, space, func(r *reader) (Subject, error) {
		found, err := r.Find(typed)
		if err != nil {
			return Subject{}, err
		}
		subject, links := Subject{Space: space, Entries: r.items(found)}, r.LinksOf(found)
		subject.Ties = memories.TiesIn(&r.Reader)(found[0])
		if found[0].Is(promotion.Claim) {
			subject.Claim = new(r.claim(found))
			subject.Claim.Ties = subject.Ties
		}
		subject.BarredTo = r.barredTo(found[0])
		subject.Links, subject.Verdicts = r.items(links), r.items(r.VerdictsOn(slices.Concat(found, links)))
		effectsOf(r).mark(subject.Entries, subject.Links, subject.Verdicts)
		if found[0].Link != nil {
			links = found[:1]
		}
		subject.Evidence = r.citations(links)
		if r.Err != nil { // it must still be shown, or it could not be erased
			subject.Damage, r.Err = refusal.From(r.Err), nil
		}
		return subject, nil
	})
}

func (r *reader) items(entries []index.Entry) []Item {
	items := []Item{}
	for _, e := range index.ByPosition(slices.Clone(entries)) {
		items = append(items, r.item(e))
	}
	return items
}

// ShortName cuts an id of ours, which for evidence starts with its digest. An imported one stays whole.
func ShortName(id string) string {
	digest, _, _ := strings.Cut(id, "/")
	if hash, ok := envelope.ParseHash(digest); ok {
		return hash.Short()
	}
	return id
}

// Content is the bytes of a record.
type Content struct {
	Digest envelope.Hash `json:"digest"` // of Bytes
	Bytes  []byte        `json:"bytes_b64"`
	// Original is set if Bytes are a redacted copy, and is the digest of what was withheld.
	Original envelope.Hash `json:"original,omitzero"`
}

// Content returns a claim's record, or the bytes of evidence.
func (l *Ledger) Content(space, typed string) (Content, error) {
	return read(l, space, func(r *reader) (c Content, err error) {
		found, err := r.Find(typed)
		if err != nil {
			return c, err
		}
		switch e := found[0]; {
		case e.Is(promotion.Evidence), e.Is(promotion.Authorship):
			c.Digest = e.Record.Digest
			if copied, ok := r.Redacted(c.Digest); ok && !r.Holds(c.Digest) {
				c.Digest, c.Original = copied.Content, c.Digest
			}
		case e.Import != nil && e.Import.Line != none:
			c.Digest = e.Import.Line
		case e.Record != nil:
			c.Digest = e.Record.Content
		}
		if r.Erased(c.Digest) {
			return c, refusal.ContentErased.New("the bytes of %s were erased", refusal.Quote(typed))
		}
		var held bool
		if c.Bytes, held = r.Content(c.Digest); !held && r.Err == nil {
			return c, refusal.ContentAbsent.New("the space %s has no bytes for %s", space, refusal.Quote(typed))
		}
		return c, nil
	})
}
