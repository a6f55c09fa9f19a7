package client

import (
	"context"
	"time"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Reserve tells other seats that this one is working on some paths, for span from now; zero asks for an hour.
// If another holds any part of one, nothing is reserved and the refusal is RESERVED.
// Calling it again extends the reservations, and never shortens one.
//
// One that is made while the seat has taken a job also ends when that job's lease does.
func (c *Client) Reserve(
	ctx context.Context, r postoffice.Reserving, span time.Duration,
) ([]postoffice.Reservation, error) {
	granted, err := call(ctx, c, op.Reserve, op.Reserving{Reserving: r, ForMillis: millis(span)})
	return granted.Items, err
}

// Release ends reservations of the seat's, or for the operator anyone's. It is no mistake if there are none.
func (c *Client) Release(ctx context.Context, r postoffice.Releasing) (postoffice.Released, error) {
	return call(ctx, c, op.Release, r)
}

// Reservations lists those that overlap one of the paths, whoever holds them.
// With no path it lists the seat's own in every project, or for the operator all that there are.
func (c *Client) Reservations(ctx context.Context, q postoffice.PathQuery) ([]postoffice.Reservation, error) {
	found, err := call(ctx, c, op.FindReservations, q)
	return found.Items, err
}

// Conflicts returns, for each of the paths that others hold any part of, the reservation of theirs that lasts longest.
func (c *Client) Conflicts(ctx context.Context, q postoffice.PathQuery) ([]postoffice.Conflict, error) {
	found, err := call(ctx, c, op.FindConflicts, q)
	return found.Items, err
}
