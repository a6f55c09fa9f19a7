package move

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// A load has at most this many messages, and ends once it has this many bytes.
const (
	loadRows  = 512
	loadBytes = 8 << 20
)

// copyStore copies all of a store that nobody else has open into an empty one. Ids, ordinals and so cursors stay
// as they are, and a damaged body stays damaged. Only the count of what the quarantine dropped starts again.
func copyStore(ctx context.Context, from, to store.Store, now time.Time) error {
	statements, err := from.Statements(ctx, 0)
	for i := 0; i < len(statements) && err == nil; i++ {
		err = to.AppendStatement(ctx, int64(i), statements[i])
	}
	if err != nil {
		return err
	}
	seats, err := roster.Verify(statements)
	if err != nil {
		return err
	}
	m := storeCopy{ctx, from, to}
	for _, seat := range seats.Seats() {
		if err := m.seat(seat.Name, now); err != nil {
			return err
		}
	}
	for _, step := range []func() error{m.mail, m.audits, m.quarantine, m.clock, m.sweeping} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

type storeCopy struct {
	ctx      context.Context
	from, to store.Store
}

func (m storeCopy) note(what store.Activity) {
	if last := m.from.LastNoted(m.ctx, what); !last.IsZero() {
		m.to.Note(m.ctx, what, last)
	}
}

func (m storeCopy) seat(name string, now time.Time) error {
	m.note(store.Scanned(name))
	s, err := mail.Over(m.from).Settings(m.ctx, name)
	if err == nil && (s.TTLSeconds != nil || s.OpenBudget != nil || len(s.Interests) > 0) {
		err = mail.Over(m.to).ChangeSettings(m.ctx, name, s.AsChange(), now)
	}
	opens, errOpens := mail.Over(m.from).OpensSpent(m.ctx, name)
	for err = errors.Join(err, errOpens); err == nil && opens.Count > 0; opens.Count-- {
		_, err = mail.Over(m.to).SpendOpen(m.ctx, name, math.MaxInt64, opens.Start)
	}
	entries, errEntries := m.from.Adopted(m.ctx, name, envelope.Hash{})
	if err = errors.Join(err, errEntries); err != nil {
		return err
	}
	for _, entry := range entries {
		_, sealed, err := m.from.Account(m.ctx, name, entry.ID)
		if err == nil {
			_, _, err = m.to.Adopt(m.ctx, entry, sealed, false)
		}
		if err != nil { // a damaged one would get a digest of its own, and pass for sound
			return err
		}
	}
	return nil
}

func (m storeCopy) mail() error {
	keys, err := m.from.SendKeys(m.ctx)
	defer progress.Report(m.ctx, progress.Step{})
	for span := (store.Span{Inbox: store.Everyone, State: postoffice.AnyState, Limit: loadRows}); err == nil; {
		var rows store.Rows
		if rows, err = m.from.Inbox(m.ctx, span); err != nil || len(rows.Rows) == 0 {
			break
		}
		var load []store.Carried
		for size := 0; len(load) < len(rows.Rows) && size < loadBytes; size += len(load[len(load)-1].Container) {
			row := rows.Rows[len(load)]
			c := store.Carried{Message: row.Message}
			if key, keyed := keys[c.ID]; keyed {
				c.Key = &key
			}
			if c.Container, err = m.body(c.Message); err != nil {
				return err
			}
			span.After, load = row.Ordinal, append(load, c)
		}
		_, err = mail.Over(m.to).Load(m.ctx, load)
		progress.Report(m.ctx, progress.Step{Doing: "moving mail", Done: span.After, Total: rows.Last.Ordinal})
	}
	return err
}

func (m storeCopy) body(of store.Message) ([]byte, error) {
	if of.State() == postoffice.Expired {
		return nil, nil
	}
	body, err := m.from.Body(m.ctx, of.ID)
	if corrupt := new(repair.Finding); errors.As(err, &corrupt) {
		body = make([]byte, of.Size)
		copy(body, corrupt.Remains)
		return body, nil
	}
	return body, err
}

func (m storeCopy) audits() error {
	audits, _, err := m.from.Audits(m.ctx, store.Everyone, math.MaxInt)
	for _, audit := range slices.Backward(audits) {
		if err == nil {
			err = mail.Over(m.to).LoadAudit(m.ctx, audit)
		}
	}
	return err
}

func (m storeCopy) quarantine() error {
	ids, _, err := m.from.Held(m.ctx)
	for i := 0; i < len(ids) && err == nil; i++ {
		entry, raw, errEntry := m.from.Entry(m.ctx, ids[i])
		if err = errEntry; err == nil {
			err = m.to.Hold(m.ctx, entry, raw, math.MaxInt64)
		}
	}
	return err
}

func (m storeCopy) sweeping() error {
	m.note(store.SweepHeld)
	m.note(store.SweepTried)
	sweeps, err := m.from.SweepsItself(m.ctx)
	if !sweeps {
		return err
	}
	return m.to.StartSweeping(m.ctx)
}

func (m storeCopy) clock() error {
	m.note(store.Swept)
	reading, err := m.from.TrustedClock(m.ctx)
	if err != nil || reading.At.IsZero() {
		return err
	}
	return m.to.TrustClock(m.ctx, reading)
}
