package ledger

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// gate judges one entry by the log before it. The office and an auditor both use it.
type gate struct {
	space
	e        entry.Entry
	seats    roster.Roster
	contents promotion.Contents
}

// admit refuses an entry that may not follow the log in v. If the entry would
// add nothing, it returns the earlier one that stands for it.
func admit(v *derived.View, seats roster.Roster, verified entry.Verified, contents promotion.Contents) (earlier *logged, err error) {
	e := verified.Entry()
	g := gate{space{v, e.Space}, e, seats, contents}
	needs, err := promotion.Inspect(e, contents)
	switch {
	case err != nil:
		return nil, err
	case e.Office != seats.OfficeID():
		return nil, refusal.BadEntry.New("the entry was signed for another office")
	case !slices.Contains(seats.Signers(e.Seat), e.Key):
		return nil, refusal.BadEntry.New("key %s is not enrolled for the seat that the entry names", e.Key.ID().Short())
	}
	if err := CheckMember(seats, e.Seat, e.Space); err != nil {
		return nil, err
	}
	if same, ok := g.byID(verified.Signed().ID()); ok {
		return &same, nil
	}
	author := seats.Seat(e.Seat)
	if err := cmp.Or(author.CheckSigner(e.Key.ID()), author.CheckActive()); err != nil {
		return nil, err
	}
	// An import chooses its own ids, and a closure its own keys, so either could take another's.
	if (e.Import != nil || e.Is(entry.Artifact) || e.Is(entry.Bundle) && !e.Record.Fits()) && e.Seat != "" && !g.approver() {
		return nil, refusal.NotAllowed.New("only the operator or an approver imports").WithHint("Leave out --as, and unset SAIPOST_SEAT.")
	}
	switch {
	case e.Import != nil:
		return g.imported()
	case e.Is(entry.Claim):
		return g.claim(needs)
	case e.Is(entry.Evidence):
		return g.evidence()
	case e.Is(entry.Artifact):
		return g.closureItem(g.artifact(e.Record.Digest))
	case e.Is(entry.Bundle):
		return g.closureItem(g.anchored("bundle", *e.Record.Anchor))
	case e.Link != nil:
		return g.standing(g.alike(e.Seat, *e.Link), func(logged) bool { return true }), nil
	case e.Verdict != nil:
		return g.verdict()
	}
	return g.standing(g.anchored("anchor", *e.Note.Anchor), func(logged) bool { return true }), nil
}

// CheckMember refuses a seat that may not use a space.
func CheckMember(seats roster.Roster, seat, space string) error {
	if !seats.Member(seat, space) {
		return refusal.NotAMember.New("%s is not a member of the space %s", seat, space)
	}
	return nil
}

// standing returns the first entry of a list that fits and is not withdrawn.
func (g gate) standing(list derived.Key, fits func(logged) bool) *logged {
	for e := range g.entries(list) {
		if fits(e) && !g.withdrawn(e) {
			return &e
		}
	}
	return nil
}

func (g gate) approver() bool { return g.seats.Seat(g.e.Seat).Role == roster.Approver }

func (g gate) mine(e logged) bool { return e.Seat == g.e.Seat && e.Import == nil }

// oneOrigin keeps imported records and our own from sharing an id.
func (g gate) oneOrigin(list derived.Key) error {
	if first, ok := g.first(list); ok && (first.Import == nil) != (g.e.Import == nil) {
		return refusal.LedgerConflict.New("in the space %s, an imported record and one that was made here would share an id (entry %s)", g.name, first.id.Short())
	}
	return nil
}

func (g gate) claim(needs []entry.Link) (*logged, error) {
	r := g.e.Record
	assertions := g.named(entry.Claim, r.Name)
	if err := g.oneOrigin(assertions); err != nil {
		return nil, err
	}
	if err := promotion.Prove(g.e, g.contents, g.seats); err != nil {
		return nil, err
	}
	if g.erased(r.Content) {
		return nil, refusal.ContentErased.New("this record was erased from the space %s", g.name)
	}
	if first, ok := g.first(assertions); ok {
		if _, err := promotion.FilingOf(*r).Join(*first.Record); err != nil {
			return nil, err
		}
	}
	for _, link := range needs {
		if !g.has(g.alike(g.e.Seat, link)) || link.Relation == standing.Supports && link.Target == r.Name && !g.has(g.named(entry.Evidence, link.Source)) {
			return nil, refusal.BadEntry.New("a claim must follow the evidence and the links that its record states")
		}
	}
	return g.standing(assertions, g.mine), nil
}

func (g gate) evidence() (*logged, error) {
	r := g.e.Record
	records := g.named(entry.Evidence, r.Name)
	if err := g.oneOrigin(records); err != nil {
		return nil, err
	}
	return g.standing(records, func(e logged) bool { return r.Content == none || e.Record.Content == r.Content }), nil
}

// closureItem lets the right bytes replace wrong ones, and nothing else.
func (g gate) closureItem(key derived.Key) (*logged, error) {
	have, ok := g.supplied(key)
	switch {
	case ok && have.Record.Content == g.e.Record.Content:
		return &have, nil
	case ok && !g.e.Record.Fits():
		return nil, refusal.LedgerConflict.New("the space %s has other bytes under that key of its closure (entry %s)", g.name, have.id.Short())
	}
	return nil, nil
}

func (g gate) verdict() (*logged, error) {
	v := g.e.Verdict
	target, ok := g.byID(v.Target)
	if !ok {
		return nil, refusal.UnknownEntry.New("the space %s has no entry %s", g.name, v.Target.Short())
	}
	switch v.Act {
	case entry.Check:
		if target.Link == nil {
			return nil, refusal.BadEntry.New("a check is of a link from evidence")
		}
		if source, ok := g.first(g.named(entry.Evidence, target.Link.Source)); !ok || source.Record.Digest != v.Digest {
			return nil, refusal.EvidenceMismatch.New("the bytes with digest %s are not the evidence of link %s", v.Digest.Short(), target.id.Short())
		}
	case entry.Ratify:
		if !target.Is(entry.Claim) && target.Link == nil {
			return nil, refusal.NotAllowed.New("only a claim or a link can be ratified")
		}
		if !g.approver() {
			return nil, refusal.NotAllowed.New("%s is not an approver", g.e.Seat)
		}
		return nil, nil // a repeat answers the contradictions that came since
	case entry.Withdraw:
		if !g.mine(target) || target.Does(entry.Withdraw) || target.Does(entry.Erase) {
			return nil, refusal.NotAllowed.New("a seat withdraws only its own entries, and never an import, a withdrawal or an erasure")
		}
	case entry.Erase:
		return g.erase(target)
	}
	return g.standing(g.verdicts(v.Act, v.Target), g.mine), nil
}

func (g gate) erase(target logged) (*logged, error) {
	digests := g.erasure(target)
	if len(digests) == 0 {
		return &target, nil
	}
	for _, digest := range digests {
		for _, e := range g.relyingOn(digest) {
			if e.Seat != g.e.Seat && !g.approver() {
				return nil, refusal.NotAllowed.New("entry %s, which %s did not sign, rests on that content, so only an approver may erase it", e.id.Short(), g.e.Seat)
			}
		}
	}
	return nil, nil
}

// relyingOn returns the entries that name some content, and the links from it as evidence.
func (s space) relyingOn(digest envelope.Hash) []logged {
	entries, names := slices.Collect(s.entries(s.naming(digest))), map[string]bool{}
	for _, e := range slices.AppendSeq(slices.Clone(entries), s.entries(s.evidenceOf(digest))) {
		if e.Is(entry.Evidence) && !names[e.Record.Name] {
			names[e.Record.Name], entries = true, slices.AppendSeq(entries, s.entries(s.outOf(e.Record.Name)))
		}
	}
	return entries
}

// imported holds a space to one history, whose own chain and signatures are checked again.
func (g gate) imported() (*logged, error) {
	in := g.e.Import
	another := refusal.LedgerConflict.New("the space %s holds another imported history", g.name).WithHint("Import each history into a space of its own, with --space.")
	if same, ok := g.first(g.event(in.Seq)); ok {
		if same.Import.Hash != in.Hash {
			return nil, another
		}
		return &same, nil
	}
	chain := magpie.Chain{Key: in.Key, Count: uint64(number(g.View, importTable.Name(g.name)))}
	if in.Seq != chain.Count {
		return nil, refusal.BadEntry.New("event %d of an import does not follow the one before", in.Seq)
	}
	if last, ok := g.first(g.event(chain.Count - 1)); ok {
		chain.Key, chain.Tip = last.Import.Key, last.Import.Hash
	}
	if line, present := g.contents.Get(in.Line); present {
		event, err := chain.Next(line)
		if err != nil {
			return nil, err
		}
		if event.Hash != in.Hash || chain.Key != in.Key {
			return nil, refusal.BadEntry.New("event %d of an import is not the one that its entry names", in.Seq)
		}
	}
	switch {
	case g.e.Record != nil:
		return nil, g.oneOrigin(g.named(g.e.Record.Class, g.e.Record.Name))
	case g.e.Link != nil:
		return nil, g.oneOrigin(g.edge(g.e.Link.Name))
	}
	return nil, nil
}
