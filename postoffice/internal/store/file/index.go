package file

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// layout must change whenever a table does, so that older indexes are rebuilt.
const layout = "mail-10"

// The tables. A message's number is its ordinal in the inbox of Everyone.
const (
	rowTable          derived.Key = "r" // number -> row
	idTable           derived.Key = "i" // start of id -> numbers
	partyTable        derived.Key = "b" // party -> seat, key id
	partyNumberTable  derived.Key = "e" // seat, key id -> party
	partyCountKey     derived.Key = "f"
	inboxTable        derived.Key = "x" // inbox, state, ordinal -> number
	tierTable         derived.Key = "U" // inbox, tier, ordinal -> number: unread mail that is not ordinary
	countTable        derived.Key = "c" // inbox -> counts, high water
	receiptTable      derived.Key = "t" // seat, receipt time, number: live mail that was never kept
	deadlineTable     derived.Key = "d" // seat, deadline, number: live mail that has a time of its own
	partTable         derived.Key = "a" // what it refers to, sender, recipient, number: live parts
	coverTable        derived.Key = "C" // sender, recipient, id -> id of its first copy: mail whose cover has come before it
	statementTable    derived.Key = "s" // number -> statement
	statementCountKey derived.Key = "n"
	settingsTable     derived.Key = "o" // seat -> JSON
	spentTable        derived.Key = "p" // seat -> day, opens
	sendsTable        derived.Key = "q" // seat -> window, sends
	sendKeyTable      derived.Key = "k" // sender, key, recipient -> number, content
	threadTable       derived.Key = "h" // first number, place -> number: every message but the first
	threadSizeTable   derived.Key = "g" // first number -> messages after the first
	pairTable         derived.Key = "w" // two seats -> window, replies, the one that wrote last
	auditTable        derived.Key = "u" // inbox, ordinal -> number, time, reason
	auditCountTable   derived.Key = "v" // inbox -> audits
	legacyTable       derived.Key = "l" // seat, entry -> subject, source, receipt time, digest of the body
	subjectTable      derived.Key = "m" // seat, subject, entry
	shareTable        derived.Key = "j" // sender, inbox -> its live mail there
	teamRowTable      derived.Key = "T" // key -> value, other names
	teamNameTable     derived.Key = "N" // a key, or another name -> key
	shelfTable        derived.Key = "S" // seat, shelf, number
	clockKey          derived.Key = "z" // the last trusted reading: time, number
)

func bodyKey(number int64) derived.Key { return derived.Key("").Int(number) }

func inboxKey(inbox string, state postoffice.State) derived.Key {
	if inbox == store.Everyone && state == postoffice.AnyState {
		return rowTable
	}
	return inboxTable.Name(inbox) + derived.Key(state[:1])
}

func tierKey(inbox string, tier postoffice.Tier) derived.Key {
	return tierTable.Name(inbox).Int(int64(tier))
}

// rowOf reads the row that an entry of an inbox stands for.
func rowOf(v *derived.View, inbox string, ordinal int64, entry derived.Fields) row {
	if inbox == store.Everyone {
		return rowAt(v, ordinal)
	}
	return rowAt(v, entry.Int())
}

func rowIn(v *derived.View, inbox string, ordinal int64) row {
	entry, _ := v.Fields(inboxKey(inbox, postoffice.AnyState).Int(ordinal))
	return rowOf(v, inbox, ordinal, entry)
}

// file enters the row in every table that depends on its state, or with sign -1 takes it out.
func (r row) file(b *logstore.Batch, sign int64) {
	enter := func(key derived.Key, value []byte) {
		if sign > 0 {
			b.Put(key, value)
		} else {
			b.Delete(key)
		}
	}
	if sign > 0 { // one that is taken out is about to be entered again
		b.Put(rowTable.Int(r.number), r.record())
	}
	countShares(b, r.Message, sign)
	state := r.State()
	if !r.IsPart() {
		enter(inboxKey(r.To, state).Int(r.ordinal), derived.Record(nil).Int(r.number))
		enter(inboxKey(store.Everyone, state).Int(r.number), nil)
	} else if state != postoffice.Expired {
		enter(partKey(r.Ref, r.Header).Int(r.number), nil)
	}
	if tier := r.Tier(); tier != postoffice.OrdinaryTier && state == postoffice.Unread {
		enter(tierKey(r.To, tier).Int(r.ordinal), derived.Record(nil).Int(r.number))
		enter(tierKey(store.Everyone, tier).Int(r.number), nil)
	}
	for _, name := range []string{r.To, store.Everyone} {
		box := inboxOf(b.View, name)
		box.Count(r.Message, sign)
		if r.IsPart() {
			box.parts += sign
		}
		if r.highWater.After(box.highWater) {
			box.highWater = r.highWater
		}
		b.Put(countTable.Name(name), box.record())
	}
	if state == postoffice.Expired {
		return
	}
	// These keys leave the receiver's TTL out, so that it can change.
	if r.KeptUntil.IsZero() {
		enter(receiptTable.Name(r.To).Int(r.ReceivedAt.Unix()).Int(r.number), nil)
	}
	for _, deadline := range r.Deadlines() {
		enter(r.deadlineKey(deadline), nil)
	}
}

func (r row) deadlineKey(deadline time.Time) derived.Key {
	return deadlineTable.Name(r.To).Int(deadline.Unix()).Int(r.number)
}

type inbox struct {
	store.Totals
	parts     int64
	highWater time.Time
}

func inboxOf(v *derived.View, name string) inbox {
	f, _ := v.Fields(countTable.Name(name))
	counts := store.Counts{Unread: f.Int(), Read: f.Int(), Expired: f.Int()}
	return inbox{Totals: store.Totals{Counts: counts, Bytes: f.Int()}, parts: f.Int(), highWater: f.Time()}
}

func (x inbox) record() derived.Record {
	return derived.Record(nil).Int(x.Unread).Int(x.Read).Int(x.Expired).Int(x.Bytes).Int(x.parts).Time(x.highWater)
}

func (x inbox) size() int64 { return x.Unread + x.Read + x.Expired + x.parts }

// partKey has both seats, so that nobody else can attach anything to a message.
func partKey(ref envelope.Ref, h envelope.Header) derived.Key {
	return partTable.Name(string(ref)).Name(h.From).Name(h.To)
}
