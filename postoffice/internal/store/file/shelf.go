package file

import (
	"context"
	"slices"
	"sort"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// shelfKey is where a shelf's numbers are. store.ReceivedLive has none, as the inbox's own tables serve for it.
func shelfKey(seat string, shelf store.Shelf) derived.Key {
	return shelfTable.Name(seat) + derived.Key(rune('0'+shelf))
}

// shelve puts a new row on its shelves, and settles the question that it answers.
func (r row) shelve(b *logstore.Batch) {
	if !r.IsPart() {
		b.Put(shelfKey(r.From, store.SentLive).Int(r.number), nil)
	}
	if r.IsQuestion() {
		b.Put(shelfKey(r.From, store.SentUnanswered).Int(r.number), nil)
		b.Put(shelfKey(r.To, store.ReceivedUnanswered).Int(r.number), nil)
	}
	id, refers := r.Referent()
	if !refers || r.IsPart() {
		return
	}
	asked, found := rowByID(b.View, id)
	if found && r.Answers(asked.Message) {
		asked.settle(b)
	}
}

// settle takes a question off the shelves of those that lack an answer.
func (r row) settle(b *logstore.Batch) {
	if r.IsQuestion() {
		b.Delete(shelfKey(r.From, store.SentUnanswered).Int(r.number))
		b.Delete(shelfKey(r.To, store.ReceivedUnanswered).Int(r.number))
	}
}

// shelveExpired moves a row that has just expired.
func (r row) shelveExpired(b *logstore.Batch) {
	r.settle(b)
	if !r.IsPart() {
		b.Delete(shelfKey(r.From, store.SentLive).Int(r.number))
		b.Put(shelfKey(r.From, store.SentExpired).Int(r.number), nil)
	}
}

func (s *fileStore) Shelved(_ context.Context, selection store.Selection) (found []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		w := walk{View: v.View, Selection: selection}
		if w.Backward {
			w.past = inboxOf(v.View, store.Everyone).size() + 1
		}
		if w.Past != (envelope.Hash{}) {
			r, err := knownRow(v.View, w.Past)
			if err != nil {
				return err
			}
			w.past = r.number
		}
		found = w.messages()
		return nil
	})
	return found, err
}

// walk reads a selection.
type walk struct {
	*derived.View
	store.Selection
	past int64 // the number that it starts next to
}

func (w walk) messages() (found []store.Message) {
	var numbers []int64
	for _, shelf := range w.Shelves {
		if shelf == store.ReceivedLive {
			numbers = append(numbers, w.received()...)
		} else {
			numbers = append(numbers, w.next(shelfKey(w.Seat, shelf), w.past)...)
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	if w.Backward {
		slices.Reverse(numbers)
	}
	for _, number := range numbers[:min(len(numbers), w.Limit)] {
		found = append(found, rowAt(w.View, number).Message)
	}
	return found
}

// received returns the numbers of the next unread mail of the inbox, and of the next read mail.
func (w walk) received() (numbers []int64) {
	numberOf := func(ordinal int64) int64 {
		return numberAt(w.View, inboxKey(w.Seat, postoffice.AnyState).Int(ordinal))
	}
	size := int(inboxOf(w.View, w.Seat).size())
	upTo := func(number int64) int64 {
		return int64(sort.Search(size, func(i int) bool { return numberOf(int64(i)+1) > number }))
	}
	past := upTo(w.past)
	if w.Backward {
		past = upTo(w.past-1) + 1
	}
	for _, state := range []postoffice.State{postoffice.Unread, postoffice.Read} {
		for _, ordinal := range w.next(inboxKey(w.Seat, state), past) {
			numbers = append(numbers, numberOf(ordinal))
		}
	}
	return numbers
}

// next returns the Limit entries of a table that follow past, or all that do.
func (w walk) next(table derived.Key, past int64) (entries []int64) {
	if !w.Backward {
		for key := range w.Range(table, table.Int(past).After()) {
			_, entry := key.CutInt()
			entries = append(entries, entry)
			if len(entries) == w.Limit {
				break
			}
		}
		return entries
	}
	// The index reads only forward, so this takes ever wider stretches, each before the last.
	for width := int64(w.Limit); past > 1 && len(entries) < w.Limit; width *= 2 {
		var stretch []int64
		from := max(1, past-width)
		for key := range w.Range(table, table.Int(from)) {
			_, entry := key.CutInt()
			if entry >= past {
				break
			}
			stretch = append(stretch, entry)
		}
		entries, past = append(stretch, entries...), from
	}
	return entries[max(0, len(entries)-w.Limit):]
}

func (s *fileStore) Bodies(_ context.Context, ids []envelope.Hash) (bodies [][]byte, err error) {
	err = s.log.Read(func(v *view) error {
		bodies = make([][]byte, len(ids))
		for i, id := range ids {
			r, found := rowByID(v.View, id)
			if !found || r.CheckLive() != nil {
				continue
			}
			if body, err := v.Body(bodyKey(r.number)); err == nil {
				bodies[i] = body
			}
		}
		return nil
	})
	return bodies, err
}
