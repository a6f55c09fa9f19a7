package api

import (
	"context"
	"net/http"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// routes gives each operation its handler.
func (a *API) routes() []route {
	o := a.office
	return append(append(a.ledgerRoutes(), a.presenceRoutes()...),
		handle(op.NameOffice, func(r *request, _ op.None) (op.Office, error) {
			key, err := o.PublicKey(r.ctx)
			return op.Office{Office: key.ID(), Key: key}, err
		}),
		handle(op.CheckHealth, a.health),
		handle(op.GetChallenge, func(r *request, in op.ChallengeRequest) (op.Challenge, error) {
			text, err := o.Challenge(r.ctx, in.Seat)
			return op.Challenge{Challenge: text}, err
		}),
		handle(op.GetToken, func(r *request, in op.Login) (op.Token, error) { return o.Login(r.ctx, in) }),

		handle(op.ListSeats, func(r *request, in op.SeatFilter) (op.Seats, error) {
			seats, err := o.Seats(r.ctx, in.Names...)
			return op.Seats{Seats: seats}, err
		}),
		handle(op.GetSeat, func(r *request, in op.Seat) (roster.Seat, error) { return o.Seat(r.ctx, string(in.Seat)) }),
		direct(op.EnrolSeat, o.Enrol),
		direct(op.PlaceSeat, o.Place),
		direct(op.RotateKeys, o.Rotate),
		direct(op.RevokeKeys, o.Revoke),
		direct(op.GetSettings, o.Settings),
		direct(op.ChangeSettings, o.ChangeSettings),

		handle(op.Deliver, func(r *request, container op.Raw) (postoffice.Delivery, error) {
			return r.delivered(o.Deliver(r.ctx, container)), nil
		}),
		handle(op.DeliverBatch, a.deliverBatch),
		handle(op.DeliverOnce, func(r *request, in op.Send) (postoffice.Delivery, error) {
			d, err := o.DeliverOnce(r.ctx, r.caller, in.Container, in.SendKey)
			if err != nil {
				return d, err
			}
			return r.delivered(d), nil
		}),
		direct(op.ListSends, o.Sent),

		handle(op.ScanMail, a.scan),
		direct(op.TraceMail, o.Trace),
		direct(op.FetchMail, o.FetchOwn),
		direct(op.ListThread, o.Thread),
		direct(op.AuditMail, o.Audit),
		direct(op.ListParts, o.Parts),
		direct(op.MarkRead, o.MarkRead),
		direct(op.KeepMail, o.Keep),
		bare(op.ListAudits, o.Audits),
		direct(op.HoldNext, o.HoldNext),
		direct(op.SetHolds, o.SetHolds),
		direct(op.FetchLive, o.FetchLive),
		handle(op.ListAnswers, func(r *request, in op.Questions) (op.List[op.Answered], error) {
			giveUp, stop := a.waiting(r, in.WaitMillis)
			defer stop()
			return list(o.Answers(r.ctx, r.caller, in.IDs, giveUp))
		}),

		handle(op.ListLists, func(r *request, _ op.InSpace) (op.List[postoffice.List], error) {
			return list(o.Lists(r.ctx, r.caller, r.space))
		}),
		handle(op.GetList, func(r *request, in op.ListName) (team.Members, error) {
			return o.List(r.ctx, r.caller, r.space, in.Name)
		}),
		handle(op.ChangeList, func(r *request, in op.ListChange) (postoffice.List, error) {
			return o.ChangeList(r.ctx, r.caller, r.space, in)
		}),
		direct(op.AddJob, o.AddJob),
		direct(op.ListJobs, o.Jobs),
		direct(op.GetJob, o.Job),
		handle(op.TakeJob, func(r *request, in op.Take) (op.Taken, error) {
			giveUp, stop := a.waiting(r, in.WaitMillis)
			defer stop()
			return o.TakeJob(r.ctx, r.caller, in, giveUp)
		}),
		direct(op.AddJobPart, o.AddJobPart),
		direct(op.FetchJob, o.FetchJob),
		direct(op.ReleaseJob, o.ReleaseJob),
		direct(op.RenewJob, o.RenewJob),
		direct(op.FinishJob, o.FinishJob),
		direct(op.CancelJob, o.CancelJob),
		bare(op.ListUnshared, o.Unshared),
		direct(op.ShareKey, o.ShareKey),

		direct(op.Reserve, o.Reserve),
		direct(op.Release, o.Release),
		direct(op.FindReservations, o.Reservations),
		direct(op.FindConflicts, o.Conflicts),

		direct(op.AdoptLegacy, o.Adopt),
		direct(op.ListLegacies, o.Adopted),
		direct(op.GetLegacy, o.Account),

		bare(op.GetStatus, o.Status),
		handle(op.LookForDamage, func(r *request, _ op.None) (postoffice.DamageReport, error) { return o.Damage(r.ctx), nil }),
		direct(op.SweepMail, o.Sweep),
		direct(op.ImportMail, o.Import),
		direct(op.ExportMail, o.ExportMail),
		handle(op.FinishErasing, func(r *request, _ op.None) (op.None, error) {
			return op.None{}, o.FinishErasing(r.ctx, r.caller)
		}),
		handle(op.CheckOffice, func(r *request, in op.Check) (postoffice.CheckReport, error) {
			if in.Repair {
				return o.Repair(r.ctx, r.caller)
			}
			return o.Check(r.ctx, r.caller, in.Rebuild)
		}),

		bare(op.ListQuarantine, o.Quarantine),
		handle(op.GetQuarantined, func(r *request, in op.Message) (op.Entry, error) {
			entry, raw, err := o.QuarantineEntry(r.ctx, r.caller, string(in.ID))
			return op.Entry{QuarantineEntry: entry, Bytes: raw}, err
		}),
		direct(op.RetryQuarantined, o.Retry),
		direct(op.PurgeQuarantined, o.Purge),
	)
}

func (a *API) scan(r *request, in op.Scan) (postoffice.Page, error) {
	wait := a.waiting
	if in.Peek { // it is not the seat that waits
		wait = a.giveUpAfter
	}
	giveUp, stop := wait(r, in.WaitMillis)
	defer stop()
	return a.office.ListMail(r.ctx, r.caller, in.Query, giveUp)
}

// giveUpAfter returns what is closed when a request is to wait no longer. It is nil for one that is not to wait.
func (a *API) giveUpAfter(r *request, millis int) (giveUp <-chan struct{}, stop func()) {
	if millis == 0 {
		return nil, func() {}
	}
	waiting, cancel := context.WithTimeout(r.ctx, min(op.Millis(int64(millis)), op.MaxWait))
	forget := context.AfterFunc(a.running, cancel)
	return waiting.Done(), func() {
		forget()
		cancel()
	}
}

// delivered has a delivery counted, and gives the answer its status.
func (r *request) delivered(d postoffice.Delivery) postoffice.Delivery {
	r.deliveries = []postoffice.Delivery{d}
	if d.Err() != nil {
		r.refused = &r.deliveries[0].Error
	}
	return d
}

// deliverBatch succeeds whatever became of the containers, so it logs the office's own fault itself.
func (a *API) deliverBatch(r *request, batch op.Raw) (op.Deliveries, error) {
	containers, err := op.SplitBatch(batch)
	if err != nil {
		return op.Deliveries{}, err
	}
	r.deliveries = a.office.DeliverEach(r.ctx, containers)
	for _, d := range r.deliveries {
		if d.Err() != nil && d.Code.Status() >= http.StatusInternalServerError {
			a.log.Error("could not store mail of a batch", "code", string(d.Code), "error", d.Message)
			break
		}
	}
	return op.Deliveries{Deliveries: r.deliveries}, nil
}
