package jetstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"github.com/saipost/saipost/bench/internal/measure"
)

const (
	jobStream, resultStream = "JOBS", "RESULTS"
	consumerName            = "workers"
	// lease is as long as Saipost's default, so that no job is given out twice.
	lease = 15 * time.Minute
	// queueing is how many jobs are in flight while the queue is filled.
	queueing = 64
)

// Work turns a job into its result. If that is nil, none is published.
type Work func(job []byte) (result []byte, err error)

// Queue is a work queue, a stream for its results, and workers that share one durable pull consumer.
type Queue struct {
	server        *Server
	jobs, results js.Stream
	workers       []worker
}

// worker has a connection of its own, as a process would.
type worker struct {
	conn *nats.Conn
	api  js.JetStream
	jobs js.Consumer
}

// WithQueue hands a new queue to use, and then deletes it.
func (s *Server) WithQueue(ctx context.Context, workers int, use func(*Queue) error) (err error) {
	q := &Queue{server: s}
	q.jobs, err = s.api.CreateStream(ctx, js.StreamConfig{
		Name: jobStream, Subjects: []string{"mail.*"}, Storage: js.FileStorage, Retention: js.WorkQueuePolicy,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.api.DeleteStream(ctx, jobStream)) }()
	q.results, err = s.api.CreateStream(ctx, js.StreamConfig{Name: resultStream, Storage: js.FileStorage})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.api.DeleteStream(ctx, resultStream)) }()
	config := js.ConsumerConfig{Durable: consumerName, AckPolicy: js.AckExplicitPolicy, AckWait: lease}
	if _, err := q.jobs.CreateConsumer(ctx, config); err != nil {
		return err
	}
	for range workers {
		var w worker
		w.conn, err = nats.Connect(s.conn.ConnectedUrl())
		if err != nil {
			return err
		}
		defer w.conn.Close()
		w.api, err = js.New(w.conn)
		if err != nil {
			return err
		}
		w.jobs, err = w.api.Consumer(ctx, jobStream, consumerName)
		if err != nil {
			return err
		}
		q.workers = append(q.workers, w)
	}
	return use(q)
}

// Finish queues the jobs, and returns how many a second the workers then take and finish.
func (q *Queue) Finish(ctx context.Context, jobs []Message, work Work) (rate float64, err error) {
	if err := q.server.publish(ctx, jobs, queueing); err != nil {
		return 0, err
	}
	return measure.Rate(len(jobs), len(q.workers), func(worker, _ int) error {
		return q.workers[worker].finishOne(ctx, work)
	})
}

// finishOne publishes the result before it acknowledges the job, and under the job's id.
// That is how JetStream gives one result for a job whose worker dies between the two.
func (w worker) finishOne(ctx context.Context, work Work) error {
	job, err := w.jobs.Next()
	if err != nil {
		return err
	}
	result, err := work(job.Data())
	if err != nil {
		return err
	}
	if result != nil {
		id := js.WithMsgID(job.Headers().Get(js.MsgIDHeader))
		if _, err := w.api.Publish(ctx, resultStream, result, id); err != nil {
			return err
		}
	}
	return job.DoubleAck(ctx)
}

// Check demands that no job is left, and that there are this many results.
func (q *Queue) Check(ctx context.Context, results int) error {
	left, errLeft := q.jobs.Info(ctx)
	published, err := q.results.Info(ctx)
	if err := errors.Join(errLeft, err); err != nil {
		return err
	}
	if left.State.Msgs > 0 || published.State.Msgs != uint64(results) {
		return fmt.Errorf("%d jobs are left, with %d of %d results", left.State.Msgs, published.State.Msgs, results)
	}
	return nil
}
