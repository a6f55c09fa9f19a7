package client

import (
	"cmp"
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// checkPeers says for each seat of a remote office how it differs from its pin. The client's own
// private keys are its seat's pin. The operator has none, as it is who changes keys.
func (c *Client) checkPeers(peers ...pins.Peer) (differences []error, err error) {
	if !c.link.Remote() || c.seat == "" {
		return make([]error, len(peers)), nil
	}
	office, errOffice := c.link.Pins().Office(c.link.URLs()) // logging in has pinned it
	me, err := c.identity("pin keys")
	err = cmp.Or(errOffice, err)
	if err == nil {
		err = c.link.Pins().AcceptPeer(office, pins.PeerOf(me.Seat(), me.Public()), true)
	}
	if err != nil {
		return nil, err
	}
	return c.link.Pins().CheckPeers(office, peers...)
}

func (c *Client) checkPeer(peer pins.Peer) error {
	differences, err := c.checkPeers(peer)
	return cmp.Or(append(differences, err)...)
}

// Pinned is a seat of a remote office, against what this machine has pinned.
type Pinned struct {
	roster.Seat
	Changed *postoffice.Error `json:"changed,omitempty"` // mail to and from it is then refused
}

// Pins lists the seats of Options.Office, and pins those that are new.
func (c *Client) Pins(ctx context.Context) (list []Pinned, err error) {
	seats, err := call(ctx, c, op.ListSeats, op.SeatFilter{})
	if err != nil {
		return nil, err
	}
	var peers []pins.Peer
	for _, seat := range seats.Seats {
		peers = append(peers, pins.Offered(seat))
	}
	differences, err := c.checkPeers(peers...)
	for i, difference := range differences {
		list = append(list, Pinned{Seat: seats.Seats[i]})
		if difference != nil {
			list[i].Changed = refusal.From(difference)
		}
	}
	return list, err
}

func (c *Client) mustBeRemote() error {
	if !c.link.Remote() {
		return refusal.Usage.New("pins are for an office at a URL").WithHint("Give --office, or set SAIPOST_OFFICE.")
	}
	return nil
}

// PinOffice says which key Options.Office must have. It does not ask the office.
func (c *Client) PinOffice(key envelope.VerifyingKey) error {
	if err := cmp.Or(c.mustBeRemote(), key.Check()); err != nil {
		return err
	}
	return c.link.PinOffice(key.ID())
}

// PinSeat pins the keys on a seat's card. If the office has them too, as after a rotation or for an
// older card, the seat's earlier pins stay, so that its earlier mail opens. If it has others in their
// place, only the card counts, and PinSeat says so.
func (c *Client) PinSeat(ctx context.Context, name string, keys envelope.PublicKeys) error {
	if err := cmp.Or(c.mustBeRemote(), envelope.CheckSeat(name)); err != nil {
		return err
	}
	office, errOffice := c.OfficeKey(ctx)
	seat, err := call(ctx, c, op.GetSeat, op.Seat{Seat: op.SeatName(name)})
	if errOffice != nil || err != nil && !errors.Is(err, refusal.UnknownSeat) {
		return cmp.Or(errOffice, err)
	}
	err = c.link.Pins().AcceptPeer(office.ID(), pins.PeerOf(name, keys), hasAll(seat.PublicKeys, keys))
	if err != nil || seat.Name == "" {
		return err
	}
	if err := c.checkPeer(pins.Offered(seat)); err != nil {
		return refusal.From(err).WithHint("The card is pinned. If it is the seat's newest, do not trust this office.")
	}
	return nil
}
