package file

import (
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

type row struct {
	store.Message
	number, ordinal   int64
	thread            int64 // the number of its thread's first message
	sender, recipient party
	// highWater is the latest receipt time up to this row. Unlike the clock it
	// never steps back, so an inbox can be searched by it.
	highWater time.Time
}

// party stands for a seat and one of its key ids, which would be half of every row.
type party int64

func partyFor(b *logstore.Batch, seat string, key envelope.Hash) party {
	known := partyNumberTable.Name(seat) + derived.Key(key[:])
	n := numberAt(b.View, known)
	if n == 0 {
		n = increment(b, partyCountKey)
		b.Put(known, derived.Record(nil).Int(n))
		b.Put(partyTable.Int(n), derived.Record(nil).Text(seat).Raw(key[:]))
	}
	return party(n)
}

func (p party) in(v *derived.View) (seat string, key envelope.Hash) {
	f, _ := v.Fields(partyTable.Int(int64(p)))
	return f.Text(), hashFrom(&f)
}

func (r row) record() derived.Record {
	var imported int64
	if r.Imported {
		imported = 1
	}
	return make(derived.Record, 0, 128).Int(r.ordinal).Int(r.number - r.thread).Raw(r.ID[:]).
		Int(int64(r.sender)).Int(int64(r.recipient)).
		Text(string(r.Kind)).Text(r.Topic).Text(string(r.TTL)).Text(string(r.Ref)).Int(int64(r.Size)).
		Time(r.ReceivedAt).Int(r.highWater.Unix() - r.ReceivedAt.Unix()).Int(r.Created.Unix() - r.ReceivedAt.Unix()).
		Time(r.OpenedAt).Time(r.KeptUntil).Time(r.ExpiredAt).Time(r.AuditedAt).Int(r.Life).Int(imported)
}

func hashFrom(f *derived.Fields) envelope.Hash { return envelope.Hash(f.Raw(len(envelope.Hash{}))) }

// rowAt reads a row that another table names. If it is not there the read
// fails, which the index reports as damage.
func rowAt(v *derived.View, number int64) (r row) {
	f, _ := v.Fields(rowTable.Int(number))
	r.number = number
	r.ordinal = f.Int()
	r.thread = number - f.Int()
	r.ID = hashFrom(&f)
	r.sender, r.recipient = party(f.Int()), party(f.Int())
	r.From, r.FromKey = r.sender.in(v)
	r.To, r.ToKey = r.recipient.in(v)
	r.Kind, r.Topic, r.TTL, r.Ref = envelope.Kind(f.Text()), f.Text(), envelope.TTL(f.Text()), envelope.Ref(f.Text())
	r.Size = int(f.Int())
	r.ReceivedAt = f.Time()
	r.highWater = time.Unix(r.ReceivedAt.Unix()+f.Int(), 0).UTC()
	r.Created = time.Unix(r.ReceivedAt.Unix()+f.Int(), 0).UTC()
	r.OpenedAt, r.KeptUntil, r.ExpiredAt, r.AuditedAt, r.Life = f.Time(), f.Time(), f.Time(), f.Time(), f.Int()
	r.Imported = f.Int() == 1
	return r
}

// idKeyBytes is as much as the shortest prefix fixes. Rows settle the few collisions.
const idKeyBytes = 4

func idKey(id []byte) derived.Key { return idTable + derived.Key(id[:min(len(id), idKeyBytes)]) }

func (r row) enterID(b *logstore.Batch) {
	key := idKey(r.ID[:])
	others, _ := b.Get(key)
	b.Put(key, derived.Record(slices.Clip(others)).Int(r.number))
}

func rowsNear(v *derived.View, idStart []byte) (rows []row) {
	for f, _ := v.Fields(idKey(idStart)); len(f) > 0; {
		rows = append(rows, rowAt(v, f.Int()))
	}
	return rows
}

func rowByID(v *derived.View, id envelope.Hash) (row, bool) {
	for _, r := range rowsNear(v, id[:]) {
		if r.ID == id {
			return r, true
		}
	}
	return row{}, false
}
