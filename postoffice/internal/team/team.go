// Package team holds the rules of lists, jobs and reservations. They are the same whichever store has the rows.
// As who may see a job depends on its row, they also decide who may ask.
//
// Start with [Rules.Take], in lease.go. rows.go says how a rule reads and writes, and spec/teams.md defines the rows.
//
// What must hold:
//   - A job is taken under one lease at a time, and only that lease can end it.
//   - A job ends in the same commit as the mail that says so.
//   - A job's message is unread until the job ends, which keeps it from expiring.
//   - A seat can take a list's job only while it has a share of the key that the job is sealed to.
//   - No two seats hold reservations that overlap, and one that is for a job ends in the commit that ends its lease.
package team

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Rules is safe for concurrent use. When a method that writes returns nil, what it wrote survives power loss,
// and calling it again with the same arguments does nothing twice.
type Rules struct{ store store.Transactions }

// Over returns the rules of the teams in s.
func Over(s store.Transactions) Rules { return Rules{store: s} }

// Call is who asks, and when.
type Call struct {
	Seat  string // empty for the operator
	Seats roster.Roster
	Now   time.Time // finer than a second, as a lease may be that short
	// Key is the office's, which signs lists and the mail that the office sends.
	Key func() (envelope.SigningKey, error)
}

func (c Call) isOperator() bool { return c.Seat == "" }

// second is Now as mail has it.
func (c Call) second() time.Time { return c.Now.Truncate(time.Second) }

// reachable reports whether new mail can be sealed to a seat.
func reachable(seat roster.Seat) bool {
	return seat.CheckActive() == nil && len(seat.Current().Sealing) > 0
}
