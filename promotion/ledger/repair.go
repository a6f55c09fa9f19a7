package ledger

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/promotion/internal/index"
)

// CheckLog reads the ledger's own file from end to end, and rebuilds its index if
// that is wrong or rebuild is set. It returns a report only if the file is damaged.
func (l *Ledger) CheckLog(ctx context.Context, rebuild bool) (broken *Report, rebuilt bool, err error) {
	l.cache.empty()
	store, err := l.open()
	if err == nil {
		_, rebuilt, err = store.Check(ctx, rebuild)
	}
	if err == nil && (rebuild || rebuilt) {
		err = l.dropContentFiles()
	}
	if !errors.Is(err, refusal.JournalDamaged) {
		return nil, rebuilt, err
	}
	report, err := l.reportBreak(ctx, err)
	return &report, false, err
}

func (l *Ledger) dropContentFiles() error { return l.eachContentFile((*index.ContentFile).Drop) }

// Damage is not nil while the ledger answers from a salvage, and takes no writes. It opens nothing.
func (l *Ledger) Damage() error {
	if store := l.opened.Load(); store != nil {
		return (*store).Damage()
	}
	return nil
}

// Findings is what Check found.
type Findings struct {
	Entries  int64
	Rebuilt  bool
	Problems []error // each names a line, an entry or the content of one
}

// Check is CheckLog and then Verify, and names everything that is damaged.
func (l *Ledger) Check(ctx context.Context, key envelope.VerifyingKey, rebuild bool) (c Findings, err error) {
	broken, rebuilt, err := l.CheckLog(ctx, rebuild)
	c.Rebuilt = rebuilt
	if err != nil {
		return c, err
	}
	store, _ := l.open() // CheckLog has said why, if it does not open
	if broken != nil {
		c.Entries, c.Problems = broken.Entries, []error{broken.Problem}
		if store == nil {
			return c, nil
		}
		found, err := store.Diagnose(ctx, broken.Problem)
		for _, finding := range found {
			c.Problems = append(c.Problems, finding)
		}
		return c, err
	}
	report, err := (&auditor{key: key, scratch: filepath.Join(l.dir, "derived")}).run(Fetch("", l.Export), Expected{})
	c.Entries = report.Entries
	if err != nil || report.Problem == nil {
		return c, err
	}
	c.Problems, err = damagedContent(store)
	if !report.contentOnly || len(c.Problems) == 0 {
		c.Problems = append(c.Problems, report.Problem)
	}
	return c, err
}

func damagedContent(store store) (problems []error, err error) {
	err = store.Read(func(v *logstore.View) error {
		problems = nil
		for position := range index.Log(v.View).Size() {
			_, e := index.LeafAt(v.View, position)
			r := index.Reader{Space: index.In(v.View, e.Space), Body: v.Body}
			for _, digest := range e.Contents() {
				if _, whole := r.Content(digest); whole || !r.Holds(digest) {
					continue
				}
				remains, _ := v.Body(r.ContentKey(digest))
				refused := refusal.ContentDamaged.New(
					"the content of entry %s, a %s in the space %s, is not what was stored",
					e.ID.Short(), e.Type(), e.Space)
				problems = append(problems, &repair.Finding{ID: e.ID.String(), Remains: remains, Refusal: refused})
			}
		}
		return nil
	})
	return problems, err
}

// Repair makes the log sound, if CheckLog finds it damaged. What it replaces goes to the folder first.
// If an entry is lost for good the result is another log, which does not extend the checkpoints after that entry.
// A log in a Database is not repaired: its damage is returned.
func (l *Ledger) Repair(ctx context.Context, o Office, folder repair.Folder) error {
	store, err := l.open()
	if err != nil {
		return err
	}
	_, _, err = store.Check(ctx, false)
	if errors.Is(err, refusal.JournalDamaged) {
		err = store.Repair(ctx, err, folder)
		err = errors.Join(err, l.dropContentFiles())
	}
	if err != nil {
		return err
	}
	unsigned, err := read(l, "", func(r *reader) (bool, error) {
		return r.Size() != checkpointOf(r.View).Size(), nil
	})
	if err != nil || !unsigned {
		return err
	}
	return l.update(o, false, func(commit) error { return nil })
}
