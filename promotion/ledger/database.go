package ledger

import (
	"bytes"
	"context"
	"log/slog"
	"path/filepath"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/embedding"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/memories"
)

// Database keeps the log, the content, the vectors and the intents of a ledger that several daemons serve.
// Its log makes the promises of a [logstore.Shared].
type Database interface {
	logstore.Source
	Head() (logstore.Mark, error)
	Append(next func(logstore.Source) (*Change, error)) error
	intentList
}

// Change is a commit with the vectors of its entries. The vectors of the content that it releases go with that.
type Change struct {
	*logstore.Change
	Vectors []embedding.Vector
}

const restoreHint = "Restore the database from a backup, or fail over to a standby that has it whole. " +
	"`saipost check --repair` does not repair a database."

// On returns the ledger in db, and keeps in dir only what it derives.
func On(db Database, dir string, log *slog.Logger) *Ledger {
	l := newLedger(disk.OS{}, dir, log, "shared-")
	l.backend = inDatabase{db, l}
	return l
}

// RankWith has search choose what a recall by vector finds, in place of the ledger's own search file.
// It comes before the first use of the ledger.
func (l *Ledger) RankWith(search embedding.Search) {
	l.recaller = memories.Ranked{Search: &l.search, Nearest: search}
}

// inDatabase is the backend of a ledger in a Database, and the [logstore.Shared] that its store follows.
type inDatabase struct {
	Database
	ledger *Ledger
}

// Append stores each commit together with its vectors.
func (d inDatabase) Append(next func(logstore.Source) (*logstore.Change, error)) error {
	return d.Database.Append(func(locked logstore.Source) (*Change, error) {
		change, err := next(locked)
		if change == nil || err != nil {
			return nil, err
		}
		vectors, err := vectorsOf(change)
		return &Change{change, vectors}, err
	})
}

// vectorsOf returns how the entries of a commit change the vectors that are searched.
func vectorsOf(c *logstore.Change) (vectors []embedding.Vector, _ error) {
	size := index.Log(c.Index).Size()
	first := size
	for event := range bytes.Lines(c.Events) {
		if bytes.HasPrefix(event, []byte(leafPrefix)) {
			first--
		}
	}
	for position := first; position < size; position++ {
		_, e := index.LeafAt(c.Index, position)
		r := &index.Reader{Space: index.In(c.Index, e.Space), Body: c.Body}
		vector, changes := memories.VectorOf(r, e)
		if r.Unreached != nil {
			return nil, r.Unreached
		}
		if changes {
			vectors = append(vectors, vector)
		}
	}
	return vectors, nil
}

func (d inDatabase) openLog() (store, error) {
	l := d.ledger
	config := logstore.Config[event]{
		Index: filepath.Join(l.dir, "derived", "shared-ledger.db"), Layout: index.Layout,
		Fold: foldEvent, Log: l.log, BrokenHint: restoreHint,
	}
	return logstore.Follow(d, config, func() {
		l.search.Disown()
		l.gists.Disown()
	})
}

func (d inDatabase) reach() error {
	_, err := d.Head()
	return err
}

func (d inDatabase) contentIn(v *logstore.View, r *index.Reader) {
	cached := d.ledger.cache.over(v)
	r.Body = cached
	r.InOrder = func() func(derived.Key) ([]byte, error) { return cached }
}

func (inDatabase) Copy(context.Context, logstore.Put) (logstore.Copied, error) {
	refused := refusal.NotAllowed.New("the ledger is in a database, and has no files to copy")
	return logstore.Copied{}, refused.WithHint("Back up the database.")
}

func (d inDatabase) reportBreak(ctx context.Context, cause error) (Report, error) {
	sound, err := logstore.CountSound(ctx, d, leafPrefix)
	report := Report{Entries: sound}.broken(&sound, cause)
	report.Problem = report.Problem.WithHint("%s", refusal.From(cause).Hint)
	return report, err
}

// The files of a database, and their copies, are its server's business.

func (inDatabase) Create() error                       { return nil }
func (inDatabase) Mirror() error                       { return nil }
func (inDatabase) Scrub(context.Context) error         { return nil }
func (inDatabase) UnknownLoss() error                  { return nil }
func (inDatabase) SpareStatements() []roster.Statement { return nil }
