package api

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

func (a *api) legacyRoutes() []route {
	o := a.office
	return append(a.transferRoutes(), []route{
		{"POST /v1/legacies", login, call(func(r request, in wire.Adoption) (out wire.Adopted, err error) {
			out.Repeat, err = o.Adopt(r.ctx, r.caller, store.Legacy{ID: in.ID, Subject: in.Subject, Source: in.Source}, in.Sealed, in.Replace)
			return out, err
		})},
		{"GET /v1/legacies", login, call(func(r request, _ wire.None) (out wire.Legacies, err error) {
			var subject envelope.Hash
			typed, err := wire.Parameters(r.URL.RawQuery, "subject_tag")
			if err == nil && typed[0] != "" {
				err = subject.UnmarshalText([]byte(typed[0]))
			}
			if err == nil {
				out.Items, err = o.Adopted(r.ctx, r.caller, subject)
			}
			return out, err
		})},
		{"GET /v1/legacies/{entry}", login, call(func(r request, _ wire.None) (out wire.Fetched, err error) {
			var id envelope.Hash
			if err = id.UnmarshalText([]byte(r.PathValue("entry"))); err == nil {
				out.Item, out.Container, err = o.Account(r.ctx, r.caller, id)
			}
			return out, err
		})},
	}...)
}
