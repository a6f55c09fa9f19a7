package api

import (
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (a *api) legacyRoutes() []route {
	o := a.office
	return []route{
		handle(op.AdoptLegacy, func(r *request, in op.Adoption) (out op.Adopted, err error) {
			entry := store.Legacy{ID: in.ID, Subject: in.Subject, Source: in.Source}
			out.Repeat, err = o.Adopt(r.ctx, r.caller, entry, in.Sealed, in.Replace)
			return out, err
		}),
		handle(op.ListLegacies, func(r *request, in op.LegacyFilter) (op.List[store.Legacy], error) {
			return list(o.Adopted(r.ctx, r.caller, in.Subject))
		}),
		handle(op.GetLegacy, func(r *request, in op.Legacy) (out op.Fetched, err error) {
			out.Item, out.Container, err = o.Account(r.ctx, r.caller, in.Entry)
			return out, err
		}),
	}
}
