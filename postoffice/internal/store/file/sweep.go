package file

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice/internal/store"
)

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

// due yields what the sweep's judge makes of each of these messages that is due.
func due(v *derived.View, sweep store.Sweep, numbers []int64) iter.Seq[store.Row] {
	return func(yield func(store.Row) bool) {
		for _, number := range numbers {
			m, due := sweep.Judge(reader{v}, rowAt(v, number).Message)
			if due && !yield(store.Row{Ordinal: number, Message: m}) {
				return
			}
		}
	}
}

func (s *fileStore) Sweep(ctx context.Context, sweep store.Sweep) (tally store.Tally, err error) {
	var numbers []int64
	err = s.log.Read(func(v *view) error {
		numbers = candidates(v.View, sweep.TTLs, sweep.At)
		if sweep.DryRun {
			tally = store.Tally{}
			for r := range due(v.View, sweep, numbers) {
				tally.Add(r)
			}
		}
		return nil
	})
	if err != nil || sweep.DryRun {
		return tally, err
	}
	var ended error // asked after each commit, so that a sweep which is short of time still gets on
	for turn := range slices.Chunk(numbers, store.TombstonesPerCommit) {
		if ended != nil {
			return tally, ended
		}
		if s.log.OnReserve() { // what is dead so far must pay for the next tombstones
			s.log.Erase(ctx)
		}
		if err := s.expire(sweep, turn, &tally); err != nil {
			return tally, err
		}
		ended = ctx.Err()
	}
	return tally, nil
}

// expire makes one commit, and then counts it.
func (s *fileStore) expire(sweep store.Sweep, numbers []int64, tally *store.Tally) error {
	expired := make([]store.Row, 0, len(numbers))
	err := s.log.UpdateUrgently(func(tx *tx) error {
		expired = expired[:0]
		for r := range due(tx.View.View, sweep, numbers) {
			if err := tx.Emit(expiryOf(r.Message, store.TimedOut)); err != nil {
				return err
			}
			expired = append(expired, r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, r := range expired {
		tally.Add(r)
	}
	return nil
}

func (s *fileStore) Erase(ctx context.Context) []error { return s.log.Erase(ctx) }

func (s *fileStore) TrustClock(_ context.Context, reading store.Reading) error {
	return s.log.Update(func(tx *tx) error { return tx.Emit(event{Clock: &reading}) })
}

func (s *fileStore) TrustedClock(context.Context) (store.Reading, error) { return query(s, readingOf) }

func readingOf(v *derived.View) store.Reading {
	f, _ := v.Fields(clockKey)
	return store.Reading{At: f.Time(), Mail: f.Int()}
}
