package api

import (
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func (a *API) presenceRoutes() []route {
	o := a.office
	return []route{
		direct(op.ListPresence, o.Who),
		direct(op.SetDoing, o.SetDoing),
		direct(op.SpendWake, o.SpendWake),
		direct(op.ListMatters, o.Matters),
		handle(op.GatherBriefing, func(r *request, in op.Briefing) (op.Material, error) {
			return o.Material(r.ctx, r.caller, r.space, in.Counts)
		}),
		handle(op.MarkBriefed, func(r *request, in op.Briefed) (op.None, error) {
			return op.None{}, o.MarkBriefed(r.ctx, r.caller, r.space, in.Position)
		}),
		handle(op.GetNews, func(r *request, in op.NewsQuery) (postoffice.News, error) {
			giveUp, stop := a.waiting(r, in.WaitMillis)
			defer stop()
			return o.News(r.ctx, r.caller, in, giveUp)
		}),
	}
}

// waiting is giveUpAfter for a caller that counts as waiting meanwhile.
func (a *API) waiting(r *request, millis int) (giveUp <-chan struct{}, stop func()) {
	giveUp, stopTimer := a.giveUpAfter(r, millis)
	if giveUp == nil {
		return nil, stopTimer
	}
	endWait := a.office.BeginWait(r.caller)
	return giveUp, func() {
		endWait()
		stopTimer()
	}
}
