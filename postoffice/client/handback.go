package client

import (
	"context"
	"time"

	"github.com/saipost/saipost/postoffice/internal/op"
)

// ReturnJob frees a job on which no work was begun. It keeps its place in its queue.
// It does nothing if the lease has ended, and so is safe to repeat.
func (c *Client) ReturnJob(ctx context.Context, taken *TakenJob) error {
	_, err := call(ctx, c, op.ReleaseJob, op.Handback{Attempt: taken.attempt})
	return err
}

// AbandonJob is ReturnJob for work that was begun. It counts as a lease that ran out.
func (c *Client) AbandonJob(ctx context.Context, taken *TakenJob) error {
	_, err := call(ctx, c, op.ReleaseJob, op.Handback{Attempt: taken.attempt, Begun: true})
	return err
}

// undoTake frees the job that a take which failed may have been given.
func (c *Client) undoTake(ctx context.Context, attempt string) {
	const patience = time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_ = c.ReturnJob(ctx, &TakenJob{attempt: attempt}) // or else the lease runs out
}
