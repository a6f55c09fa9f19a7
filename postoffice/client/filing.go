package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/entry"
)

// filings has how some claims of a space are filed, by their ids.
type filings map[string]promotion.Filing

// bearingOn lists a record's own id, and then those that it links to.
func bearingOn(record sailang.Record) []string {
	f, ids := record.Fields(), []string{record.ID().String()}
	for _, id := range []*envelope.Hash{f.Refutes, f.Conflicts, f.Supports} {
		if id != nil {
			ids = append(ids, id.String())
		}
	}
	return ids
}

// askFilings tells the office the ids.
func (l Ledger) askFilings(ctx context.Context, ids []string) (filings, error) {
	found := filings{}
	for _, id := range ids {
		subject, err := call(ctx, l.client, op.ShowSubject, op.Subject{InSpace: l.in(), ID: id})
		if err != nil && !errors.Is(err, refusal.UnknownEntry) {
			return nil, err
		}
		if subject.Claim != nil && subject.Claim.ID == id {
			found[id] = promotion.FilingOf(*subject.Entries[0].Record)
		}
	}
	return found, nil
}

// siftFilings reads those of every claim, so that the office cannot tell which were wanted.
func (l Ledger) siftFilings(ctx context.Context, ids []string) (filings, error) {
	const pageSize = 10_000
	found := filings{}
	for from := int64(0); ; {
		page, err := call(ctx, l.client, op.ListFilings, op.Range{InSpace: l.in(), From: from, Limit: pageSize})
		for _, claim := range page.Items {
			if slices.Contains(ids, claim.ID) {
				found[claim.ID] = claim.Filing
			}
		}
		if err != nil || !page.More {
			return found, err
		}
		from = page.Next
	}
}

// settle files a claim that the space has already as it was, and a new one in
// the scope of a claim that it links to, where alone that link counts.
func (known filings) settle(record sailang.Record, want promotion.Filing) (promotion.Filing, error) {
	ids := bearingOn(record)
	if have, filed := known[ids[0]]; filed {
		return want.Join(entry.Record{Domain: have.Domain, Scope: have.Scope, EvidenceKind: have.EvidenceKind})
	}
	for _, id := range ids[1:] {
		if promotion.FitsAsScope(known[id].Scope) {
			want.Scope = cmp.Or(want.Scope, known[id].Scope)
		}
	}
	return want, nil
}

// draftPromotion passes an opened message through the gate, into a copy of an empty draft. Until nothing is left for it
// to refuse, and in a dry run throughout, its requests are the same whatever the message says.
func (l Ledger) draftPromotion(
	ctx context.Context, empty promotion.Draft, opened envelope.Opened, a Assertion, dryRun bool,
) (*promotion.Draft, Promoted, error) {
	proposal, record, refused := promotion.Propose(opened, a.Reason)
	sent, errSent := l.client.Evidence(ctx, opened.ID().Hex(), record)
	barred, errBarred := call(ctx, l.client, op.ListBarred, l.in())
	me, errSeat := l.client.Seat(ctx, empty.Seat)
	var known filings
	var errKnown error
	if dryRun || a.Filing != (promotion.Filing{}) { // which the claim's first filing could refuse
		known, errKnown = l.siftFilings(ctx, bearingOn(record))
	}
	if err := cmp.Or(refused, errSent, errBarred, errSeat, errKnown, me.CheckActive()); err != nil {
		return nil, Promoted{}, err
	}
	if slices.Contains(barred.Items, envelope.HashOf(record.Bytes())) {
		return nil, Promoted{}, refusal.ContentErased.New("this record was erased from the space")
	}
	filedAs := func(filing promotion.Filing) (*promotion.Draft, Promoted, error) {
		d := empty
		filed := d.Promote(opened, a.Reason, filing, slices.Concat(sent, a.Evidence))
		_, err := d.Submission()
		return &d, Promoted{Proposal: proposal, Filed: &filed}, err
	}
	d, p, err := filedAs(a.Filing)
	if err == nil && known == nil {
		known, err = l.askFilings(ctx, bearingOn(record))
	}
	if err != nil {
		return nil, Promoted{}, err
	}
	filing, err := known.settle(record, a.Filing)
	if err != nil || filing == a.Filing {
		return d, p, err
	}
	return filedAs(filing)
}
