// Package pins is what a machine remembers of the keys at remote offices. It takes a
// key on first sight, and after that no other one unless a person accepts it.
package pins

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

const maxFile = 16 << 20

// Pins is the pins in one home.
type Pins struct{ dir string }

// In returns them. The folder need not exist.
func In(home string) Pins { return Pins{filepath.Join(home, "pins")} }

// Peer is what was seen of one seat.
type Peer struct {
	Seat    string          `json:"seat"`
	Keys    []envelope.Hash `json:"keys"` // their ids
	Revoked []envelope.Hash `json:"revoked,omitempty"`
	// InUse are those of Keys that must be pinned already. The rest are judged when mail is signed with one.
	InUse []envelope.Hash `json:"-"`
}

// PeerOf returns the pin of some keys.
func PeerOf(seat string, keys envelope.PublicKeys, revoked ...envelope.Hash) Peer {
	peer := Peer{Seat: seat, Revoked: revoked}
	for _, key := range keys.Verifying {
		peer.Keys = append(peer.Keys, key.ID())
	}
	for _, key := range keys.Sealing {
		peer.Keys = append(peer.Keys, key.ID())
	}
	return peer
}

// Offered returns a seat as its office gives it, with the keys on its card in use.
func Offered(seat roster.Seat) Peer {
	peer, current := PeerOf(seat.Name, seat.PublicKeys, seat.Revoked...), seat.Current()
	current.Verifying, current.Sealing = current.Verifying[max(0, len(current.Verifying)-1):], current.Sealing[max(0, len(current.Sealing)-1):]
	peer.InUse = PeerOf(seat.Name, current).Keys
	return peer
}

func without(some, others []envelope.Hash) []envelope.Hash {
	return slices.DeleteFunc(slices.Clone(some), func(id envelope.Hash) bool { return slices.Contains(others, id) })
}

func (p Peer) with(more Peer) Peer {
	return Peer{Seat: more.Seat, Keys: slices.Concat(p.Keys, without(more.Keys, p.Keys)), Revoked: slices.Concat(p.Revoked, without(more.Revoked, p.Revoked))}
}

// check refuses a key that is not pinned, and a revocation that has gone away.
func (p Peer) check(now Peer) error {
	if strange := without(now.InUse, p.Keys); len(strange) > 0 {
		return refusal.PeerKeysChanged.New("the office gives %s the key %s, which this machine has not pinned", now.Seat, strange[0].Short())
	}
	if revived := without(without(p.Revoked, now.Revoked), without(p.Revoked, now.Keys)); len(revived) > 0 {
		return refusal.PeerKeysChanged.New("the office no longer says that the key %s of %s was revoked", revived[0].Short(), now.Seat).WithHint("Tell its operator, who must revoke it again.")
	}
	return nil
}

// file is the pins of one URL, or of the seats of one office.
type file struct {
	Office envelope.Hash   `json:"office"`
	Peers  map[string]Peer `json:"seats,omitempty"`  // by lower-case name
	Beside []string        `json:"beside,omitempty"` // the URLs that were named as the same office's
	Detour detour          `json:"detour,omitzero"`
}

func (p Pins) read(name string) (f file, text []byte, err error) {
	path := filepath.Join(p.dir, name)
	if text, err = disk.ReadFile(disk.OS{}, path, maxFile); err == nil && json.Unmarshal(text, &f) != nil {
		err = refusal.PinsDamaged.New("%s is not as it was written", path)
	}
	if f.Peers == nil {
		f.Peers = map[string]Peer{}
	}
	return f, text, disk.IgnoreMissing(err)
}

// update takes the lock only if change has something to write, and then runs it again.
func (p Pins) update(name string, change func(*file)) (f file, err error) {
	changed := func() (after []byte) {
		var before []byte
		if f, before, err = p.read(name); err == nil {
			change(&f)
			after, err = json.Marshal(f)
		}
		if err != nil || bytes.Equal(before, after) {
			return nil
		}
		return after
	}
	if changed() == nil {
		return f, err
	}
	lock := flock.New(filepath.Join(p.dir, "lock"))
	if err := errors.Join(disk.EnsureDir(disk.OS{}, p.dir), lock.Lock()); err != nil {
		return f, err
	}
	defer func() { _ = lock.Unlock() }() // the lock also ends with the process
	if after := changed(); after != nil {
		err = disk.Replace(disk.OS{}, filepath.Join(p.dir, name), bytes.NewReader(after))
	}
	return f, err
}

func officeFile(office envelope.Hash) string { return "office-" + office.Hex() + ".json" }

// CheckPeers pins the seats that are new, and returns for each seat nil or how it differs from its pin.
func (p Pins) CheckPeers(office envelope.Hash, peers ...Peer) (differences []error, err error) {
	_, err = p.update(officeFile(office), func(f *file) {
		f.Office, differences = office, make([]error, len(peers))
		for i, peer := range peers {
			pinned, known := f.Peers[strings.ToLower(peer.Seat)]
			if known {
				differences[i], peer.Keys = pinned.check(peer), nil
			}
			f.Peers[strings.ToLower(peer.Seat)] = pinned.with(peer)
		}
	})
	return differences, err
}

// AcceptPeer pins keys for a seat: beside those that are pinned, or else in their place.
func (p Pins) AcceptPeer(office envelope.Hash, peer Peer, beside bool) error {
	_, err := p.update(officeFile(office), func(f *file) {
		pinned := f.Peers[strings.ToLower(peer.Seat)]
		if !beside {
			pinned.Keys = nil
		}
		f.Office, f.Peers[strings.ToLower(peer.Seat)] = office, pinned.with(peer)
	})
	return err
}
