package pg

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func deliver(t *testing.T, s store.Store, env envelope.Verified) (repeat bool) {
	_, repeat, err := storetest.Deliver(t.Context(), s, env, mail.Terms{}, noon)
	if err != nil {
		t.Error(err)
	}
	return repeat
}

func run(t *testing.T, conn *pgx.Conn, statement string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), statement)
	testrig.Must(t, err)
}

// until waits for a query to give a row.
func until(t *testing.T, conn *pgx.Conn, query string) {
	t.Helper()
	for found := false; !found; time.Sleep(5 * time.Millisecond) {
		testrig.Must(t, conn.QueryRow(t.Context(), "SELECT EXISTS ("+query+")").Scan(&found))
	}
}

func idsAfter(t *testing.T, s store.Store, inbox string, after int64) (ids []envelope.Hash) {
	rows, err := s.Inbox(t.Context(), store.Span{Inbox: inbox, State: postoffice.Unread, After: after, Limit: postoffice.MaxRows})
	testrig.Must(t, err)
	for i, row := range rows.Rows {
		testrig.Equal(t, "ordinal", row.Ordinal, after+int64(i)+1)
		ids = append(ids, row.ID)
	}
	return ids
}

func TestMailDeliveredToEveryDaemonLandsOnceAndNoCursorMissesIt(t *testing.T) {
	const seats, each = 4, 40
	dsn := pgrig.Shared(t).Empty(t)
	daemons := []store.Store{open(t, dsn), open(t, dsn), open(t, dsn)}
	var senders sync.WaitGroup
	var accepted sync.Map
	for seat := range seats {
		var mail []envelope.Verified
		for range each {
			mail = append(mail, storetest.MailFrom(t, fmt.Sprint("s", seat), fmt.Sprint("r", seat)))
		}
		for _, s := range daemons {
			senders.Go(func() {
				for _, env := range mail {
					if !deliver(t, s, env) {
						if _, twice := accepted.Swap(env.ID(), true); twice {
							t.Error("an envelope was accepted twice")
						}
					}
				}
			})
		}
	}
	seen := map[envelope.Hash]bool{}
	for turn := 0; len(seen) < seats*each && !t.Failed(); turn++ {
		for _, id := range idsAfter(t, daemons[turn%len(daemons)], store.Everyone, int64(len(seen))) {
			testrig.Equal(t, "seen before", seen[id], false)
			seen[id] = true
		}
	}
	senders.Wait()
	testrig.Equal(t, "one inbox", len(idsAfter(t, daemons[0], "r0", 0)), each)
	testrig.Equal(t, "more mail", len(idsAfter(t, daemons[0], store.Everyone, seats*each)), 0)
}

func TestASeatThatIsHeldHoldsUpNoOther(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s, holder := open(t, dsn), pgrig.Connect(t, dsn)
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	run(t, holder, "BEGIN; SELECT FROM saipost_seats WHERE name = 'bob' FOR UPDATE")
	var held sync.WaitGroup
	late := storetest.MailFrom(t, "alice", "bob")
	held.Go(func() { deliver(t, s, late) })
	until(t, pgrig.Connect(t, dsn), "SELECT FROM pg_locks WHERE NOT granted")
	for range 5 {
		deliver(t, s, storetest.MailFrom(t, "alice", "carol"))
	}
	testrig.Equal(t, "mail so far", len(idsAfter(t, s, store.Everyone, 0)), 6)
	run(t, holder, "COMMIT")
	held.Wait()
	testrig.Equal(t, "what follows the cursor", fmt.Sprint(idsAfter(t, s, store.Everyone, 6)), fmt.Sprint([]envelope.Hash{late.ID()}))
}

func TestMailThatArrivedFirstAndCommitsLastFollowsTheCursor(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	slow, quick, holder := open(t, dsn), open(t, dsn), pgrig.Connect(t, dsn)
	run(t, holder, `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS 'BEGIN PERFORM pg_advisory_xact_lock(7, 7); RETURN NULL; END';
		CREATE TRIGGER stall AFTER INSERT ON saipost_messages FOR EACH ROW WHEN (NEW.seat = 'bob') EXECUTE FUNCTION stall();
		SELECT pg_advisory_lock(7, 7)`)
	var stalled sync.WaitGroup
	first := storetest.MailFrom(t, "alice", "bob")
	stalled.Go(func() { deliver(t, slow, first) })
	until(t, holder, "SELECT FROM pg_locks WHERE NOT granted AND classid = 7")
	deliver(t, quick, storetest.MailFrom(t, "carol", "dana"))
	testrig.Equal(t, "mail so far", len(idsAfter(t, quick, store.Everyone, 0)), 1)
	run(t, holder, "SELECT pg_advisory_unlock(7, 7)")
	stalled.Wait()
	testrig.Equal(t, "what follows the cursor", fmt.Sprint(idsAfter(t, quick, store.Everyone, 1)), fmt.Sprint([]envelope.Hash{first.ID()}))
}

func TestAWaiterOnAnotherDaemonIsWokenEvenIfNoNoticeComes(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	sending, waiting, admin := open(t, dsn), open(t, dsn+"&application_name=waiting"), pgrig.Connect(t, dsn)
	var name string
	testrig.Must(t, admin.QueryRow(t.Context(), "SELECT "+channel).Scan(&name))
	run(t, admin, "LISTEN "+name)
	arrival := waiting.Arrival("bob")
	deliver(t, sending, storetest.MailFrom(t, "alice", "bob"))
	notice, err := admin.WaitForNotification(t.Context())
	testrig.Must(t, err)
	testrig.Equal(t, "the notice", notice.Payload, "bob=1")
	<-arrival

	arrival = waiting.Arrival("nobody") // whose inbox does not grow, so that only a notice can wake it
	run(t, admin, "SELECT pg_notify('"+name+"', 'nobody=1')")
	<-arrival

	arrival = waiting.Arrival("bob") // as if a daemon had died between its commit and its notice
	run(t, admin, "UPDATE saipost_seats SET size = size + 1 WHERE name = 'bob'")
	<-arrival

	arrival = waiting.Arrival("bob") // as if a daemon told of commits that a failover has lost
	run(t, admin, "SELECT pg_notify('"+name+"', 'bob=99')")
	<-arrival
	arrival = waiting.Arrival("bob")
	deliver(t, sending, storetest.MailFrom(t, "alice", "bob"))
	<-arrival

	arrival = waiting.Arrival("carol")
	run(t, admin, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'waiting'")
	deliver(t, sending, storetest.MailFrom(t, "alice", "carol"))
	<-arrival
}

func TestWhatIsSeenButNotReplicatedIsNeverAcknowledged(t *testing.T) {
	server := pgrig.New(t)
	dsn := server.Empty(t)
	s, admin := open(t, dsn), pgrig.Connect(t, dsn)
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	standby := func(name string) {
		run(t, admin, "ALTER SYSTEM SET synchronous_standby_names = '"+name+"'")
		run(t, admin, "SELECT pg_reload_conf()")
		until(t, admin, "SELECT WHERE current_setting('synchronous_standby_names') = '"+name+"'")
		run(t, admin, "CHECKPOINT") // which the process that tells commits of the setting must answer
	}
	standby("absent")
	// cancelled runs a call that must wait for the standby, and cancels that wait.
	cancelled := func(call func() error) {
		t.Helper()
		ended := make(chan error, 1)
		go func() { ended <- call() }()
		for len(ended) == 0 {
			run(t, admin, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
		}
		testrig.Refused(t, <-ended, refusal.DatabaseUnavailable)
	}
	env, terms := storetest.MailFrom(t, "alice", "bob"), mail.Terms{Key: &store.SendKey{Key: envelope.Hash{1}}}
	send := func() error { _, _, err := storetest.Deliver(t.Context(), s, env, terms, noon); return err }
	cancelled(send)
	testrig.Equal(t, "mail that can be seen", len(idsAfter(t, s, "bob", 0)), 2)
	cancelled(send)
	cancelled(func() error { _, err := mail.Over(s).Sent(t.Context(), "alice", *terms.Key); return err })
	standby("")
	testrig.Equal(t, "a repeat", deliver(t, s, env), true)
}

func TestSweepsOnSeveralDaemonsShareTheWork(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	first, second, holder := open(t, dsn), open(t, dsn), pgrig.Connect(t, dsn)
	ttls := store.TTLs{"bob": time.Hour, "carol": time.Hour, "dana": time.Hour}
	for seat := range ttls {
		deliver(t, first, storetest.MailFrom(t, "alice", seat))
	}
	run(t, holder, "BEGIN; SELECT FROM saipost_seats WHERE name = 'bob' FOR UPDATE")
	var sweeps sync.WaitGroup
	var tallies [2]store.Tally
	var errs [2]error
	for i, s := range []store.Store{first, second} {
		sweeps.Go(func() { tallies[i], errs[i] = mail.Over(s).Expire(t.Context(), ttls, noon.Add(time.Hour)) })
	}
	until(t, pgrig.Connect(t, dsn), "SELECT FROM saipost_bodies HAVING count(*) = 1")
	run(t, holder, "COMMIT")
	sweeps.Wait()
	testrig.Must(t, errors.Join(errs[:]...))
	testrig.Equal(t, "expired", tallies[0].Count+tallies[1].Count, 3)
}

func TestAnAuditMendsCountsAndNamesWhatWasChangedByHand(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s, admin, env := open(t, dsn), pgrig.Connect(t, dsn), storetest.MailFrom(t, "alice", "bob")
	deliver(t, s, env)
	deliver(t, s, storetest.MailFrom(t, "alice", "bob"))
	run(t, admin, "UPDATE saipost_bodies SET container = 'junk'; DELETE FROM saipost_messages WHERE ordinal = 2")
	_, err := s.Body(t.Context(), env.ID())
	testrig.Refused(t, err, refusal.BundleInvalid)
	deliver(t, s, env)
	_, err = s.Body(t.Context(), env.ID())
	testrig.Must(t, err)
	audit, err := s.Check(t.Context(), false)
	testrig.Must(t, err)
	counts, err := s.Counts(t.Context(), "bob")
	testrig.Equal(t, "found", fmt.Sprint(len(audit.Problems), audit.Rebuilt, counts.Unread, err), "2 true 1 <nil>")
}

// A statement keeps the plan that it got when its tables were empty.
func TestAPlanForAnEmptyOfficeWalksNoInbox(t *testing.T) {
	const rows = 3000
	dsn := pgrig.Shared(t).Empty(t)
	s := open(t, dsn)
	err := s.(*pgStore).db.Use(t.Context(), func(ctx context.Context, conn *pgx.Conn) error {
		for i, name := range []string{"bob", store.Everyone} {
			run(t, conn, fmt.Sprintf("PREPARE at%d (text, int8) AS %s; EXECUTE at%[1]d ('%[3]s', 1)", i, inboxNamed(name).at("id", "$2"), name))
		}
		run(t, conn, fmt.Sprint(`INSERT INTO saipost_messages (n, ordinal, high_water, created, received_at, deadline, place, size, state, imported, id, thread, from_key, to_key, seat, sender, kind, topic, ttl, ref)
			SELECT i, i, 0, 0, 0, 0, 0, 0, 1, false, int8send(i), '', '', '', 'bob', '', '', '', '', '' FROM generate_series(1::int8, `, rows, ") i"))
		for i, name := range []string{"bob", store.Everyone} {
			var plans []struct {
				Plan struct {
					Blocks int `json:"Shared Hit Blocks"`
				}
			}
			testrig.Must(t, conn.QueryRow(ctx, fmt.Sprintf("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) EXECUTE at%d ('%s', %d)", i, name, rows)).Scan(&plans))
			if blocks := plans[0].Plan.Blocks; blocks == 0 || blocks > 15 {
				t.Errorf("one row of the inbox %q took %d blocks", name, blocks)
			}
		}
		return nil
	})
	testrig.Must(t, err)
}
