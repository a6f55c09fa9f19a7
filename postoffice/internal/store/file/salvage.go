package file

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Spares are where a store whose journal is damaged finds what it has lost.
type Spares struct {
	// Founded says that the store has had its first statement.
	Founded bool
	// Key signs again the statements that follow a lost one.
	Key func() (envelope.SigningKey, error)
	// Statements are the first of the roster, as they were copied elsewhere.
	Statements func() []roster.Statement
	Clock      func() time.Time
}

type salvageTx = logstore.SalvageTx[event]

// salvager finds lost deliveries again in the bags, where each container names itself.
type salvager struct {
	spares Spares
	begun  bool
	seats  roster.Roster
	stated map[envelope.Hash]bool // the texts of the statements so far
	// waiting is what happened to mail whose delivery is lost.
	waiting map[envelope.Hash][]event
	newest  int64 // the highest number that a delivery had
}

func (s Spares) salvager() logstore.Salvager[event] {
	return &salvager{spares: s, stated: map[envelope.Hash]bool{}, waiting: map[envelope.Hash][]event{}}
}

func (*salvager) Subject(e event) (what, id string) {
	switch doing, about := e.about(); {
	case doing != "":
		return doing + " " + about.Short(), about.String()
	case e.Statement != nil:
		return e.Statement.Describe(), ""
	case e.Settings != nil:
		return "the settings of " + e.Settings.Seat, ""
	}
	return "", ""
}

func (*salvager) AtStake() string {
	return "if a revocation, keep, setting or expiry was recorded there, it may no longer count: " +
		"look before the next sweep, and make it again"
}

// about returns the message or legacy entry that an event is about, if any.
func (e event) about() (doing string, id envelope.Hash) {
	switch {
	case e.Delivered != nil:
		return "the delivery of", e.Delivered.ID
	case e.Opened != nil:
		return "the opening of", e.Opened.ID
	case e.Kept != nil:
		return "the keeping of", e.Kept.ID
	case e.Expired != nil:
		return "the expiry of", e.Expired.ID
	case e.Audited != nil:
		return "an audit of", e.Audited.ID
	case e.Adopted != nil:
		return "the adoption of", e.Adopted.ID
	}
	return "", id
}

func (x *salvager) Take(r *salvageTx, e event) error {
	x.begin(r)
	_, id := e.about()
	_, known := rowByID(r.View.View, id)
	switch {
	case e.Statement != nil:
		return x.takeStatement(r, *e.Statement)
	case e.Delivered != nil && !known:
		x.newest = max(x.newest, e.Delivered.Number)
		x.deliver(r, *e.Delivered)
	case e.Adopted == nil && id != (envelope.Hash{}) && !known:
		x.waiting[id] = append(x.waiting[id], e)
	default:
		r.Fits(e) // what does not, has been taken already
	}
	return nil
}

func (x *salvager) begin(r *salvageTx) {
	if !x.begun {
		x.begun = true
		for _, s := range x.spares.Statements() {
			x.state(r, s)
		}
	}
}

// state adds a statement, if it is the next.
func (x *salvager) state(r *salvageTx, s roster.Statement) bool {
	next, err := x.seats.With([]roster.Statement{s})
	if err != nil || !r.Fits(event{Statement: &s}) {
		return false
	}
	x.seats, x.stated[envelope.HashOf(s.Text)] = next, true
	return true
}

func (x *salvager) takeStatement(r *salvageTx, s roster.Statement) error {
	if x.stated[envelope.HashOf(s.Text)] || x.state(r, s) {
		return nil
	}
	key, err := x.spares.Key()
	if err = cmp.Or(err, x.found(r)); err != nil {
		return err
	}
	x.stated[envelope.HashOf(s.Text)] = true
	if again, err := x.seats.Reissue(s, key); err == nil && x.state(r, again) {
		r.Note("", "a statement before %q is lost; "+
			"look through `saipost seat list` for a seat or a revocation that is missing", s.Describe())
	} else {
		r.Note("", "%q rests on a statement that is lost; make both again", s.Describe())
	}
	return nil
}

// found makes the first statement again, if that is lost. Nothing but the office's key is in it.
func (x *salvager) found(r *salvageTx) error {
	if x.seats.Count() > 0 {
		return nil
	}
	key, err := x.spares.Key()
	if err != nil {
		return err
	}
	first, err := roster.Found(key, time.Unix(0, 0).UTC())
	if err == nil && x.state(r, first) {
		r.Note("", "the start of the list of seats is lost; "+
			"`saipost seat add` enrols a missing seat again with the keys that it has")
	}
	return err
}

// deliver gives a delivery the next place in its inbox, and then what had happened to it.
func (x *salvager) deliver(r *salvageTx, d delivered) {
	d.placeLast(r.View.View)
	r.Fits(event{Delivered: &d})
	for _, e := range x.waiting[d.ID] {
		r.Fits(e)
	}
	delete(x.waiting, d.ID)
}

func (x *salvager) Finish(r *salvageTx) error {
	x.begin(r)
	if err := x.found(r); err != nil {
		return err
	}
	if err := r.Unheld(func(bag int64, data []byte) error { return x.searchBag(r, bag, data) }); err != nil {
		return err
	}
	byBytes := func(a, b envelope.Hash) int { return bytes.Compare(a[:], b[:]) }
	for _, id := range slices.SortedFunc(maps.Keys(x.waiting), byBytes) {
		if t := x.tombstone(id); t != nil {
			r.Note(id.String(), "the delivery of %s to %s is lost; it had expired, and its tombstone is all that is left",
				id.Short(), t.To)
			header := envelope.Header{From: t.From, To: t.To, Kind: t.Kind}
			x.deliver(r, delivered{ID: id, Header: header, ReceivedAt: t.ReceivedAt, Imported: true})
		} else {
			r.Note(id.String(), "the delivery of %s is lost, and so is its body; its sender can deliver it again",
				id.Short())
			x.newest--
		}
	}
	if missing := x.newest - inboxOf(r.View.View, store.Everyone).size(); missing > 0 {
		r.Note("", "%d more deliveries are lost, and nothing is left to name them by", missing)
	}
	return nil
}

func (x *salvager) tombstone(id envelope.Hash) *tombstone {
	for _, e := range x.waiting[id] {
		if e.Expired != nil {
			return e.Expired
		}
	}
	return nil
}

// searchBag looks for whole containers in the bytes of a bag that no event names.
func (x *salvager) searchBag(r *salvageTx, bag int64, data []byte) error {
	for offset, container := range store.ContainersIn(data) {
		id, h := container.ID(), container.Header()
		place := logstore.Place{Bag: bag, Offset: int64(offset), Size: int64(len(container.Bytes()))}
		switch row, known := rowByID(r.View.View, id); {
		case known:
			stored, _ := r.Body(bodyKey(row.number))
			if row.State() != postoffice.Expired && envelope.HashOf(stored) != id {
				if err := r.Found(bodyKey(row.number), place); err != nil {
					return err
				}
			}
		case h.From == h.To && h.Topic == legacy.Topic && h.Kind == envelope.MemoryFragment:
			r.Note("", "the adoption of a legacy entry by %s is lost; its sealed bytes are at offset %d of bag %d",
				h.To, offset, bag)
		case x.corrupt(container):
		default:
			now := x.spares.Clock().UTC().Truncate(time.Second)
			d := delivered{ID: id, Header: h, ReceivedAt: now, Place: place, Imported: true}
			if t := x.tombstone(id); t != nil {
				d.ReceivedAt = t.ReceivedAt
			}
			r.Note(id.String(), "the delivery of %s from %s to %s is lost; "+
				"its body is whole, so it is filed again at the end of that inbox", id.Short(), h.From, h.To)
			x.deliver(r, d)
		}
	}
	return nil
}

// corrupt reports whether a container fails its proof. If its sender's enrolment is lost too, a later check judges it.
func (x *salvager) corrupt(container envelope.Parsed) bool {
	_, err := container.Verify(x.seats)
	return err != nil && x.seats.Seat(container.Header().From).Name != ""
}
