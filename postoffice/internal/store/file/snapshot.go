package file

import (
	"encoding/json"
	"iter"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// eventsOf yields events that give the index that v is. What no table holds is not
// among them: when a keep or a setting was made, and why mail expired.
func eventsOf(v *view) iter.Seq[event] {
	return func(yield func(event) bool) {
		parts := []func(*view, func(event) bool) bool{
			seatEvents, deliveryEvents, auditEvents, stateEvents, legacyEvents, clockEvents,
		}
		for _, part := range parts {
			if !part(v, yield) {
				return
			}
		}
	}
}

// nameIn returns the name that follows a table's letter in key, and the rest.
func nameIn(key derived.Key) (name string, rest string) {
	name, rest, _ = strings.Cut(string(key[1:]), "\x00")
	return name, rest
}

func seatEvents(v *view, yield func(event) bool) bool {
	for _, statement := range statementsAfter(v.View, 0) {
		if !yield(event{Statement: &statement}) {
			return false
		}
	}
	for key, encoded := range v.Range(settingsTable, "") {
		var s store.Settings
		_ = json.Unmarshal(encoded, &s) // the fold wrote it
		seat, _ := nameIn(key)
		if !yield(event{Settings: &settingsChanged{Seat: seat, SettingsChange: s.AsChange()}}) {
			return false
		}
	}
	for key, value := range v.Range(spentTable, "") {
		seat, _ := nameIn(key)
		f := derived.Fields(value)
		for day, count := f.Time(), f.Int(); count > 0; count-- {
			if !yield(event{Spent: &spent{Seat: seat, At: day}}) {
				return false
			}
		}
	}
	return true
}

func deliveryEvents(v *view, yield func(event) bool) bool {
	keys := sendKeys(v.View)
	for number := range inboxOf(v.View, store.Everyone).size() {
		r := rowAt(v.View, number+1)
		place, held := v.Place(bodyKey(r.number))
		if !held {
			place = logstore.Place{Size: int64(r.Size)}
		}
		if !yield(event{Delivered: &delivered{
			ID: r.ID, Number: r.number, Ordinal: r.ordinal, Header: r.Header, ReceivedAt: r.ReceivedAt,
			Place: place, Key: keys[r.number], Imported: r.Imported,
		}}) {
			return false
		}
	}
	return true
}

func auditEvents(v *view, yield func(event) bool) bool {
	for _, value := range v.Range(auditTable.Name(store.Everyone), "") {
		f := derived.Fields(value)
		if !yield(event{Audited: &audited{ID: rowAt(v.View, f.Int()).ID, At: f.Time(), Reason: f.Text()}}) {
			return false
		}
	}
	return true
}

func stateEvents(v *view, yield func(event) bool) bool {
	for number := range inboxOf(v.View, store.Everyone).size() {
		for _, e := range sinceDelivery(rowAt(v.View, number+1).Message) {
			if !yield(e) {
				return false
			}
		}
	}
	return true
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

func clockEvents(v *view, yield func(event) bool) bool {
	reading := readingOf(v.View)
	return reading.At.IsZero() || yield(event{Clock: &reading})
}

func legacyEvents(v *view, yield func(event) bool) bool {
	for key := range v.Range(legacyTable, "") {
		seat, id := nameIn(key)
		entry, digest, _ := legacyAt(v.View, seat, envelope.Hash([]byte(id)))
		place, _ := v.Place(key)
		if !yield(event{Adopted: &adopted{entry, digest, place}}) {
			return false
		}
	}
	return true
}
