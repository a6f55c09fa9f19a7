package file

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// tombstonesPerCommit keeps a sweep from holding deliveries up, and its commit within the reserve.
const tombstonesPerCommit = 512

// candidates returns, oldest first, the numbers of the mail that may be due. The tables only say where to look.
func candidates(v *derived.View, ttls store.TTLs, at time.Time) (numbers []int64) {
	upTo := func(table derived.Key, limit time.Time) {
		for key := range v.Range(table, "") {
			key, number := key.CutInt()
			if _, unix := key.CutInt(); unix > limit.Unix() {
				return
			}
			numbers = append(numbers, number)
		}
	}
	for seat, ttl := range ttls {
		upTo(receiptTable.Name(seat), at.Add(-ttl))
		upTo(deadlineTable.Name(seat), at)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (r row) expiry(v *derived.View, ttls store.TTLs) time.Time {
	var whole row
	if id, _ := envelope.ParseHash(string(r.Ref)); r.IsPart() {
		whole, _ = rowByID(v, id)
	}
	return r.ExpiryBeside(whole.Message, ttls[r.To])
}

func (r row) due(v *derived.View, ttls store.TTLs, at time.Time) bool {
	return r.State() != postoffice.Expired && !r.expiry(v, ttls).After(at)
}

func (s *fileStore) Due(_ context.Context, ttls store.TTLs, at time.Time) (tally store.Tally, err error) {
	err = s.log.Read(func(v *view) error {
		tally = store.Tally{}
		for _, number := range candidates(v.View, ttls, at) {
			if r := rowAt(v.View, number); r.due(v.View, ttls, at) {
				tally.Add(r.Message)
			}
		}
		return nil
	})
	return tally, err
}

func (s *fileStore) Expire(ctx context.Context, ttls store.TTLs, now time.Time) (tally store.Tally, err error) {
	var numbers []int64
	err = s.log.Read(func(v *view) error {
		numbers = candidates(v.View, ttls, now)
		return nil
	})
	var ended error // asked after each commit, so that a sweep which is short of time still gets on
	for turn := range slices.Chunk(numbers, tombstonesPerCommit) {
		if err = cmp.Or(err, ended); err != nil {
			break
		}
		if s.log.OnReserve() { // what is dead so far must pay for the next tombstones
			s.log.Erase(ctx)
		}
		err = s.expire(turn, ttls, now, &tally)
		ended = ctx.Err()
	}
	return tally, err
}

func (s *fileStore) expire(numbers []int64, ttls store.TTLs, now time.Time, tally *store.Tally) error {
	var expired []store.Message
	err := s.log.UpdateUrgently(func(tx *tx) (err error) {
		expired = nil
		for _, number := range numbers {
			if r := rowAt(tx.View.View, number); r.due(tx.View.View, ttls, now) {
				err, expired = errors.Join(err, bury(tx, r.Message, r.expiry(tx.View.View, ttls), now, store.TimedOut)), append(expired, r.Message)
			}
		}
		return err
	})
	for _, m := range expired {
		if m.ExpiredAt = now; err == nil {
			tally.Add(m)
		}
	}
	return err
}

func bury(tx *tx, m store.Message, due, now time.Time, reason store.Cause) error {
	return tx.Emit(burial(m.Buried(due, now), reason))
}

func burial(m store.Message, reason store.Cause) event {
	return event{Expired: &tombstone{
		ID: m.ID, From: m.From, To: m.To, Kind: m.Kind, ReceivedAt: m.ReceivedAt, ExpiredAt: m.ExpiredAt, TTLSeconds: m.Life, Reason: reason,
	}}
}

func (s *fileStore) Erase(ctx context.Context) []error { return s.log.Erase(ctx) }
