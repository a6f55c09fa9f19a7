package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	warnedKey = "warned"
	deadlock  = "40P01"
	outdated  = "40001"
)

// noteWarning hears the only sign that a commit's wait for its standby was cancelled: the commit itself still succeeds.
func noteWarning(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.SeverityUnlocalized == "WARNING" {
		conn.CustomData()[warnedKey] = true
	}
}

// Use lends a connection for a bounded time. Each statement, or each batch, is a transaction of its own.
// It is for reading, and for writes that may be lost.
func (db *DB) Use(ctx context.Context, use func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return refuse(err)
	}
	defer conn.Release()
	return db.failure(ctx, conn.Conn(), use(ctx, conn.Conn()))
}

// Read is Use for the queries that ask queues, in one round trip.
func (db *DB) Read(ctx context.Context, ask func(*pgx.Batch)) error {
	return db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		var b pgx.Batch
		ask(&b)
		return conn.SendBatch(ctx, &b).Close()
	})
}

// Scan is Use for a query that has no parameters, and exactly one row.
func (db *DB) Scan(ctx context.Context, query string, into ...any) error {
	return db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error { return conn.QueryRow(ctx, query).Scan(into...) })
}

// failure is refuse, for what was done on a connection of the pool.
func (db *DB) failure(ctx context.Context, conn *pgx.Conn, err error) error {
	if conn.IsClosed() && ctx.Err() == nil {
		db.pool.Reset() // the others went to the same server, and would each fail one more request
	}
	return refuse(err)
}

// Send runs the queries that ask queues, in one round trip.
type Send func(ask func(*pgx.Batch)) error

// Snapshot lets read make any number of round trips, which all see the database at one moment. Only each is bounded in time.
func (db *DB) Snapshot(ctx context.Context, read func(Send) error) error {
	acquiring, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := db.pool.Acquire(acquiring)
	if err != nil {
		return refuse(err)
	}
	defer conn.Release()
	var b pgx.Batch
	b.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	send := func(ask func(*pgx.Batch)) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		ask(&b)
		err := conn.SendBatch(ctx, &b).Close()
		b = pgx.Batch{}
		return db.failure(ctx, conn.Conn(), err)
	}
	if err := read(send); err != nil {
		return err // the pool drops a connection that is in a transaction
	}
	return send(func(b *pgx.Batch) { b.Queue("COMMIT") })
}

// Tx is a transaction that Write will commit. Statements that are queued go with the next round trip.
type Tx struct {
	pgx.Batch
	ctx  context.Context
	conn *pgx.Conn
	// Wrote says that the transaction changes or locks a row, which spares it the write of a barrier.
	Wrote bool
}

// Send runs what has been queued, with the callbacks of each statement.
func (tx *Tx) Send() error {
	batch := tx.Batch
	tx.Batch = pgx.Batch{}
	return tx.conn.SendBatch(tx.ctx, &batch).Close()
}

// Write commits what write queues, unless it fails. A nil error means that this, and all that write
// saw, is on the synchronous standbys. write runs again if PostgreSQL ends it to break a deadlock, or as a serialization failure.
//
// A row can be seen before it is replicated, if its own commit's wait was cancelled. A commit
// waits for all that was logged before it, but only if it logged something itself, so each does.
func (db *DB) Write(ctx context.Context, write func(*Tx) error) error {
	return db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error { return writeOn(ctx, conn, write) })
}

func writeOn(ctx context.Context, conn *pgx.Conn, write func(*Tx) error) error {
	for {
		err := commit(&Tx{ctx: ctx, conn: conn}, write)
		if err != nil && conn.PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, "ROLLBACK") // if this fails, the pool drops the connection
		}
		if server := new(pgconn.PgError); !errors.As(err, &server) || server.Code != deadlock && server.Code != outdated {
			return err
		}
	}
}

// writeAlone is Write, but a move makes it on the connection that holds its lock. So it fails if that has been lost.
func (db *DB) writeAlone(ctx context.Context, write func(*Tx) error) error {
	if db.alone == nil {
		return db.Write(ctx, write)
	}
	if err := ctx.Err(); err != nil {
		return refuse(err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience) // to cancel it would close the connection
	defer cancel()
	err := writeOn(ctx, db.alone, write)
	if err != nil && db.alone.IsClosed() {
		return refusal.DatabaseUnavailable.New("the move has lost the connection that kept daemons out of the database").WithHint("Run the same `saipost migrate` again.")
	}
	return refuse(err)
}

func commit(tx *Tx, write func(*Tx) error) error {
	tx.Queue("BEGIN")
	demandDurability(&tx.Batch, tx.conn)
	if err := write(tx); err != nil {
		return err
	}
	if !tx.Wrote {
		tx.Queue("INSERT INTO saipost_barrier DEFAULT VALUES")
		tx.Queue("DELETE FROM saipost_barrier")
	}
	tx.Queue("COMMIT")
	warned := tx.conn.PgConn().CustomData()
	delete(warned, warnedKey)
	if err := tx.Send(); err != nil {
		return err
	}
	if warned[warnedKey] != nil {
		return refusal.DatabaseUnavailable.New("the database committed with a warning, as when it stops waiting for its standby")
	}
	return nil
}

// Exec is Write for one statement.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) error {
	return db.Write(ctx, func(tx *Tx) error {
		tx.Queue(statement, args...)
		return nil
	})
}

// Barrier returns nil once all that could be read before the call is on the synchronous standbys.
func (db *DB) Barrier(ctx context.Context) error {
	return db.Write(ctx, func(*Tx) error { return nil })
}
