package ledger

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// gate judges one entry by the log before it. The office and an auditor both use it.
type gate struct {
	index.Space
	e        entry.Entry
	seats    roster.Roster
	contents promotion.Contents
}

// admit refuses an entry that may not follow the log in v. If the entry would
// add nothing, it returns the earlier one that stands for it.
func admit(v *derived.View, seats roster.Roster, verified entry.Verified, contents promotion.Contents) (earlier *index.Entry, err error) {
	e := verified.Entry()
	g := gate{index.In(v, e.Space), e, seats, contents}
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
	if same, ok := g.ByID(verified.Signed().ID()); ok {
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
		return g.closureItem(g.ArtifactList(e.Record.Digest))
	case e.Is(entry.Bundle):
		return g.closureItem(g.AnchorList("bundle", *e.Record.Anchor))
	case e.Link != nil:
		return g.standing(g.Alike(e.Seat, *e.Link), func(index.Entry) bool { return true }), nil
	case e.Verdict != nil:
		return g.verdict()
	}
	return g.standing(g.AnchorList("anchor", *e.Note.Anchor), func(index.Entry) bool { return true }), nil
}

// CheckMember refuses a seat that may not use a space.
func CheckMember(seats roster.Roster, seat, space string) error {
	if !seats.Member(seat, space) {
		return refusal.NotAMember.New("%s is not a member of the space %s", seat, space)
	}
	return nil
}

// standing returns the first entry of a list that fits and is not withdrawn.
func (g gate) standing(list derived.Key, fits func(index.Entry) bool) *index.Entry {
	for e := range g.Entries(list) {
		if fits(e) && !g.Withdrawn(e) {
			return &e
		}
	}
	return nil
}

func (g gate) approver() bool { return g.seats.Seat(g.e.Seat).Role == roster.Approver }

func (g gate) mine(e index.Entry) bool { return e.Seat == g.e.Seat && e.Import == nil }

// oneOrigin keeps imported records and our own from sharing an id.
func (g gate) oneOrigin(list derived.Key) error {
	if first, ok := g.First(list); ok && (first.Import == nil) != (g.e.Import == nil) {
		return refusal.LedgerConflict.New("in the space %s, an imported record and one that was made here would share an id (entry %s)", g.Name, first.ID.Short())
	}
	return nil
}

func (g gate) claim(needs []entry.Link) (*index.Entry, error) {
	r := g.e.Record
	assertions := g.Named(entry.Claim, r.Name)
	if err := g.oneOrigin(assertions); err != nil {
		return nil, err
	}
	if err := promotion.Prove(g.e, g.contents, g.seats); err != nil {
		return nil, err
	}
	if g.Erased(r.Content) {
		return nil, refusal.ContentErased.New("this record was erased from the space %s", g.Name)
	}
	if first, ok := g.First(assertions); ok {
		if _, err := promotion.FilingOf(*r).Join(*first.Record); err != nil {
			return nil, err
		}
	}
	for _, link := range needs {
		if !g.Has(g.Alike(g.e.Seat, link)) || link.Relation == standing.Supports && link.Target == r.Name && !g.Has(g.Named(entry.Evidence, link.Source)) {
			return nil, refusal.BadEntry.New("a claim must follow the evidence and the links that its record states")
		}
	}
	return g.standing(assertions, g.mine), nil
}

func (g gate) evidence() (*index.Entry, error) {
	r := g.e.Record
	records := g.Named(entry.Evidence, r.Name)
	if err := g.oneOrigin(records); err != nil {
		return nil, err
	}
	return g.standing(records, func(e index.Entry) bool { return r.Content == none || e.Record.Content == r.Content }), nil
}

// closureItem lets the right bytes replace wrong ones, and nothing else.
func (g gate) closureItem(key derived.Key) (*index.Entry, error) {
	have, ok := g.Supplied(key)
	switch {
	case ok && have.Record.Content == g.e.Record.Content:
		return &have, nil
	case ok && !g.e.Record.Fits():
		return nil, refusal.LedgerConflict.New("the space %s has other bytes under that key of its closure (entry %s)", g.Name, have.ID.Short())
	}
	return nil, nil
}

func (g gate) verdict() (*index.Entry, error) {
	v := g.e.Verdict
	target, ok := g.ByID(v.Target)
	if !ok {
		return nil, refusal.UnknownEntry.New("the space %s has no entry %s", g.Name, v.Target.Short())
	}
	switch v.Act {
	case entry.Check:
		if target.Link == nil {
			return nil, refusal.BadEntry.New("a check is of a link from evidence")
		}
		if source, ok := g.First(g.Named(entry.Evidence, target.Link.Source)); !ok || source.Record.Digest != v.Digest {
			return nil, refusal.EvidenceMismatch.New("the bytes with digest %s are not the evidence of link %s", v.Digest.Short(), target.ID.Short())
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
	return g.standing(g.Verdicts(v.Act, v.Target), g.mine), nil
}

func (g gate) erase(target index.Entry) (*index.Entry, error) {
	digests := g.Erasure(target)
	if len(digests) == 0 {
		return &target, nil
	}
	for _, digest := range digests {
		for _, e := range g.RelyingOn(digest) {
			if e.Seat != g.e.Seat && !g.approver() {
				return nil, refusal.NotAllowed.New("entry %s, which %s did not sign, rests on that content, so only an approver may erase it", e.ID.Short(), g.e.Seat)
			}
		}
	}
	return nil, nil
}

// imported holds a space to one history, whose own chain and signatures are checked again.
func (g gate) imported() (*index.Entry, error) {
	in := g.e.Import
	another := refusal.LedgerConflict.New("the space %s holds another imported history", g.Name).WithHint("Import each history into a space of its own, with --space.")
	if same, ok := g.First(g.Event(in.Seq)); ok {
		if same.Import.Hash != in.Hash {
			return nil, another
		}
		return &same, nil
	}
	chain := magpie.Chain{Key: in.Key, Count: uint64(index.Number(g.View, index.ImportTable.Name(g.Name)))}
	if in.Seq != chain.Count {
		return nil, refusal.BadEntry.New("event %d of an import does not follow the one before", in.Seq)
	}
	if last, ok := g.First(g.Event(chain.Count - 1)); ok {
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
		return nil, g.oneOrigin(g.Named(g.e.Record.Class, g.e.Record.Name))
	case g.e.Link != nil:
		return nil, g.oneOrigin(g.EdgeList(g.e.Link.Name))
	}
	return nil, nil
}
