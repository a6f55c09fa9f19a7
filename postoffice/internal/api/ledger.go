package api

import (
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

func (a *API) ledgerRoutes() []route {
	o := a.office
	return []route{
		handle(op.CommitEntries, func(r *request, in promotion.Submission) (out op.Committed, err error) {
			out.Entries, err = o.Commit(r.ctx, r.caller, in)
			return out, err
		}),
		handle(op.GetHead, func(r *request, in op.Earlier) (ledger.Head, error) {
			return o.Head(r.ctx, in.Size)
		}),
		handle(op.ListEntries, func(r *request, in op.Log) (ledger.Listing[ledger.Item], error) {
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

		handle(op.ListHistory, func(r *request, in op.History) (op.List[ledger.Item], error) {
			return list(r.space.Ledger.History(r.space.Name, in.ID))
		}),
		handle(op.ListRecalls, func(r *request, in op.Recorded) (ledger.Recalls, error) {
			return r.space.Ledger.RecordedRecalls(r.space.Name, in.ID, in.Before, in.Limit)
		}),
		handle(op.ListImported, func(r *request, in op.Range) (ledger.Listing[recall.Imported], error) {
			return r.space.Ledger.ImportedMemories(r.space.Name, in.From, in.Limit)
		}),
		handle(op.RecallItems, func(r *request, in op.Recall) (recall.Result, error) {
			return o.Recall(r.ctx, r.caller, r.space, in.Query)
		}),
		handle(op.ListUnembedded, func(r *request, in op.Unembedded) (recall.Backlog, error) {
			return o.Unembedded(r.ctx, r.space, in.Unembedded)
		}),
	}
}

// gatherPromotion answers as five other operations would, each under its own rule of access. It spends no open.
func (a *API) gatherPromotion(r *request, in op.Promotion) (out op.Promotable, err error) {
	o := a.office
	out.Fetched, err = o.Fetch(r.ctx, r.caller, op.Fetch{ID: in.ID, Peek: true})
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
	listed, err := o.Parts(r.ctx, r.caller, op.Message{ID: op.ID(out.ID.Hex())})
	out.Parts = make([]op.Part, len(listed.Parts))
	size := 0
	for i, id := range listed.Parts {
		part := op.Part{ID: id}
		if size < op.MaxGathered {
			// If this fails, the client's own fetch says why.
			if fetched, err := o.Fetch(r.ctx, r.caller, op.Fetch{ID: op.ID(id.Hex()), Peek: true}); err == nil {
				part.Container = fetched.Container
			}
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
