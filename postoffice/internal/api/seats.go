package api

import (
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func (a *api) loginRoutes() []route {
	o := a.office
	return []route{
		handle(op.NameOffice, func(r *request, _ op.None) (op.Office, error) {
			key, err := o.PublicKey(r.ctx)
			return op.Office{Office: key.ID(), Key: key}, err
		}),
		handle(op.CheckHealth, a.health),
		handle(op.GetChallenge, func(r *request, in op.ChallengeRequest) (out op.Challenge, err error) {
			out.Challenge, err = o.Challenge(r.ctx, in.Seat)
			return out, err
		}),
		handle(op.GetToken, func(r *request, in op.Login) (out op.Token, err error) {
			out.Token, out.ExpiresAt, err = o.Login(r.ctx, in.Challenge, in.Key, in.Signature)
			return out, err
		}),
	}
}

func (a *api) seatRoutes() []route {
	o := a.office
	return []route{
		handle(op.ListSeats, func(r *request, in op.SeatFilter) (out op.Seats, err error) {
			out.Seats, err = o.Seats(r.ctx, in.Names...)
			return out, err
		}),
		handle(op.EnrolSeat, func(r *request, in roster.Seat) (roster.Seat, error) {
			return o.Enrol(r.ctx, r.caller, in)
		}),
		handle(op.GetSeat, func(r *request, in op.Seat) (roster.Seat, error) {
			return o.Seat(r.ctx, string(in.Seat))
		}),
		handle(op.PlaceSeat, func(r *request, in op.Placing) (roster.Seat, error) {
			return o.Place(r.ctx, r.caller, string(in.Seat), in.Placing)
		}),
		handle(op.RotateKeys, func(r *request, in op.Rotation) (roster.Seat, error) {
			return o.Rotate(r.ctx, r.caller, string(in.Seat), in.Rotation)
		}),
		handle(op.RevokeKeys, func(r *request, in op.Revocation) (roster.Seat, error) {
			if err := someOrAll(in.Entries); err != nil {
				return roster.Seat{}, err
			}
			return o.Revoke(r.ctx, r.caller, string(in.Seat), in.IDs)
		}),
		handle(op.GetSettings, func(r *request, in op.Seat) (postoffice.Settings, error) {
			return o.Settings(r.ctx, r.caller, string(in.Seat))
		}),
		handle(op.ChangeSettings, func(r *request, in op.SettingsChange) (postoffice.Settings, error) {
			return o.ChangeSettings(r.ctx, r.caller, string(in.Seat), in.SettingsChange)
		}),
	}
}
