package api

import (
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// maxTransfer has room for one batch of an import, in base64.
const maxTransfer = 32 << 20

func (a *api) transferRoutes() []route {
	return []route{
		{"POST /v1/imports", login, callUpTo(maxTransfer, func(r request, in store.Transfer) (postoffice.Transferred, error) {
			return a.office.Import(r.ctx, r.caller, in)
		})},
		{"POST /v1/exports", login, call(func(r request, in wire.Export) (store.Transfer, error) {
			return a.office.ExportMail(r.ctx, r.caller, in.After)
		})},
	}
}
