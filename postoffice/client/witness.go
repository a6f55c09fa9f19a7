package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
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
		err = s.checkOffice(named.Key.ID())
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
		paths, unlock, err := c.memories(key)
		defer unlock()
		if disk.Full(err) && !forget { // there is no memory yet, and no room for one; reading goes on
			c.log.Warn("could not remember the ledger's checkpoint", "error", err)
			head, err = s.head(ctx, key, "")
			return err
		}
		for i := 0; i < len(paths) && err == nil; i++ {
			head, err = s.witness(ctx, key, paths[i], forget)
		}
		return err
	})
	return head, err
}

// witness holds the newest checkpoint against the one in a file, and puts it there.
func (s session) witness(ctx context.Context, key envelope.VerifyingKey, path string, forget bool) (head ledger.Head, err error) {
	c := s.client
	seen, err := disk.ReadFile(c.home.FS(), path, ledger.MaxCheckpoint)
	if disk.IgnoreMissing(err) != nil {
		return head, err
	}
	earlier := ledger.Checkpoint(seen)
	if forget {
		earlier = ""
	}
	if head, err = s.head(ctx, key, earlier); err != nil || string(head.Checkpoint) == string(seen) {
		return head, err
	}
	if err := disk.Replace(c.home.FS(), path, strings.NewReader(string(head.Checkpoint))); err != nil {
		c.log.Warn("could not remember the ledger's checkpoint", "error", err)
		if forget {
			return head, err
		}
	}
	return head, nil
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

// memories locks the files that hold the last checkpoint seen. There is one, unless several URLs of the
// office were used apart. A new office in an old folder starts afresh, but a URL must go on serving the same one.
func (c *Client) memories(key envelope.VerifyingKey) (paths []string, unlock func(), err error) {
	var locks []*flock.Flock
	unlock = func() {
		for _, lock := range locks {
			_ = lock.Unlock() // it also ends with the process
		}
	}
	places := []string{c.Office() + "\x00" + key.ID().Hex()}
	if c.remote {
		aliases, err := c.aliases()
		if err != nil {
			return nil, unlock, err
		}
		if places = slices.DeleteFunc(slices.Clone(aliases), func(url string) bool { return !slices.ContainsFunc(c.memoryFolders(url), exists) }); len(places) == 0 {
			places = aliases[:1]
		}
	}
	for _, place := range places {
		path, lock, err := c.memory(place)
		if err != nil {
			return nil, unlock, err
		}
		paths, locks = append(paths, path), append(locks, lock)
	}
	return paths, unlock, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// memoryFolders starts outside the office, so that putting back a copy of the whole
// office does not undo the memory; only a sandbox that forbids that place keeps it in Home.
func (c *Client) memoryFolders(place string) (dirs []string) {
	user, _ := os.UserHomeDir()
	state := cmp.Or(c.state, filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), "saipost"))
	for _, root := range []string{state, c.home.Dir()} {
		if filepath.IsAbs(root) {
			dirs = append(dirs, filepath.Join(root, "seen", envelope.HashOf([]byte(place)).Hex()[:32]))
		}
	}
	return dirs
}

func (c *Client) memory(place string) (path string, lock *flock.Flock, err error) {
	for _, dir := range c.memoryFolders(place) {
		lock = flock.New(filepath.Join(dir, "lock"))
		if err = errors.Join(disk.EnsureDir(c.home.FS(), dir), lock.Lock()); err == nil {
			return filepath.Join(dir, "checkpoint"), lock, nil
		}
	}
	return "", nil, err
}

func (c *Client) pins() pins.Pins { return pins.In(c.home.Dir()) }

// checkOffice holds a URL to the office that it, or another of the list, first was.
func (s session) checkOffice(id envelope.Hash) error {
	if !s.client.remote {
		return nil
	}
	return s.client.pins().CheckOffice(s.client.fleet.urls, s.base, id)
}

// checkPeers says for each seat of a remote office how it differs from its pin. The client's own
// private keys are its seat's pin. The operator has none, as it is who changes keys.
func (c *Client) checkPeers(peers ...pins.Peer) (differences []error, err error) {
	if !c.remote || c.seat == "" {
		return make([]error, len(peers)), nil
	}
	office, errOffice := c.pins().Office(c.fleet.urls) // logging in has pinned it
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
	c.fleet.mu.Lock()
	defer c.fleet.mu.Unlock()
	c.fleet.aliases = nil
	for i := range c.fleet.proven {
		c.fleet.proven[i].Store(false)
	}
	return c.pins().AcceptOffice(c.fleet.urls, key.ID())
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
