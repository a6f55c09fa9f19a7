package file

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// pairKey is the same whichever way m goes.
func pairKey(m store.Message) derived.Key {
	return pairTable.Name(min(m.From, m.To)).Name(max(m.From, m.To))
}

func meterAt(v *derived.View, key derived.Key) store.Meter {
	f, _ := v.Fields(key)
	return store.Meter{Start: f.Time(), Count: f.Int()}
}

func meterRecord(m store.Meter) derived.Record { return derived.Record(nil).Time(m.Start).Int(m.Count) }

func pairOf(v *derived.View, m store.Message) store.Pair {
	f, _ := v.Fields(pairKey(m))
	meter := func() store.Meter { return store.Meter{Start: f.Time(), Count: f.Int()} }
	return store.Pair{Replies: meter(), Writer: f.Text(), Urgent: [2]store.Meter{meter(), meter()}}
}

func pairRecord(pair store.Pair) derived.Record {
	record := meterRecord(pair.Replies).Text(pair.Writer)
	for _, urgent := range pair.Urgent {
		record = record.Time(urgent.Start).Int(urgent.Count)
	}
	return record
}

func shareKey(sender, inbox string) derived.Key { return shareTable.Name(sender).Name(inbox) }

func shareAt(v *derived.View, key derived.Key) store.Share {
	f, _ := v.Fields(key)
	return store.Share{Unread: f.Int(), Bytes: f.Int(), Evidence: f.Int(), Covers: f.Int()}
}

func (w *writer) Traffic(m store.Message) store.Traffic {
	return store.Traffic{
		Inbox:      inboxOf(w.v, m.To).Totals,
		Sends:      meterAt(w.v, sendsTable.Name(m.From)),
		Pair:       pairOf(w.v, m),
		Here:       shareAt(w.v, shareKey(m.From, m.To)),
		Everywhere: shareAt(w.v, shareKey(m.From, store.Everyone)),
	}
}

func countShares(b *logstore.Batch, m store.Message, sign int64) {
	for _, inbox := range []string{m.To, store.Everyone} {
		key := shareKey(m.From, inbox)
		share := shareAt(b.View, key)
		share.Count(m, sign)
		b.Put(key, derived.Record(nil).Int(share.Unread).Int(share.Bytes).Int(share.Evidence).Int(share.Covers))
	}
}

func numberAt(v *derived.View, key derived.Key) int64 {
	f, _ := v.Fields(key)
	return f.Int()
}

// increment returns the new count.
func increment(b *logstore.Batch, key derived.Key) int64 {
	count := numberAt(b.View, key) + 1
	b.Put(key, derived.Record(nil).Int(count))
	return count
}

func charge(b *logstore.Batch, m store.Message) {
	sendsKey, before := sendsTable.Name(m.From), pairOf(b.View, m)
	sends, pair := meterAt(b.View, sendsKey), before
	store.Charge(m, &sends, &pair)
	b.Put(sendsKey, meterRecord(sends))
	if pair != before {
		b.Put(pairKey(m), pairRecord(pair))
	}
}

func sendKeyOf(from string, key envelope.Hash) derived.Key {
	return sendKeyTable.Name(from) + derived.Key(key[:])
}

func (r reader) SentUnder(from string, key envelope.Hash) (sent []store.Sent) {
	for _, value := range r.v.Range(sendKeyOf(from, key), "") {
		f := derived.Fields(value)
		sent = append(sent, store.Sent{Message: rowAt(r.v, f.Int()).Message, Content: hashFrom(&f)})
	}
	return sent
}

func (s *fileStore) SentUnder(_ context.Context, from string, key envelope.Hash) ([]store.Sent, error) {
	return query(s, func(v *derived.View) []store.Sent { return reader{v}.SentUnder(from, key) })
}

func sendKeys(v *derived.View) map[envelope.Hash]store.SendKey {
	keys := map[envelope.Hash]store.SendKey{}
	for key, value := range v.Range(sendKeyTable, "") {
		_, rest := nameIn(key)
		f := derived.Fields(value)
		id := rowAt(v, f.Int()).ID
		keys[id] = store.SendKey{Key: envelope.Hash([]byte(rest)), Content: hashFrom(&f)}
	}
	return keys
}

func (s *fileStore) SendKeys(context.Context) (map[envelope.Hash]store.SendKey, error) {
	return query(s, sendKeys)
}
