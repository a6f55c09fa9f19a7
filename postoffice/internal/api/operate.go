package api

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func (a *api) operatingRoutes() []route {
	o := a.office
	return []route{
		handle(op.GetStatus, func(r *request, _ op.None) (postoffice.Status, error) {
			return o.Status(r.ctx, r.caller)
		}),
		handle(op.LookForDamage, func(r *request, _ op.None) (postoffice.DamageReport, error) {
			return o.Damage(r.ctx), nil
		}),
		handle(op.SweepMail, func(r *request, in postoffice.Sweep) (postoffice.SweepReport, error) {
			return o.Sweep(r.ctx, r.caller, in)
		}),
		handle(op.ImportMail, func(r *request, in mail.Transfer) (postoffice.Transferred, error) {
			return o.Import(r.ctx, r.caller, in)
		}),
		handle(op.ExportMail, func(r *request, in op.Export) (mail.Transfer, error) {
			return o.ExportMail(r.ctx, r.caller, in.After)
		}),
		handle(op.FinishErasing, func(r *request, _ op.None) (op.None, error) {
			return op.None{}, o.FinishErasing(r.ctx, r.caller)
		}),
		handle(op.CheckOffice, func(r *request, in op.Check) (postoffice.CheckReport, error) {
			if in.Repair {
				return o.Repair(r.ctx, r.caller)
			}
			return o.Check(r.ctx, r.caller, in.Rebuild)
		}),

		handle(op.ListQuarantine, func(r *request, _ op.None) (postoffice.Quarantine, error) {
			return o.Quarantine(r.ctx, r.caller)
		}),
		handle(op.GetQuarantined, func(r *request, in op.Message) (out op.Entry, err error) {
			out.QuarantineEntry, out.Bytes, err = o.QuarantineEntry(r.ctx, r.caller, string(in.ID))
			return out, err
		}),
		handle(op.RetryQuarantined, func(r *request, in op.Entries) (out op.Deliveries, err error) {
			if err := someOrAll(in); err != nil {
				return out, err
			}
			out.Deliveries, err = o.Retry(r.ctx, r.caller, in.IDs)
			return out, err
		}),
		handle(op.PurgeQuarantined, func(r *request, in op.Entries) (out op.Purged, err error) {
			if err := someOrAll(in); err != nil {
				return out, err
			}
			out.Purged, err = o.Purge(r.ctx, r.caller, in.IDs)
			return out, err
		}),
	}
}

func someOrAll(in op.Entries) error {
	if in.All == (len(in.IDs) > 0) {
		return refusal.BadRequest.New("give either ids or all")
	}
	return nil
}
