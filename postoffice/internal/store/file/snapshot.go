package file

import (
	"iter"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// EventsOf yields events that give the index that v is. What no table holds is not
// among them: when a keep or a setting was made, and why mail expired.
func (*salvager) EventsOf(v *view) iter.Seq[event] {
	return func(yield func(event) bool) {
		wanted := true
		emit := func(e event) { wanted = wanted && yield(e) }
		seatEvents(v, emit)
		mailEvents(v, emit)
		teamEvents(v, emit)
		for key := range v.Range(legacyTable, "") {
			seat, id := nameIn(key)
			entry, digest, _ := legacyAt(v.View, seat, envelope.Hash([]byte(id)))
			place, _ := v.Place(key)
			emit(event{Adopted: &adopted{entry, digest, place}})
		}
		if reading := readingOf(v.View); !reading.At.IsZero() {
			emit(event{Clock: &reading})
		}
	}
}

// nameIn returns the name that follows a table's letter in key, and the rest.
func nameIn(key derived.Key) (name string, rest string) {
	name, rest, _ = strings.Cut(string(key[1:]), "\x00")
	return name, rest
}

func seatEvents(v *view, emit func(event)) {
	for _, statement := range statementsAfter(v.View, 0) {
		emit(event{Statement: &statement})
	}
	for key := range v.Range(settingsTable, "") {
		seat, _ := nameIn(key)
		settings, _ := settingsOf(v.View, seat) // the fold wrote them
		emit(event{Settings: &settingsChanged{Seat: seat, SettingsChange: settings.AsChange()}})
	}
	for key := range v.Range(spentTable, "") {
		seat, _ := nameIn(key)
		opens := meterAt(v.View, key)
		for range opens.Count {
			emit(event{Spent: &spent{Seat: seat, At: opens.Start}})
		}
	}
}

func mailEvents(v *view, emit func(event)) {
	keys, size := sendKeys(v.View), inboxOf(v.View, store.Everyone).size()
	for number := range size {
		r := rowAt(v.View, number+1)
		d := deliveryOf(r.Message)
		d.Number, d.Ordinal = r.number, r.ordinal
		if place, held := v.Place(bodyKey(r.number)); held {
			d.Place = place
		}
		if key, keyed := keys[r.ID]; keyed {
			d.Key = &key
		}
		emit(event{Delivered: d})
	}
	for _, value := range v.Range(auditTable.Name(store.Everyone), "") {
		f := derived.Fields(value)
		emit(event{Audited: &audited{ID: rowAt(v.View, f.Int()).ID, At: f.Time(), Reason: f.Text()}})
	}
	for number := range size {
		for _, e := range sinceDelivery(rowAt(v.View, number+1).Message) {
			emit(e)
		}
	}
}

// sinceDelivery returns the events that bring a message to its state.
func sinceDelivery(m store.Message) (events []event) {
	if !m.OpenedAt.IsZero() {
		events = append(events, event{Opened: &opened{ID: m.ID, At: m.OpenedAt}})
	}
	if !m.KeptUntil.IsZero() {
		events = append(events, event{Kept: &kept{ID: m.ID, Until: m.KeptUntil}})
	}
	if !m.ExpiredAt.IsZero() {
		events = append(events, expiryOf(m, store.TimedOut))
	}
	return events
}
