package api

import (
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

// gatherPromotion answers as five other operations would, each under its own rule of access. It spends no open.
func (a *api) gatherPromotion(r *request, in op.Promotion) (out op.Promotable, err error) {
	o := a.office
	out.Item, out.Container, err = o.Fetch(r.ctx, r.caller, string(in.ID), true)
	if err != nil {
		return out, err
	}
	space, err := o.Space(r.ctx, r.caller, in.Space)
	if err != nil {
		return out, err
	}
	out.Space = space.Name
	out.Barred, err = space.Ledger.Barred(space.Name, r.caller.Seat())
	if err != nil {
		return out, err
	}
	out.Seats, err = o.Seats(r.ctx, out.From, out.To)
	if err != nil {
		return out, err
	}
	ids, err := o.Parts(r.ctx, r.caller, out.ID.Hex())
	out.Parts = make([]op.Part, len(ids))
	size := 0
	for i, id := range ids {
		part := op.Part{ID: id}
		if size < op.MaxGathered {
			// If this fails, the client's own fetch says why.
			_, part.Container, _ = o.Fetch(r.ctx, r.caller, id.Hex(), true)
		}
		size += len(part.Container)
		out.Parts[i] = part
	}
	return out, err
}

// findFilings leaves out an id that is not that of a claim of the space.
func findFilings(r *request, in op.Claims) (op.List[ledger.FiledClaim], error) {
	found := op.List[ledger.FiledClaim]{Items: []ledger.FiledClaim{}}
	if len(in.IDs) > op.MaxClaims {
		return found, refusal.RequestTooBig.New("the query has over %d ids", op.MaxClaims)
	}
	for _, id := range in.IDs {
		subject, err := r.space.Ledger.Show(r.space.Name, id)
		if err != nil && !errors.Is(err, refusal.UnknownEntry) {
			return found, err
		}
		if subject.Claim != nil && subject.Claim.ID == id {
			filing := promotion.FilingOf(*subject.Entries[0].Record)
			found.Items = append(found.Items, ledger.FiledClaim{ID: id, Filing: filing})
		}
	}
	return found, nil
}
