package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const (
	// rosterNews is the name under which the count of statements is told. No seat has it.
	rosterNews = "*"
	// workerNews is the same for the count of times that workers were woken.
	workerNews = "+"
	// channel differs for each schema of a database.
	channel = "'saipost_' || 'saipost_seats'::regclass::oid"
	// catchUpEvery bounds how late a waiter is if a daemon dies between its commit and its notice. It also finds a
	// dead connection.
	catchUpEvery = 2 * time.Second
	// sizesPerNotice keeps a notice under PostgreSQL's 8,000 bytes.
	sizesPerNotice = 64
	// tellEvery makes a busy daemon tell of several commits at once. A quiet one tells without delay.
	tellEvery      = 25 * time.Millisecond
	reconnectAfter = 250 * time.Millisecond
)

// news is how large each inbox is known to be. Sizes, unlike events, can be heard twice, late or by asking.
type news struct {
	mu     sync.Mutex
	known  map[string]int64
	untold map[string]int64
	wake   chan struct{}
}

// learn wakes those who wait for an inbox that has grown.
func (s *pgStore) learn(sizes map[string]int64) {
	s.announce(sizes, func(size, known int64) bool { return size > known })
}

func (s *pgStore) announce(sizes map[string]int64, isNews func(size, known int64) bool) {
	s.news.mu.Lock()
	defer s.news.mu.Unlock()
	for name, size := range sizes {
		if !isNews(size, s.news.known[name]) {
			continue
		}
		s.news.known[name] = size
		switch name {
		case rosterNews:
			s.AnnounceAll() // a waiter's key may have been revoked
		case workerNews:
			s.Announce(roster.JobsInbox)
		default:
			s.Announce(name, store.Everyone)
		}
	}
}

// spread makes a commit of this daemon's known to all. NOTIFY is no part of that commit, as the transactions
// that notify take turns.
func (s *pgStore) spread(sizes map[string]int64) {
	s.learn(sizes)
	s.news.mu.Lock()
	defer s.news.mu.Unlock()
	for name, size := range sizes {
		s.news.untold[name] = max(size, s.news.untold[name])
	}
	select {
	case s.news.wake <- struct{}{}:
	default:
	}
}

func (s *pgStore) tell(running context.Context) {
	for {
		select {
		case <-running.Done():
			return
		case <-s.news.wake:
		}
		s.news.mu.Lock()
		untold := s.news.untold
		s.news.untold = map[string]int64{}
		s.news.mu.Unlock()
		if len(untold) == 0 {
			continue
		}
		_ = s.db.Read(running, func(b *pgx.Batch) { // the others catch up by asking
			b.Queue(hasty)
			for names := range slices.Chunk(slices.Collect(maps.Keys(untold)), sizesPerNotice) {
				b.Queue("SELECT pg_notify("+channel+", $1)", strings.Join(column(names, func(name string) string { return fmt.Sprint(name, "=", untold[name]) }), " "))
			}
		})
		time.Sleep(tellEvery)
	}
}

// listen returns a connection that hears of all that commits from now on, and wakes every waiter for what came before.
func (s *pgStore) listen(ctx context.Context) (*pgx.Conn, error) {
	conn, err := s.db.Dedicated(ctx)
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, 5*catchUpEvery)
	defer cancel()
	var name string
	if err = conn.QueryRow(asking, "SELECT "+channel).Scan(&name); err == nil {
		_, err = conn.Exec(asking, "LISTEN "+name)
	}
	sizes, errSizes := sizesOf(ctx, conn)
	if err = errors.Join(err, errSizes); err != nil {
		return nil, refusal.DatabaseUnavailable.New("cannot listen to the database: %v", errors.Join(err, conn.Close(asking)))
	}
	s.news.mu.Lock()
	defer s.news.mu.Unlock()
	s.news.known = sizes // after a failover they may be smaller
	s.AnnounceAll()
	return conn, nil
}

func sizesOf(ctx context.Context, conn *pgx.Conn) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*catchUpEvery)
	defer cancel()
	var b pgx.Batch
	var name string
	var size int64
	sizes := map[string]int64{}
	query := b.Queue(`SELECT name, size FROM saipost_seats
		UNION ALL SELECT $1, coalesce(max(n), 0) FROM saipost_statements
		UNION ALL SELECT $2, count FROM saipost_counters WHERE name = 'wakes'`, rosterNews, workerNews)
	each(query, func() { sizes[name] = size }, &name, &size)
	return sizes, conn.SendBatch(ctx, &b).Close()
}

// hear follows the other daemons until running ends.
func (s *pgStore) hear(running context.Context, conn *pgx.Conn) {
	for {
		err := s.follow(running, conn)
		closing, cancel := context.WithTimeout(context.WithoutCancel(running), time.Second)
		_ = conn.Close(closing) // it is of no more use
		cancel()
		if running.Err() != nil {
			return
		}
		s.log.Warn("lost the connection that listens to the database", "error", err)
		for conn = nil; conn == nil; conn, _ = s.listen(running) { // each request reports the fault meanwhile
			select {
			case <-running.Done():
				return
			case <-time.After(reconnectAfter):
			}
		}
	}
}

func (s *pgStore) follow(running context.Context, conn *pgx.Conn) error {
	for {
		if err := s.hearNotices(running, conn); !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		sizes, err := sizesOf(running, conn)
		if err != nil {
			return err
		}
		// What was just read replaces a size that is too large, such as that of a commit which a failover has lost.
		s.announce(sizes, func(size, known int64) bool { return size != known })
	}
}

// hearNotices ends when it is time to catch up.
func (s *pgStore) hearNotices(running context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(running, catchUpEvery)
	defer cancel()
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		sizes := map[string]int64{}
		for told := range strings.FieldsSeq(notice.Payload) {
			name, size, _ := strings.Cut(told, "=")
			sizes[name], _ = strconv.ParseInt(size, 10, 64) // what is no number wakes nobody
		}
		s.learn(sizes)
	}
}
