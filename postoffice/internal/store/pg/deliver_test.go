package pg

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

// queue adds mail from alice to the queue at one moment, with bodies of this size.
func queue(s store.Store, since time.Time, size int, to ...string) (group []*delivery) {
	for i, name := range to {
		m := store.Message{ID: envelope.HashOf(fmt.Append(nil, since, i)), Size: size, ReceivedAt: noon}
		m.From, m.To = "alice", name
		carried := store.Carried{Message: m, Container: make([]byte, size)}
		add := func(tx store.Tx) error { return tx.Add(carried) }
		group = append(group, &delivery{Carried: &carried, change: add, queued: since, done: make(chan struct{})})
	}
	s.(*pgStore).post <- group
	return group
}

func TestASeatThatAnotherDaemonIsMakingFailsNoMail(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s, maker := open(t, dsn), pgrig.Connect(t, dsn)
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	run(t, maker, "BEGIN; INSERT INTO saipost_seats (name) VALUES ('carol')")
	group := queue(s, time.Now(), 1, "carol", "bob")
	testrig.Must(t, group[1].wait())
	deliver(t, s, storetest.MailFrom(t, "alice", "bob")) // so that the first group has tried to make the seat too
	run(t, maker, "COMMIT")
	testrig.Must(t, group[0].wait())
}

func TestMailOutwaitsALockOnATable(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s, holder, watcher := open(t, dsn), pgrig.Connect(t, dsn), pgrig.Connect(t, dsn)
	run(t, holder, "BEGIN; LOCK TABLE saipost_bodies IN SHARE MODE") // as REINDEX does
	d := queue(s, time.Now(), 1, "bob")[0]
	until(t, watcher, "SELECT FROM pg_locks WHERE NOT granted")
	time.Sleep(300 * time.Millisecond) // past lockPatience
	run(t, holder, "COMMIT")
	testrig.Must(t, d.wait())
}

func TestMailThatPiledUpBehindASeatCommitsInBoundedGroups(t *testing.T) {
	const size = maxGroupBytes / 4
	dsn := pgrig.Shared(t).Empty(t)
	s, holder := open(t, dsn), pgrig.Connect(t, dsn)
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	run(t, holder, "BEGIN; SELECT FROM saipost_seats WHERE name = 'bob' FOR UPDATE")
	pile := queue(s, time.Now(), size, "bob", "bob", "bob", "bob", "bob", "bob")
	deliver(t, s, storetest.MailFrom(t, "alice", "carol")) // which is behind them all
	run(t, holder, "COMMIT")
	for i, d := range pile {
		testrig.Must(t, d.wait())
		testrig.Equal(t, "in order", idsAfter(t, s, "bob", 1)[i], d.ID)
	}
	var largest int
	testrig.Must(t, holder.QueryRow(t.Context(), "SELECT sum(size) FROM saipost_messages GROUP BY xmin::text ORDER BY 1 DESC LIMIT 1").Scan(&largest))
	testrig.Equal(t, "bytes in one commit", largest, maxGroupBytes)
}

func TestMailThatHasQueuedTooLongIsRefusedUntried(t *testing.T) {
	s := open(t, pgrig.Shared(t).Empty(t))
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	testrig.Refused(t, queue(s, time.Now().Add(-2*giveUp), 1, "bob")[0].wait(), refusal.DatabaseUnavailable)
}

func TestNoMailThatWasJudgedWithoutAStatementCommitsAfterIt(t *testing.T) {
	ctx, dsn := t.Context(), pgrig.Shared(t).Empty(t)
	sending, revoking, holder := open(t, dsn), open(t, dsn), pgrig.Connect(t, dsn)
	statement := roster.Statement{Text: []byte("text"), Signature: []byte("signature")}
	testrig.Must(t, revoking.AppendStatement(ctx, 0, statement))
	deliver(t, sending, storetest.MailFrom(t, "alice", "bob"))
	run(t, holder, "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS 'BEGIN PERFORM pg_advisory_xact_lock(8, 8); RETURN NULL; END'")
	// race stalls a delivery at a write, and lets it go on once a statement has been appended or has had to wait.
	race := func(write string, count int64) (waited bool, delivered error) {
		run(t, holder, "CREATE OR REPLACE TRIGGER stall AFTER "+write+" EXECUTE FUNCTION stall(); SELECT pg_advisory_lock(8, 8)")
		var both sync.WaitGroup
		var appended error
		env := storetest.MailFrom(t, "alice", "bob")
		both.Go(func() { _, _, delivered = storetest.Deliver(ctx, sending, env, mail.Terms{Roster: count}, noon) })
		until(t, holder, "SELECT FROM pg_locks WHERE NOT granted AND classid = 8")
		both.Go(func() { appended = revoking.AppendStatement(ctx, count, statement) })
		const waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'saipost_statements'::regclass"
		until(t, holder, fmt.Sprint(waiting, " UNION ALL SELECT FROM saipost_statements WHERE n > ", count))
		testrig.Must(t, holder.QueryRow(ctx, "SELECT EXISTS ("+waiting+")").Scan(&waited))
		run(t, holder, "SELECT pg_advisory_unlock(8, 8)")
		both.Wait()
		testrig.Must(t, appended)
		return waited, delivered
	}
	waited, err := race("INSERT ON saipost_messages", 1)
	testrig.Equal(t, "mail that is being written goes first", fmt.Sprint(err, waited), "<nil> true")
	waited, err = race("UPDATE ON saipost_seats", 2)
	testrig.Equal(t, "mail that has only been judged is judged again", [2]bool{errors.Is(err, store.ErrStale), waited}, [2]bool{true, false})
}

func TestAGroupThatStallsHoldsUpOnlyItsOwnSeats(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s, holder := open(t, dsn), pgrig.Connect(t, dsn)
	run(t, holder, `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS 'BEGIN PERFORM pg_advisory_xact_lock(9, 9); RETURN NULL; END';
		CREATE TRIGGER stall AFTER INSERT ON saipost_messages FOR EACH ROW WHEN (NEW.seat = 'bob') EXECUTE FUNCTION stall();
		SELECT pg_advisory_lock(9, 9)`)
	stalled := queue(s, time.Now(), 1, "bob")[0]
	until(t, holder, "SELECT FROM pg_locks WHERE NOT granted AND classid = 9")
	deliver(t, s, storetest.MailFrom(t, "carol", "dana"))
	run(t, holder, "SELECT pg_advisory_unlock(9, 9)")
	testrig.Must(t, stalled.wait())
}
