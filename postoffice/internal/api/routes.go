package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

const public, login = true, false

func (a *api) routes() []route {
	return slices.Concat(a.mailRoutes(), a.legacyRoutes(), a.ledgerRoutes(), a.viewRoutes())
}

func (a *api) mailRoutes() []route {
	o := a.office
	return []route{
		{"GET /v1/office", public, call(func(r request, _ wire.None) (out wire.Office, err error) {
			out.Key, err = o.PublicKey(r.ctx)
			out.Office = out.Key.ID()
			return out, err
		})},
		a.healthRoute(),
		{"POST /v1/challenges", public, call(func(r request, in wire.ChallengeRequest) (out wire.Challenge, err error) {
			out.Challenge, err = o.Challenge(r.ctx, in.Seat)
			return out, err
		})},
		{"POST /v1/logins", public, call(func(r request, in wire.Login) (out wire.Token, err error) {
			out.Token, out.ExpiresAt, err = o.Login(r.ctx, in.Challenge, in.Key, in.Signature)
			return out, err
		})},
		{"POST /v1/envelopes", public, a.deliver},
		{"POST /v1/batches", public, a.deliverBatch},
		{"POST /v1/sends", login, a.deliverOnce},
		{"GET /v1/sends/{key}/{content}", login, call(func(r request, _ wire.None) (out wire.Deliveries, err error) {
			var key store.SendKey
			if err = cmp.Or(key.Key.UnmarshalText([]byte(r.PathValue("key"))), key.Content.UnmarshalText([]byte(r.PathValue("content")))); err == nil {
				out.Deliveries, err = o.Sent(r.ctx, r.caller, key)
			}
			return out, err
		})},

		{"GET /v1/seats", login, call(func(r request, _ wire.None) (out wire.Seats, err error) {
			out.Seats, err = o.Seats(r.ctx)
			return out, err
		})},
		{"POST /v1/seats", login, call(func(r request, in roster.Seat) (roster.Seat, error) {
			return o.Enrol(r.ctx, r.caller, in)
		})},
		{"GET /v1/seats/{seat}", login, call(func(r request, _ wire.None) (roster.Seat, error) {
			return o.Seat(r.ctx, r.PathValue("seat"))
		})},
		{"POST /v1/seats/{seat}/placings", login, call(func(r request, in roster.Placing) (roster.Seat, error) {
			return o.Place(r.ctx, r.caller, r.PathValue("seat"), in)
		})},
		{"POST /v1/seats/{seat}/rotations", login, call(func(r request, in roster.Rotation) (roster.Seat, error) {
			return o.Rotate(r.ctx, r.caller, r.PathValue("seat"), in)
		})},
		{"POST /v1/seats/{seat}/revocations", login, call(func(r request, in wire.Entries) (roster.Seat, error) {
			if err := someOrAll(in); err != nil {
				return roster.Seat{}, err
			}
			return o.Revoke(r.ctx, r.caller, r.PathValue("seat"), in.IDs)
		})},
		{"GET /v1/seats/{seat}/settings", login, call(func(r request, _ wire.None) (postoffice.Settings, error) {
			return o.Settings(r.ctx, r.caller, r.PathValue("seat"))
		})},
		{"PATCH /v1/seats/{seat}/settings", login, call(func(r request, in postoffice.SettingsChange) (postoffice.Settings, error) {
			return o.ChangeSettings(r.ctx, r.caller, r.PathValue("seat"), in)
		})},

		{"GET /v1/messages", login, call(a.scan)},
		{"GET /v1/messages/{id}", login, call(func(r request, _ wire.None) (postoffice.Item, error) {
			return o.Trace(r.ctx, r.caller, r.PathValue("id"))
		})},
		{"POST /v1/messages/{id}/fetch", login, call(func(r request, in wire.Fetch) (out wire.Fetched, err error) {
			out.Item, out.Container, err = o.Fetch(r.ctx, r.caller, r.PathValue("id"), in.Peek)
			return out, err
		})},
		{"GET /v1/messages/{id}/thread", login, call(func(r request, _ wire.None) (postoffice.Page, error) {
			_, unknown := wire.Parameters(r.URL.RawQuery, "cursor", "limit")
			scan, err := wire.ParseScan(r.URL.RawQuery)
			if err := cmp.Or(unknown, err); err != nil {
				return postoffice.Page{}, err
			}
			return o.Thread(r.ctx, r.caller, r.PathValue("id"), scan.Cursor, scan.Limit)
		})},
		{"POST /v1/messages/{id}/audit", login, call(func(r request, in wire.Audit) (out wire.Fetched, err error) {
			out.Item, out.Container, err = o.Audit(r.ctx, r.caller, r.PathValue("id"), in.Reason)
			return out, err
		})},
		{"GET /v1/audits", login, call(func(r request, _ wire.None) (out wire.Audits, err error) {
			out.Items, out.Total, err = o.Audits(r.ctx, r.caller)
			return out, err
		})},
		{"GET /v1/messages/{id}/parts", login, call(func(r request, _ wire.None) (out wire.Parts, err error) {
			out.Parts, err = o.Parts(r.ctx, r.caller, r.PathValue("id"))
			return out, err
		})},
		{"POST /v1/messages/{id}/read", login, call(func(r request, _ wire.None) (postoffice.Item, error) {
			return o.MarkRead(r.ctx, r.caller, r.PathValue("id"))
		})},
		{"POST /v1/messages/{id}/keep", login, call(func(r request, in wire.Keep) (postoffice.Item, error) {
			return o.Keep(r.ctx, r.caller, r.PathValue("id"), in.Until)
		})},

		{"GET /v1/status", login, call(func(r request, _ wire.None) (postoffice.Status, error) {
			return o.Status(r.ctx, r.caller)
		})},
		{"GET /v1/damage", login, call(func(r request, _ wire.None) (postoffice.DamageReport, error) {
			return o.Damage(r.ctx), nil
		})},
		{"POST /v1/sweeps", login, call(func(r request, in postoffice.Sweep) (postoffice.SweepReport, error) {
			return o.Sweep(r.ctx, r.caller, in)
		})},
		{"POST /v1/checks", login, call(func(r request, in wire.Check) (postoffice.CheckReport, error) {
			if in.Repair {
				return o.Repair(r.ctx, r.caller)
			}
			return o.Check(r.ctx, r.caller, in.Rebuild)
		})},
		{"POST /v1/erasures", login, call(func(r request, _ wire.None) (wire.None, error) {
			return wire.None{}, o.FinishErasing(r.ctx, r.caller)
		})},

		{"GET /v1/quarantine", login, call(func(r request, _ wire.None) (postoffice.Quarantine, error) {
			return o.Quarantine(r.ctx, r.caller)
		})},
		{"GET /v1/quarantine/{id}", login, call(func(r request, _ wire.None) (out wire.Entry, err error) {
			out.QuarantineEntry, out.Bytes, err = o.QuarantineEntry(r.ctx, r.caller, r.PathValue("id"))
			return out, err
		})},
		{"POST /v1/quarantine/retry", login, call(func(r request, in wire.Entries) (out wire.Deliveries, err error) {
			if err = someOrAll(in); err == nil {
				out.Deliveries, err = o.Retry(r.ctx, r.caller, in.IDs)
			}
			return out, err
		})},
		{"POST /v1/quarantine/purge", login, call(func(r request, in wire.Entries) (out wire.Purged, err error) {
			if err = someOrAll(in); err == nil {
				out.Purged, err = o.Purge(r.ctx, r.caller, in.IDs)
			}
			return out, err
		})},
	}
}

func someOrAll(in wire.Entries) error {
	if in.All == (len(in.IDs) > 0) {
		return refusal.BadRequest.New("give either ids or all")
	}
	return nil
}

func (a *api) scan(r request, _ wire.None) (postoffice.Page, error) {
	scan, err := wire.ParseScan(r.URL.RawQuery)
	if err != nil {
		return postoffice.Page{}, err
	}
	if scan.WaitMillis == 0 {
		return a.office.Scan(r.ctx, r.caller, scan.Query)
	}
	waiting, giveUp := context.WithTimeout(r.ctx, time.Duration(min(int64(scan.WaitMillis), wire.MaxWait.Milliseconds()))*time.Millisecond)
	defer giveUp()
	defer context.AfterFunc(a.running, giveUp)()
	return a.office.Wait(r.ctx, r.caller, scan.Query, waiting.Done())
}
