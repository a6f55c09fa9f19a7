package file

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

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
