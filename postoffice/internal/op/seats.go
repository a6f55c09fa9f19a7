package op

import (
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
)

// Seats, their keys and their settings.
var (
	ListSeats = declare[SeatFilter, Seats](
		"list seats", "GET /v1/seats", LoggedIn)
	EnrolSeat = declare[roster.Seat, roster.Seat](
		"enrol a seat", "POST /v1/seats", Operator)
	GetSeat = declare[Seat, roster.Seat](
		"get a seat", "GET /v1/seats/{seat}", LoggedIn)
	PlaceSeat = declare[Placing, roster.Seat](
		"change a seat's group, spaces or retirement", "POST /v1/seats/{seat}/placings", Operator)
	RotateKeys = declare[Rotation, roster.Seat](
		"rotate a seat's keys", "POST /v1/seats/{seat}/rotations", OwnSeat)
	RevokeKeys = declare[Revocation, roster.Seat](
		"revoke a seat's keys", "POST /v1/seats/{seat}/revocations", Operator)
	GetSettings = declare[Seat, postoffice.Settings](
		"get a seat's settings", "GET /v1/seats/{seat}/settings", OwnSeat)
	ChangeSettings = declare[SettingsChange, postoffice.Settings](
		"change a seat's settings", "PATCH /v1/seats/{seat}/settings", OwnSeat)
)

// Seats lists seats.
type Seats struct {
	Seats []roster.Seat `json:"seats"`
}

// SeatFilter selects seats by name, in any letter case, or with no names all. An unknown name is refused.
type SeatFilter struct {
	Names []string `url:"seat"`
}

// Seat names a seat.
type Seat struct {
	Seat SeatName
}

// Placing changes where a seat belongs.
type Placing struct {
	Seat SeatName `json:"-"`
	roster.Placing
}

// Rotation gives a seat new keys.
type Rotation struct {
	Seat SeatName `json:"-"`
	roster.Rotation
}

// Revocation selects some of a seat's keys, or all.
type Revocation struct {
	Seat SeatName `json:"-"`
	Entries
}

// SettingsChange changes a seat's settings.
type SettingsChange struct {
	Seat SeatName `json:"-"`
	postoffice.SettingsChange
}
