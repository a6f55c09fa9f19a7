package file

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// join puts a new row in its thread. One that starts a thread is in no table.
func (r *row) join(b *logstore.Batch) {
	r.thread = r.number
	id, refers := r.Referent()
	if !refers {
		return
	}
	parent, found := rowByID(b.View, id)
	if !found || !r.Follows(parent.Message) {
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
