package ledger

import (
	"context"
	"errors"
	"maps"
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

// commit is one try at adding to the log, which no other writer can meanwhile.
type commit struct {
	Office
	tx  *tx
	log *index.Reader // with all that was added so far; it is of no space, and In gives one
}

// errNothingNew takes back an update that would write only a checkpoint.
var errNothingNew = errors.New("nothing new")

// update copies in the statements that the log lacks, lets write add entries, and signs a checkpoint.
// Only an update that erases may use the reserve.
func (l *Ledger) update(o Office, erases bool, write func(commit) error) error {
	store, err := l.open()
	if err != nil {
		return err
	}
	update := store.Update
	if erases {
		update = store.UpdateUrgently
	}
	err = update(func(tx *tx) error {
		log := &index.Reader{Space: index.Log(tx.View.View), Body: tx.Body}
		statements, err := o.Statements(log.Count())
		if err != nil {
			return err
		}
		for _, statement := range statements {
			if err := emit(tx, index.Leaf{At: o.Now, Statement: &statement}, nil); err != nil {
				return err
			}
		}
		log.Seats, err = l.seatsOf(log.View)
		if err != nil {
			return err
		}
		if err := write(commit{o, tx, log}); err != nil {
			return err
		}
		checkpoint, err := signCheckpoint(log.Space, o.Key)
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

// putContents stores content, and returns its places.
func putContents(tx *tx, digests []envelope.Hash, contents promotion.Contents) (bodies []body, _ error) {
	for _, digest := range digests {
		if digest == index.EmptyDigest {
			continue
		}
		data, _ := contents.Get(digest)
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
	return l.update(o, false, func(c commit) error {
		if signed := checkpointOf(c.log.View).Size(); signed == 0 || signed == c.log.Size() {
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
	err = l.update(o, erases, func(c commit) error {
		checkRoom := c.meter(screened.Entries())
		erasures, err := l.beginErasing(c, surveys)
		if err != nil {
			return err
		}
		finder := possible.Finder(repeats.Clock{Now: o.Now, MemoryMaxAge: o.MemoryMaxAge})
		written, stale, err = c.appendAll(screened, finder)
		if err != nil {
			return err
		}
		inForks, err := erasures.finish()
		if err != nil {
			return err
		}
		if !inForks && !slices.ContainsFunc(written, func(w Written) bool { return w.Added }) {
			return errNothingNew
		}
		return checkRoom()
	})
	if err == nil && stale != nil {
		return nil, stale
	}
	if err == nil && erases {
		err = l.FinishErasing(ctx)
	}
	return written, err
}

// appendAll stops after a stale write of a document, and returns its refusal as stale.
func (c commit) appendAll(screened promotion.Screened, finder *repeats.Finder) (written []Written, stale, err error) {
	standIns := map[int]index.Entry{} // the earlier entries that repeats are answered with, by index
	for i, verified := range screened.Entries() {
		e := verified.Entry()
		if err := c.checkRevision(screened, i); err != nil {
			return written, nil, err
		}
		r := c.log.In(e.Space)
		err := noteRepeats(r, screened, finder.From(i, r), standIns)
		earlier, isRepeat := standIns[i]
		w := Written{Entry: earlier.ID, Position: earlier.Position, Type: e.Type()}
		if err == nil && !isRepeat {
			w, err = c.appendEntry(screened, i)
		}
		if err != nil {
			return written, nil, promotion.NameItem(err, i, e)
		}
		written = append(written, w)
		if e.Is(promotion.Document) && isRepeat {
			stale = documents.StillStale(r.Space, earlier)
		} else if e.Is(promotion.Document) {
			stale = documents.Stale(r.Space, w.Entry)
		}
		if stale != nil && i > 0 {
			const notCurrent = "entry %d names a revision that is not the current one; nothing was stored"
			return written, nil, refusal.StaleWrite.New(notCurrent, len(written))
		}
		if stale != nil {
			return written, stale, documents.StaleResolution(r.Space, screened.Entries())
		}
	}
	return written, nil, nil
}

// appendEntry passes entry i of a submission through the gate.
func (c commit) appendEntry(screened promotion.Screened, i int) (Written, error) {
	verified, contents := screened.Entries()[i], screened.Contents()
	e, signed := verified.Entry(), verified.Signed()
	r := c.log.In(e.Space)
	in := inspect(verified, contents)
	in.withTarget = ratifiesWithin(screened, e)
	earlier, err := admit(r, in)
	if err == nil {
		err = checkNotErased(r, c.Office, e, screened, earlier == nil)
	}
	if err != nil {
		return Written{}, err
	}
	if earlier != nil {
		return Written{Entry: earlier.ID, Position: earlier.Position, Type: e.Type()}, nil
	}
	restores := r.Restorable(e)
	bodies, err := putContents(c.tx, r.ToStore(e, restores), contents)
	if err != nil {
		return Written{}, err
	}
	written := Written{Entry: verified.ID(), Position: r.Size(), Type: e.Type(), Added: true}
	return written, emit(c.tx, index.Leaf{At: c.Now, Number: r.Count() + 1, Entry: &signed, Restores: restores}, bodies)
}

// possibleRepeats does the reading that need not keep other writers waiting.
func (l *Ledger) possibleRepeats(screened promotion.Screened) (*repeats.Submission, error) {
	submission := repeats.In(screened)
	for _, space := range submission.Spaces() {
		l.gists.Lock()
		_, err := read(l, space, func(r *reader) (struct{}, error) {
			return struct{}{}, submission.Consult(&l.gists, &r.Reader)
		})
		l.gists.Unlock()
		if err != nil {
			return nil, err
		}
	}
	return submission, nil
}

// noteRepeats adds the entries that stand for some repeats. A repeat must pass the gate as a new record would.
func noteRepeats(r *index.Reader, screened promotion.Screened, found []repeats.Repeat, standIns map[int]index.Entry) error {
	for _, repeat := range found {
		record := inspect(screened.Entries()[repeat.At], screened.Contents())
		record.needs = nil // the earlier record has those links
		if _, err := admit(r, record); err != nil {
			return err
		}
		maps.Copy(standIns, repeat.Earlier)
	}
	return nil
}

// checkRevision judges what the entry at an index adds to its base, and to any open change whose place it takes.
func (c commit) checkRevision(screened promotion.Screened, at int) error {
	return screened.CheckRevision(at, func() (texts []string) {
		entries := screened.Entries()
		e := entries[at].Entry()
		r := c.log.In(e.Space)
		lineage := r.Lineage(e.Record.Class, e.Record.Name)
		sources := []index.Entry{lineage.Revision(min(e.Record.Base, lineage.Head()))}
		if at+1 < len(entries) && entries[at+1].Entry().Does(promotion.Resolve) {
			sources = append(sources, r.TargetOf(entries[at+1].Entry()))
		}
		for _, source := range sources {
			if source.Is(e.Record.Class) {
				prose, _ := r.Prose(source) // what was erased allows nothing
				texts = append(texts, prose.Text)
			}
		}
		return texts
	})
}
