package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
	"github.com/saipost/saipost/postoffice/client/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Seats lists every seat, by name, as the office gives them. Pins says where that differs from what it gave before.
func (c *Client) Seats(ctx context.Context) (seats []roster.Seat, err error) {
	list, err := c.Pins(ctx)
	seats = []roster.Seat{}
	for _, p := range list {
		seats = append(seats, p.Seat)
		if p.Changed == nil {
			c.noteSeats(p.Seat)
		}
	}
	return seats, err
}

// Seat returns one seat.
func (c *Client) Seat(ctx context.Context, name string) (roster.Seat, error) {
	return within(ctx, c, func(s session) (roster.Seat, error) { return s.seat(ctx, name) })
}

// withSeats returns a session that has these seats from one request, where each would take its own.
func (s session) withSeats(ctx context.Context, names ...string) (session, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return envelope.CheckSeat(name) != nil || s.find(name) >= 0
	})
	if len(names) < 2 {
		return s, nil
	}
	list, err := ask(ctx, s, op.ListSeats, op.SeatFilter{Names: names})
	if errors.Is(err, refusal.UnknownSeat) { // asking for each says which
		return s, nil
	}
	s.seats = slices.Concat(s.seats, list.Seats)
	return s, err
}

func (s session) find(name string) int {
	return slices.IndexFunc(s.seats, func(seat roster.Seat) bool { return strings.EqualFold(seat.Name, name) })
}

// seat returns a seat, if it is what this machine has pinned.
func (s session) seat(ctx context.Context, name string) (roster.Seat, error) {
	if i := s.find(name); i >= 0 && envelope.CheckSeat(name) == nil {
		return s.seats[i], s.client.checkPeer(pins.Offered(s.seats[i]))
	}
	seat, err := ask(ctx, s, op.GetSeat, op.Seat{Seat: op.SeatName(name)})
	if err == nil && !strings.EqualFold(seat.Name, name) {
		err = refusal.PeerKeysChanged.New("asked for %s, the office gave another seat", name)
	}
	if err != nil {
		return roster.Seat{}, err
	}
	return seat, s.client.checkPeer(pins.Offered(seat))
}

// AddSeat makes keys for a new seat in Home and enrols it. It leaves a seat that exists
// as it is. An empty role means agent, and an empty custody a file. Only the operator may.
func (c *Client) AddSeat(
	ctx context.Context, name string, role roster.Role, custody keys.Custody,
) (seat roster.Seat, created bool, err error) {
	return c.Ledger("").AddSeat(ctx, name, role, custody)
}

// AddSeat is Client.AddSeat for a project: a new seat has this space as its default.
func (l Ledger) AddSeat(
	ctx context.Context, name string, role roster.Role, custody keys.Custody,
) (seat roster.Seat, created bool, err error) {
	c := l.client
	// Asking with no key runs every check of the office's before a key file is made.
	want := roster.Seat{Name: name, Role: role, Project: l.space}
	seat, err = call(ctx, c, op.EnrolSeat, want)
	if !errors.Is(err, refusal.BadKeyFile) {
		return seat, false, err
	}
	id, err := c.keys.EnsureSeatIn(name, cmp.Or(custody, keys.File))
	if err != nil {
		return seat, false, err
	}
	want.PublicKeys = id.Public()
	seat, err = within(ctx, c, func(s session) (roster.Seat, error) {
		seat, err := ask(ctx, s, op.EnrolSeat, want)
		if err == nil {
			_, _ = s.shareJobKeys(ctx) // of the jobs for its project's @all; the next take of any member tries again
		}
		return seat, err
	})
	return seat, err == nil, err
}

// ImportSeat enrols the public keys of a key file, for a new seat or beside a
// seat's others, and keeps its private keys in Home. Only the operator may.
func (c *Client) ImportSeat(ctx context.Context, name string, role roster.Role, file keys.Import) (roster.Seat, error) {
	return c.Ledger("").ImportSeat(ctx, name, role, file)
}

// ImportSeat is Client.ImportSeat for a project: a new seat has this space as its default.
func (l Ledger) ImportSeat(ctx context.Context, name string, role roster.Role, file keys.Import) (roster.Seat, error) {
	c := l.client
	if file.Seat != "" && !strings.EqualFold(file.Seat, name) {
		if seat, err := c.Seat(ctx, name); err == nil && !hasAll(seat.PublicKeys, file.Public) {
			return roster.Seat{}, refusal.SeatNameConflict.New(
				"this is the card of %s, and would let that seat read and sign the mail of %s",
				refusal.Quote(file.Seat), seat.Name).
				WithHint("Check the name and the file. If you mean it, take the seat's name out of the file.")
		}
	}
	want := roster.Seat{Name: name, Role: role, Project: l.space, PublicKeys: file.Public}
	seat, err := call(ctx, c, op.EnrolSeat, want)
	if err != nil {
		return seat, err
	}
	return seat, c.keys.Add(name, file.Private)
}

func hasAll(have, want envelope.PublicKeys) bool {
	return containsAll(have.Verifying, want.Verifying) && containsAll(have.Sealing, want.Sealing)
}

func containsAll[K comparable](have, want []K) bool {
	return !slices.ContainsFunc(want, func(k K) bool { return !slices.Contains(have, k) })
}

// Settings returns a seat's settings, to that seat or the operator.
func (c *Client) Settings(ctx context.Context, seat string) (postoffice.Settings, error) {
	return call(ctx, c, op.GetSettings, op.Seat{Seat: op.SeatName(seat)})
}

// ChangeSettings changes a seat's settings, for that seat or the operator, and returns them.
func (c *Client) ChangeSettings(
	ctx context.Context, seat string, change postoffice.SettingsChange,
) (postoffice.Settings, error) {
	return call(ctx, c, op.ChangeSettings, op.SettingsChange{Seat: op.SeatName(seat), SettingsChange: change})
}

// Custody says how Home keeps a seat's private keys. It needs no secret and no office.
func (c *Client) Custody(seat string) (keys.Custody, error) { return c.keys.Custody(seat) }

// MoveKeys puts a seat's private keys in another custody, and reads them back before it removes them from the first.
func (c *Client) MoveKeys(seat string, to keys.Custody) error { return c.keys.Move(seat, to) }

// Rotate gives a seat whose private keys are in Home new ones. The old ones go on
// opening its mail and verifying its past, and sign nothing new. The seat or the operator may.
func (c *Client) Rotate(ctx context.Context, name string) (seat roster.Seat, err error) {
	if _, err := c.Settings(ctx, name); err != nil { // refuses whom the rotation would, before a key is made
		return seat, err
	}
	seat, err = c.Seat(ctx, name)
	if err := cmp.Or(err, seat.CheckActive()); err != nil {
		return seat, err
	}
	if aliases, err := c.link.Aliases(); err != nil {
		return seat, err
	} else if c.link.Remote() && outbox.In(c.home.FS(), c.home.Dir(), aliases, seat.Name).Waits() {
		return seat, refusal.Usage.New("%s has queued mail, which a rotation would make undeliverable", seat.Name).
			WithHint("Send it with `saipost outbox flush`, or drop it.")
	}
	officeKey, err := c.OfficeKey(ctx)
	if err != nil {
		return seat, err
	}
	// Always new: keys that this office lacks may be from an interrupted rotation, but also ones that
	// another office revoked.
	id, err := c.keys.Grow(seat.Name)
	if err != nil {
		return seat, err
	}
	sealing := id.Public().Sealing
	next := roster.NewRotation(officeKey.ID(), seat.Name, id.Signers()[0], sealing[len(sealing)-1])
	return call(ctx, c, op.RotateKeys, op.Rotation{Seat: op.SeatName(seat.Name), Rotation: next})
}

// Revoke ends at once the keys of a seat that have these ids, or with none all of them. Only the operator may.
func (c *Client) Revoke(ctx context.Context, seat string, keyIDs ...string) (roster.Seat, error) {
	which := op.Entries{IDs: keyIDs, All: len(keyIDs) == 0}
	return call(ctx, c, op.RevokeKeys, op.Revocation{Seat: op.SeatName(seat), Entries: which})
}

// Keygen makes keys for a seat in Home, unless it has some, or with fresh new ones beside those. It
// needs no office: its card joins one.
func (c *Client) Keygen(name string, custody keys.Custody, fresh bool) (keys.Card, error) {
	id, err := c.keys.Seat(name)
	switch {
	case errors.Is(err, refusal.PrivateKeyAbsent):
		id, err = c.keys.EnsureSeatIn(name, cmp.Or(custody, keys.File))
	case err == nil && fresh:
		id, err = c.keys.Grow(name)
	}
	return keys.CardOf(id.Seat(), id.Public()), err
}
