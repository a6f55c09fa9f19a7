package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/damage"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/index"
)

// Audit reads the ledger's own file from end to end, and rebuilds its index if
// that is wrong or rebuild is set. It returns a report only if the file is damaged.
func (l *Ledger) Audit(ctx context.Context, rebuild bool) (broken *Report, rebuilt bool, err error) {
	l.cache.empty()
	store, err := l.open()
	if err == nil {
		_, rebuilt, err = store.Audit(ctx, rebuild)
	}
	if err == nil && (rebuild || rebuilt) {
		err = l.dropContentFiles()
	}
	if !errors.Is(err, refusal.JournalDamaged) {
		return nil, rebuilt, err
	}
	sound, errCount := l.countSound(ctx)
	report := Report{Entries: sound}.broken(&sound, err)
	if l.db != nil {
		report.Problem = report.Problem.WithHint("%s", refusal.From(err).Hint)
	}
	return &report, false, errCount
}

// countSound returns how many leaves come before the damage.
func (l *Ledger) countSound(ctx context.Context) (int64, error) {
	const leafPrefix = `{"leaf":`
	if l.db != nil {
		return logstore.CountSound(ctx, l.db, leafPrefix)
	}
	return journal.CountSound(l.fs, l.journalPath(), leafPrefix)
}

func (l *Ledger) dropContentFiles() error { return l.eachContentFile((*index.ContentFile).Drop) }

// Damage is not nil while the ledger answers from what is left of a damaged log, and takes no writes. It opens nothing.
func (l *Ledger) Damage() error {
	if store := l.opened.Load(); store != nil {
		if files, ok := (*store).(*logstore.Store[event]); ok {
			return files.Damage()
		}
	}
	return nil
}

// Findings is what Check found.
type Findings struct {
	Entries  int64
	Rebuilt  bool
	Problems []error // each names a line, an entry or the content of one
}

// Check is Audit and then Verify, and names everything that is damaged.
func (l *Ledger) Check(ctx context.Context, key envelope.VerifyingKey, rebuild bool) (c Findings, err error) {
	broken, rebuilt, err := l.Audit(ctx, rebuild)
	store, _ := l.open() // Audit has said why, if it does not open
	if c.Rebuilt = rebuilt; err != nil {
		return c, err
	}
	if broken != nil {
		files, salvageable := store.(*logstore.Store[event])
		if c.Entries, c.Problems = broken.Entries, []error{broken.Problem}; !salvageable {
			return c, nil
		}
		found, err := files.Diagnose(ctx, broken.Problem)
		for _, finding := range found {
			c.Problems = append(c.Problems, finding)
		}
		return c, err
	}
	report, err := (&auditor{key: key, scratch: filepath.Join(l.dir, "derived")}).run(Fetch("", l.Export), Expected{})
	if c.Entries = report.Entries; err != nil || report.Problem == nil {
		return c, err
	}
	if c.Problems, err = damagedContent(store); !report.contentOnly || len(c.Problems) == 0 {
		c.Problems = append(c.Problems, report.Problem)
	}
	return c, err
}

func damagedContent(store store) (problems []error, err error) {
	err = store.Read(func(v *logstore.View) error {
		problems = nil
		for position := range index.TreeOf(v.View).Size() {
			_, e := index.LeafAt(v.View, position)
			r := index.Reader{Space: index.In(v.View, e.Space), Body: v.Body}
			for _, digest := range e.Contents() {
				if _, whole := r.Content(digest); !whole && r.Holds(digest) {
					remains, _ := v.Body(r.ContentKey(digest))
					problems = append(problems, &damage.Finding{ID: e.ID.String(), Remains: remains,
						Refusal: refusal.ContentDamaged.New("the content of entry %s, a %s in the space %s, is not what was stored", e.ID.Short(), e.Type(), e.Space)})
				}
			}
		}
		return nil
	})
	return problems, err
}

// Repair makes the log sound, if Audit finds it damaged. What it replaces goes to shelf first.
// If an entry is lost for good the result is another log, which does not extend the checkpoints after that entry.
// A log in a Database is not repaired: its damage is returned.
func (l *Ledger) Repair(ctx context.Context, o Office, shelf damage.Shelf) error {
	store, err := l.open()
	if err != nil {
		return err
	}
	files, salvageable := store.(*logstore.Store[event])
	if _, _, err = store.Audit(ctx, false); salvageable && errors.Is(err, refusal.JournalDamaged) {
		err = errors.Join(files.Repair(ctx, err, shelf), l.dropContentFiles())
	}
	if err != nil {
		return err
	}
	unsigned, err := read(l, "", func(r *reader) (bool, error) { return index.TreeOf(r.View).Size() != checkpointOf(r.View).Size(), nil })
	if err != nil || !unsigned {
		return err
	}
	return l.update(o, false, func(*tx, roster.Roster) error { return nil })
}

// SpareStatements returns the statements that can be read in the log's file, for an office that has lost its own. It opens no store.
func (l *Ledger) SpareStatements() (statements []roster.Statement) {
	if l.db != nil {
		return nil
	}
	_ = journal.Salvage(l.fs, l.journalPath(), 0, func(s journal.Stretch) error { // as many as can be read will do
		for _, line := range s.Events {
			var ev struct {
				Leaf index.Leaf `json:"leaf"`
			}
			if bytes.Contains(line, []byte(`"statement":`)) && json.Unmarshal(line, &ev) == nil && ev.Leaf.Statement != nil {
				statements = append(statements, *ev.Leaf.Statement)
			}
		}
		return nil
	})
	return statements
}
