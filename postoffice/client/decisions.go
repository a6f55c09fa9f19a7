package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
)

// Handoff returns what a successor starts from, at an epoch or with nil at the newest.
func (l Ledger) Handoff(ctx context.Context, epoch *int64) (decision.Handoff, error) {
	return witnessed(ctx, l, op.GetHandoff, op.Epoch{InSpace: l.in(), Epoch: epoch})
}

// Decision describes one decision event, at an epoch or with nil at the newest.
func (l Ledger) Decision(ctx context.Context, id string, epoch *int64) (decision.Detail, error) {
	return witnessed(ctx, l, op.GetDecision, op.Decision{InSpace: l.in(), ID: id, Epoch: epoch})
}

// Resolution is a decision before it is signed.
type Resolution struct {
	Text      string
	Foreclose bool // it rules an option out
	Evidence  []promotion.Exhibit
	Pending   bool // it waits to be verified, as it does with any evidence
	Shadow    *decision.Shadow

	Revises    string // the id of an earlier decision
	Supersedes bool   // that one, in the same commit
	Ratified   bool   // by its own seat, an approver, in the same commit

	// Source and Acceptance each cite an authorship map: its id, and for one segment # and its number.
	Source, Acceptance string
	Reason             string
}

// Decide enters a decision or a foreclosure. If the seat has entered it already, the answer is that one, marked as a Repeat.
func (l Ledger) Decide(ctx context.Context, r Resolution) (decision.Detail, error) {
	d, err := l.draft(ctx)
	record := promotion.Record{Class: promotion.Decision, Event: &decision.Event{Type: decision.Decision, Birth: decision.Asserted}}
	var parent decision.Detail
	if err == nil && (r.Revises != "" || r.Supersedes) {
		parent, err = l.Decision(ctx, r.Revises, nil)
	}
	if err == nil && r.Source+r.Acceptance != "" {
		record.Grounds, err = l.grounds(ctx, r.Source, r.Acceptance)
	}
	if err != nil {
		return decision.Detail{}, err
	}
	record.Event.Target = parent.ID
	if r.Foreclose {
		record.Event.Type = decision.Foreclosure
	}
	if r.Pending || len(r.Evidence) > 0 {
		record.Event.Birth = decision.Pending
	}
	for _, x := range r.Evidence {
		record.Event.Refs = append(record.Event.Refs, x.Digest())
	}
	id := d.Record(record, &promotion.Prose{Text: r.Text, Shadow: r.Shadow}, "")
	for _, x := range r.Evidence {
		bearOn(d, x, standing.Supports, id.String())
	}
	if r.Ratified {
		d.Verdict(promotion.Judgment{Act: promotion.Ratify, Target: id}, "")
	}
	if r.Supersedes {
		d.Link(promotion.Link{Relation: standing.Supersedes, Source: id.String(), Target: parent.ID, Scope: promotion.DefaultScope}, r.Reason)
	}
	written, err := l.enter(ctx, d, id)
	if err != nil {
		return decision.Detail{}, err
	}
	detail, err := l.Decision(ctx, written.Entry.String(), nil)
	detail.Repeat = written.Entry != id
	return detail, err
}

func (l Ledger) grounds(ctx context.Context, source, acceptance string) (g *decision.Grounds, err error) {
	if source == "" {
		return nil, refusal.Usage.New("an acceptance needs the source that it accepts")
	}
	g = new(decision.Grounds)
	for citation, typed := range map[*decision.Citation]string{&g.Source: source, &g.Acceptance: acceptance} {
		id, segment, cut := strings.Cut(typed, "#")
		if citation.Segment, err = strconv.Atoi(segment); cut && (err != nil || citation.Segment < 1) {
			return nil, refusal.Usage.New("%s is not of the form MAP or MAP#N", refusal.Quote(typed))
		} else if typed == "" {
			continue
		}
		subject, err := l.Show(ctx, id)
		if err != nil {
			return nil, err
		}
		citation.Map = subject.Entries[0].ID
	}
	return g, nil
}

// Motion is a move on a decision.
type Motion struct {
	Type decision.Type
	// Examined is for a Verification or a Contradiction. A Verification may leave it out if the decision has one piece of evidence, and the ledger its bytes.
	Examined *promotion.Exhibit
	By       string // for a Supersession: the id of the decision that takes its place
	Reason   string
}

var actOfMarker = map[decision.Type]promotion.Act{
	decision.Dispute: promotion.Dispute, decision.Rejection: promotion.Reject, decision.Ratification: promotion.Ratify, decision.Revocation: promotion.Revoke,
}

// Move makes a move on a decision or an invalidation, and returns that as it then stands.
func (l Ledger) Move(ctx context.Context, id string, m Motion) (decision.Detail, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return decision.Detail{}, err
	}
	target, err := l.Decision(ctx, id, nil)
	switch {
	case err != nil:
	case actOfMarker[m.Type] != "":
		d.Verdict(promotion.Judgment{Act: actOfMarker[m.Type], Target: target.Entry}, m.Reason)
	case len(target.Legal) == 0 && !target.Status.Overturned():
		err = refusal.NotAllowed.New("%s is a %s, not a decision", refusal.Quote(id), target.Type)
	case m.Type == decision.Supersession:
		var by decision.Detail
		by, err = l.Decision(ctx, m.By, nil)
		d.Link(promotion.Link{Relation: standing.Supersedes, Source: by.ID, Target: target.ID, Scope: promotion.DefaultScope}, m.Reason)
	case m.Type == decision.Verification, m.Type == decision.Contradiction:
		err = cmp.Or(decision.Moves().Check(m.Type, target.Status), l.examine(ctx, d, target, m))
	default:
		err = refusal.Usage.New("%s is not a move", refusal.Quote(string(m.Type)))
	}
	if err == nil {
		_, err = l.submit(ctx, d)
	}
	if err != nil {
		return decision.Detail{}, err
	}
	return l.Decision(ctx, target.ID, nil)
}

// examine adds a check, after its evidence and link unless the space has them.
func (l Ledger) examine(ctx context.Context, d *promotion.Draft, target decision.Detail, m Motion) error {
	relation := map[decision.Type]standing.Relation{decision.Verification: standing.Supports, decision.Contradiction: standing.Contradicts}[m.Type]
	subject, err := l.Show(ctx, target.Entry.Hex())
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(subject.Evidence, func(c ledger.Citation) bool {
		return c.Relation != relation || m.Examined != nil && c.Digest != m.Examined.Digest()
	})
	switch {
	case m.Examined == nil && len(found) != 1:
		return refusal.NoCheckedEvidence.New("the decision has %d such pieces of evidence, so it is not clear what you examined", len(found)).WithHint("Give the evidence that you examined.")
	case len(found) == 0:
		found = []ledger.Citation{{Link: bearOn(d, *m.Examined, relation, target.ID), Digest: m.Examined.Digest()}}
	case m.Examined != nil:
		d.Evidence(*m.Examined, promotion.Filing{}, "") // it may have been only cited
	}
	d.Verdict(promotion.Judgment{Act: promotion.Check, Target: found[0].Link, Digest: found[0].Digest}, m.Reason)
	return l.confirm(ctx, found[0], m.Examined)
}

// Invalidate says that the evidence with a digest should not count, which puts the decisions that rest on it under review.
func (l Ledger) Invalidate(ctx context.Context, digest envelope.Hash, reason string) (decision.Detail, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return decision.Detail{}, err
	}
	d.Link(promotion.Link{Relation: standing.Invalidates, Target: d.Evidence(promotion.Cite(digest), promotion.Filing{}, "").Name, Scope: promotion.DefaultScope}, reason)
	written, err := l.submit(ctx, d)
	if err != nil {
		return decision.Detail{}, err
	}
	return l.Decision(ctx, written[1].Entry.String(), nil)
}

// DeclareSource enters a captured text as evidence, with the map of who wrote what.
// host is the bytes of the record that the map names as its Host, or nil if that is only named.
func (l Ledger) DeclareSource(ctx context.Context, source []byte, m decision.Map, host []byte) (Recorded, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return Recorded{}, err
	}
	m.Length = len(source)
	if m.Host != nil && host != nil {
		m.Host = &decision.Host{Name: m.Host.Name, Digest: envelope.HashOf(host), Start: bytes.Index(host, source)}
		d.Evidence(promotion.ExhibitOf(host), promotion.Filing{}, "")
		if m.Host.Start < 0 {
			return Recorded{}, refusal.BadAuthorship.New("the host record does not hold the source's exact bytes").WithHint("Cut the source from it again, and keep its line ends.")
		}
	}
	d.Record(promotion.Record{Class: promotion.Authorship, Digest: d.Evidence(promotion.ExhibitOf(source), promotion.Filing{}, "").Digest, Map: &m}, nil, "")
	return l.record(ctx, d)
}

// ImportStratum enters a Stratum log whole or not at all, and returns how many events were new. Only the operator or an approver may.
func (l Ledger) ImportStratum(ctx context.Context, events []decision.Stratum) (added int, err error) {
	d, err := l.draftAsAnyone(ctx)
	if err != nil || len(events) == 0 {
		return 0, err
	}
	d.ImportStratum(events)
	return l.submitImport(ctx, d)
}

// Fork copies the space's decisions into a new one, and admits its members there. It returns how many events were new. Only the operator may.
func (l Ledger) Fork(ctx context.Context, into string) (added int, err error) {
	scratch := l
	from, errFrom := roster.ParseSpace(l.space)
	scratch.space, err = roster.ParseSpace(into)
	if err := cmp.Or(errFrom, err); err != nil {
		return 0, err
	}
	if l.client.seat != "" {
		return 0, refusal.Forbidden.New("only the operator forks a space, as that admits seats")
	}
	events, errEvents := witnessed(ctx, l, op.ListDecisionEvents, l.in())
	there, errThere := scratch.Log(ctx, 0, 1)
	seats, errSeats := l.client.Seats(ctx)
	d, err := scratch.draftAsAnyone(ctx)
	outsider := func(seat roster.Seat) bool { return from != roster.MainSpace && !slices.Contains(seat.Spaces, from) }
	switch err := cmp.Or(errEvents, errThere, errSeats, err); {
	case err != nil:
		return 0, err
	case len(events.Items) == 0:
		return 0, refusal.UnknownEntry.New("the space %s has no decisions to fork", from).WithHint("Check its name with `saipost space list`.")
	case scratch.space == roster.MainSpace, scratch.space == from,
		len(there.Items) > 0 && !isCopy(there.Items[0], events.Items[0]),
		len(there.Items) == 0 && slices.ContainsFunc(seats, func(seat roster.Seat) bool { return slices.Contains(seat.Spaces, scratch.space) }),
		slices.ContainsFunc(seats, func(seat roster.Seat) bool { return outsider(seat) && slices.Contains(seat.Spaces, scratch.space) }):
		return 0, refusal.LedgerConflict.New("the space %s is in use", scratch.space).WithHint("Fork into a new one.")
	}
	d.AllowSecret = cmp.Or(d.AllowSecret, "copied from the space "+from) // a fork adds no text to the office
	d.Fork(events.Items)
	added, err = scratch.submitImport(ctx, d)
	for _, seat := range slices.DeleteFunc(seats, outsider) {
		if err == nil {
			_, err = l.client.Place(ctx, seat.Name, roster.Placing{Admit: scratch.space})
		}
	}
	return added, err
}

func isCopy(item ledger.Item, of decision.Copy) bool {
	return item.Imported && item.Record != nil && item.Record.Class == promotion.Decision && item.Record.Name == of.ID
}

// Digest returns that of the evidence which an id means, also if a decision only cites it.
func (l Ledger) Digest(ctx context.Context, id string) (envelope.Hash, error) {
	if record, err := l.end(ctx, id, ""); err == nil && record.Class == promotion.Evidence {
		return record.Digest, nil
	} else if err != nil && !errors.Is(err, refusal.UnknownEntry) {
		return envelope.Hash{}, err
	}
	h, err := l.Handoff(ctx, nil)
	prefix, malformed := envelope.ParsePrefix(id)
	for _, d := range h.Details {
		if i := slices.IndexFunc(d.Evidence, prefix.Matches); malformed == nil && i >= 0 {
			return d.Evidence[i], nil
		}
	}
	return envelope.Hash{}, cmp.Or(err, error(refusal.UnknownEntry.New("%s is not the id of any evidence", refusal.Quote(id)).WithHint("`saipost decision show` lists a decision's evidence.")))
}
