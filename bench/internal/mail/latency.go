package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/postoffice"
)

const (
	loneDeliveries = 1000
	waiters        = 1000
	wakings        = 300
	// settle lets woken waiters ask again before the next delivery.
	settle = 10 * time.Millisecond

	milliseconds = "ms"
)

// Latency measures a lone delivery, and how soon a waiter has it.
func Latency(ctx context.Context, r *rig.Run) error {
	w := newWorld(inboxes)
	letters, err := w.seal(r.Scaled(warmUp)+r.Scaled(loneDeliveries), "")
	if err != nil {
		return err
	}
	first, lone, signed := letters[:r.Scaled(warmUp)], letters[r.Scaled(warmUp):], w.signatures(letters[0])[0]
	alone := measure.Side{Name: "a lone delivery", Unit: milliseconds, Trial: func() (float64, error) {
		return w.inNewOffice(ctx, r, first, func(o *office) (float64, error) { return o.deliverAlone(ctx, lone) })
	}}
	took, err := measure.InTurn(r.Rounds, alone, measure.Side{Name: "3 bare appends and syncs, and 1 verification", Unit: milliseconds, Trial: func() (float64, error) {
		appending, err := appendAndSync(r.Dir, lone)
		verifying, errVerify := measure.Latency(len(lone), func(int) error { return signed.verify() })
		return 3*appending + verifying, errors.Join(err, errVerify)
	}})
	if err != nil {
		return err
	}
	r.Report(measure.Ratio("One delivery at a time", took[0], took[1], measure.Target{AtMost: 1}))
	for _, seats := range []int{r.Scaled(waiters), inboxes} {
		if err := newWorld(seats).measureWaking(ctx, r, alone); err != nil {
			return err
		}
	}
	return nil
}

func (w world) measureWaking(ctx context.Context, r *rig.Run, alone measure.Side) (err error) {
	o, err := w.newOffice(ctx, r, "waited-on")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, o.finish(ctx)) }()
	waiting, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	count := r.Scaled(waiters)
	woken := make(chan waking, count)
	for i := range count {
		running.Go(func() { o.keepWaiting(waiting, w.readers[i%len(w.readers)].name, woken) })
		if first := <-woken; first.err != nil {
			return first.err
		}
	}
	each := count / len(w.readers)
	took, err := measure.InTurn(r.Rounds, measure.Side{Name: "Saipost", Unit: milliseconds, Trial: func() (float64, error) {
		letters, err := w.seal(r.Scaled(wakings), "")
		if err != nil {
			return 0, err
		}
		return o.wake(ctx, letters, each, woken)
	}}, alone)
	if err == nil {
		r.Report(measure.Ratio(fmt.Sprintf("From acknowledgement to wake, p99, %d waiters, %d to a seat", count, each), took[0], took[1], measure.Target{AtMost: 1}))
	}
	return err
}

type waking struct {
	at  time.Time
	err error
}

// keepWaiting reports once when it has logged in, and then each time that the Go client hands it mail.
func (o *office) keepWaiting(ctx context.Context, seat string, woken chan<- waking) {
	c, err := o.Client(seat)
	if err != nil {
		woken <- waking{err: err}
		return
	}
	defer c.Close()
	page, err := c.Scan(ctx, postoffice.Query{})
	for woken <- (waking{err: err}); err == nil; {
		if page, err = c.Wait(ctx, postoffice.Query{Cursor: page.Cursor}, -1); ctx.Err() != nil {
			return
		}
		woken <- waking{time.Now(), err}
	}
}

// wake delivers one letter at a time, and returns the 99th percentile of the milliseconds from its answer to each waiter's.
func (o *office) wake(ctx context.Context, letters [][]byte, waitersEach int, woken <-chan waking) (float64, error) {
	l, err := o.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer l.hangUp()
	var delays []float64
	for i := range letters {
		time.Sleep(settle)
		if err := l.post(oneAtATime.path, letters[i:i+1]); err != nil {
			return 0, err
		}
		acknowledged := time.Now()
		o.accepted++
		for range waitersEach {
			select {
			case w := <-woken:
				if delays = append(delays, measure.Milliseconds(w.at.Sub(acknowledged))); w.err != nil {
					return 0, w.err
				}
			case <-ctx.Done():
				return 0, ctx.Err()
			case <-time.After(time.Minute):
				return 0, errors.New("a waiter was not woken")
			}
		}
	}
	slices.Sort(delays)
	return delays[(len(delays)-1)*99/100], nil
}
