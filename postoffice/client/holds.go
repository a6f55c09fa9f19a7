package client

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// renewHoldsEvery lets two renewals fail before a hold ends.
const renewHoldsEvery = op.HoldSpan * 3 / 10

// keepHolds renews holds until stop is called or ctx ends. Once stop has returned, no renewal is under way.
func (c *Client) keepHolds(ctx context.Context, holds op.Holds) (stop func()) {
	stopped := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-time.After(renewHoldsEvery):
			case <-stopped:
				return
			case <-ctx.Done():
				return
			}
			c.tryHolds(ctx, holds)
			c.link.LetGo()
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		renewing.Wait()
	})
}

// tryHolds renews holds, or with none lets go. If that fails they end by themselves, which loses nothing.
func (c *Client) tryHolds(ctx context.Context, holds op.Holds) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewHoldsEvery)
	defer cancel()
	err := c.reach(ctx, func(s session) error {
		_, err := ask(ctx, s, op.SetHolds, holds)
		return err
	})
	if err != nil {
		c.log.Debug("could not set the holds on mail", "code", refusal.From(err).Code)
	}
}

// OpenNext opens the first unread message that can be opened, in the order of Wait, and reports
// false if there is none. Each that cannot is passed to skipped, and stays unread.
//
// Of several readers under one seat, only one is given a message, for as long as its use takes. If use fails,
// the next reader is given it. If the process dies, that is so after at most 10 seconds.
// A reader with another Home takes one that is suspended for that long to have died.
// The answers of an [Asking] are left to its conversation.
func (c *Client) OpenNext(
	ctx context.Context, use func(Opened) error, skipped func(postoffice.Item, error),
) (bool, error) {
	if _, err := c.identity("open mail"); err != nil {
		return false, err
	}
	for next := (op.Next{Reader: rand.Text()}); ; {
		page, err := call(ctx, c, op.HoldNext, next)
		if err != nil || len(page.Items) == 0 {
			return false, err
		}
		err = c.openHeld(ctx, next.Reader, page.Items[0], use)
		switch {
		case errors.Is(err, errAnothers):
		case err == nil || !unreadable(err):
			return err == nil, err
		default:
			skipped(page.Items[0], err)
		}
		next.Cursor = page.Cursor
	}
}

// openHeld lets go only of mail that stays unread. The office drops a hold on any other by itself.
func (c *Client) openHeld(ctx context.Context, reader string, item postoffice.Item, use func(Opened) error) error {
	stop := c.keepHolds(ctx, op.Holds{Reader: reader, Holds: []op.Hold{{ID: item.ID}}})
	defer stop()
	err := c.openAlone(ctx, item, use)
	if err != nil {
		stop()
		c.tryHolds(ctx, op.Holds{Reader: reader})
	}
	return err
}

// errAnothers says that another reader has a message, or has had it.
var errAnothers = errors.New("another reader has the message")

// openAlone guards against a hold that ran out while its reader was suspended, whether that is this one or another.
func (c *Client) openAlone(ctx context.Context, item postoffice.Item, use func(Opened) error) error {
	end, free := c.home.BeginReading(item.ID)
	defer end()
	if !free {
		return errAnothers
	}
	opened, err := c.Fetch(ctx, item.ID.Hex())
	switch {
	case err != nil:
		return err
	case opened.State != postoffice.Unread:
		return errAnothers
	}
	return c.useThenMark(ctx, opened, use)
}
