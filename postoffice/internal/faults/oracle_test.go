package faults

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/backup"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
)

// facts is all that an office holds, by names that are the same in every run.
type facts map[string]string

// note makes a thing that is there twice differ from what any act promises.
func (f facts) note(name, value string) { f[name] += value }

// history is what users know at one moment.
type history struct{ acknowledged, begun []*act }

func (h history) finished() history {
	return history{acknowledged: slices.Concat(h.acknowledged, h.begun)}
}

// settledAs is an act whose effect is all of got, and the lack of whatever the begun acts have ended or not made.
func (h history) settledAs(got facts) *act {
	seen := maps.Clone(got)
	for _, a := range h.begun {
		for _, effect := range a.effects {
			for name := range effect {
				seen[name] = got[name]
			}
		}
	}
	return &act{effects: []facts{seen}}
}

// allows returns an error unless got is every acknowledged effect, each other effect whole or absent, and nothing else.
func (h history) allows(got facts) error {
	want := facts{}
	for _, a := range h.acknowledged {
		for _, effect := range a.effects {
			maps.Copy(want, effect)
		}
	}
	for _, a := range h.begun {
		for _, effect := range a.effects {
			for name, value := range effect {
				if got[name] == value {
					maps.Copy(want, effect)
				}
			}
		}
	}
	return got.differFrom(want)
}

func (f facts) differFrom(want facts) (err error) {
	both := maps.Clone(f)
	maps.Copy(both, want)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if f[name] != want[name] {
			err = errors.Join(err, fmt.Errorf("%s is %q, and should be %q", name, f[name], want[name]))
		}
	}
	return err
}

// inOffice opens the office as a command does, and calls use unless there is none.
func (s *site) inOffice(use func(*office.Office) error) error {
	if err := s.home.Check(); errors.Is(err, refusal.NoOffice) {
		return nil
	} else if err != nil {
		return err
	}
	o, release, err := local.Open(s.home, quiet, 0)
	if err != nil {
		return err
	}
	return errors.Join(use(o), release())
}

// observe reads the facts, and demands that check passes.
func (w *workload) observe(s *site) (got facts, err error) {
	got = facts{}
	err = s.inOffice(func(o *office.Office) error {
		got.note("office", "founded")
		if err := errors.Join(s.noteSeats(o, got), s.noteTeam(o, got), s.noteMail(o, got), s.noteLedger(o, got)); err != nil {
			return err
		}
		report, err := o.Check(s.ctx, office.Operator(), false)
		if err == nil && (!report.OK || report.Rebuilt) {
			err = fmt.Errorf("check found %+v", report)
		}
		return err
	})
	return got, cmp.Or(err, w.noteBackup(s, got))
}

func (s *site) noteSeats(o *office.Office, got facts) error {
	seats, err := o.Seats(s.ctx)
	for _, seat := range seats {
		if id, err := s.home.Keys().Seat(seat.Name); err != nil || !seat.Signs(id.Public().Verifying) {
			got.note("seat "+seat.Name, "no longer ")
		}
		got.note("seat "+seat.Name, "has its keys")
	}
	return err
}

func (s *site) noteMail(o *office.Office, got facts) error {
	page, err := o.Scan(s.ctx, office.Operator(), postoffice.Query{State: postoffice.AnyState})
	for _, item := range page.Items {
		if item.To == roster.JobsInbox { // noteTeam has it
			continue
		}
		if got.note(mailName(item), string(item.State)); !item.KeptUntil.IsZero() {
			got.note("kept "+item.Topic, "yes")
		}
	}
	held, errHeld := o.Quarantine(s.ctx, office.Operator())
	for _, item := range held.Items {
		_, raw, errEntry := o.QuarantineEntry(s.ctx, office.Operator(), item.ID.Hex())
		err = errors.Join(err, errEntry)
		got.note("held "+string(raw), "yes")
	}
	return errors.Join(err, errHeld)
}

func (s *site) noteLedger(o *office.Office, got facts) error {
	space, err := o.Space(s.ctx, office.Operator(), "")
	if err != nil {
		return err
	}
	log, err := space.Ledger.Log(space.Name, 0, 0)
	counts := map[string]int{}
	for _, item := range log.Items {
		counts[item.Type]++
		got.note(fmt.Sprint(item.Type, " ", counts[item.Type]), map[bool]string{false: "stands", true: "erased"}[item.Erased])
	}
	doc, errDoc := space.Ledger.Document(space.Name, "plan.md", 0)
	if errDoc == nil {
		got.note("text", doc.Text)
	} else if !errors.Is(errDoc, refusal.UnknownDocument) {
		return errDoc
	}
	return err
}

// beforeBackup is the history that a backup must hold.
func (w *workload) beforeBackup() (h history) {
	acts := slices.Concat(w.steps...)
	return history{acknowledged: acts[:slices.IndexFunc(acts, func(a *act) bool { return a.name == "backup" })]}
}

// noteBackup restores the backup, if there is one. The same bytes are restored only once.
func (w *workload) noteBackup(s *site, got facts) error {
	archive, err := os.ReadFile(s.path(backupFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	restore, _ := w.backups.LoadOrStore(envelope.HashOf(archive), sync.OnceValue(func() error {
		return boot(s.ctx, w.scratch, nil, func(fresh *site) error {
			_, err := backup.Restore(s.ctx, fresh.home, s.path(backupFile), postoffice.RestoreOptions{Keys: s.path(officeDir + "/keys")})
			if err != nil {
				return err
			}
			restored, err := w.observe(fresh)
			return cmp.Or(err, w.beforeBackup().allows(restored))
		})
	}))
	if err := cmp.Or(err, restore.(func() error)()); err != nil {
		return fmt.Errorf("the backup does not restore: %w", err)
	}
	got.note("backup", "restores")
	return nil
}

// checkErased looks in every file of the office for pieces of what acknowledged acts have erased.
func (w *workload) checkErased(image disktest.Image, h history) error {
	const piece, stride = 32, 256
	for _, a := range h.acknowledged {
		for _, topic := range a.erases {
			sealed := w.mail(topic).Bytes()
			var needles [][]byte
			for end := len(sealed); end > 2*stride; end -= max(stride, len(sealed)/16) { // headers are alike, and no secret
				needles = append(needles, sealed[end-piece:end])
			}
			if topic == regretted {
				needles = append(needles, []byte(regrettedWords))
			}
			for name, data := range image {
				if strings.HasPrefix(name, officeDir) && bytes.Count(data, []byte{0}) < len(data) &&
					slices.ContainsFunc(needles, func(needle []byte) bool { return bytes.Contains(data, needle) }) {
					return fmt.Errorf("%s holds bytes of %s, which was erased", name, topic)
				}
			}
		}
	}
	return nil
}

// judge demands that the machine holds what its history allows.
func (w *workload) judge(s *site, h history) (facts, error) {
	got, err := w.observe(s)
	return got, cmp.Or(err, h.allows(got))
}

// survives demands that an image holds what its history allows.
func (w *workload) survives(ctx context.Context, image disktest.Image, h history) error {
	return cmp.Or(w.checkErased(image, h), boot(ctx, w.scratch, image, func(s *site) error { return errorOf(w.judge(s, h)) }))
}

func retry(s *site, acts []*act) error {
	for _, a := range acts {
		if err := a.do(s); err != nil {
			return fmt.Errorf("retry of %s: %w", a.name, err)
		}
	}
	return nil
}
