// Package postgres is an office's connection to PostgreSQL: transactions that
// are acknowledged only once they are as durable as the server can make them,
// errors as refusals that never hold a password, and the schema.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	connectTimeout = 5 * time.Second
	// patience bounds each read or write, as a commit waits without end for a standby that is gone.
	patience = 20 * time.Second
	// connections is the size of the pool, unless the DSN has pool_max_conns.
	connections = 16
	// A write to the ledger holds one while it reads the roster on another.
	fewestConnections = 4
)

// Use says what a connection is for.
type Use int

// Daemons share a database with each other, and a move has it to itself.
const (
	Serving Use = iota
	Moving
)

// DB is safe for concurrent use.
type DB struct {
	pool  *pgxpool.Pool
	alone *pgx.Conn // holds the lock of a move
	name  string
}

// Open connects, and brings the schema up to date.
// It refuses a server or a pooler that cannot make commits durable, before it has changed anything.
func Open(ctx context.Context, dsn string, use Use) (*DB, error) {
	config, err := parse(dsn)
	if err != nil {
		return nil, err
	}
	db := &DB{name: config.ConnConfig.Database}
	err = db.connect(ctx, config, use)
	if err != nil {
		db.Close()
		return nil, refuse(err)
	}
	return db, nil
}

// connect prepares the database on a connection outside the pool, which a move keeps for its lock.
func (db *DB) connect(ctx context.Context, config *pgxpool.Config, use Use) error {
	session := takeSettings(config.ConnConfig)
	first, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer func() {
		if db.alone == nil {
			_ = first.Close(ctx) // it holds nothing
		}
	}()
	if err := checkOwnSession(ctx, first); err != nil {
		return err
	}
	if err := session.configure(ctx, first); err != nil {
		return err
	}
	if use == Moving {
		if err := excludeDaemons(ctx, first); err != nil {
			return err
		}
		db.alone = first
	}
	if err := upgrade(ctx, first); err != nil {
		return err
	}

	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		err := session.configure(ctx, conn)
		if err != nil || use == Moving {
			return err
		}
		return joinDaemons(ctx, conn)
	}
	db.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return err
	}
	return db.pool.Ping(ctx)
}

// parse repeats none of pgx's words, which may quote the password.
func parse(dsn string) (*pgxpool.Config, error) {
	dsn = strings.TrimSpace(dsn)
	config, err := pgxpool.ParseConfig(dsn)
	if err != nil || dsn == "" {
		return nil, refusal.BadDatabase.New("the DSN cannot be read, or names a file that cannot")
	}
	// With a stray / or @ in a password, a URL still parses, and the password is taken for a host or a database.
	if u, err := url.Parse(dsn); strings.Contains(dsn, "://") && (err != nil && strings.Count(dsn, "@") > 1 || err == nil && strings.Contains(u.EscapedPath()+u.Fragment, "@")) {
		return nil, refusal.BadDatabase.New("the DSN has an @ after its host, so its password may hold a character that a URL must encode")
	}
	conn := config.ConnConfig
	// The server would repeat it, as the name of a role or a database that does not exist.
	if strings.Contains(strings.ToLower(conn.User+conn.Database+conn.Host+fmt.Sprint(conn.RuntimeParams)), "password=") {
		return nil, refusal.BadDatabase.New("the DSN's password has run into another of its values").WithHint("Put a space between key=value pairs, not a comma or a semicolon.")
	}
	if !strings.Contains(dsn, "pool_max_conns") {
		config.MaxConns = connections
	} else if config.MaxConns < fewestConnections {
		return nil, refusal.BadDatabase.New("pool_max_conns is under %d", fewestConnections).WithHint("Raise it, or leave it out.")
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	if conn.ValidateConnect == nil { // so that of several hosts the primary is found, also after a failover
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	config.PingTimeout, conn.OnNotice = connectTimeout, noteWarning
	return config, nil
}

// Name is the database's, for showing to people.
func (db *DB) Name() string { return db.name }

// Close waits for work in progress.
func (db *DB) Close() {
	if db.pool != nil {
		db.pool.Close()
	}
	if db.alone != nil {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		// The lock ends with the session in any case, but a daemon may ask for it before the server has seen that end.
		_, _ = db.alone.Exec(ctx, "SELECT pg_advisory_unlock("+daemonsLock+")")
		_ = db.alone.Close(ctx)
	}
}

// Dedicated returns a connection outside the pool, for listening. The caller closes it.
func (db *DB) Dedicated(ctx context.Context) (*pgx.Conn, error) {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return nil, refuse(err)
	}
	return conn.Hijack(), nil
}

// The SQLSTATEs that have a meaning of their own here.
const (
	lockTimedOut       = "55P03"
	diskFull           = "53100"
	unknownStatement   = "26000"
	duplicateStatement = "42P05"
)

var errLockTimedOut = refusal.DatabaseUnavailable.New("the database cannot serve now: another transaction holds a lock (SQLSTATE %s)", lockTimedOut)

// LockTimedOut reports whether a transaction was rolled back because it had waited for as long as lock_timeout allows.
func LockTimedOut(err error) bool { return errors.Is(err, errLockTimedOut) }

// refuse names a failure of the database. A refusal, or a caller's own error, passes through.
func refuse(err error) error {
	var server *pgconn.PgError
	var own *refusal.Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &own):
		return own
	case errors.As(err, new(Own)):
		return err
	case !errors.As(err, &server):
		return refusal.DatabaseUnavailable.New("the database cannot be reached: %s", strings.Join(strings.Fields(err.Error()), " "))
	case server.Code == lockTimedOut:
		return errLockTimedOut
	case server.Code == unknownStatement || server.Code == duplicateStatement: // it was prepared in another session
		return errSharedSession
	case server.Code == diskFull:
		return refusal.DiskFull.New("the database's disk is full").WithHint("Give PostgreSQL more space, and try again.")
	}
	// Detail is left out, as it may quote a row.
	for _, passing := range []string{"08", "25", "40", "53", "55", "57", "58"} {
		if strings.HasPrefix(server.Code, passing) {
			return refusal.DatabaseUnavailable.New("the database cannot serve now: %s (SQLSTATE %s)", server.Message, server.Code)
		}
	}
	return refusal.DatabaseRefused.New("the database says: %s (SQLSTATE %s)", server.Message, server.Code)
}

// Own marks an error of the caller's that is no refusal, so that it is not taken for the database's.
type Own struct{ Err error }

func (o Own) Error() string { return o.Err.Error() }
func (o Own) Unwrap() error { return o.Err }
