package api

import (
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

func (a *api) viewRoutes() []route {
	o := a.office
	return []route{
		handle(op.GetHandoff, func(r *request, in op.Epoch) (decision.Handoff, error) {
			return o.Handoff(r.ctx, r.space, in.Epoch)
		}),
		handle(op.GetDecision, func(r *request, in op.Decision) (decision.Detail, error) {
			return r.space.Ledger.Decision(r.space.Name, in.ID, in.Epoch)
		}),
		handle(op.ListDecisionEvents, func(r *request, _ op.InSpace) (op.List[decision.Copy], error) {
			return list(r.space.Ledger.DecisionEvents(r.space.Name))
		}),

		handle(op.ListDocuments, func(r *request, _ op.InSpace) (document.Index, error) {
			return r.space.Ledger.Documents(r.space.Name)
		}),
		handle(op.GetDocument, func(r *request, in op.Revision) (document.Document, error) {
			return r.space.Ledger.Document(r.space.Name, in.Name, in.Revision)
		}),
		handle(op.GetChange, func(r *request, in op.Subject) (document.Document, error) {
			return r.space.Ledger.Change(r.space.Name, in.ID)
		}),
		handle(op.ListChanges, func(r *request, in op.Changes) (ledger.Listing[document.Change], error) {
			return r.space.Ledger.Changes(r.space.Name, in.Name, in.From, in.Limit)
		}),
		handle(op.ListConflicts, func(r *request, in op.Range) (ledger.Listing[document.Change], error) {
			return r.space.Ledger.OpenChanges(r.space.Name, in.From, in.Limit)
		}),

		handle(op.ListHistory, func(r *request, in op.Subject) (op.List[ledger.Item], error) {
			return list(r.space.Ledger.History(r.space.Name, in.ID))
		}),
		handle(op.RecallItems, func(r *request, in op.Recall) (recall.Result, error) {
			return o.Recall(r.ctx, r.caller, r.space, in.Query)
		}),
	}
}
