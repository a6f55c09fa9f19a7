package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/repeats"
	"github.com/saipost/saipost/promotion/internal/view/documents"
)

// Office is what a ledger needs of its office in order to write.
type Office struct {
	Key envelope.SigningKey
	Now time.Time
	// MemoryMaxAge, unless zero, is when a memory decays, after which entering it again is no repeat.
	MemoryMaxAge time.Duration
	// Room, if set, may refuse a Commit that adds something. Nothing else asks it, so no replay or repair does.
	Room func(Growth) error
	// Statements returns the roster's statements after the first count.
	Statements func(count int64) ([]roster.Statement, error)
	// OldCopies, if set, returns the folders that have a copy of the ledger which no erasure reaches.
	OldCopies func() []string
}

// Written says what became of one submitted entry.
type Written struct {
	Entry    envelope.Hash `json:"entry"` // its id, or if it added nothing that of the entry that stands for it
	Position int64         `json:"position"`
	Type     string        `json:"type"`
	Added    bool          `json:"added"`
}

type tx = logstore.Tx[event]

// errNothingNew takes back an update that would write only a checkpoint.
var errNothingNew = errors.New("nothing new")

// update copies in the statements that the log lacks, lets write add entries, and signs a checkpoint.
// Only an update that erases may use the reserve.
func (l *Ledger) update(o Office, erases bool, write func(tx *tx, seats roster.Roster) error) error {
	store, err := l.open()
	if err != nil {
		return err
	}
	update := store.Update
	if erases {
		update = store.UpdateUrgently
	}
	err = update(func(tx *tx) error {
		statements, err := o.Statements(index.Number(tx.View.View, index.CountTable.Name("")))
		if err != nil {
			return err
		}
		for _, statement := range statements {
			if err := emit(tx, index.Leaf{At: o.Now, Statement: &statement}, nil); err != nil {
				return err
			}
		}
		seats, err := l.seatsOf(tx.View.View)
		if err != nil {
			return err
		}
		if err := write(tx, seats); err != nil {
			return err
		}
		checkpoint, err := signCheckpoint(index.TreeOf(tx.View.View), o.Key)
		if err != nil {
			return err
		}
		return tx.Emit(event{Checkpoint: checkpoint})
	})
	if errors.Is(err, errNothingNew) {
		return nil
	}
	return err
}

func emit(tx *tx, l index.Leaf, bodies []body) error {
	text, err := exactjson.Encode(l)
	if err != nil {
		return err
	}
	return tx.Emit(event{Leaf: text, Bodies: bodies})
}

// putContents stores content. It fails if any is missing.
func putContents(tx *tx, digests []envelope.Hash, get func(envelope.Hash) ([]byte, bool)) (bodies []body, _ error) {
	for _, digest := range digests {
		if digest == index.EmptyDigest {
			continue
		}
		data, _ := get(digest)
		place, err := tx.Put(data)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body{digest, place})
	}
	return bodies, nil
}

// CopyStatements makes the office's newest statements count at once, and not only from the next commit. An empty log stays empty.
func (l *Ledger) CopyStatements(o Office) error {
	return l.update(o, false, func(tx *tx, _ roster.Roster) error {
		if signed := checkpointOf(tx.View.View).Size(); signed == 0 || signed == index.TreeOf(tx.View.View).Size() {
			return errNothingNew
		}
		return nil
	})
}

// Commit passes each entry through the gate, and stores all of them or none. A
// nil error means that they survive power loss, and that what they erase is
// gone from every file. Committing the same entries again adds nothing, nor does a record that its seat has
// entered already in other entries.
//
// One refusal stores something: if the first entry is a stale write of a document, it alone is kept, as a conflict,
// unless it comes with a verdict that resolves another.
func (l *Ledger) Commit(ctx context.Context, o Office, screened promotion.Screened) (written []Written, err error) {
	var stale error
	erases := slices.ContainsFunc(screened.Entries(), func(v promotion.Verified) bool { return v.Entry().Does(promotion.Erase) })
	possible, err := l.possibleRepeats(screened)
	if err != nil {
		return nil, err
	}
	surveys := l.surveyAhead(screened)
	err = l.update(o, erases, func(tx *tx, seats roster.Roster) error {
		written, stale = nil, nil
		usage := startMeter(tx.View.View, screened)
		erasures, err := l.beginErasing(tx, seats, o, surveys)
		if err != nil {
			return err
		}
		finder := possible.Finder(repeats.Clock{Now: o.Now, MemoryMaxAge: o.MemoryMaxAge})
		repeated := standIns{tx, seats, screened, finder, map[int]index.Entry{}}
		for i, verified := range screened.Entries() {
			e := verified.Entry()
			if err := checkRevision(tx, screened, i); err != nil {
				return err
			}
			earlier, isRepeat, err := repeated.at(i)
			w := Written{Entry: earlier.ID, Position: earlier.Position, Type: e.Type()}
			if err == nil && !isRepeat {
				w, err = appendEntry(tx, seats, o, screened, i)
			}
			if err != nil {
				return promotion.NameItem(err, i, e)
			}
			written = append(written, w)
			if e.Is(promotion.Document) && isRepeat {
				stale = documents.StillStale(index.In(tx.View.View, e.Space), earlier)
			} else if e.Is(promotion.Document) {
				stale = documents.Stale(index.In(tx.View.View, e.Space), w.Entry)
			}
			if stale != nil && len(written) > 1 {
				return refusal.StaleWrite.New("entry %d names a revision that is not the current one; nothing was stored", len(written))
			}
			if stale == nil {
				continue
			}
			if err := documents.StaleResolution(index.In(tx.View.View, e.Space), screened.Entries()); err != nil {
				return err
			}
			break
		}
		inForks, err := erasures.finish()
		if err != nil {
			return err
		}
		if !inForks && !slices.ContainsFunc(written, func(w Written) bool { return w.Added }) {
			return errNothingNew
		}
		return usage.check(tx.View.View, o)
	})
	if err == nil && stale != nil {
		return nil, stale
	}
	if err == nil && erases {
		err = l.FinishErasing(ctx)
	}
	return written, err
}

// appendEntry passes entry i of a submission through the gate.
func appendEntry(tx *tx, seats roster.Roster, o Office, screened promotion.Screened, i int) (Written, error) {
	verified, contents := screened.Entries()[i], screened.Contents()
	e, signed := verified.Entry(), verified.Signed()
	s := index.In(tx.View.View, e.Space)
	r := &index.Reader{Space: s, Seats: seats, Body: tx.Body}
	in := inspect(verified, contents)
	in.withTarget = ratifiesWithin(screened, e)
	earlier, err := admit(r, in)
	if err == nil {
		err = checkNotErased(r, o, e, screened, earlier == nil)
	}
	if err != nil {
		return Written{}, err
	}
	if earlier != nil {
		return Written{Entry: earlier.ID, Position: earlier.Position, Type: e.Type()}, nil
	}
	restores := r.Restorable(e)
	bodies, err := putContents(tx, s.ToStore(e, restores), contents.Get)
	if err != nil {
		return Written{}, err
	}
	written := Written{Entry: verified.ID(), Position: index.TreeOf(s.View).Size(), Type: e.Type(), Added: true}
	number := index.Number(s.View, index.CountTable.Name(s.Name)) + 1
	return written, emit(tx, index.Leaf{At: o.Now, Number: number, Entry: &signed, Restores: restores}, bodies)
}
