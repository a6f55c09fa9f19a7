// Package outbox keeps a seat's sealed mail on its own machine until a remote
// office takes it. The same bytes go each time, so the office files them once.
package outbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// The most that one outbox holds.
const (
	maxParcels = 10_000
	maxBytes   = 1 << 30
)

const (
	officeFile    = "office"
	queuedSuffix  = ".queued"
	refusedSuffix = ".refused"
)

// Parcel is one message with its parts, which go before it.
type Parcel struct {
	ID        envelope.Hash  `json:"id"`
	To        string         `json:"to"`
	Key       *store.SendKey `json:"idempotency,omitempty"`
	Parts     [][]byte       `json:"parts_b64,omitempty"`
	Container []byte         `json:"container_b64"`
	// Cover is that of a message with no file. Files gives the parts of its files, and last the cover that lists them.
	Cover []byte `json:"cover_b64,omitempty"`
	Files Parts  `json:"-"`

	QueuedAt time.Time      `json:"queued_at"`
	Refusal  *refusal.Error `json:"refusal,omitempty"` // the last one that waiting will not cure
}

// Slot is what a parcel's file name says, so that listing reads no file.
type Slot struct {
	ID      envelope.Hash
	Refused bool // and so not sent again unasked
	number  int64
	key     string
	name    string
	size    int64
}

// Box is the outbox of one seat for one office.
type Box struct {
	fs     disk.FS
	dir    string
	office string
	others []Box // under its other URLs, from before they were known to be one office's
}

// In returns the outbox for an office that has these URLs, at least one: the first that exists, or else one that does not yet.
func In(fsys disk.FS, home string, urls []string, seat string) Box {
	at := func(url string) Box {
		return Box{fs: fsys, dir: filepath.Join(home, "outbox", envelope.HashOf([]byte(url)).Hex()[:32], strings.ToLower(seat)), office: url}
	}
	var found []Box
	for _, url := range urls {
		if _, err := os.Stat(at(url).dir); err == nil {
			found = append(found, at(url))
		}
	}
	if len(found) == 0 {
		return at(urls[0])
	}
	found[0].others = found[1:]
	return found[0]
}

// Waits reports whether any mail for the office would be sent unasked. It needs no lock.
func (b Box) Waits() bool {
	slots, _ := b.Slots() // what cannot be listed cannot be sent
	return slices.ContainsFunc(slots, func(slot Slot) bool { return !slot.Refused }) || slices.ContainsFunc(b.others, Box.Waits)
}

// Gather takes in what was queued under the office's other URLs. The caller has the lock.
func (b Box) Gather(ctx context.Context) error {
	for _, other := range b.others {
		if err := b.takeFrom(ctx, other); err != nil {
			return err
		}
	}
	return nil
}

func (b Box) takeFrom(ctx context.Context, other Box) error {
	unlock, _, err := other.Lock(ctx, true) // everyone locks in the order of the URLs
	if err != nil {
		return err
	}
	defer unlock()
	theirs, errTheirs := other.Slots()
	ours, err := b.Slots()
	if err := cmp.Or(errTheirs, err); err != nil || len(theirs) == 0 {
		return err
	}
	last := append([]Slot{{}}, ours...)[len(ours)].number
	err = disk.Replace(b.fs, filepath.Join(b.dir, officeFile), strings.NewReader(b.office))
	for i := 0; i < len(theirs) && err == nil; i++ {
		_, rest, _ := strings.Cut(theirs[i].name, "-")
		err = b.fs.Rename(filepath.Join(other.dir, theirs[i].name), filepath.Join(b.dir, fmt.Sprint(last+int64(i)+1, "-", rest)))
	}
	return cmp.Or(err, b.fs.SyncDir(b.dir), b.fs.SyncDir(other.dir))
}

// All returns a seat's outbox for each office that has one in home.
func All(fsys disk.FS, home, seat string) (boxes []Box, err error) {
	const maxURL = 8 << 10
	offices, err := os.ReadDir(filepath.Join(home, "outbox"))
	for _, office := range offices {
		dir := filepath.Join(home, "outbox", office.Name(), strings.ToLower(seat))
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			url, _ := disk.ReadFile(fsys, filepath.Join(dir, officeFile), maxURL) // without it the mail is still worth showing
			boxes = append(boxes, Box{fs: fsys, dir: dir, office: string(url)})
		}
	}
	return boxes, disk.IgnoreMissing(err)
}

// Office is the URL that the mail is for.
func (b Box) Office() string { return b.office }

// Lock keeps other processes from changing the box. Unless told to wait, it reports false if one has it.
func (b Box) Lock(ctx context.Context, wait bool) (unlock func(), locked bool, err error) {
	if err := disk.EnsureDir(b.fs, b.dir); err != nil {
		return nil, false, err
	}
	lock := flock.New(filepath.Join(b.dir, "lock"))
	if wait {
		locked, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	} else {
		locked, err = lock.TryLock()
	}
	return func() { _ = lock.Unlock() }, locked, err // the lock also ends with the process
}

// Slots lists the parcels, oldest first.
func (b Box) Slots() (slots []Slot, err error) {
	files, err := b.fs.List(b.dir)
	for name, size := range files {
		suffix := filepath.Ext(name)
		fields := strings.Split(strings.TrimSuffix(name, suffix), "-")
		if len(fields) != 3 || suffix != queuedSuffix && suffix != refusedSuffix {
			continue
		}
		slot := Slot{Refused: suffix == refusedSuffix, key: fields[2], name: name, size: size}
		slot.number, _ = strconv.ParseInt(fields[0], 10, 64) // Read refuses a name that is not its file's
		slot.ID, _ = envelope.ParseHash("sha256:" + fields[1])
		slots = append(slots, slot)
	}
	slices.SortFunc(slots, func(a, b Slot) int { return cmp.Compare(a.number, b.number) })
	return slots, disk.IgnoreMissing(err)
}

func keyName(key *store.SendKey) string {
	if key == nil {
		return "none"
	}
	return key.Key.Hex()[:32]
}

// Under returns the parcels that wait under a key, and refuses if they have other content.
func (b Box) Under(key *store.SendKey) (parcels []Parcel, err error) {
	slots, err := b.Slots()
	for _, slot := range slots {
		if key == nil || slot.Refused || slot.key != keyName(key) {
			continue
		}
		p, err := b.Read(slot)
		if err == nil {
			err = key.Check(p.Key.Content)
		}
		if err != nil {
			return nil, err
		}
		parcels = append(parcels, p)
	}
	return parcels, err
}

// Add returns once the parcel would survive power loss. The caller has the lock.
func (b Box) Add(p Parcel, now time.Time) error {
	slots, err := b.Slots()
	if err != nil {
		return err
	}
	var last, size int64
	for _, slot := range slots {
		last, size = slot.number, size+slot.size
	}
	if len(slots) >= maxParcels || size >= maxBytes {
		return refusal.OutboxFull.New("the outbox has its limit of %d messages or %d MiB", maxParcels, maxBytes>>20)
	}
	if len(slots) == 0 {
		if err := disk.Replace(b.fs, filepath.Join(b.dir, officeFile), strings.NewReader(b.office)); err != nil {
			return err
		}
	}
	p.QueuedAt = now.UTC().Truncate(time.Second)
	return b.write(fmt.Sprintf("%d-%s-%s%s", last+1, p.ID.Hex(), keyName(p.Key), queuedSuffix), p)
}

// SetAside keeps a parcel that was refused for good, with the reason. The caller has the lock.
func (b Box) SetAside(slot Slot, p Parcel, why *refusal.Error) error {
	p.Refusal = why
	if err := b.write(slot.name, p); err != nil || slot.Refused {
		return err
	}
	return b.fs.Rename(filepath.Join(b.dir, slot.name), filepath.Join(b.dir, strings.TrimSuffix(slot.name, queuedSuffix)+refusedSuffix))
}

// Remove gives a parcel up for good. The caller has the lock.
func (b Box) Remove(slot Slot) error {
	return cmp.Or(b.fs.Remove(filepath.Join(b.dir, slot.name)), b.fs.SyncDir(b.dir))
}

func (b Box) seatPath(name string) string {
	return filepath.Join(b.dir, "seats", strings.ToLower(name)+".json")
}

// Seat returns a seat as the office last gave it, for sealing while that is out of reach.
func (b Box) Seat(name string) (seat roster.Seat, known bool) {
	const maxSeat = 256 << 10
	data, err := disk.ReadFile(b.fs, b.seatPath(name), maxSeat)
	known = envelope.CheckSeat(name) == nil && err == nil && json.Unmarshal(data, &seat) == nil && strings.EqualFold(seat.Name, name)
	for i := 0; i < len(b.others) && !known; i++ {
		seat, known = b.others[i].Seat(name)
	}
	return seat, known
}

// NoteSeat is for Seat. It writes only what has changed.
func (b Box) NoteSeat(seat roster.Seat) error {
	if noted, _ := b.Seat(seat.Name); reflect.DeepEqual(noted, seat) {
		return nil
	}
	data, err := json.Marshal(seat)
	if err := cmp.Or(err, envelope.CheckSeat(seat.Name), disk.EnsureDir(b.fs, filepath.Join(b.dir, "seats"))); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(b.dir, "seats", "lock"))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer func() { _ = lock.Unlock() }() // the lock also ends with the process
	return disk.Replace(b.fs, b.seatPath(seat.Name), bytes.NewReader(data))
}
