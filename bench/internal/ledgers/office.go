package ledgers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

const (
	authors = 32
	// A ledger is filled in at least minCommits, so that every author has a part in it, of at most maxCommit entries.
	minCommits = 2 * authors
	maxCommit  = 16_000
	// statements found the office and enrol its seats. They are leaves too.
	statements = 1 + authors
)

type author struct {
	*client.Client
	seat string
	key  envelope.SigningKey
}

// office is a daemon whose ledger a team has filled.
type office struct {
	*rig.Office
	*team
	name    string
	key     envelope.VerifyingKey
	asking  writer
	authors []author
	entries int // that the daemon said it added
}

// serve starts an office that is to hold size entries. Close it even after an error.
func (o *office) serve(ctx context.Context, r *rig.Run, size int) (err error) {
	o.name, o.team = fmt.Sprint("at ", size), &team{writer: newWriter()}
	seats := make([]string, authors)
	for i := range seats {
		seats[i] = fmt.Sprint("author", i)
	}
	dir, err := os.MkdirTemp(r.Dir, "ledger")
	if err != nil {
		return err
	}
	if o.Office, err = r.NewOffice(ctx, filepath.Join(filepath.Base(dir), "office"), seats...); err != nil {
		return err
	}
	if err := o.Serve(ctx); err != nil {
		return err
	}
	for _, seat := range seats {
		identity, errSeat := keys.In(disk.OS{}, filepath.Join(o.Home, "keys")).Seat(seat)
		key, errKey := identity.Signing()
		c, err := o.Client(seat)
		if err = errors.Join(errSeat, errKey, err); err != nil {
			return err
		}
		o.authors = append(o.authors, author{c, seat, key})
	}
	o.key, err = o.authors[0].OfficeKey(ctx)
	return err
}

func (o *office) close() error {
	for _, a := range o.authors {
		a.Close()
	}
	if o.Office == nil {
		return nil
	}
	return errors.Join(o.Remove(), os.RemoveAll(o.exportPath()))
}

func (o *office) draft(a author) *promotion.Draft {
	return &promotion.Draft{Office: o.key.ID(), Space: "main", Seat: a.seat, Key: a.key}
}

func (o *office) submit(ctx context.Context, a author, submission promotion.Submission) error {
	written, err := a.Submit(ctx, submission)
	if slices.ContainsFunc(written, func(w ledger.Written) bool { return !w.Added }) {
		return errors.New("an entry added nothing")
	}
	o.entries += len(written)
	return err
}

// fill adds size entries, rounded up to whole stints. Each commit is signed while the daemon takes the one before.
func (o *office) fill(ctx context.Context, size int) error {
	committed := make(chan error, 1)
	committed <- nil
	each := max(1, min(size/minCommits, maxCommit)/stint)
	for turn, left := 0, (size+stint-1)/stint; left > 0; turn, left = turn+1, left-each {
		a := o.authors[turn%authors]
		submission, err := o.shift(o.draft(a), min(each, left))
		if err = errors.Join(err, <-committed); err != nil {
			return err
		}
		go func() { committed <- o.submit(ctx, a, submission) }()
	}
	return <-committed
}

// count refuses a log whose signed checkpoint has other leaves than were acknowledged.
func (o *office) count(ctx context.Context) error {
	head, err := o.authors[0].Checkpoint(ctx)
	if err == nil && head.Checkpoint.Size() != o.leaves() {
		err = fmt.Errorf("the ledger %s has %d leaves, and %d were acknowledged", o.name, head.Checkpoint.Size(), o.leaves())
	}
	return err
}

func (o *office) leaves() int64 { return int64(statements + o.entries) }
