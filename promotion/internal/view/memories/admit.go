package memories

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

type gate struct {
	index.Gate
	reader
}

// Admit refuses a memory, a verdict on what can be recalled, or a note of a recall that may
// not follow. If it would add nothing, it returns the entry that stands for it.
func Admit(in index.Gate) (*index.Entry, error) {
	g, e := gate{in, readerOf(in.Reader)}, in.E
	switch {
	case e.Is(promotion.Embedding):
		return g.embeds()
	case e.From(promotion.FromMemories):
		if same, found := in.First(g.s.origin(e.Import.Hash)); found {
			return &same, nil
		}
	case e.Is(promotion.Memory) && e.Record.Base > 0:
		return nil, g.update()
	case e.Is(promotion.Memory):
		return nil, g.sources(*e.Record.Memory)
	case e.Link != nil && e.Import == nil && e.Link.Source == "" && e.Link.Relation == standing.Supports:
		if !in.Has(in.Named(promotion.Memory, e.Link.Target)) {
			return nil, refusal.NotAllowed.New("only a memory is reinforced; a claim or a decision needs evidence")
		}
	case e.Note != nil && e.Note.Override:
		return nil, g.MustApprove()
	case e.Note != nil:
		for i, id := range e.Note.Recalled {
			if first, _ := in.ByID(id); !recallable(first) || slices.Contains(e.Note.Recalled[:i], id) {
				return nil, refusal.BadEntry.New("a recall lists %s twice, or that cannot be recalled", id.Short())
			}
		}
	case slices.ContainsFunc([]promotion.Act{promotion.Attest, promotion.Hold, promotion.Expire, promotion.Release}, e.Does), in.Target.Is(promotion.Memory) && !e.Does(promotion.Erase):
		return g.verdict()
	}
	return nil, nil
}

func (g gate) update() error {
	r := g.E.Record
	first, found := g.First(g.Named(promotion.Memory, r.Name))
	if !found {
		return refusal.UnknownEntry.New("the space %s has no memory %s", g.Name, refusal.Quote(r.Name))
	}
	if err := cmp.Or(g.MustOwn(first.Seat, "update a memory; anyone may hold it, or remember another in conflict with it"), g.Lineage(promotion.Memory, r.Name).CheckBase(r.Base)); err != nil {
		return err
	}
	current := g.s.current(first)
	switch {
	case r.Memory.Class != first.Record.Memory.Class:
		return refusal.NotAllowed.New("a memory that is %s stays so", first.Record.Memory.Class)
	case g.ended(first) != "" || g.s.unapproved(first):
		return refusal.NotAllowed.New("the memory is forgotten, superseded or an unapproved merge").WithHint("Remember it anew.")
	case first.Record.Memory.Merge && !g.Approver(g.E.Seat):
		return refusal.NotAllowed.New("another seat approved the words of this merge, so only an approver changes them").WithHint("Forget it, which brings its sources back, and propose another.")
	case g.Revoked(current) || !r.Memory.Expires.Equal(current.Record.Memory.Expires): // the same text then says something new
		return nil
	}
	return g.CheckChanged(current)
}

// sources demands current versions that recall would serve: episodic ones, or for a merge some that conflict.
func (g gate) sources(m promotion.Remembered) error {
	var firsts []index.Entry
	for _, id := range m.Sources {
		source, _ := g.ByID(id)
		if !source.Is(promotion.Memory) {
			return refusal.BadSources.New("%s is not a memory", id.Short())
		}
		first := g.s.firstOf(source)
		switch denial := g.denial(first); {
		case slices.ContainsFunc(firsts, func(e index.Entry) bool { return e.ID == first.ID }):
			return refusal.BadSources.New("%s is given twice", first.ID.Short())
		case g.s.current(first).ID != id:
			return refusal.StaleWrite.New("the source %s has been updated since", first.ID.Short()).WithHint("Read it, and propose again.")
		case denial != "":
			return refusal.RecallDenied.New("the source %s is denied as %s", first.ID.Short(), denial)
		case !m.Merge && first.Record.Memory.Class != recall.Episodic:
			return refusal.BadSources.New("%s is not episodic", first.ID.Short())
		}
		firsts = append(firsts, first)
	}
	if !m.Merge {
		return nil
	}
	for _, first := range firsts {
		opponents, _ := g.opponents(first, g.conflicts(first))
		if !slices.ContainsFunc(firsts, func(other index.Entry) bool { return slices.Contains(opponents, other.Name()) }) {
			return refusal.BadSources.New("%s is in conflict with none of the others", first.ID.Short()).WithHint("Say that first, with `saipost memory conflict`.")
		}
	}
	if len(firsts) == 0 {
		return refusal.BadSources.New("a merge has no sources")
	}
	return nil
}

func (g gate) verdict() (*index.Entry, error) {
	if !recallable(g.Target) {
		return nil, refusal.NotAllowed.New("only a claim, a decision or a memory is recalled")
	}
	first, act := g.s.firstOf(g.Target), g.E.Verdict.Act
	if act == promotion.Attest {
		return g.attests(first)
	}
	if first.ID != g.Target.ID {
		return nil, refusal.NotAllowed.New("that is done to the first entry, %s", first.ID.Short()).WithHint("Give that id.")
	}
	holds := g.s.holds(first)
	if i := slices.IndexFunc(holds, func(e index.Entry) bool { return e.Seat == g.E.Seat && e.Does(act) }); i >= 0 {
		return &holds[i], nil
	}
	switch act {
	case promotion.Expire:
		return nil, g.MustOwn(first.Seat, "expire it; anyone may hold it")
	case promotion.Release:
		return g.releases(first, holds)
	case promotion.Reject:
		if same, found := g.First(g.Verdicts(act, first.ID)); found {
			return &same, nil
		} else if !g.s.unapproved(first) {
			return nil, g.MustOwn(first.Seat, "forget a memory; anyone may hold it")
		}
	case promotion.Ratify:
		if !g.s.unapproved(first) || g.denial(first) != recall.Unapproved {
			return nil, refusal.NotPending.New("%s is not a merge that waits for approval", first.ID.Short()).WithHint("To vouch for a memory, attest it.")
		}
		return nil, cmp.Or(g.MustDiffer(first.Seat, "proposed the merge"), g.sources(*first.Record.Memory))
	}
	return nil, nil
}

func (g gate) attests(first index.Entry) (*index.Entry, error) {
	if g.s.current(first).ID != g.Target.ID {
		return nil, refusal.StaleWrite.New("%s has been updated since", first.ID.Short())
	}
	var last *index.Entry
	for e := range g.Entries(g.Verdicts(promotion.Attest, g.Target.ID)) {
		if e.Seat == g.E.Seat && g.Stands(e) {
			last = &e
		}
	}
	if last != nil && last.Verdict.Level == g.E.Verdict.Level {
		return last, nil
	}
	return nil, cmp.Or(g.MustDiffer(g.Target.Seat, "wrote it"), g.MustDiffer(senderOf(g.Target), "sent it"))
}

func (g gate) releases(first index.Entry, holds []index.Entry) (*index.Entry, error) {
	if len(holds) == 0 && !g.s.unreleased(first) {
		return &first, nil
	}
	for _, hold := range holds {
		if hold.Seat != g.E.Seat && !g.Approver(g.E.Seat) {
			return nil, refusal.NotAllowed.New("only %s, who signed its %s, or an approver may release it", hold.Seat, hold.Type())
		}
	}
	return nil, nil
}
