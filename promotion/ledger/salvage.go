package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/documents"
	"golang.org/x/mod/sumdb/tlog"
)

type salvageTx = logstore.SalvageTx[event]

// salvager passes what is left of a log through the gate again, so that the result verifies.
// An entry that rests on a lost one is left out too, and named.
type salvager struct {
	spares []roster.Statement // the office's own list
	seats  roster.Roster
	// places is where content lies, also if the entry that stored it is left out.
	places map[derived.Key]logstore.Place
	// counted is how many leaves of the old log are accounted for, and signed how many were at its last checkpoint.
	counted, signed int64
}

func (l *Ledger) salvager() logstore.Salvager[event] {
	x := &salvager{places: map[derived.Key]logstore.Place{}}
	if l.Statements != nil {
		x.spares = l.Statements()
	}
	return x
}

func (*salvager) EventsOf(v *logstore.View) iter.Seq[event] {
	return func(yield func(event) bool) {
		for position := range index.Log(v.View).Size() {
			text, _ := v.Get(index.LeafTable.Int(position))
			ev := event{Leaf: slices.Clone(text)}
			_, e := index.LeafAt(v.View, position)
			for _, digest := range e.Contents() {
				s := index.In(v.View, e.Space)
				place, held := v.Place(s.ContentKey(digest))
				if held && s.StoredAt(digest) == position {
					ev.Bodies = append(ev.Bodies, body{digest, place})
				}
			}
			if !yield(ev) {
				return
			}
		}
		for _, bars := range erasure.Stored(v.View) {
			if !yield(event{Bars: &bars}) {
				return
			}
		}
		if checkpoint := checkpointOf(v.View); checkpoint != "" {
			yield(event{Checkpoint: checkpoint})
		}
	}
}

func (*salvager) Subject(ev event) (what, id string) {
	var l index.Leaf
	_ = json.Unmarshal(ev.Leaf, &l) // a checkpoint has none
	switch {
	case l.Entry != nil:
		return "entry " + l.Entry.ID().Short(), l.Entry.ID().String()
	case l.Statement != nil:
		return l.Statement.Describe(), ""
	}
	return "", ""
}

func (*salvager) AtStake() string {
	return "if a verdict, rule or erasure was recorded there, it may no longer count: look, and make it again"
}

func (x *salvager) Take(r *salvageTx, ev event) error {
	var l index.Leaf
	_ = json.Unmarshal(ev.Leaf, &l) // a checkpoint has none
	switch {
	case ev.Bars != nil:
		return r.Emit(ev)
	case l.Entry != nil:
		return x.takeEntry(r, l, ev.Bodies)
	case l.Statement != nil:
		return x.takeStatement(r, l)
	}
	if size := ev.Checkpoint.Size(); size > x.counted {
		r.Note("", "the ledger has lost %d of its entries from %d to %d", size-x.counted, x.signed, size-1)
		x.counted = size
	}
	x.signed = ev.Checkpoint.Size()
	if t := index.Log(r.View.View); x.signed == t.Size() {
		root, err := tlog.TreeHash(t.Size(), t)
		if err == nil && strings.Contains(string(ev.Checkpoint), fmt.Sprintf("\n%s\n", root)) {
			return r.Emit(ev)
		}
	}
	return nil
}

// bridge copies in the fewest of the office's statements after which fits accepts the roster.
func (x *salvager) bridge(r *salvageTx, next index.Leaf, fits func(roster.Roster) error) (refused, err error) {
	ahead := x.spares[min(int(x.seats.Count()), len(x.spares)):]
	seats, needed := x.seats, 0
	refused = fits(seats)
	for fit := refused == nil; !fit; fit = fits(seats) == nil {
		if needed == len(ahead) {
			return refused, nil
		}
		if seats, err = seats.With(ahead[needed : needed+1]); err != nil {
			return refused, nil
		}
		needed++
	}
	for i := range needed {
		err = cmp.Or(err, emit(r.Tx, index.Leaf{At: next.At, Statement: &ahead[i]}, nil))
	}
	x.seats, x.counted = seats, x.counted+int64(needed)
	return nil, err
}

func (x *salvager) takeStatement(r *salvageTx, l index.Leaf) error {
	var next roster.Roster
	refused, err := x.bridge(r, l, func(seats roster.Roster) (err error) {
		next, err = seats.With([]roster.Statement{*l.Statement})
		return err
	})
	if refused != nil || err != nil { // the next commit copies in whatever the log lacks
		return err
	}
	x.seats, x.counted = next, x.counted+1
	return emit(r.Tx, l, nil)
}

func (x *salvager) takeEntry(r *salvageTx, l index.Leaf, stored []body) error {
	id := l.Entry.ID()
	verified, refused := l.Entry.Verify()
	s := index.In(r.View.View, verified.Entry().Space)
	if _, repeat := s.ByID(id); repeat {
		return nil
	}
	for _, b := range stored {
		x.places[s.ContentKey(b.Digest)] = b.Place
	}
	var err error
	x.counted++
	if refused == nil {
		contents := x.contentsOf(r, s, verified.Entry())
		refused, err = x.bridge(r, l, func(seats roster.Roster) error {
			earlier, err := admit(&index.Reader{Space: s, Seats: seats}, inspect(verified, contents))
			if earlier != nil {
				return refusal.BadEntry.New("it would repeat entry %s", earlier.ID.Short())
			}
			return err
		})
	}
	if refused != nil {
		r.Note(id.String(), "entry %s cannot stand without what the ledger has lost: %s",
			id.Short(), refusal.From(refused).Message)
		return nil
	}
	if l.Restores != nil { // the erasure may be among what is lost
		l.Restores = (&index.Reader{Space: s, Seats: x.seats}).Restorable(verified.Entry())
	}
	was := l.Number
	l.Number = s.Count() + 1
	if err := cmp.Or(err, emit(r.Tx, l, x.bodiesOf(s, verified.Entry(), l.Restores))); err != nil {
		return err
	}
	if l.Number != was && verified.Entry().Is(promotion.Document) { // the gate lets a stale write through
		if stale := documents.Stale(s, id); stale != nil {
			r.Note(id.String(), "entry %s may rest on a revision that the ledger has lost: %s",
				id.Short(), refusal.From(stale).Message)
		}
	}
	return nil
}

// contentsOf returns as much of an entry's content as an auditor would be given.
func (x *salvager) contentsOf(r *salvageTx, s index.Space, e promotion.Entry) (contents promotion.Contents) {
	for _, digest := range e.Contents() {
		place, known := r.Place(s.ContentKey(digest))
		if !known {
			place, known = x.places[s.ContentKey(digest)]
		}
		if known && !s.ExportedBefore(e, digest, s.Size()) {
			if data, _ := r.BodyAt(place); envelope.HashOf(data) == digest {
				contents.Add(data)
			}
		}
	}
	return contents
}

// bodiesOf returns the places of the content that is stored with an entry.
func (x *salvager) bodiesOf(s index.Space, e promotion.Entry, restores []envelope.Hash) (bodies []body) {
	stored := s.ToStore(e, restores)
	for _, digest := range e.Contents() {
		if place, known := x.places[s.ContentKey(digest)]; known && slices.Contains(stored, digest) {
			bodies = append(bodies, body{digest, place})
		}
		delete(x.places, s.ContentKey(digest))
	}
	return bodies
}

func (*salvager) Finish(*salvageTx) error { return nil }
