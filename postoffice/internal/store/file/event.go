package file

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// event is one line of the journal. One member is set.
type event struct {
	Statement *roster.Statement `json:"statement,omitempty"`
	Settings  *settingsChanged  `json:"settings,omitempty"`
	Spent     *spent            `json:"spent,omitempty"`
	Delivered *delivered        `json:"delivered,omitempty"`
	Opened    *opened           `json:"opened,omitempty"`
	Kept      *kept             `json:"kept,omitempty"`
	Expired   *tombstone        `json:"expired,omitempty"`
	Audited   *audited          `json:"audited,omitempty"`
	Adopted   *adopted          `json:"adopted,omitempty"`
	Clock     *store.Reading    `json:"clock,omitempty"`
	Team      *store.TeamRow    `json:"team,omitempty"`
	Work      *store.TeamRow    `json:"work,omitempty"` // as Team, but routine
}

type settingsChanged struct {
	Seat string    `json:"seat"`
	At   time.Time `json:"at"`
	postoffice.SettingsChange
}

type spent struct {
	Seat string    `json:"seat"`
	At   time.Time `json:"at"`
}

type delivered struct {
	ID      envelope.Hash `json:"id"`
	Number  int64         `json:"n"`       // in the whole office
	Ordinal int64         `json:"ordinal"` // in the recipient's inbox
	envelope.Header
	ReceivedAt time.Time `json:"received_at"`
	logstore.Place
	Key      *store.SendKey `json:"idempotency,omitempty"`
	Imported bool           `json:"imported,omitempty"` // and if it has no body, followed by its tombstone
}

type opened struct {
	ID envelope.Hash `json:"id"`
	At time.Time     `json:"at"`
}

type kept struct {
	ID    envelope.Hash `json:"id"`
	At    time.Time     `json:"at"`
	Until time.Time     `json:"until"`
}

type tombstone struct {
	ID         envelope.Hash `json:"id"`
	From       string        `json:"from"`
	To         string        `json:"to"`
	Kind       envelope.Kind `json:"kind"`
	ReceivedAt time.Time     `json:"received_at"`
	ExpiredAt  time.Time     `json:"expired_at"`
	TTLSeconds int64         `json:"effective_ttl_seconds"`
	Reason     store.Cause   `json:"reason"`
}

// deliveryOf gives the delivery no place in an inbox or a bag.
func deliveryOf(m store.Message) *delivered {
	place := logstore.Place{Size: int64(m.Size)}
	return &delivered{ID: m.ID, Header: m.Header, ReceivedAt: m.ReceivedAt, Place: place, Imported: m.Imported}
}

// placeLast puts the delivery at the end of the office's mail, and of its inbox.
func (d *delivered) placeLast(v *derived.View) {
	d.Number, d.Ordinal = inboxOf(v, store.Everyone).size()+1, inboxOf(v, d.To).size()+1
}

func expiryOf(m store.Message, why store.Cause) event {
	return event{Expired: &tombstone{
		ID: m.ID, From: m.From, To: m.To, Kind: m.Kind,
		ReceivedAt: m.ReceivedAt, ExpiredAt: m.ExpiredAt, TTLSeconds: m.Life, Reason: why,
	}}
}

func fold(b *logstore.Batch, e event) error {
	switch {
	case e.Delivered != nil:
		return e.Delivered.fold(b)
	case e.Opened != nil:
		return changeLive(b, e.Opened.ID, func(r *row) { r.OpenedAt = e.Opened.At })
	case e.Kept != nil:
		return changeLive(b, e.Kept.ID, func(r *row) { r.KeptUntil = e.Kept.Until })
	case e.Expired != nil:
		return changeLive(b, e.Expired.ID, func(r *row) {
			r.ExpiredAt, r.Life = e.Expired.ExpiredAt, e.Expired.TTLSeconds
			b.Release(bodyKey(r.number))
			r.shelveExpired(b)
		})
	case e.Audited != nil:
		return e.Audited.fold(b)
	case e.Adopted != nil:
		e.Adopted.fold(b)
	case e.Statement != nil:
		n := increment(b, statementCountKey)
		record := derived.Record(nil).Text(string(e.Statement.Text)).Text(string(e.Statement.Signature))
		b.Put(statementTable.Int(n), record)
	case e.Settings != nil:
		settings, err := settingsOf(b.View, e.Settings.Seat)
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(settings.With(e.Settings.SettingsChange))
		b.Put(settingsTable.Name(e.Settings.Seat), encoded)
		return err
	case e.Spent != nil:
		key := spentTable.Name(e.Spent.Seat)
		b.Put(key, meterRecord(meterAt(b.View, key).With(e.Spent.At, when.Day)))
	case e.Team != nil || e.Work != nil:
		foldTeamRow(b, cmp.Or(e.Team, e.Work))
	case e.Clock != nil:
		b.Put(clockKey, derived.Record(nil).Time(e.Clock.At).Int(e.Clock.Mail))
	default:
		return errors.New("an event that this version does not know")
	}
	return nil
}

func (d *delivered) fold(b *logstore.Batch) error {
	office, inbox := inboxOf(b.View, store.Everyone), inboxOf(b.View, d.To)
	_, repeat := rowByID(b.View, d.ID)
	if repeat || d.Number != office.size()+1 || d.Ordinal != inbox.size()+1 {
		return fmt.Errorf("delivery %d is out of order, or a repeat", d.Number)
	}
	m := store.Message{ID: d.ID, Header: d.Header, Size: int(d.Size), ReceivedAt: d.ReceivedAt, Imported: d.Imported}
	r := row{
		Message: m,
		number:  d.Number, ordinal: d.Ordinal, highWater: office.highWater,
		sender: partyFor(b, d.From, d.FromKey), recipient: partyFor(b, d.To, d.ToKey),
	}
	if r.ReceivedAt.After(r.highWater) {
		r.highWater = r.ReceivedAt
	}
	r.join(b)
	charge(b, r.Message)
	if d.Key != nil {
		b.Put(sendKeyOf(d.From, d.Key.Key).Name(d.To), derived.Record(nil).Int(r.number).Raw(d.Key.Content[:]))
	}
	r.enterID(b)
	r.shelve(b)
	b.Put(inboxKey(d.To, postoffice.AnyState).Int(r.ordinal), derived.Record(nil).Int(r.number))
	if d.Bag != 0 {
		b.Hold(bodyKey(r.number), d.Place)
	}
	r.file(b, +1)
	return nil
}

func changeLive(b *logstore.Batch, id envelope.Hash, change func(*row)) error {
	r, found := rowByID(b.View, id)
	if !found || r.State() == postoffice.Expired {
		return fmt.Errorf("%s is not a live message", id.Short())
	}
	r.refile(b, change)
	return nil
}

func (r row) refile(b *logstore.Batch, change func(*row)) {
	r.file(b, -1)
	change(&r)
	r.file(b, +1)
}
