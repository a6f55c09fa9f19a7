package file

import (
	"context"
	"sort"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Find(_ context.Context, prefix envelope.Prefix) (found []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		found = nil
		for _, r := range rowsNear(v.View, prefix.Bytes()) {
			if prefix.Matches(r.ID) {
				found = append(found, r.Message)
			}
		}
		return nil
	})
	return found, err
}

func (s *fileStore) Inbox(_ context.Context, span store.Span) (rows store.Rows, err error) {
	err = s.log.Read(func(v *view) error {
		size := inboxOf(v.View, span.Inbox).size()
		mark := func(ordinal int64) store.Mark {
			if ordinal < 1 || ordinal > size {
				return store.Mark{}
			}
			return store.Mark{Ordinal: ordinal, ID: rowIn(v.View, span.Inbox, ordinal).ID}
		}
		rows = store.Rows{From: mark(span.After), Last: mark(size)}
		after := span.After
		if !span.Since.IsZero() {
			after = max(after, int64(sort.Search(int(size), func(i int) bool {
				return !rowIn(v.View, span.Inbox, int64(i)+1).highWater.Before(span.Since)
			})))
		}
		table := inboxKey(span.Inbox, span.State)
		for key, entry := range v.Range(table, table.Int(after).After()) {
			_, ordinal := key.CutInt()
			if len(rows.Rows) == span.Limit || span.Before > 0 && ordinal >= span.Before {
				break
			}
			r := rowOf(v.View, span.Inbox, ordinal, entry)
			rows.Rows = append(rows.Rows, store.Row{Ordinal: ordinal, Message: r.Message})
		}
		return nil
	})
	return rows, err
}

func (s *fileStore) Counts(_ context.Context, name string) (counts store.Counts, err error) {
	err = s.log.Read(func(v *view) error {
		counts = inboxOf(v.View, name).Counts
		return nil
	})
	return counts, err
}

func knownRow(v *derived.View, id envelope.Hash) (row, error) {
	r, found := rowByID(v, id)
	if !found {
		return r, store.Unknown(id)
	}
	return r, nil
}

func liveRow(v *derived.View, id envelope.Hash) (row, error) {
	r, err := knownRow(v, id)
	if err != nil {
		return r, err
	}
	return r, r.CheckLive()
}

func (s *fileStore) Body(_ context.Context, id envelope.Hash) (body []byte, err error) {
	err = s.log.Read(func(v *view) error {
		r, err := liveRow(v.View, id)
		if err != nil {
			return err
		}
		if body, err = v.Body(bodyKey(r.number)); err != nil {
			unreadable := refusal.BundleInvalid.New("the stored bytes of %s cannot be read: %v", id.Short(), err)
			return store.Corrupt(id, body, unreadable)
		}
		return store.CheckBody(id, body)
	})
	return body, err
}
