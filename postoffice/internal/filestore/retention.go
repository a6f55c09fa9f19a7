package filestore

import (
	"context"
	"iter"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// tombstonesPerCommit keeps a sweep from holding deliveries up, and its commit within the reserve.
const tombstonesPerCommit = 512

func (s *fileStore) Keep(_ context.Context, id envelope.Hash, until, now time.Time) (m store.Message, err error) {
	err = s.log.Update(func(tx *tx) error {
		r, err := liveRow(tx.View.View, id)
		if m = r.Message; err != nil || !until.After(r.KeptUntil) {
			return err
		}
		m.KeptUntil = until
		return tx.Emit(event{Kept: &kept{ID: id, At: now, Until: until}})
	})
	return m, err
}

// due yields each of the seat's due messages once. The tables only say where to look.
func due(v *derived.View, seat string, ttl time.Duration, at time.Time) iter.Seq[row] {
	upTo := func(table derived.Key, limit time.Time, each func(row) bool) bool {
		for key := range v.Range(table.Name(seat), "") {
			key, number := key.CutInt()
			if _, unix := key.CutInt(); unix > limit.Unix() {
				break
			}
			if !each(rowAt(v, number)) {
				return false
			}
		}
		return true
	}
	return func(yield func(row) bool) {
		ifDue := func(r row) bool { return r.Expiry(ttl).After(at) || yield(r) }
		oldest := at.Add(-ttl)
		if upTo(receiptTable, oldest, ifDue) {
			upTo(deadlineTable, at, func(r row) bool {
				seen := r.KeptUntil.IsZero() && !r.ReceivedAt.After(oldest)
				return seen || ifDue(r)
			})
		}
	}
}

func (s *fileStore) Due(_ context.Context, seat string, ttl time.Duration, at time.Time) (tally store.Tally, err error) {
	err = s.log.Read(func(v *view) error {
		tally = store.Tally{}
		for r := range due(v.View, seat, ttl, at) {
			tally.Add(r.Message)
		}
		return nil
	})
	return tally, err
}

func (s *fileStore) Expire(ctx context.Context, seat string, ttl time.Duration, now time.Time) (tally store.Tally, err error) {
	for ctx.Err() == nil {
		var batch []store.Message
		err := s.log.UpdateUrgently(func(tx *tx) error {
			batch = nil
			for r := range due(tx.View.View, seat, ttl, now) {
				if batch = append(batch, r.Message); len(batch) == tombstonesPerCommit {
					break
				}
			}
			for _, m := range batch {
				err := tx.Emit(event{Expired: &tombstone{
					ID: m.ID, From: m.From, To: m.To, Kind: m.Kind, ReceivedAt: m.ReceivedAt, ExpiredAt: now,
					TTLSeconds: m.Expiry(ttl).Unix() - m.ReceivedAt.Unix(), Reason: "TTL_EXPIRED",
				}})
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return tally, err
		}
		for _, m := range batch {
			m.ExpiredAt = now
			tally.Add(m)
		}
		if len(batch) < tombstonesPerCommit {
			return tally, nil
		}
	}
	return tally, ctx.Err()
}

func (s *fileStore) Erase(ctx context.Context) []error { return s.log.Erase(ctx) }
