// Package office holds the rules of a post office: what is accepted, who may
// see and do what, and when mail is due. Every front end comes through here.
package office

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/team"
	"github.com/saipost/saipost/promotion/ledger"
)

// Config is all that an office needs from the world.
type Config struct {
	Store  store.Store
	Ledger *ledger.Ledger
	// Damaged is where a repair sets things aside.
	Damaged repair.Folder
	// OldCopies, if set, returns the folders in which a move has left a copy of the office.
	OldCopies func() []string
	// Challenges is set if other daemons serve the same store. Any of them then takes the answer to a challenge, once.
	Challenges store.Challenges
	// Key is asked for only to sign and to log callers in, never to deliver.
	Key func() (envelope.SigningKey, error)
	// Policy is asked on each use, so that an edit counts at once, with or without a daemon.
	// A mistake in the settings is no error, but a part of the policy.
	Policy func() (Policy, error)
	// Space measures the disk. With none, no floor of free space is kept.
	Space func() (disk.Space, error)
	// LogRecall appends a line to the audit stream, if the policy asks for one.
	LogRecall func(line []byte) error
	// IsPolling, if set, reports whether a seat waits without a request, as it does where no daemon runs.
	IsPolling func(seat string) bool
	Clock     func() time.Time
	Log       *slog.Logger
	DaemonPID int    // zero unless a daemon serves the office
	Database  string // the name of the one that holds the office, if any does
}

// Close closes the ledger and the store.
func (c Config) Close() error { return errors.Join(c.Ledger.Close(), c.Store.Close()) }

// Office is safe for concurrent use.
type Office struct {
	config Config
	store  store.Store
	mail   mail.Rules
	team   team.Rules
	logins logins
	intake intake
	upkeep upkeep

	sightings sightings
	waiters   waiters
	waking    sync.Mutex // so that each wake is counted

	repairing sync.Mutex
	scheduled atomic.Int64 // the period that the daemon was started with, if any

	mu     sync.Mutex
	roster roster.Roster
}

// New returns the office that lives in config.Store.
func New(config Config) *Office {
	return &Office{
		config: config,
		store:  config.Store,
		mail:   mail.Over(config.Store),
		team:   team.Over(config.Store),
		logins: logins{challengeKey: envelope.NewSecret(), used: map[uint64]time.Time{}},
		upkeep: upkeep{spent: map[string]store.Meter{}},
	}
}

func (o *Office) now() time.Time { return o.instant().Truncate(time.Second) }

// instant is now, as finely as a lease is timed.
func (o *Office) instant() time.Time { return o.config.Clock().UTC().Truncate(time.Millisecond) }

// seats returns the roster as the store has it now.
func (o *Office) seats(ctx context.Context) (roster.Roster, error) {
	known := o.knownSeats()
	statements, err := o.store.Statements(ctx, known.Count())
	if err != nil || len(statements) == 0 {
		return known, err
	}
	next, err := known.With(statements)
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil && next.Count() > o.roster.Count() {
		o.roster = next
	}
	return next, err
}

// knownSeats returns the roster as it was last read, which asks nothing of the store.
func (o *Office) knownSeats() roster.Roster {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.roster
}

// Found writes the first statement, unless there is one.
func (o *Office) Found(ctx context.Context) error {
	key, err := o.config.Key()
	if err != nil {
		return err
	}
	first, err := roster.Found(key, o.now())
	if err != nil {
		return err
	}
	if err := o.store.AppendStatement(ctx, 0, first); !errors.Is(err, store.ErrStale) {
		return err
	}
	return nil
}

// PublicKey returns the office's key, whose id names the office.
func (o *Office) PublicKey(ctx context.Context) (envelope.VerifyingKey, error) {
	seats, err := o.seats(ctx)
	return seats.OfficeKey(), err
}

// key returns the office's key, if it is the one that the roster names.
func (o *Office) key(seats roster.Roster) (envelope.SigningKey, error) {
	key, err := o.config.Key()
	if err == nil && key.Public() != seats.OfficeKey() {
		err = refusal.OfficeKeyMissing.New("the office key here is not the one that founded this office")
	}
	return key, err
}

// Caller is who asks. The zero value is nobody, and may do nothing.
type Caller struct {
	seat     string
	operator bool
	key      envelope.Hash // that it logged in with
}

// Operator is the caller that the daemon's own chores run as. Requests get theirs from Authenticate.
func Operator() Caller { return Caller{operator: true} }

func (c Caller) owns(seat string) bool { return c.operator || c.seat != "" && c.seat == seat }

func (c Caller) mustBeOperator(doing string) error {
	if !c.operator {
		return refusal.Forbidden.New("only the operator may %s", doing)
	}
	return nil
}

// ownSeat resolves a typed name that the caller must own.
func (o *Office) ownSeat(ctx context.Context, c Caller, name string) (string, error) {
	seat, err := o.Seat(ctx, name)
	if err != nil {
		return "", err
	}
	if !c.owns(seat.Name) {
		return "", c.mustBeOperator(fmt.Sprintf("act for %s, besides %[1]s itself", seat.Name))
	}
	return seat.Name, nil
}

// ownSeats lists the seats that the caller owns.
func (o *Office) ownSeats(ctx context.Context, c Caller) ([]roster.Seat, error) {
	seats, err := o.Seats(ctx)
	return slices.DeleteFunc(slices.Clone(seats), func(seat roster.Seat) bool { return !c.owns(seat.Name) }), err
}

// Told returns a refusal as the caller is given it.
func (c Caller) Told(refused *refusal.Error) *refusal.Error {
	if c.seat == "" {
		return refused
	}
	return refused.ForSeat()
}
