package api

import (
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/wire"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

func (a *api) viewRoutes() []route {
	o := a.office
	return []route{
		{"GET /v1/ledger/handoff", login, inSpace(o, func(r request, s office.Space, q wire.Lookup) (decision.Handoff, error) {
			return o.Handoff(r.ctx, s, q.Epoch)
		})},
		{"GET /v1/ledger/decision", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (decision.Detail, error) {
			return s.Decision(q.ID, q.Epoch)
		})},
		{"GET /v1/ledger/decision-events", login, inSpace(o, func(_ request, s office.Space, _ wire.Lookup) (out wire.List[decision.Copy], err error) {
			out.Items, err = s.DecisionEvents()
			return out, err
		})},

		{"GET /v1/ledger/documents", login, inSpace(o, func(_ request, s office.Space, _ wire.Lookup) (document.Index, error) {
			return s.Documents()
		})},
		{"GET /v1/ledger/document", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (document.Document, error) {
			return s.Document(q.Name, q.Revision)
		})},
		{"GET /v1/ledger/change", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (document.Document, error) {
			return s.Change(q.ID)
		})},
		{"GET /v1/ledger/changes", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Listing[document.Change], error) {
			return s.Changes(q.Name, q.From, q.Limit)
		})},
		{"GET /v1/ledger/conflicts", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Listing[document.Change], error) {
			return s.OpenChanges(q.From, q.Limit)
		})},

		{"GET /v1/ledger/history", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (out wire.List[ledger.Item], err error) {
			out.Items, err = s.History(q.ID)
			return out, err
		})},
		{"POST /v1/ledger/recalls", login, call(func(r request, in wire.Recall) (recall.Result, error) {
			return o.Recall(r.ctx, r.caller, in.Space, in.Query)
		})},
	}
}
