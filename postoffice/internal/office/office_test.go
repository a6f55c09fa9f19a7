package office

import (
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store/file"
	"github.com/saipost/saipost/promotion/ledger"
)

var (
	start     = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	officeKey = envelope.NewSigningKey(envelope.Secret{9})
	alice     = Caller{seat: "alice"}
	bob       = Caller{seat: "bob"}
	carol     = Caller{seat: "carol"}
)

type rig struct {
	*Office
	t     testing.TB
	dir   string
	clock time.Time
}

func signingKey(seat string) envelope.SigningKey {
	return envelope.NewSigningKey(envelope.Secret(envelope.HashOf([]byte(seat))))
}

func sealingKey(seat string) envelope.SealingKey {
	return envelope.NewOpeningKey(envelope.Secret(envelope.HashOf([]byte(seat)))).Public()
}

func newRig(t testing.TB, seats ...string) *rig {
	r := &rig{t: t, dir: t.TempDir(), clock: start}
	log := slog.New(slog.DiscardHandler)
	testrig.Must(t, file.Create(disk.OS{}, r.dir))
	s, err := file.Open(disk.OS{}, r.dir, log, file.Spares{})
	testrig.Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	l := ledger.In(disk.OS{}, r.dir, log)
	testrig.Must(t, l.Create())
	t.Cleanup(func() { _ = l.Close() })
	r.Office = New(Config{
		Ledger: l, Damaged: repair.Folder{FS: disk.OS{}, Dir: filepath.Join(r.dir, "damaged"), Clock: time.Now}, Store: s, Log: log, Clock: func() time.Time { return r.clock },
		Key:    func() (envelope.SigningKey, error) { return officeKey, nil },
		Policy: func() (Policy, error) { return DefaultPolicy(), nil },
	})
	testrig.Must(t, r.Found(t.Context()))
	for _, seat := range seats {
		r.enrol(seat, signingKey(seat).Public(), sealingKey(seat))
	}
	return r
}

func (r *rig) enrol(seat string, verifying envelope.VerifyingKey, sealing envelope.SealingKey) {
	keys := envelope.PublicKeys{Verifying: []envelope.VerifyingKey{verifying}, Sealing: []envelope.SealingKey{sealing}}
	_, err := r.Enrol(r.t.Context(), Operator(), roster.Seat{Name: seat, PublicKeys: keys})
	testrig.Must(r.t, err)
}

func seal(t testing.TB, h envelope.Header) []byte {
	h.Created = start.AddDate(5, 0, 0) // a sender's clock decides nothing
	env, err := envelope.Seal(h, make([]byte, 512), signingKey(h.From), sealingKey(h.To))
	testrig.Must(t, err)
	return env.Bytes()
}

// send delivers a message, and returns its id.
func (r *rig) send(from, to string, kind envelope.Kind, topic string, ttl envelope.TTL) string {
	d := r.Deliver(r.t.Context(), seal(r.t, envelope.Header{From: from, To: to, Kind: kind, Topic: topic, TTL: ttl}))
	testrig.Must(r.t, d.Err())
	return d.ID.String()
}

func (r *rig) scan(c Caller, q postoffice.Query) postoffice.Page {
	r.t.Helper()
	page, err := r.Scan(r.t.Context(), c, q)
	testrig.Must(r.t, err)
	return page
}

func (r *rig) sweep(c Caller) postoffice.SweepReport {
	r.t.Helper()
	report, err := r.Sweep(r.t.Context(), c, postoffice.Sweep{})
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "problems", len(report.Problems), 0)
	return report
}

func (r *rig) change(c Caller, change postoffice.SettingsChange) {
	r.t.Helper()
	_, err := r.ChangeSettings(r.t.Context(), c, op.SettingsChange{Seat: op.SeatName(c.seat), SettingsChange: change})
	testrig.Must(r.t, err)
}

func errOf[T any](_ T, err error) error { return err }

func TestDeliverNeedsNoPrivateKey(t *testing.T) {
	r := newRig(t, "alice", "bob")
	r.config.Key = func() (envelope.SigningKey, error) { return envelope.SigningKey{}, errors.New("no key here") }
	r.send("alice", "bob", envelope.Warning, "ci", "")
	testrig.Equal(t, "items", len(r.scan(bob, postoffice.Query{}).Items), 1)
}
