package api

import (
	"context"
	"time"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func (a *api) mailRoutes() []route {
	o := a.office
	return []route{
		handle(op.ScanMail, a.scan),
		handle(op.TraceMail, func(r *request, in op.Message) (postoffice.Item, error) {
			return o.Trace(r.ctx, r.caller, string(in.ID))
		}),
		handle(op.FetchMail, func(r *request, in op.Fetch) (out op.Fetched, err error) {
			out.Item, out.Container, err = o.Fetch(r.ctx, r.caller, string(in.ID), in.Peek)
			return out, err
		}),
		handle(op.ListThread, func(r *request, in op.Thread) (postoffice.Page, error) {
			return o.Thread(r.ctx, r.caller, string(in.ID), in.Cursor, in.Limit)
		}),
		handle(op.AuditMail, func(r *request, in op.Audit) (out op.Fetched, err error) {
			out.Item, out.Container, err = o.Audit(r.ctx, r.caller, string(in.ID), in.Reason)
			return out, err
		}),
		handle(op.ListParts, func(r *request, in op.Message) (out op.Parts, err error) {
			out.Parts, err = o.Parts(r.ctx, r.caller, string(in.ID))
			return out, err
		}),
		handle(op.MarkRead, func(r *request, in op.Message) (postoffice.Item, error) {
			return o.MarkRead(r.ctx, r.caller, string(in.ID))
		}),
		handle(op.KeepMail, func(r *request, in op.Keep) (postoffice.Item, error) {
			return o.Keep(r.ctx, r.caller, string(in.ID), in.Until)
		}),
		handle(op.ListAudits, func(r *request, _ op.None) (out op.Audits, err error) {
			out.Items, out.Total, err = o.Audits(r.ctx, r.caller)
			return out, err
		}),
	}
}

func (a *api) scan(r *request, in op.Scan) (postoffice.Page, error) {
	if in.WaitMillis == 0 {
		return a.office.Scan(r.ctx, r.caller, in.Query)
	}
	millis := min(int64(in.WaitMillis), op.MaxWait.Milliseconds())
	waiting, giveUp := context.WithTimeout(r.ctx, time.Duration(millis)*time.Millisecond)
	defer giveUp()
	defer context.AfterFunc(a.running, giveUp)()
	return a.office.Wait(r.ctx, r.caller, in.Query, waiting.Done())
}
