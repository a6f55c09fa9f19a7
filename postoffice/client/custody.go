package client

import (
	"cmp"
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/outbox"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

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
	if seat, err = c.Seat(ctx, name); cmp.Or(err, seat.CheckActive()) != nil {
		return seat, cmp.Or(err, seat.CheckActive())
	}
	if slots, _ := outbox.In(disk.OS{}, c.home.Dir(), c.daemon.base, seat.Name).Slots(); slices.ContainsFunc(slots, func(s outbox.Slot) bool { return !s.Refused }) {
		return seat, refusal.Usage.New("%s has queued mail, which a rotation would make undeliverable", seat.Name).WithHint("Send it with `saipost outbox flush`, or drop it.")
	}
	officeKey, err := c.OfficeKey(ctx)
	if err != nil {
		return seat, err
	}
	// Always new: keys that this office lacks may be from an interrupted rotation, but also ones that another office revoked.
	id, err := c.keys.Grow(seat.Name)
	if err != nil {
		return seat, err
	}
	sealing := id.Public().Sealing
	return once[roster.Seat](ctx, c, route("POST /v1/seats/"+seat.Name+"/rotations"), roster.NewRotation(officeKey.ID(), seat.Name, id.Signers()[0], sealing[len(sealing)-1]))
}

// Revoke ends at once the keys of a seat that have these ids, or with none all of them. Only the operator may.
func (c *Client) Revoke(ctx context.Context, seat string, keyIDs ...string) (roster.Seat, error) {
	if err := envelope.CheckSeat(seat); err != nil {
		return roster.Seat{}, err
	}
	return once[roster.Seat](ctx, c, route("POST /v1/seats/"+seat+"/revocations"), wire.Entries{IDs: keyIDs, All: len(keyIDs) == 0})
}
