package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/pins"
	"github.com/saipost/saipost/postoffice/internal/wire"
	"github.com/saipost/saipost/promotion/ledger"
)

// OfficeKey returns the key that signs the office's checkpoints and receipts. Its id is the office's.
func (c *Client) OfficeKey(ctx context.Context) (key envelope.VerifyingKey, err error) {
	err = c.use(ctx, func(s session) error {
		key, err = s.officeKey(ctx)
		return err
	})
	return key, err
}

func (s session) officeKey(ctx context.Context) (envelope.VerifyingKey, error) {
	named, err := askWith[wire.Office](ctx, s, "GET /v1/office", "", wire.None{})
	if err == nil {
		err = s.client.checkOffice(named.Key.ID())
	}
	return named.Key, err
}

// Checkpoint returns the ledger's newest checkpoint. Like every use of the
// ledger it remembers that, and refuses if the log does not extend the one remembered before.
func (c *Client) Checkpoint(ctx context.Context) (ledger.Head, error) { return c.witness(ctx, false) }

// AcceptCheckpoint remembers the newest checkpoint whatever was seen before. It is for after a deliberate restore.
func (c *Client) AcceptCheckpoint(ctx context.Context) (ledger.Head, error) {
	return c.witness(ctx, true)
}

func (c *Client) witness(ctx context.Context, forget bool) (head ledger.Head, err error) {
	err = c.use(ctx, func(s session) error {
		key, err := s.officeKey(ctx)
		if err != nil {
			return err
		}
		path, lock, err := c.memory(key)
		if disk.Full(err) && !forget { // there is no memory yet, and no room for one; reading goes on
			c.log.Warn("could not remember the ledger's checkpoint", "error", err)
			head, err = s.head(ctx, key, "")
			return err
		} else if err != nil {
			return err
		}
		defer func() { _ = lock.Unlock() }() // the lock also ends with the process
		seen, err := disk.ReadFile(c.home.FS(), path, ledger.MaxCheckpoint)
		if disk.IgnoreMissing(err) != nil {
			return err
		}
		earlier := ledger.Checkpoint(seen)
		if forget {
			earlier = ""
		}
		if head, err = s.head(ctx, key, earlier); err != nil || string(head.Checkpoint) == string(seen) {
			return err
		}
		if err := disk.Replace(c.home.FS(), path, strings.NewReader(string(head.Checkpoint))); err != nil {
			c.log.Warn("could not remember the ledger's checkpoint", "error", err)
			if forget {
				return err
			}
		}
		return nil
	})
	return head, err
}

// head returns the newest checkpoint, which must be under key and extend earlier.
func (s session) head(ctx context.Context, key envelope.VerifyingKey, earlier ledger.Checkpoint) (ledger.Head, error) {
	head, err := ask[ledger.Head](ctx, s, route("GET /v1/ledger/head?"+wire.Lookup{Size: max(0, earlier.Size())}.Encode()), wire.None{})
	if err != nil {
		return head, err
	}
	if head.Key != key {
		return head, refusal.OfficeKeyChanged.New("the office's ledger is under another key than the office")
	}
	return head, head.Extends(earlier)
}

// memory locks the file that holds the last checkpoint seen. It lies outside the
// office, so that putting back a copy of the whole office does not undo it; only
// a sandbox that forbids that place keeps it in Home. A new office in an old
// folder starts afresh, but a URL must go on serving the same one.
func (c *Client) memory(key envelope.VerifyingKey) (path string, lock *flock.Flock, err error) {
	place := c.Office()
	if !c.remote {
		place += "\x00" + key.ID().Hex()
	}
	user, _ := os.UserHomeDir()
	state := cmp.Or(c.state, filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), "saipost"))
	for _, root := range []string{state, c.home.Dir()} {
		dir := filepath.Join(root, "seen", envelope.HashOf([]byte(place)).Hex()[:32])
		lock = flock.New(filepath.Join(dir, "lock"))
		if filepath.IsAbs(dir) {
			if err = errors.Join(disk.EnsureDir(c.home.FS(), dir), lock.Lock()); err == nil {
				return filepath.Join(dir, "checkpoint"), lock, nil
			}
		}
	}
	return "", nil, err
}

func (c *Client) pins() pins.Pins { return pins.In(c.home.Dir()) }

// checkOffice holds a URL to the office that it first was.
func (c *Client) checkOffice(id envelope.Hash) error {
	if !c.remote {
		return nil
	}
	return c.pins().CheckOffice(c.Office(), id)
}

// checkPeers says for each seat of a remote office how it differs from its pin. The client's own
// private keys are its seat's pin. The operator has none, as it is who changes keys.
func (c *Client) checkPeers(peers ...pins.Peer) (differences []error, err error) {
	if !c.remote || c.seat == "" {
		return make([]error, len(peers)), nil
	}
	office, errOffice := c.pins().Office(c.Office()) // logging in has pinned it
	me, err := c.identity("pin keys")
	if err = cmp.Or(errOffice, err); err == nil {
		err = c.pins().AcceptPeer(office, pins.PeerOf(me.Seat(), me.Public()), true)
	}
	if err != nil {
		return nil, err
	}
	return c.pins().CheckPeers(office, peers...)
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
	seats, err := once[wire.Seats](ctx, c, "GET /v1/seats", wire.None{})
	if err != nil {
		return nil, err
	}
	var peers []pins.Peer
	for _, seat := range seats.Seats {
		peers = append(peers, pins.Offered(seat))
	}
	differences, err := c.checkPeers(peers...)
	for i, difference := range differences {
		if list = append(list, Pinned{Seat: seats.Seats[i]}); difference != nil {
			list[i].Changed = refusal.From(difference)
		}
	}
	return list, err
}

func (c *Client) mustBeRemote() error {
	if !c.remote {
		return refusal.Usage.New("pins are for an office at a URL").WithHint("Give --office, or set SAIPOST_OFFICE.")
	}
	return nil
}

// PinOffice says which key Options.Office must have. It does not ask the office.
func (c *Client) PinOffice(key envelope.VerifyingKey) error {
	if err := cmp.Or(c.mustBeRemote(), key.Check()); err != nil {
		return err
	}
	return c.pins().AcceptOffice(c.Office(), key.ID())
}

// PinSeat pins the keys on a seat's card. If the office has them too, as after a rotation or for an older card, the seat's
// earlier pins stay, so that its earlier mail opens. If it has others in their place, only the card counts, and PinSeat says so.
func (c *Client) PinSeat(ctx context.Context, name string, keys envelope.PublicKeys) error {
	if err := cmp.Or(c.mustBeRemote(), envelope.CheckSeat(name)); err != nil {
		return err
	}
	office, errOffice := c.OfficeKey(ctx)
	seat, err := once[roster.Seat](ctx, c, route("GET /v1/seats/"+name), wire.None{})
	if errOffice != nil || err != nil && !errors.Is(err, refusal.UnknownSeat) {
		return cmp.Or(errOffice, err)
	}
	if err := c.pins().AcceptPeer(office.ID(), pins.PeerOf(name, keys), hasAll(seat.PublicKeys, keys)); err != nil || seat.Name == "" {
		return err
	}
	if err := c.checkPeer(pins.Offered(seat)); err != nil {
		return refusal.From(err).WithHint("The card is pinned. If it is the seat's newest, do not trust this office.")
	}
	return nil
}
