package client

import (
	"cmp"
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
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
	list, err := call(ctx, l.client, op.FindFilings, op.Claims{InSpace: l.in(), IDs: ids})
	found := filings{}
	for _, claim := range list.Items {
		found[claim.ID] = claim.Filing
	}
	return found, err
}

// scanFilings reads those of every claim, so that the office cannot tell which were wanted.
func (l Ledger) scanFilings(ctx context.Context, ids []string) (filings, error) {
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
		return want.Join(promotion.Record{Domain: have.Domain, Scope: have.Scope, EvidenceKind: have.EvidenceKind})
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
	ctx context.Context, empty promotion.Draft, g gathered, a Assertion, dryRun bool,
) (*promotion.Draft, Promoted, error) {
	proposal, record, refused := promotion.Propose(g.opened, a.Reason)
	sent := promotion.Assemble(record.Fields().Evidence, g.evidence)
	var known filings
	var errKnown error
	if dryRun || a.Filing != (promotion.Filing{}) { // which the claim's first filing could refuse
		known, errKnown = l.scanFilings(ctx, bearingOn(record))
	}
	if err := cmp.Or(refused, errKnown, g.me.CheckActive()); err != nil {
		return nil, Promoted{}, err
	}
	if slices.Contains(g.Barred, envelope.HashOf(record.Bytes())) {
		return nil, Promoted{}, refusal.ContentErased.New("this record was erased from the space")
	}
	filedAs := func(filing promotion.Filing) (*promotion.Draft, Promoted, error) {
		d := empty
		filed := d.Promote(g.opened, a.Reason, filing, slices.Concat(sent, a.Evidence))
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
