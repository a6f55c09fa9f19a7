package office

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func (r *rig) onDisk(size, free int64) {
	r.config.Space = func() (disk.Space, error) { return disk.Space{Size: size, Free: free}, nil }
}

func TestTheDefaultFloorFitsTheDisk(t *testing.T) {
	const mib = 1 << 20
	r := newRig(t, "alice", "bob")
	for _, c := range []struct {
		size, free int64
		want       postoffice.Outcome
	}{
		{16 * mib, 4 * mib, postoffice.Accepted},
		{16 * mib, mib, postoffice.Refused},
		{1 << 40, 300 * mib, postoffice.Accepted},
		{1 << 40, 200 * mib, postoffice.Refused},
		{0, 0, postoffice.Accepted}, // a file system that tells no size
	} {
		r.onDisk(c.size, c.free)
		part := envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: postoffice.EvidenceTopic}
		part.Ref = envelope.Ref(r.post(""))
		testrig.Equal(t, "a part", r.Deliver(t.Context(), seal(t, part)).Status, c.want)
	}
}

func TestASeatCannotFillALowDiskWithItsSettings(t *testing.T) {
	r := newRig(t, "alice", "bob")
	r.onDisk(1<<40, 1<<20)
	var change postoffice.SettingsChange
	for range 1000 {
		change.Remove = append(change.Remove, postoffice.Match{Field: postoffice.ByTopic, Value: "ci"})
	}
	for range 5 {
		r.change(alice, change)
	}
	testrig.Refused(t, errOf(r.ChangeSettings(t.Context(), alice, op.SettingsChange{Seat: op.SeatName("alice"), SettingsChange: change})), refusal.RateLimited)
	r.change(bob, change)
	r.pass(time.Hour)
	r.change(alice, change)
}
