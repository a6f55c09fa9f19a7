package ledger

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

var now = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func secretOf(seat string) envelope.Secret  { return envelope.Secret(envelope.HashOf([]byte(seat))) }
func keyOf(seat string) envelope.SigningKey { return envelope.NewSigningKey(secretOf(seat)) }

var officeKey = keyOf("").Public()

// rig is a ledger and its office's seats, of which lead is an approver.
type rig struct {
	*Ledger
	t            testing.TB
	statements   []roster.Statement
	roster       roster.Roster
	dsn, vectors string        // empty if the ledger is in its folder
	passed       time.Duration // on the office's clock
}

// start opens the ledger with a new folder.
func (r *rig) start() {
	r.Ledger = In(disk.OS{}, r.t.TempDir(), slog.New(slog.DiscardHandler))
	r.reopen()
	testrig.Must(r.t, r.Create())
	r.t.Cleanup(func() { _ = r.Close() })
}

func (r *rig) reopen() {
	if r.dsn == "" {
		r.Ledger = In(r.fs, r.dir, r.log)
	} else {
		r.Ledger = must[*Ledger](r.t)(OpenOnPostgres(r.t, r.dsn, r.dir, r.vectors))
	}
}

func newRig(t testing.TB) *rig { return newRigOf(t, "alice", "bob", "carol", "dave", "lead") }

func newRigOf(t testing.TB, seats ...string) *rig {
	r := &rig{t: t}
	if strings.HasPrefix(t.Name(), onPostgres) {
		r.dsn = pgrig.Shared(t).Empty(t)
	}
	r.start()
	first, err := roster.Found(keyOf(""), now)
	r.state(first, true, err)
	for _, name := range seats {
		seat := roster.Seat{Name: name, PublicKeys: envelope.PublicKeys{
			Verifying: []envelope.VerifyingKey{keyOf(name).Public()}, Sealing: []envelope.SealingKey{envelope.NewOpeningKey(secretOf(name)).Public()},
		}}
		if name == "lead" {
			seat.Role = roster.Approver
		}
		r.state(r.roster.Enrol(seat, keyOf(""), now))
	}
	return r
}

func (r *rig) state(s roster.Statement, _ bool, err error) {
	testrig.Must(r.t, err)
	r.statements = append(r.statements, s)
	r.roster, err = roster.Verify(r.statements)
	testrig.Must(r.t, err)
}

func (r *rig) office() Office {
	return Office{Key: keyOf(""), Now: now.Add(r.passed), Statements: func(count int64) ([]roster.Statement, error) { return r.statements[count:], nil }}
}

func (r *rig) place(seat string, change roster.Placing) {
	r.state(r.roster.Place(seat, change, keyOf(""), now))
	testrig.Must(r.t, r.CopyStatements(r.office()))
}

// rebuild opens the ledger again without its index.
func (r *rig) rebuild() {
	testrig.Must(r.t, r.Close())
	testrig.Must(r.t, os.RemoveAll(filepath.Join(r.dir, "derived")))
	r.reopen()
}

func draft(seat, space string) *promotion.Draft {
	return &promotion.Draft{Office: officeKey.ID(), Space: space, Seat: seat, Key: keyOf(seat)}
}

func (r *rig) submit(submission promotion.Submission, err error) ([]Written, error) {
	screened, errScreen := promotion.Screen(submission)
	if err != nil || errScreen != nil {
		return nil, cmp.Or(err, errScreen)
	}
	return r.Commit(r.t.Context(), r.office(), screened)
}

// try writes as a seat in the main space, and returns the last entry.
func (r *rig) try(seat string, write func(*promotion.Draft)) (Written, error) {
	d := draft(seat, "main")
	write(d)
	written, err := r.submit(d.Submission())
	if err != nil {
		return Written{}, err
	}
	return written[len(written)-1], nil
}

func (r *rig) write(seat string, write func(*promotion.Draft)) Written {
	r.t.Helper()
	return must[Written](r.t)(r.try(seat, write))
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		testrig.Must(t, err)
		return value
	}
}

func exhibit(text string) promotion.Exhibit { return promotion.ExhibitOf([]byte(text)) }

func (r *rig) record(f sailang.Fields, evidence ...promotion.Exhibit) sailang.Record {
	for _, x := range evidence {
		f.Evidence = append(f.Evidence, x.Digest())
	}
	return must[sailang.Record](r.t)(sailang.Build(f.WithDefaults("alice", now)))
}

// mail returns a payload from alice as its recipient has opened it.
func (r *rig) mail(to string, payload []byte) envelope.Opened {
	key := envelope.NewOpeningKey(secretOf(to))
	header := envelope.Header{From: "alice", To: to, Kind: envelope.Discovery, Topic: "ci", Created: now}
	parsed := must[envelope.Parsed](r.t)(envelope.Seal(header, payload, keyOf("alice"), key.Public()))
	return must[envelope.Opened](r.t)(must[envelope.Verified](r.t)(parsed.Verify(r.roster)).Open(r.roster, key))
}

// promote has alice send a claim with its evidence to bob, who promotes it.
func (r *rig) promote(f sailang.Fields, filing promotion.Filing, evidence ...promotion.Exhibit) (claim string) {
	r.t.Helper()
	record := r.record(f, evidence...)
	r.write("bob", func(d *promotion.Draft) {
		d.Promote(r.mail("bob", record.Bytes()), "a reason", filing, evidence)
	})
	return record.ID().String()
}

func (r *rig) show(id string) Subject {
	r.t.Helper()
	return must[Subject](r.t)(r.Show("main", id))
}

func verdict(act promotion.Act, target envelope.Hash) func(*promotion.Draft) {
	return func(d *promotion.Draft) { d.Verdict(promotion.Judgment{Act: act, Target: target}, "") }
}

// check has a seat check all of a claim's evidence, and returns the last check.
func (r *rig) check(seat, claim string) Written {
	return r.write(seat, func(d *promotion.Draft) {
		for _, c := range r.show(claim).Evidence {
			d.Verdict(promotion.Judgment{Act: promotion.Check, Target: c.Link, Digest: c.Digest}, "")
		}
	})
}

func (r *rig) stands(claim, policy string, want standing.Status) Why {
	r.t.Helper()
	why := must[Why](r.t)(r.Why("main", claim, policy))
	testrig.Equal(r.t, fmt.Sprint(policy, " ", why.Explanation), *why.Standing, want)
	return why
}

func (r *rig) export(space string) []byte {
	var file bytes.Buffer
	for line, err := range Fetch(space, r.Export) {
		testrig.Must(r.t, err)
		file.Write(line)
	}
	return file.Bytes()
}

func verify(t testing.TB, export []byte, expected Expected) Report {
	return must[Report](t)(Verify(ReadLines(bytes.NewReader(export)), officeKey, expected))
}

func (r *rig) intact() Report {
	r.t.Helper()
	report := verify(r.t, r.export(""), Expected{})
	testrig.Equal(r.t, fmt.Sprint(report.Problem), report.Status, Intact)
	return report
}
