package logstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/journal"
)

// Shared is a log that several processes append to, with the bodies that it holds. Its errors are refusals.
type Shared interface {
	Source
	// Head may name a commit that is not durable yet.
	Head() (Mark, error)
	// Append calls next once, while nobody else can append, and adds the commit that it returns, if any.
	// A nil error means that this, and all that next read, is durable. After an error the commit may yet appear.
	Append(next func(Source) (*Change, error)) error
}

// Source reads a Shared log.
type Source interface {
	// Since returns only what is durable, except within Append.
	Since(commit int64) (Page, error)
	Body(owner derived.Key, asOf Mark) (Fetched, error)
}

// Mark names a commit, and by its chain all before it. The zero Mark is the empty log.
type Mark struct {
	Commit int64  // from 1
	Chain  string // hex
}

func markOf(p journal.Position) Mark { return Mark{p.Commit, p.Chain} }

func (m Mark) after(events []byte) Mark {
	h := sha256.New()
	h.Write(fmt.Appendf(nil, "%s\n%d\n", m.Chain, m.Commit+1))
	h.Write(events)
	return Mark{m.Commit + 1, hex.EncodeToString(h.Sum(nil))}
}

// Commit is one link of a Shared log.
type Commit struct {
	Mark
	Events []byte // a line each, with no LF after the last
}

// Page is some of the commits after one, in order, as of one moment. It has at least one if there are any.
type Page struct {
	Start   Mark // of the commit that was named; zero if the log lacks it
	Commits []Commit
	Head    Mark
}

// Fetched is a body, which is nil if the log lacks it.
type Fetched struct {
	Body []byte
	// Outdated says that the log has deleted some body since the commit that was named, or no longer has that commit.
	Outdated bool
}

// Change is a commit, and what is stored and deleted with it.
type Change struct {
	Commit
	Held     map[derived.Key][]byte
	Released []derived.Key

	// Index and Body show the log with the commit in it, to whoever derives more to store. They die with the Append.
	Index *derived.View
	Body  func(owner derived.Key) ([]byte, error)
}

// change returns what tx adds to the log after a commit. A body that it both holds and releases is never stored.
func (tx *Tx[E]) change(after Mark) *Change {
	events := bytes.Join(tx.events, []byte("\n"))
	c := &Change{Commit: Commit{after.after(events), events}, Held: map[derived.Key][]byte{}}
	c.Index, c.Body = tx.View.View, tx.Body
	for _, owner := range tx.batch.touched {
		if place, held := tx.Place(owner); !held {
			c.Released = append(c.Released, owner)
		} else if place.Bag == tx.start.Bag {
			c.Held[owner] = tx.bodies[place.Offset:place.end()]
		}
	}
	return c
}

var errDiverged = fmt.Errorf("%w: it covers a commit that the database does not have", derived.ErrDamaged)

func brokenAt(commit int64) error {
	return refusal.JournalDamaged.New("commit %d of the log in the database is missing or changed", commit)
}

// walk applies the commits after at, each once its chain is proved, up to the head that it first finds or to a limit.
func walk(ctx context.Context, log Source, at journal.Position, limit int64, apply journal.Apply) error {
	for {
		page, err := log.Since(at.Commit)
		if err != nil {
			return err
		}
		if page.Start != markOf(at) || page.Head.Commit < at.Commit {
			return errDiverged
		}
		limit = min(limit, page.Head.Commit)
		for _, c := range page.Commits {
			if at.Commit >= limit {
				break
			}
			if c.Mark != markOf(at).after(c.Events) {
				return brokenAt(at.Commit + 1)
			}
			events := bytes.Split(c.Events, []byte("\n"))
			at = journal.Position{Commit: c.Commit, Chain: c.Chain, Lines: at.Lines + int64(len(events))}
			if err := errors.Join(ctx.Err(), apply(events, at)); err != nil {
				return err
			}
		}
		atHead := at.Commit == page.Head.Commit
		switch {
		case atHead && at.Chain != page.Head.Chain:
			return brokenAt(at.Commit)
		case atHead && len(page.Commits) > 0 && page.Commits[len(page.Commits)-1].Commit > at.Commit:
			return brokenAt(at.Commit + 1) // the head was set back
		case at.Commit >= limit:
			return nil
		case len(page.Commits) == 0:
			return brokenAt(at.Commit + 1)
		}
	}
}

// CountSound returns how many events with a prefix come before the first break in the chain.
func CountSound(ctx context.Context, log Shared, prefix string) (count int64, err error) {
	err = walk(ctx, log, journal.Position{}, toHead, func(events [][]byte, _ journal.Position) error {
		for _, event := range events {
			if bytes.HasPrefix(event, []byte(prefix)) {
				count++
			}
		}
		return nil
	})
	if errors.Is(err, refusal.JournalDamaged) {
		err = nil
	}
	return count, err
}
