package ledger

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/standing"
)

// gate judges one entry by the log before it. The office and an auditor both use it.
type gate struct{ index.Gate }

// inspected is an entry with its content, and what promotion.Inspect, which needs no log, says of them.
type inspected struct {
	promotion.Verified
	contents promotion.Contents
	needs    []promotion.Link
	err      error
	// withTarget says that it ratifies an entry of the same submission.
	withTarget bool
}

func inspect(verified promotion.Verified, contents promotion.Contents) inspected {
	needs, err := promotion.Inspect(verified.Entry(), contents)
	return inspected{Verified: verified, contents: contents, needs: needs, err: err}
}

// admit refuses an entry that may not follow the log that r reads. If the entry
// would add nothing, it returns the earlier one that stands for it.
func admit(r *index.Reader, in inspected) (earlier *index.Entry, err error) {
	e := in.Entry()
	g := gate{index.Gate{Reader: r, E: e, Contents: in.contents, Target: r.TargetOf(e)}}
	switch {
	case in.err != nil:
		return nil, in.err
	case e.Office != r.Seats.OfficeID():
		return nil, refusal.BadEntry.New("the entry was signed for another office")
	case !slices.Contains(r.Seats.Signers(e.Seat), e.Key):
		return nil, refusal.BadEntry.New("key %s is not enrolled for the seat that the entry names", e.Key.ID().Short())
	}
	if err := CheckMember(r.Seats, e.Seat, e.Space); err != nil {
		return nil, err
	}
	if same, ok := g.ByID(in.ID()); ok {
		return &same, nil
	}
	author := r.Seats.Seat(e.Seat)
	if err := cmp.Or(author.CheckSigner(e.Key.ID()), author.CheckActive()); err != nil {
		return nil, err
	}
	// An import chooses its own ids, and a closure its own keys, so either could take another's.
	if (e.Import != nil || e.Is(promotion.Artifact) || e.Is(promotion.Bundle) && !e.Record.Fits()) && e.Seat != "" && !g.approver() {
		return nil, refusal.NotAllowed.New("only the operator or an approver imports").WithHint("Ask one of them to import it.")
	}
	earlier, err = g.common(in.needs)
	if e.Seat == "" && e.Does(promotion.Erase) {
		return earlier, err // it follows its original's, which the views have judged
	}
	for _, g.Target = range g.affected() {
		for _, view := range views {
			if earlier == nil && err == nil {
				earlier, err = view.admit(g.Gate)
			}
		}
	}
	if earlier == nil && err == nil {
		err = g.refuseOwnRatification(in.withTarget)
	}
	return earlier, err
}

// affected is a verdict's target, and for an erasure every entry that would lose content with it.
func (g gate) affected() []index.Entry {
	entries := []index.Entry{g.Target}
	if g.E.Does(promotion.Erase) {
		for _, digest := range g.Erasure(g.Target) {
			entries = slices.AppendSeq(entries, g.Entries(g.Naming(digest)))
		}
	}
	return entries
}

// common holds the rules that are no one view's.
func (g gate) common(needs []promotion.Link) (*index.Entry, error) {
	switch e := g.E; {
	case promotion.OfAView(e):
		if g.Erased(e.Record.Content) {
			return nil, refusal.ContentErased.New("this text was erased from the space %s", g.Name)
		}
	case e.From(promotion.FromMemories):
		return g.importedLink()
	case e.Is(promotion.Embedding): // for its view to judge
	case e.Import != nil:
		return g.imported()
	case e.Is(promotion.Claim):
		return g.claim(needs)
	case e.Is(promotion.Evidence):
		return g.evidence()
	case e.Is(promotion.Artifact):
		return g.closureItem(g.ArtifactList(e.Record.Digest))
	case e.Is(promotion.Bundle):
		return g.closureItem(g.AnchorList("bundle", *e.Record.Anchor))
	case e.Link != nil:
		return g.standing(g.Alike(e.Seat, *e.Link), g.linkHolds), nil
	case e.Verdict != nil:
		return g.verdict()
	case e.Note.Anchor != nil:
		return g.standing(g.AnchorList("anchor", *e.Note.Anchor), func(index.Entry) bool { return true }), nil
	}
	return nil, nil
}

// linkHolds reports whether an earlier link still does what a new one would. One under a revoked key can be signed
// again, unless it is support, which is shared and draws its weight from its checks.
func (g gate) linkHolds(link index.Entry) bool {
	shared := link.Link.Relation == standing.Supports && link.Link.Source != ""
	return !g.Rejected(link) && (shared || !g.Revoked(link))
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
	if e, found := g.FirstThat(list, func(e index.Entry) bool { return fits(e) && !g.Withdrawn(e) }); found {
		return &e
	}
	return nil
}

func (g gate) approver() bool { return g.Approver(g.E.Seat) }

func (g gate) mine(e index.Entry) bool { return e.Seat == g.E.Seat && e.Import == nil }

// oneOrigin keeps imported records and our own from sharing an id.
func (g gate) oneOrigin(list derived.Key) error {
	if first, ok := g.First(list); ok && (first.Import == nil) != (g.E.Import == nil) {
		return refusal.LedgerConflict.New("in the space %s, an imported record and one that was made here would share an id (entry %s)", g.Name, first.ID.Short())
	}
	return nil
}

func (g gate) claim(needs []promotion.Link) (*index.Entry, error) {
	r := g.E.Record
	assertions := g.Named(promotion.Claim, r.Name)
	if err := g.oneOrigin(assertions); err != nil {
		return nil, err
	}
	if err := promotion.Prove(g.E, g.Contents, g.Seats); err != nil {
		return nil, err
	}
	if g.Barred(r.Content, g.E.Seat) {
		return nil, refusal.ContentErased.New("this record was erased from the space %s", g.Name)
	}
	if first, ok := g.First(assertions); ok {
		if _, err := promotion.FilingOf(*r).Join(*first.Record); err != nil {
			return nil, err
		}
	}
	for _, link := range needs {
		if !g.Has(g.Alike(g.E.Seat, link)) || link.Relation == standing.Supports && link.Target == r.Name && !g.Has(g.Named(promotion.Evidence, link.Source)) {
			return nil, refusal.BadEntry.New("a claim must follow the evidence and the links that its record states")
		}
	}
	return g.standing(assertions, g.mine), nil
}

func (g gate) evidence() (*index.Entry, error) {
	r := g.E.Record
	records := g.Named(promotion.Evidence, r.Name)
	if err := g.oneOrigin(records); err != nil {
		return nil, err
	}
	if slices.Contains(g.Restorable(g.E), r.Content) {
		return nil, nil
	}
	return g.standing(records, func(e index.Entry) bool { return r.Content == none || e.Record.Content == r.Content }), nil
}

// closureItem lets the right bytes replace wrong ones, and nothing else.
func (g gate) closureItem(key derived.Key) (*index.Entry, error) {
	have, ok := g.Supplied(key)
	switch {
	case ok && have.Record.Content == g.E.Record.Content:
		return &have, nil
	case ok && !g.E.Record.Fits():
		return nil, refusal.LedgerConflict.New("the space %s has other bytes under that key of its closure (entry %s)", g.Name, have.ID.Short())
	}
	return nil, nil
}

// importedLink admits a link only between imported memories, so that an import changes nothing that was said here.
func (g gate) importedLink() (*index.Entry, error) {
	link := g.E.Link
	for _, end := range []string{link.Source, link.Target} {
		first, _ := g.First(g.Named(promotion.Memory, end))
		if !first.From(promotion.FromMemories) {
			return nil, refusal.BadEntry.New("an imported link is between imported memories, and %s is none", refusal.Quote(end))
		}
	}
	if same, found := g.First(g.EdgeList(link.Name)); found {
		return &same, nil
	}
	return nil, nil
}

// imported holds a space to one history, whose own chain and signatures are checked again.
func (g gate) imported() (*index.Entry, error) {
	in := g.E.Import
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
	if line, present := g.Contents.Get(in.Line); present {
		hash, fault := chain.Next(line)
		if fault != "" {
			return nil, fault.Err(chain.Count)
		}
		if hash != in.Hash || chain.Key != in.Key {
			return nil, refusal.BadEntry.New("event %d of an import is not the one that its entry names", in.Seq)
		}
	}
	switch {
	case g.E.Record != nil:
		return nil, g.oneOrigin(g.Named(g.E.Record.Class, g.E.Record.Name))
	case g.E.Link != nil:
		return nil, g.oneOrigin(g.EdgeList(g.E.Link.Name))
	}
	return nil, nil
}
