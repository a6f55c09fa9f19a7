package mail

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

const (
	sealedAtOnce = 50_000
	// perScaleTrial is long enough to pay for writing the index, and leaves the small store small.
	perScaleTrial = 25_000
	readsPerTrial = 300
	// tail is the mail since the last clean stop, which a restart has to replay.
	tail = 4000
)

// scale is a large office and a small one.
type scale struct {
	world
	run          *rig.Run
	large, small *office
	smallMail    [][]byte
}

// Scale compares a large office with a small one.
func Scale(ctx context.Context, r *rig.Run) (err error) {
	s := &scale{world: newWorld(inboxes), run: r}
	if s.large, err = s.newOffice(ctx, r, "large"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.large.finish(ctx)) }()
	if s.small, err = s.newOffice(ctx, r, "small"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.small.finish(ctx)) }()
	if err := s.fill(ctx); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{s.disk, s.reading, s.delivering, s.restarting, s.withoutDaemon, s.sweeping} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *scale) fill(ctx context.Context) (err error) {
	for s.large.accepted < s.run.Large {
		s.run.Progress(fmt.Sprintf("%d of %d messages stored", s.large.accepted, s.run.Large))
		letters, err := s.seal(min(sealedAtOnce, s.run.Large-s.large.accepted), "")
		if err == nil {
			_, err = s.large.deliver(ctx, letters, inBatches)
		}
		if err != nil {
			return err
		}
	}
	if s.smallMail, err = s.seal(s.run.Small, ""); err == nil {
		_, err = s.small.deliver(ctx, s.smallMail, inBatches)
	}
	return err
}

func (s *scale) at(work string) string { return fmt.Sprintf("%s, at %d stored", work, s.run.Large) }

// compare reports the cost of a trial in the large office against that in the small one.
func (s *scale) compare(work, unit string, atMost float64, trial func(*office) (float64, error)) error {
	cost, err := measure.InTurn(s.run.Rounds,
		measure.Side{Name: "large", Unit: unit, Trial: func() (float64, error) { return trial(s.large) }},
		measure.Side{Name: fmt.Sprint("at ", s.run.Small), Unit: unit, Trial: func() (float64, error) { return trial(s.small) }})
	if err == nil {
		s.run.Report(measure.Ratio(s.at(work), cost[0], cost[1], measure.Target{AtMost: atMost}))
	}
	return err
}

// delivering gives the small side a new office for each trial, as a trial more than doubles it.
func (s *scale) delivering(ctx context.Context) error {
	memory := measure.Series{Name: "the peak of a trial", Unit: "MB"}
	for _, how := range []load{oneARequest, inBatches} {
		err := s.compare(fmt.Sprintf("Delivery, %d in flight", how.inFlight()), "µs each", 1.25, func(o *office) (float64, error) {
			letters, err := s.seal(s.run.Scaled(perScaleTrial), "")
			if err != nil {
				return 0, err
			}
			deliver := func(o *office) (float64, error) {
				rate, err := o.deliver(ctx, letters, how)
				return 1e6 / rate, err
			}
			if o == s.small {
				return s.inNewOffice(ctx, s.run, s.smallMail, deliver)
			}
			peak := o.Daemon.WatchMemory()
			cost, err := deliver(o)
			megabytes, errMemory := peak()
			memory.Values = append(memory.Values, megabytes)
			return cost, errors.Join(err, errMemory)
		})
		if err != nil {
			return err
		}
	}
	s.run.Report(measure.Alone(s.at("The daemon's anonymous memory under that load"), memory, measure.Target{AtMost: 150}))
	return nil
}

// inbox is a reader, and places all over its mail.
type inbox struct {
	*client.Client
	cursors, ids []string
}

func (o *office) survey(ctx context.Context, reader seat, rows int) (x inbox, err error) {
	if x.Client, err = o.Client(reader.name); err != nil {
		return x, err
	}
	for page := (postoffice.Page{More: true}); page.More; {
		from := page.Cursor
		if page, err = x.Scan(ctx, postoffice.Query{Cursor: from, Limit: rows}); err != nil {
			return x, err
		}
		if len(page.Items) == rows {
			x.cursors = append(x.cursors, from)
		}
		for _, item := range page.Items {
			x.ids = append(x.ids, item.ID.Hex())
		}
	}
	rand.Shuffle(len(x.ids), func(i, j int) { x.ids[i], x.ids[j] = x.ids[j], x.ids[i] })
	return x, nil
}

// reading scans from random places, and opens random unread mail.
func (s *scale) reading(ctx context.Context) error {
	rows, count := min(100, s.run.Small/inboxes), s.run.Scaled(readsPerTrial)
	boxes := map[*office][]inbox{}
	for _, o := range []*office{s.large, s.small} {
		for _, reader := range s.readers {
			x, err := o.survey(ctx, reader, rows)
			if err != nil {
				return err
			}
			defer x.Close()
			boxes[o] = append(boxes[o], x)
		}
	}
	err := s.compare(fmt.Sprintf("A scan of %d rows", rows), milliseconds, 1.25, func(o *office) (float64, error) {
		return measure.Latency(count, func(i int) error {
			x := boxes[o][i%inboxes]
			page, err := x.Scan(ctx, postoffice.Query{Cursor: x.cursors[rand.IntN(len(x.cursors))], Limit: rows})
			if err == nil && len(page.Items) != rows {
				err = fmt.Errorf("a scan gave %d rows", len(page.Items))
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return s.compare("An open", milliseconds, 1.25, func(o *office) (float64, error) {
		return measure.Latency(count, func(i int) error {
			x := &boxes[o][i%inboxes]
			id := x.ids[0]
			x.ids = x.ids[1:]
			return x.Open(ctx, id, func(opened client.Opened) error {
				if len(opened.Payload) != payloadSize || !opened.OpenedAt.IsZero() {
					return errors.New("it is not the unread message that was asked for")
				}
				return nil
			})
		})
	})
}

// restarting times a new daemon up to its first scan.
func (s *scale) restarting(ctx context.Context) error {
	letters, err := s.seal(s.run.Scaled(tail), "")
	if err != nil {
		return err
	}
	for _, o := range []*office{s.large, s.small} {
		if err := errors.Join(o.Stop(os.Interrupt), o.Serve(ctx)); err != nil {
			return err
		}
		if _, err := o.deliver(ctx, letters, inBatches); err != nil {
			return err
		}
	}
	return s.compare("Restart after `kill -9`", milliseconds, 2, func(o *office) (float64, error) {
		if err := o.Stop(os.Kill); err != nil {
			return 0, err
		}
		return measure.Latency(1, func(int) error {
			if err := o.Serve(ctx); err != nil {
				return err
			}
			_, err := o.operator.Scan(ctx, postoffice.Query{To: s.readers[0].name})
			return err
		})
	})
}

func (s *scale) withoutDaemon(ctx context.Context) error {
	err := errors.Join(s.large.Stop(os.Interrupt), s.small.Stop(os.Interrupt))
	if err == nil {
		err = s.compare("`scan` without a daemon", milliseconds, 2, func(o *office) (float64, error) { return o.scanning(ctx, s.run, s.readers[0]).Trial() })
	}
	if err == nil {
		err = s.compare("`send` without a daemon", milliseconds, 2, func(o *office) (float64, error) { return o.sending(ctx, s.run, s.writers[0], s.readers[1]).Trial() })
	}
	return errors.Join(err, s.large.Serve(ctx), s.small.Serve(ctx))
}
