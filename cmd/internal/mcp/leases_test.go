package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// oneJob makes an office with no daemon, in which the seat w has given itself a job.
func oneJob(t *testing.T) (c *client.Client, state func() postoffice.Job) {
	options := client.Options{Home: t.TempDir(), State: t.TempDir(), NoSweep: true}
	operator, err := client.New(options)
	testrig.Must(t, err)
	_, err = operator.Init(t.Context())
	testrig.Must(t, err)
	_, _, err = operator.AddSeat(t.Context(), "w", "", "")
	testrig.Must(t, err)
	options.Seat = "w"
	c, err = client.New(options)
	testrig.Must(t, err)
	added, err := c.Team("").AddJob(t.Context(), client.NewJob{To: "w", Text: []byte("Sweep the floor")})
	testrig.Must(t, err)
	return c, func() postoffice.Job {
		job, err := operator.Job(t.Context(), added.ID.Hex())
		testrig.Must(t, err)
		return job
	}
}

func failOnWarning(t *testing.T) func(*refusal.Error) {
	return func(warning *refusal.Error) { t.Error(warning) }
}

func TestALeaseIsRenewedWhileItsHostLives(t *testing.T) {
	c, state := oneJob(t)
	fromHost, toServer := io.Pipe()
	fromServer, toHost := io.Pipe()
	served := make(chan error, 1)
	const span = 4 * time.Second
	go func() {
		served <- Serve(t.Context(), Options{Client: c, Seat: "w", In: fromHost, Out: toHost, Warn: failOnWarning(t), lease: span})
	}()
	transport := &sdk.IOTransport{Reader: fromServer, Writer: toServer}
	host, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	testrig.Must(t, err)
	_, err = host.CallTool(t.Context(), &sdk.CallToolParams{Name: "job", Arguments: jobArgs{Action: "take"}})
	testrig.Must(t, err)

	time.Sleep(time.Until(state().LeaseUntil) + span/10)
	job := state()
	testrig.Equal(t, "past its first lease's end", fmt.Sprint(job.State, " ", job.Lease, job.Deaths), "TAKEN 1 0")

	testrig.Must(t, host.Close())
	testrig.Must(t, <-served)
	job = state()
	testrig.Equal(t, "once the host has ended", fmt.Sprint(job.State, " ", job.Deaths), "OPEN 1")
}

func TestATakeThatIsCancelledBeforeItsAnswerFreesTheJob(t *testing.T) {
	c, state := oneJob(t)
	var written strings.Builder
	s := &server{client: c, seat: "w", out: newOutput(&written)}
	s.leases = &leases{client: c, span: usualLease, warn: failOnWarning(t)}
	host := newConnection(nil, s.out)
	host.accept([]byte(ping("1")), false)
	text, err := s.job(t.Context(), jobArgs{Action: "take"})
	testrig.Must(t, err)
	testrig.Equal(t, "before the answer", state().State, postoffice.Taken)

	host.accept([]byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`), false)
	id, _ := jsonrpc.MakeID(1.0)
	result, _ := json.Marshal(text)
	testrig.Must(t, host.Write(t.Context(), &jsonrpc.Response{ID: id, Result: result}))
	s.out.acting.Wait()
	s.leases.renewing.Wait()
	job := state()
	testrig.Equal(t, "as nobody saw it", fmt.Sprint(job.State, " ", job.Deaths), "OPEN 0")
	testrig.Equal(t, "written", written.String(), "")
}
