package decisions

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
)

type gate struct {
	index.Gate
	h history
}

// Admit refuses a decision event or a map that may not follow. If it would add nothing, it returns the entry that stands for it.
func Admit(in index.Gate) (earlier *index.Entry, err error) {
	g := gate{in, historyOf(in.Reader)}
	switch event, is := g.h.eventOf(g.E, g.Target); {
	case g.E.Is(promotion.Authorship):
		return g.authorship()
	case g.E.Does(promotion.Erase):
		if target, is := g.h.eventAt(g.Target); is && target.Decides() && slices.ContainsFunc(g.h.Markers(target.ID), func(m decision.Logged) bool { return m.Author != g.E.Seat }) {
			return nil, g.MustApprove() // others have signed for those words
		}
	case !is:
	case g.E.Import != nil:
		return g.imported(event)
	case event.Decides():
		return nil, g.decides(event)
	case event.Marks():
		if earlier := g.repeats(event); earlier != nil {
			return earlier, nil
		}
		return nil, g.marks(event)
	}
	return nil, nil
}

// repeats returns the seat's own check of the same evidence, unless a move of another type has come since.
func (g gate) repeats(event decision.Event) *index.Entry {
	for _, marker := range slices.Backward(g.h.Markers(event.Target)) {
		if !g.E.Does(promotion.Check) || marker.Type != event.Type {
			break
		}
		e := g.h.entryOf(marker)
		if e.Import == nil && e.Seat == g.E.Seat && slices.Equal(marker.Refs, event.Refs) && !g.outdated(e, event) {
			return &e
		}
	}
	return nil
}

// outdated reports whether a seat's earlier check no longer says what a new one would: its key
// was revoked, or the seat has contradicted the decision by a link since.
func (g gate) outdated(check index.Entry, event decision.Event) bool {
	return g.Revoked(check) || slices.ContainsFunc(g.All(g.Into(event.Target)), func(link index.Entry) bool {
		return link.Link.Relation == standing.Contradicts && link.Seat == check.Seat && link.Position > check.Position
	})
}

func (g gate) decides(event decision.Event) (err error) {
	if parent, found := g.h.Event(event.Target); event.Target != "" && (!found || !parent.Decides()) {
		return refusal.UnknownEntry.New("the space %s has no decision %s to revise", g.Name, refusal.Quote(event.Target))
	}
	if grounds := g.E.Record.Grounds; grounds != nil {
		_, err = mandateOf(g.Reader, *grounds)
		for _, id := range []envelope.Hash{grounds.Source.Map, grounds.Acceptance.Map} {
			if m, found := g.ByID(id); found && g.Revoked(m) {
				return refusal.KeyRevoked.New("the map %s is under a key that was revoked", id.Short()).WithHint("Have it declared again.")
			}
		}
	}
	return err
}

func (g gate) marks(event decision.Event) error {
	target, _ := g.h.Event(event.Target)
	switch withdraws := g.E.Does(promotion.Withdraw); {
	case g.E.Does(promotion.Reject) && target.Type == decision.Vote && g.Revoked(g.Target): // or nobody might be left to take it back
	case event.Type == decision.Rejection && target.Type == decision.Dispute:
		return g.takesBack(target)
	case event.Type == decision.Ratification && g.ratifiedInVain(target):
		return g.MustApprove()
	case withdraws && target.Type != decision.Invalidation && target.Type != decision.Vote, !withdraws && target.Marks():
		return refusal.NotAllowed.New("a %s is not taken back or moved in this way", target.Type).WithHint("Make the next move on the decision: `saipost decision show` lists them.")
	case target.Type == decision.Invalidation && event.Type == decision.Dispute:
		return refusal.NotAllowed.New("an invalidation is rejected, not disputed")
	}
	marker := event.Type
	if marker == decision.Vote {
		marker = decision.Revocation
	}
	if err := decision.Moves().Check(marker, g.h.status(target)); err != nil {
		return err
	}
	switch marker {
	case decision.Verification:
		return g.MustDiffer(target.Author, "made the decision")
	case decision.Rejection:
		return g.MustOwn(target.Author, "reject it; anyone may dispute a decision")
	case decision.Ratification:
		return g.MustApprove()
	case decision.Supersession:
		return g.supersedes(target)
	case decision.Revocation:
		err := g.MustApprove()
		for _, vote := range g.h.votes(target.ID) {
			if e := g.h.entryOf(vote); g.Revoked(e) {
				return refusal.KeyRevoked.New("the first signature, of %s, is under a key that was revoked", vote.Author).
					WithHint("Set it aside with `saipost decision reject %s`, and begin again.", e.ID.Short())
			}
			err = cmp.Or(err, g.MustDiffer(vote.Author, "has signed this revocation already"))
		}
		return err
	}
	return nil
}

// takesBack lets a dispute be ended by its author, or by an approver who is independent of the decision.
func (g gate) takesBack(dispute decision.Logged) error {
	err := decision.Moves().Check(decision.Rejection, g.h.status(dispute))
	if err != nil || g.E.Seat == dispute.Author {
		return err
	}
	disputed, _ := g.h.Event(dispute.Target)
	return cmp.Or(g.MustOwn(dispute.Author, "take back a dispute"), g.MustDiffer(disputed.Author, "made the decision"))
}

// ratifiedInVain reports whether a decision is ratified only under revoked keys.
func (g gate) ratifiedInVain(target decision.Logged) bool {
	if !target.Decides() || g.h.status(target) != decision.Ratified {
		return false
	}
	lapsed, _ := g.h.backing(target, g.h.Markers(target.ID))
	return lapsed
}

// supersedes lets anyone replace a decision with one that was verified or ratified.
func (g gate) supersedes(target decision.Logged) error {
	successor, found := g.h.Event(g.E.Link.Source)
	status := g.h.status(successor)
	lapsed, _ := g.h.backing(successor, g.h.Markers(successor.ID))
	confirmed := status == decision.Validated || status == decision.Ratified
	if lapsed && g.Body != nil { // an auditor takes what an office has taken
		confirmed = false
	}
	switch {
	case !found || !successor.Decides() || status.Overturned():
		return refusal.IllegalTransition.New("a decision is superseded only by another that still holds")
	case successor.Target == target.ID && confirmed:
		return nil
	}
	if err := g.MustOwn(target.Author, "replace a decision with one that nobody has verified"); err != nil {
		return refusal.From(err).WithHint("Propose yours with `saipost decision add --revises ID`. Once it is verified, `saipost decision supersede ID --by YOURS`.")
	}
	return nil
}

// imported holds a space to one imported log, which comes before any event of its own.
func (g gate) imported(event decision.Event) (*index.Entry, error) {
	another := refusal.LedgerConflict.New("the space %s has other decision events already", g.Name).WithHint("Use a new space.")
	seq, count := int64(min(g.E.Import.Seq, math.MaxInt64)), g.h.count()
	if seq < count {
		if same := g.At(g.h.at(seq).Position); same.Import != nil && *same.Import == *g.E.Import {
			return &same, nil
		}
		return nil, another
	}
	if seq > count || count > 0 && !g.At(g.h.at(count-1).Position).From(g.E.Import.Format) {
		return nil, another
	}
	if line, present := g.Contents.Get(g.E.Import.Line); present {
		stratum, _ := decision.ParseStratum(line) // inspected already
		return nil, stratum.Judge(g.h)
	}
	_, taken := g.h.Event(g.E.Record.Name)
	if _, found := g.h.Event(event.Target); taken || event.Marks() && !found {
		return nil, refusal.BadEntry.New("event %d takes an earlier one's id, or acts on none", seq)
	}
	return nil, nil
}

func (h history) mapsOf(source envelope.Hash) derived.Key { return h.List(source.String(), "maps") }

func mandateOf(r *index.Reader, grounds decision.Grounds) (decision.Mandate, error) {
	return grounds.Mandate(func(id envelope.Hash) (decision.Map, bool, error) {
		e, _ := r.ByID(id)
		if !e.Is(promotion.Authorship) {
			return decision.Map{}, false, refusal.BadAuthorship.New("%s is not an authorship map", id.Short()).WithHint("Declare one with `saipost decision source`.")
		}
		return *e.Record.Map, r.Approver(e.Seat), nil
	})
}

// authorship gives a source one map. Only an approver's may follow an agent's.
func (g gate) authorship() (*index.Entry, error) {
	source, m := g.E.Record.Digest, *g.E.Record.Map
	if m.SpeaksForUser() && !g.Approver(g.E.Seat) {
		return nil, refusal.NotAllowed.New("only an approver declares a segment to be the user's")
	}
	for e := range g.Entries(g.h.mapsOf(source)) {
		switch {
		case g.Approver(g.E.Seat) && !g.Approver(e.Seat), g.Revoked(e):
		case reflect.DeepEqual(*e.Record.Map, m):
			return &e, nil
		default:
			return nil, refusal.BadAuthorship.New("the source has a map already, in entry %s", e.ID.Short()).WithHint("Cite that one.")
		}
	}
	holder, held := g.First(g.Naming(source))
	if !g.Has(g.EvidenceOf(source)) || held && holder.Record != nil && holder.Record.Content == source && holder.Record.Size != m.Length {
		return nil, refusal.BadAuthorship.New("the space has no evidence of %d bytes with the digest %s", m.Length, source.Short())
	}
	if m.Host == nil || m.Host.Digest == (envelope.Hash{}) || g.Body == nil {
		return nil, nil
	}
	host, _ := g.Content(m.Host.Digest)
	if m.Length > len(host)-m.Host.Start || envelope.HashOf(host[m.Host.Start:][:m.Length]) != source {
		return nil, refusal.BadAuthorship.New("the space lacks the host record's exact bytes, or the source is not at that place in them").
			WithHint("A host record that holds a credential is withheld. Cut one that does not.")
	}
	return nil, nil
}
