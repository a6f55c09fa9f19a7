package file

import (
	"cmp"
	"context"
	"sort"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Find(_ context.Context, prefix envelope.Prefix) ([]store.Message, error) {
	return query(s, func(v *derived.View) (found []store.Message) {
		for _, r := range rowsNear(v, prefix.Bytes()) {
			if prefix.Matches(r.ID) {
				found = append(found, r.Message)
			}
		}
		return found
	})
}

func (s *fileStore) Inbox(_ context.Context, span store.Span) (store.Rows, error) {
	return query(s, func(v *derived.View) store.Rows {
		size := inboxOf(v, span.Inbox).size()
		mark := func(ordinal int64) store.Mark {
			if ordinal < 1 || ordinal > size {
				return store.Mark{}
			}
			return store.Mark{Ordinal: ordinal, ID: rowIn(v, span.Inbox, ordinal).ID}
		}
		rows := store.Rows{From: mark(span.After), Last: mark(size)}
		after := span.After
		if !span.Since.IsZero() {
			after = max(after, int64(sort.Search(int(size), func(i int) bool {
				return !rowIn(v, span.Inbox, int64(i)+1).highWater.Before(span.Since)
			})))
		}
		table := inboxKey(span.Inbox, span.State)
		if span.Tier != postoffice.OrdinaryTier {
			table = tierKey(span.Inbox, span.Tier)
		}
		for key, entry := range v.Range(table, table.Int(after).After()) {
			_, ordinal := key.CutInt()
			if len(rows.Rows) == span.Limit || span.Before > 0 && ordinal >= span.Before {
				break
			}
			r := rowOf(v, span.Inbox, ordinal, entry)
			rows.Rows = append(rows.Rows, store.Row{Ordinal: ordinal, Message: r.Message})
		}
		return rows
	})
}

func (s *fileStore) Counts(_ context.Context, name string) (store.Counts, error) {
	return query(s, func(v *derived.View) store.Counts { return inboxOf(v, name).Counts })
}

func knownRow(v *derived.View, id envelope.Hash) (row, error) {
	r, found := rowByID(v, id)
	if !found {
		return r, store.Unknown(id)
	}
	return r, nil
}

func (s *fileStore) Body(_ context.Context, id envelope.Hash) (body []byte, err error) {
	err = s.log.Read(func(v *view) error {
		r, err := knownRow(v.View, id)
		if err := cmp.Or(err, r.CheckLive()); err != nil {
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

// join puts a new row in its thread. One that starts a thread is in no table.
func (r *row) join(b *logstore.Batch) {
	r.thread = r.number
	parent, found := r.parent(b)
	if !found {
		return
	}
	r.thread = parent.thread
	place := 1 + increment(b, threadSizeTable.Int(r.thread))
	b.Put(threadTable.Int(r.thread).Int(place), derived.Record(nil).Int(r.number))
}

func (s *fileStore) Thread(_ context.Context, id envelope.Hash, after int64, limit int) (rows []store.Row, err error) {
	err = s.log.Read(func(v *view) error {
		rows = nil
		r, err := knownRow(v.View, id)
		if err != nil {
			return err
		}
		if after == 0 {
			rows = append(rows, store.Row{Ordinal: 1, Message: rowAt(v.View, r.thread).Message})
		}
		table := threadTable.Int(r.thread)
		for key, value := range v.Range(table, table.Int(after).After()) {
			if len(rows) == limit {
				break
			}
			_, place := key.CutInt()
			f := derived.Fields(value)
			rows = append(rows, store.Row{Ordinal: place, Message: rowAt(v.View, f.Int()).Message})
		}
		return nil
	})
	return rows, err
}

type audited struct {
	ID     envelope.Hash `json:"id"`
	At     time.Time     `json:"at"`
	Reason string        `json:"reason"`
}

func (a *audited) fold(b *logstore.Batch) error {
	r, err := knownRow(b.View, a.ID)
	if err != nil {
		return err
	}
	r.refile(b, func(r *row) {
		r.AuditedAt = a.At
		for _, inbox := range []string{r.To, store.Everyone} {
			n := increment(b, auditCountTable.Name(inbox))
			b.Put(auditTable.Name(inbox).Int(n), derived.Record(nil).Int(r.number).Time(a.At).Text(a.Reason))
		}
	})
	return nil
}

func (s *fileStore) Audits(
	_ context.Context, inbox string, limit int,
) (latest []postoffice.Audit, total int64, err error) {
	err = s.log.Read(func(v *view) error {
		latest, total = []postoffice.Audit{}, numberAt(v.View, auditCountTable.Name(inbox))
		for n := total; n > 0 && len(latest) < limit; n-- {
			f, _ := v.Fields(auditTable.Name(inbox).Int(n))
			r := rowAt(v.View, f.Int())
			latest = append(latest, postoffice.Audit{ID: r.ID, Seat: r.To, At: f.Time(), Reason: f.Text()})
		}
		return nil
	})
	return latest, total, err
}
