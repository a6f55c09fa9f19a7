package pg

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

const manyRows = 2*pageRows + 7

// fill gives bob manyRows messages, three to a second, each under a key. All but every tenth have a TTL of one hour.
func fill(t *testing.T, s store.Store) (carried []store.Carried) {
	for i := range manyRows {
		body := fmt.Append(nil, i)
		m := store.Message{ID: envelope.HashOf(body), Size: len(body), ReceivedAt: noon.Add(time.Duration(i/3) * time.Second)}
		if m.From, m.To = fmt.Sprint("s", i%3), "bob"; i%10 != 0 {
			m.TTL = "1H"
		}
		carried = append(carried, store.Carried{Message: m, Container: body, Key: &store.SendKey{Key: m.ID, Content: envelope.Hash{byte(i)}}})
	}
	for load := range slices.Chunk(carried, 1024) {
		_, err := mail.Over(s).Load(t.Context(), load)
		testrig.Must(t, err)
	}
	return carried
}

func TestAnInboxOfSeveralPagesIsMovedAuditedAndSweptWhole(t *testing.T) {
	ctx, dsn := t.Context(), pgrig.Shared(t).Empty(t)
	s, admin := open(t, dsn), pgrig.Connect(t, dsn)
	carried := fill(t, s)
	keys, err := s.SendKeys(ctx)
	testrig.Must(t, err)
	testrig.Equal(t, "a key is missing", slices.ContainsFunc(carried, func(m store.Carried) bool { return keys[m.ID] != *m.Key }), false)

	audited := func() string {
		audit, err := s.Check(ctx, false)
		counts, errCounts := s.Counts(ctx, "bob")
		testrig.Must(t, errors.Join(err, errCounts))
		return fmt.Sprint(len(audit.Problems), audit.Rebuilt, counts)
	}
	testrig.Equal(t, "a sound inbox", audited(), fmt.Sprint(0, false, store.Counts{Unread: manyRows}))

	later, short := noon.Add(2*time.Hour), int64(manyRows-(manyRows+9)/10)
	for ttl, want := range map[time.Duration]int64{time.Minute: manyRows, 9 * time.Hour: short} {
		due, err := mail.Over(s).Due(ctx, store.TTLs{"bob": ttl}, later)
		testrig.Must(t, err)
		testrig.Equal(t, fmt.Sprint("due under ", ttl), due.Count, want)
	}
	swept, err := mail.Over(s).Expire(ctx, store.TTLs{"bob": 9 * time.Hour}, later)
	testrig.Must(t, err)
	testrig.Equal(t, "swept", fmt.Sprint(swept.Count, swept.First[0].ID), fmt.Sprint(short, carried[1].ID))

	run(t, admin, fmt.Sprint("DELETE FROM saipost_messages WHERE ordinal = ", manyRows/10*10+1))
	testrig.Equal(t, "a row lost from the last page", audited(), fmt.Sprint(2, true, store.Counts{Unread: manyRows - short - 1, Expired: short}))
}

func TestListsOfSeveralPagesAreReadWhole(t *testing.T) {
	ctx, dsn := t.Context(), pgrig.Shared(t).Empty(t)
	s := open(t, dsn)
	run(t, pgrig.Connect(t, dsn), fmt.Sprintf(`
		INSERT INTO saipost_audits (seat, message, at, reason) SELECT 'bob', '', i, '' FROM generate_series(1, %[1]d) i;
		INSERT INTO saipost_legacies SELECT 'bob', sha256(int4send(i)), sha256(int4send(i %% 2)), '', 1, '', '' FROM generate_series(1, %[1]d) i`, manyRows))
	for _, limit := range []int{0, pageRows + 1, math.MaxInt} {
		for _, inbox := range []string{"bob", store.Everyone} {
			latest, total, err := s.Audits(ctx, inbox, limit)
			testrig.Must(t, err)
			testrig.Equal(t, "audits", [2]int{len(latest), int(total)}, [2]int{min(limit, manyRows), manyRows})
			for i, audit := range latest {
				testrig.Equal(t, "the newest first", audit.At.Unix(), int64(manyRows-i))
			}
		}
	}
	for subject, want := range map[envelope.Hash]int{{}: manyRows, envelope.HashOf(make([]byte, 4)): manyRows / 2} {
		entries, err := s.Adopted(ctx, "bob", subject)
		testrig.Must(t, err)
		testrig.Equal(t, "legacy entries", len(slices.Compact(entries)), want)
	}
}

func TestTheQuarantineKeepsARunningTotal(t *testing.T) {
	ctx, dsn := t.Context(), pgrig.Shared(t).Empty(t)
	s, admin := open(t, dsn), pgrig.Connect(t, dsn)
	hold := func(raw string, blocks int64) string {
		testrig.Must(t, s.Hold(ctx, postoffice.QuarantineEntry{ID: envelope.HashOf([]byte(raw))}, []byte(raw), blocks*store.HeldBlock))
		_, held, err := s.Held(ctx)
		testrig.Must(t, err)
		return fmt.Sprint(held.Entries, held.Dropped)
	}
	run(t, admin, fmt.Sprintf("INSERT INTO saipost_quarantine (id, cost, entry, raw) SELECT sha256(int4send(i)), %d, '', '' FROM generate_series(1, %d) i", store.HeldBlock, manyRows))
	audit, err := s.Check(ctx, false)
	testrig.Must(t, err)
	testrig.Equal(t, "the total was mended", audit.Rebuilt, true)
	testrig.Equal(t, "with room for one more", hold("a", manyRows+1), fmt.Sprint(manyRows+1, 0))
	testrig.Equal(t, "a repeat", hold("a", manyRows+1), fmt.Sprint(manyRows+1, 0))
	testrig.Equal(t, "when full", hold("b", manyRows+1), fmt.Sprint(manyRows+1, 1))
	testrig.Must(t, s.Discard(ctx, envelope.HashOf([]byte("a"))))
	testrig.Equal(t, "in the room of one that was discarded", hold("c", manyRows+1), fmt.Sprint(manyRows+1, 1))
	testrig.Equal(t, "under a far lower limit", hold("d", 2), fmt.Sprint(2, manyRows+1))
}

func TestAuditsThatRunTogetherMendACountOnce(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s, holder := open(t, dsn), pgrig.Connect(t, dsn)
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	run(t, holder, "UPDATE saipost_seats SET unread = 9 WHERE name = 'bob'")
	run(t, holder, "BEGIN; SELECT FROM saipost_seats WHERE name = 'bob' FOR UPDATE")
	var audits sync.WaitGroup
	var errs [2]error
	for i := range errs {
		audits.Go(func() { _, errs[i] = s.Check(t.Context(), false) })
	}
	until(t, pgrig.Connect(t, dsn), "SELECT FROM pg_locks WHERE NOT granted HAVING count(*) = 2")
	run(t, holder, "COMMIT")
	audits.Wait()
	counts, err := s.Counts(t.Context(), "bob")
	testrig.Must(t, errors.Join(err, errs[0], errs[1]))
	testrig.Equal(t, "unread", counts.Unread, 1)
}
