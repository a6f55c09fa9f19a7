//go:build unix

package killed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
)

const ordersVariable = "SAIPOST_TEST_ORDERS"

// A lease is taken for longer than any run lasts, and runs out only once it has been renewed as a brief one.
// So no machine is slow enough for a job to fail.
const (
	longLease  = 24 * time.Hour
	briefLease = 100 * time.Millisecond
)

// orders make the test binary a worker if they name a seat, and otherwise a daemon.
type orders struct {
	Home, Database string
	Seat, Office   string
	Seed           [2]uint64
}

func TestMain(m *testing.M) {
	if encoded := os.Getenv(ordersVariable); encoded != "" {
		fmt.Fprintln(os.Stderr, obey(encoded))
		os.Exit(1)
	}
	defer pgrig.StopShared()
	m.Run()
}

// obey goes on until the process is killed, or the test has gone.
func obey(encoded string) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var o orders
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		return err
	}
	if o.Seat != "" {
		return o.work(context.Background())
	}
	return server.Run(context.Background(), server.Options{
		Home: o.Home, Database: o.Database, Listen: "127.0.0.1:0",
		Log:   slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
		Ready: func(address net.Addr) { fmt.Println(address) },
	})
}

// start runs a process, which ends at the latest with ctx.
func (o orders) start(ctx context.Context) (cmd *exec.Cmd, stdout io.Reader, err error) {
	encoded, errOrders := json.Marshal(o)
	self, errSelf := os.Executable()
	cmd = exec.CommandContext(ctx, self)
	cmd.Env = []string{ordersVariable + "=" + string(encoded)}
	cmd.Stderr = os.Stderr
	_, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errOrders, errSelf, errIn, errOut); err != nil {
		return nil, nil, err
	}
	return cmd, stdout, cmd.Start()
}

func (o orders) client() (*client.Client, error) {
	return client.New(client.Options{Home: o.Home, State: o.Home + "-state", Seat: o.Seat, Office: o.Office})
}

// insist calls do until the office has answered it.
func insist(ctx context.Context, do func() error) error {
	for {
		err := do()
		cutOff := errors.Is(err, refusal.LoginRequired) || err != nil && refusal.From(err).Code.Temporary()
		if !cutOff || ctx.Err() != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// unlessTooLate forgives the refusals of a lease that has been lost. The model judges whether they were right.
func unlessTooLate(err error) error {
	if errors.Is(err, refusal.StaleLease) || errors.Is(err, refusal.JobEnded) {
		return nil
	}
	return err
}

func textOf(topic string) string { return "Do " + topic }

func resultOf(topic string, lease int64) string {
	return fmt.Sprintf("Did %s under lease %d", topic, lease)
}

func finish(ctx context.Context, c *client.Client, lease client.Lease, topic string) error {
	return unlessTooLate(insist(ctx, func() error {
		_, err := c.FinishJob(ctx, lease, client.Result{Text: []byte(resultOf(topic, lease.Number))})
		return err
	}))
}

func renew(ctx context.Context, c *client.Client, lease client.Lease, span time.Duration) error {
	return unlessTooLate(insist(ctx, func() error {
		_, err := c.RenewJob(ctx, lease, span)
		return err
	}))
}

func (o orders) work(ctx context.Context) error {
	dice := rand.New(rand.NewPCG(o.Seed[0], o.Seed[1]))
	c, err := o.client()
	for err == nil {
		var job *client.TakenJob
		err = insist(ctx, func() (err error) {
			job, err = c.TakeJob(ctx, longLease, time.Second)
			return err
		})
		if job != nil {
			err = do(ctx, c, job, dice)
		}
	}
	return fmt.Errorf("a worker of %s: %w", o.Seat, err)
}

// do finishes a job. Now and then it renews the lease first, or dawdles until about the moment when that runs out.
func do(ctx context.Context, c *client.Client, job *client.TakenJob, dice *rand.Rand) (err error) {
	if string(job.Payload) != textOf(job.Topic) {
		return fmt.Errorf("%s says %q", job.Topic, job.Payload)
	}
	switch throw := dice.IntN(20); {
	case throw == 0 && job.Lease == 1:
		err = renew(ctx, c, job.Held(), briefLease)
		time.Sleep(time.Duration(dice.Int64N(int64(2 * briefLease))))
	case throw < 3:
		err = renew(ctx, c, job.Held(), longLease)
	}
	return errors.Join(err, finish(ctx, c, job.Held(), job.Topic))
}
