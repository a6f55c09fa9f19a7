package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
)

// end returns the record that an id means, for a link. Of several
// records of the same bytes it prefers the one in scope.
func (l Ledger) end(ctx context.Context, id, scope string) (promotion.Record, error) {
	subject, err := l.Show(ctx, id)
	if err != nil {
		return promotion.Record{}, err
	}
	inScope := func(e ledger.Item) bool { return e.Record != nil && e.Record.Scope == scope && scope != "" }
	r := subject.Entries[max(0, slices.IndexFunc(subject.Entries, inScope))].Record
	if r == nil || !slices.Contains([]promotion.Class{promotion.Claim, promotion.Evidence, promotion.Decision, promotion.Memory}, r.Class) {
		return promotion.Record{}, refusal.UnknownEntry.New("%s is not a claim, evidence, a decision or a memory", refusal.Quote(id))
	}
	r.Name = cmp.Or(r.Name, subject.Entries[0].ID.String())
	if subject.Claim != nil {
		r.Scope, r.Domain = subject.Claim.Scope, subject.Claim.Domain
	}
	r.Scope = cmp.Or(r.Scope, promotion.DefaultScope)
	return *r, nil
}

// Link relates two records, in the target's scope. Only an invalidation may have no source.
func (l Ledger) Link(ctx context.Context, source string, relation standing.Relation, target, reason string) (Recorded, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return Recorded{}, err
	}
	to, err := l.end(ctx, target, "")
	var from promotion.Record
	if err == nil && source != "" {
		from, err = l.end(ctx, source, to.Scope)
	}
	if err != nil {
		return Recorded{}, err
	}
	if (relation == standing.Invalidates) != (to.Class == promotion.Evidence) && relation != standing.Relates && relation != standing.DerivedFrom {
		return Recorded{}, refusal.BadRelation.New("the target of %s is not of the class %s", relation, to.Class).
			WithHint("Evidence is invalidated; a claim is supported, contradicted or superseded.")
	}
	d.Link(promotion.Link{Relation: relation, Source: from.Name, Target: to.Name, Scope: to.Scope}, reason)
	return l.record(ctx, d)
}

// Bearing says which claim some evidence supports or contradicts. The zero value says nothing.
type Bearing struct {
	Relation standing.Relation
	Claim    string
}

// Evidence enters a piece of evidence, or the bytes of one that was only cited, and links it if it has a bearing.
// What the filing leaves open follows that claim, or the record that the space has of the same bytes.
func (l Ledger) Evidence(ctx context.Context, x promotion.Exhibit, filing promotion.Filing, bearing Bearing, reason string) (Recorded, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return Recorded{}, err
	}
	model, err := l.end(ctx, cmp.Or(bearing.Claim, x.Digest().String()), filing.Scope)
	switch {
	case bearing.Claim == "" && errors.Is(err, refusal.UnknownEntry):
	case err != nil:
		return Recorded{}, err
	case bearing.Claim != "" && model.Class == promotion.Evidence:
		return Recorded{}, refusal.UnknownEntry.New("%s is not a claim, a decision or a memory", refusal.Quote(bearing.Claim))
	case model.Class == promotion.Memory && bearing.Relation == standing.Supports: // which bears out one version
		item, err := l.Item(ctx, model.Name)
		if err != nil {
			return Recorded{}, err
		}
		model.Name = item.Entry.String()
	}
	record := d.Evidence(x, filing.Or(filingBeside(model)), reason)
	if bearing.Claim != "" {
		d.Link(promotion.Link{Relation: bearing.Relation, Source: record.Name, Target: model.Name, Scope: model.Scope}, "")
	}
	return l.record(ctx, d)
}

// Check signs that the seat examined a piece of evidence, and that it bears on
// its claim as their link says. The id is of the claim, the evidence or the link.
// With examined, it picks the evidence that has those bytes; without, there must
// be only one, in a claim's favour if the id is a claim's, and its bytes must be in the ledger.
func (l Ledger) Check(ctx context.Context, id string, examined *promotion.Exhibit, reason string) (Recorded, error) {
	d, subject, err := l.draftOn(ctx, id)
	if err != nil {
		return Recorded{}, err
	}
	among := subject.Evidence
	if subject.Claim != nil && examined == nil { // whoever checks a claim does not mean an objection to it
		among = slices.DeleteFunc(among, func(c ledger.Citation) bool { return c.Relation != standing.Supports })
	}
	found, err := l.singleOut(ctx, id, among, examined)
	if err != nil {
		return Recorded{}, err
	}
	d.Verdict(promotion.Judgment{Act: promotion.Check, Target: found.Link, Digest: found.Digest}, reason)
	r, err := l.record(ctx, d)
	if err == nil {
		r.Subject, err = l.Show(ctx, found.Link.Hex())
	}
	return r, err
}

// singleOut returns the one of some links that a check of an id is of.
func (l Ledger) singleOut(
	ctx context.Context, id string, among []ledger.Citation, examined *promotion.Exhibit,
) (none ledger.Citation, _ error) {
	found := slices.DeleteFunc(slices.Clone(among), func(c ledger.Citation) bool {
		return examined != nil && c.Digest != examined.Digest()
	})
	switch {
	case len(found) == 0 && examined != nil:
		return none, refusal.EvidenceMismatch.New("no evidence linked to %s has these bytes, whose digest is %s", refusal.Quote(id), examined.Digest().Short())
	case len(found) == 0:
		return none, refusal.UnknownEntry.New("%s has no link from evidence to a claim", refusal.Quote(id)).
			WithHint("Add one with `saipost ledger evidence FILE --supports CLAIM`.")
	case len(found) > 1:
		return none, refusal.AmbiguousID.New("%s has %d links from evidence to a claim", refusal.Quote(id), len(found)).
			WithHint("Give the claim's id and the file that you examined, or the id of one link, such as %s or %s.", found[0].Link.Short(), found[1].Link.Short())
	}
	return found[0], l.confirm(ctx, found[0], examined)
}

// confirm makes sure that nobody signs for bytes that never passed through their hands.
func (l Ledger) confirm(ctx context.Context, c ledger.Citation, examined *promotion.Exhibit) error {
	if examined == nil {
		content, err := l.Content(ctx, c.ID)
		if errors.Is(err, refusal.ContentAbsent) {
			return refusal.ContentAbsent.New("the evidence %s is only cited", c.Digest.Short())
		}
		if err == nil && envelope.HashOf(content.Bytes) != c.Digest {
			err = refusal.ContentAbsent.New("the ledger has only a redacted copy of the evidence %s", c.Digest.Short()).WithHint("Give your own copy of the original file.")
		}
		return err
	}
	if _, here := examined.Bytes(); !here {
		return refusal.ContentAbsent.New("a check is of bytes, not of a digest").WithHint("Give the file that you examined.")
	}
	return nil
}

// Ratify is an approver's signature on a claim or a link.
func (l Ledger) Ratify(ctx context.Context, id, reason string) (Recorded, error) {
	return l.judge(ctx, promotion.Ratify, id, reason)
}

// Withdraw stops the seat standing behind an entry of its own. It deletes nothing, and says nothing of truth.
func (l Ledger) Withdraw(ctx context.Context, id, reason string) (Recorded, error) {
	return l.judge(ctx, promotion.Withdraw, id, reason)
}

func (l Ledger) judge(ctx context.Context, act promotion.Act, id, reason string) (Recorded, error) {
	d, subject, err := l.draftOn(ctx, id)
	if err != nil {
		return Recorded{}, err
	}
	targets := subject.Entries[:1]
	own := slices.DeleteFunc(slices.Clone(subject.Entries), func(e ledger.Item) bool { return e.Seat != d.Seat })
	if act == promotion.Withdraw && len(own) > 0 && own[0].Type != string(promotion.Memory) {
		targets = own
	}
	for _, target := range slices.Backward(targets) {
		d.Verdict(promotion.Judgment{Act: act, Target: target.ID}, reason)
	}
	return l.record(ctx, d)
}

// Anchor commits the log to a bundle. If its bytes are given they join the space's content closure.
func (l Ledger) Anchor(ctx context.Context, anchor standing.Anchor, bundle []byte, reason string) (Recorded, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return Recorded{}, err
	}
	d.Anchor(anchor, bundle, reason)
	return l.record(ctx, d)
}

// Import enters the events of a Magpie history that key signed, and a closure,
// whole or not at all. It returns how many entries were new. Only the operator or an approver may.
func (l Ledger) Import(ctx context.Context, key envelope.VerifyingKey, events []promotion.MagpieEvent, closure promotion.Closure) (added int, err error) {
	d, err := l.draftAsAnyone(ctx)
	if err != nil || len(events)+len(closure.Artifacts)+len(closure.Bundles) == 0 {
		return 0, err
	}
	d.Import(key, events, closure)
	return l.submitImport(ctx, d)
}

func (l Ledger) submitImport(ctx context.Context, d *promotion.Draft) (added int, err error) {
	written, err := l.submit(ctx, d)
	if err != nil {
		return 0, err
	}
	_, err = l.client.Checkpoint(ctx)
	return len(slices.DeleteFunc(written, func(w ledger.Written) bool { return !w.Added })), err
}

// bearOn adds some evidence and its link to a name, and returns the link's entry.
func bearOn(d *promotion.Draft, x promotion.Exhibit, relation standing.Relation, name string) envelope.Hash {
	return d.Link(promotion.Link{Relation: relation, Source: d.Evidence(x, promotion.Filing{}, "").Name, Target: name, Scope: promotion.DefaultScope}, "")
}
