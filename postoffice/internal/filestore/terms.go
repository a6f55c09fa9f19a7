package filestore

import (
	"context"
	"time"

	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/logstore"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// meter counts what happens in one window of the clock, and starts again in the next.
type meter struct {
	key    derived.Key
	window time.Duration
}

func opens(seat string) meter       { return meter{spentTable.Name(seat), when.Day} }
func sends(seat string) meter       { return meter{sendsTable.Name(seat), store.Window} }
func replies(m store.Message) meter { return meter{pairKey(repliesTable, m), store.Window} }

// pairKey is the same whichever way m goes.
func pairKey(table derived.Key, m store.Message) derived.Key {
	return table.Name(min(m.From, m.To)).Name(max(m.From, m.To))
}

// read returns the window that now counts in, and its count so far. A time in the window just before the
// meter's counts in the meter's, or two requests that pass each other at the turn would each start it again.
// A meter that is further ahead does start again, so that a clock which was put right locks nobody out.
func (m meter) read(v *derived.View, now time.Time) (start time.Time, count int64) {
	f, _ := v.Fields(m.key)
	start = now.Truncate(m.window)
	if open := f.Time(); open.Equal(start) || open.Equal(start.Add(m.window)) {
		return open, f.Int()
	}
	return start, 0
}

func (m meter) count(v *derived.View, now time.Time) int64 {
	_, count := m.read(v, now)
	return count
}

func (m meter) add(b *logstore.Batch, now time.Time) {
	start, count := m.read(b.View, now)
	b.Put(m.key, derived.Record(nil).Time(start).Int(count+1))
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

// lastWriter returns which of m's two seats last wrote to the other, if either has.
func lastWriter(v *derived.View, m store.Message) string {
	if f, found := v.Fields(pairKey(writerTable, m)); found {
		return f.Text()
	}
	return ""
}

func usageWith(v *derived.View, m store.Message) store.Usage {
	box := inboxOf(v, m.To)
	used := store.Usage{Sends: sends(m.From).count(v, m.ReceivedAt) + 1, Unread: box.Unread + 1, Bytes: box.bytes + int64(m.Size)}
	if last := lastWriter(v, m); last != "" && last != m.From {
		used.Replies = replies(m).count(v, m.ReceivedAt) + 1
	}
	return used
}

// charge counts a new message against the rates that usageWith reports.
func charge(b *logstore.Batch, m store.Message) {
	if m.IsPart() {
		return
	}
	sends(m.From).add(b, m.ReceivedAt)
	if last := lastWriter(b.View, m); last != m.From {
		b.Put(pairKey(writerTable, m), derived.Record(nil).Text(m.From))
		if last != "" {
			replies(m).add(b, m.ReceivedAt)
		}
	}
}

func sendKeyOf(from string, key store.SendKey) derived.Key {
	return sendKeyTable.Name(from) + derived.Key(key.Key[:])
}

func sentUnder(v *derived.View, from string, key store.SendKey) (sent []store.Message, err error) {
	for _, value := range v.Range(sendKeyOf(from, key), "") {
		f := derived.Fields(value)
		sent = append(sent, rowAt(v, f.Int()).Message)
		if err := key.Check(hashFrom(&f)); err != nil {
			return nil, err
		}
	}
	return sent, nil
}

func (s *fileStore) Sent(_ context.Context, from string, key store.SendKey) (sent []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		sent, err = sentUnder(v.View, from, key)
		return err
	})
	return sent, err
}
