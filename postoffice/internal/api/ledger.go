package api

import (
	"cmp"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/wire"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

// maxSubmission has room for the most content in base64, and the entries that name it.
const maxSubmission = 2 * promotion.MaxSubmission

func (a *api) ledgerRoutes() []route {
	o := a.office
	return []route{
		{"POST /v1/ledger/entries", login, callUpTo(maxSubmission, func(r request, in promotion.Submission) (out wire.Committed, err error) {
			out.Entries, err = o.Commit(r.ctx, r.caller, in)
			return out, err
		})},
		{"POST /v1/ledger/copies", login, call(func(r request, in wire.Copies) (out wire.List[envelope.Hash], err error) {
			s, err := o.Space(r.ctx, r.caller, in.Space)
			if err == nil {
				out.Items, err = s.Copies(in.Targets, in.Only)
			}
			return out, err
		})},
		{"POST /v1/ledger/audits", login, call(func(r request, _ wire.None) (out wire.Audited, err error) {
			out.Damage, out.Rebuilt, err = o.AuditLedger(r.ctx)
			return out, err
		})},
		{"GET /v1/ledger/head", login, looksUp(func(r request, q wire.Lookup) (ledger.Head, error) {
			return o.Head(r.ctx, q.Size)
		})},
		{"GET /v1/ledger/export", login, a.export},
		{"GET /v1/ledger/log", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Listing[ledger.Item], error) {
			return s.Log(q.From, q.Limit)
		})},
		{"GET /v1/ledger/claims", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Listing[ledger.Claim], error) {
			return s.Claims(q.From, q.Limit)
		})},
		{"GET /v1/ledger/filings", login, inSpace(o, filings)},
		{"GET /v1/ledger/barred", login, inSpace(o, barred)},
		{"GET /v1/ledger/subject", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Subject, error) {
			return s.Show(q.ID)
		})},
		{"GET /v1/ledger/content", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Content, error) {
			return s.Content(q.ID)
		})},
		{"GET /v1/ledger/why", login, inSpace(o, func(_ request, s office.Space, q wire.Lookup) (ledger.Why, error) {
			return s.Why(q.ID, q.Policy)
		})},
		{"GET /v1/ledger/receipt", login, inSpace(o, func(r request, s office.Space, q wire.Lookup) (wire.Receipt, error) {
			text, err := o.Receipt(r.ctx, s, q.ID, q.Policy)
			return wire.Receipt{Receipt: string(text)}, err
		})},
	}
}

func filings(_ request, s office.Space, q wire.Lookup) (ledger.Listing[ledger.FiledClaim], error) {
	return s.Filings(q.From, q.Limit)
}

func barred(r request, s office.Space, _ wire.Lookup) (wire.List[envelope.Hash], error) {
	digests, err := s.Barred(r.caller)
	return wire.List[envelope.Hash]{Items: digests}, err
}

func (a *api) export(r request) (reply, error) {
	_, errBody := read[wire.None](r, maxJSON)
	q, err := wire.ParseLookup(r.URL.RawQuery)
	if err = cmp.Or(errBody, err); err != nil {
		return reply{}, err
	}
	page, err := a.office.Export(r.ctx, r.caller, ledger.Span{Space: q.Space, From: q.From, Size: q.Size})
	if err != nil {
		return reply{}, err
	}
	return reply{body: page.Encode()}, nil
}

func looksUp[Out any](f func(request, wire.Lookup) (Out, error)) func(request) (reply, error) {
	return call(func(r request, _ wire.None) (out Out, err error) {
		q, err := wire.ParseLookup(r.URL.RawQuery)
		if err != nil {
			return out, err
		}
		return f(r, q)
	})
}

func inSpace[Out any](o *office.Office, f func(request, office.Space, wire.Lookup) (Out, error)) func(request) (reply, error) {
	return looksUp(func(r request, q wire.Lookup) (out Out, err error) {
		s, err := o.Space(r.ctx, r.caller, q.Space)
		if err != nil {
			return out, err
		}
		return f(r, s, q)
	})
}
