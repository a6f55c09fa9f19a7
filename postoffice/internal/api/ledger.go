package api

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

func (a *api) ledgerRoutes() []route {
	o := a.office
	return []route{
		handle(op.CommitEntries, func(r *request, in promotion.Submission) (out op.Committed, err error) {
			out.Entries, err = o.Commit(r.ctx, r.caller, in)
			return out, err
		}),
		handle(op.GetHead, func(r *request, in op.Earlier) (ledger.Head, error) {
			return o.Head(r.ctx, in.Size)
		}),
		handle(op.ListEntries, func(r *request, in op.Range) (ledger.Listing[ledger.Item], error) {
			return r.space.Ledger.Log(r.space.Name, in.From, in.Limit)
		}),
		handle(op.ListClaims, func(r *request, in op.Range) (ledger.Listing[ledger.Claim], error) {
			return r.space.Ledger.Claims(r.space.Name, in.From, in.Limit)
		}),
		handle(op.ListFilings, func(r *request, in op.Range) (ledger.Listing[ledger.FiledClaim], error) {
			return r.space.Ledger.Filings(r.space.Name, in.From, in.Limit)
		}),
		handle(op.GatherPromotion, a.gatherPromotion),
		handle(op.FindFilings, findFilings),
		handle(op.ListBarred, func(r *request, _ op.InSpace) (op.List[envelope.Hash], error) {
			return list(r.space.Ledger.Barred(r.space.Name, r.caller.Seat()))
		}),
		handle(op.ShowSubject, func(r *request, in op.Subject) (ledger.Subject, error) {
			return r.space.Ledger.Show(r.space.Name, in.ID)
		}),
		handle(op.GetContent, func(r *request, in op.Subject) (ledger.Content, error) {
			return r.space.Ledger.Content(r.space.Name, in.ID)
		}),
		handle(op.ExplainStanding, func(r *request, in op.Standing) (ledger.Why, error) {
			return r.space.Ledger.Why(r.space.Name, in.ID, in.Policy)
		}),
		handle(op.GetReceipt, func(r *request, in op.Standing) (op.Receipt, error) {
			text, err := o.Receipt(r.ctx, r.space, in.ID, in.Policy)
			return op.Receipt{Receipt: string(text)}, err
		}),
		handle(op.ExportLog, func(r *request, in op.Span) (ledger.Page, error) {
			return o.Export(r.ctx, r.caller, r.space, ledger.Span{Space: in.Space, From: in.From, Size: in.Size})
		}),
		handle(op.ListCopies, func(r *request, in op.Copies) (op.List[envelope.Hash], error) {
			return list(r.space.Ledger.Copies(r.space.Name, in.Targets, in.Only))
		}),
		handle(op.CheckLog, func(r *request, _ op.None) (out op.LogChecked, err error) {
			out.Damage, out.Rebuilt, err = o.CheckLog(r.ctx)
			return out, err
		}),
	}
}
