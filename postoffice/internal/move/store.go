package move

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/team"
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
	err = store.EachAccount(ctx, from, seats.Seats(), func(entry store.Legacy, sealed []byte, err error) error {
		if err == nil { // a damaged one would get a digest of its own, and pass for sound
			_, err = mail.Over(to).Adopt(ctx, entry, sealed, false)
		}
		return err
	})
	for _, step := range []func() error{m.mail, m.teams, m.audits, m.quarantine, m.sweeps} {
		if err == nil {
			err = step()
		}
	}
	return err
}

type storeCopy struct {
	ctx      context.Context
	from, to store.Store
}

func (m storeCopy) note(activities ...store.Activity) {
	for _, what := range activities {
		if last := m.from.LastNoted(m.ctx, what); !last.IsZero() {
			m.to.Note(m.ctx, what, last)
		}
	}
}

func (m storeCopy) seat(name string, now time.Time) error {
	notes := m.from.Notes(m.ctx, store.Scanned(name), store.Seen(name), store.Doing(name), store.Woken(name))
	if len(notes) > 0 {
		_ = m.to.PutNotes(m.ctx, slices.Collect(maps.Values(notes))...) // they are advice
	}
	s, err := mail.Over(m.from).Settings(m.ctx, name)
	if err == nil && (s.TTLSeconds != nil || s.OpenBudget != nil || len(s.Interests) > 0) {
		err = mail.Over(m.to).ChangeSettings(m.ctx, name, s.AsChange(), now)
	}
	opens, errOpens := mail.Over(m.from).OpensSpent(m.ctx, name)
	for err = errors.Join(err, errOpens); err == nil && opens.Count > 0; opens.Count-- {
		_, err = mail.Over(m.to).SpendOpen(m.ctx, name, math.MaxInt64, opens.Start)
	}
	return err
}

func (m storeCopy) teams() error {
	return team.Over(m.from).Rows(m.ctx, func(rows []store.TeamRow) error { return team.Over(m.to).Load(m.ctx, rows) })
}

func (m storeCopy) mail() error {
	keys, err := m.from.SendKeys(m.ctx)
	if err != nil {
		return err
	}
	defer progress.Report(m.ctx, progress.Step{})
	return store.EachPage(m.ctx, m.from, loadRows, func(page store.Rows) (err error) {
		var load []store.Carried
		size := 0
		for i, row := range page.Rows {
			c := store.Carried{Message: row.Message}
			if key, keyed := keys[c.ID]; keyed {
				c.Key = &key
			}
			if c.Container, err = m.body(c.Message); err != nil {
				return err
			}
			load, size = append(load, c), size+len(c.Container)
			if size >= loadBytes || i == len(page.Rows)-1 {
				if _, err := mail.Over(m.to).Load(m.ctx, load); err != nil {
					return err
				}
				load, size = nil, 0
				progress.Report(m.ctx, progress.Step{Doing: "moving mail", Done: row.Ordinal, Total: page.Last.Ordinal})
			}
		}
		return nil
	})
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
	return store.EachHeld(m.ctx, m.from, func(entry postoffice.QuarantineEntry, raw []byte, err error) error {
		if err != nil {
			return err
		}
		return m.to.Hold(m.ctx, entry, raw, math.MaxInt64)
	})
}

func (m storeCopy) sweeps() error {
	m.note(store.Swept, store.SweepHeld, store.SweepTried)
	reading, err := m.from.TrustedClock(m.ctx)
	if err == nil && !reading.At.IsZero() {
		err = m.to.TrustClock(m.ctx, reading)
	}
	sweeps, errSweeps := m.from.SweepsItself(m.ctx)
	if err := cmp.Or(err, errSweeps); err != nil || !sweeps {
		return err
	}
	return m.to.StartSweeping(m.ctx)
}
