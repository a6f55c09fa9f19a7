// Package jetstream is the peer: a NATS server with file-backed streams, in a process of its own on loopback.
package jetstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"github.com/saipost/saipost/bench/internal/rig"
)

// Message is one that is published.
type Message struct {
	ID, To string
	Data   []byte
}

// Server is a running peer.
type Server struct {
	process *rig.Process
	conn    *nats.Conn
	api     js.JetStream
	dir     string
}

// Build compiles the server, which go.mod names as a tool so that nothing else has to.
func Build(ctx context.Context, r *rig.Run) (program string, err error) {
	return r.Build(ctx, filepath.Join(r.Source, "bench"), "github.com/nats-io/nats-server/v2", "nats-server")
}

// Start runs a server that syncs every message before it acknowledges, or on its default of every two minutes.
func Start(ctx context.Context, r *rig.Run, program string, syncEach bool) (s *Server, err error) {
	s = new(Server)
	if s.dir, err = os.MkdirTemp(r.Dir, "jetstream-"); err != nil {
		return nil, err
	}
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address, path, syncing := free.Addr().String(), filepath.Join(s.dir, "server.conf"), ""
	if syncEach {
		syncing = ", sync_interval: always"
	}
	config := fmt.Appendf(nil, "listen: %q\njetstream { store_dir: %q%s }\n", address, s.dir, syncing)
	if err := errors.Join(free.Close(), os.WriteFile(path, config, 0o600)); err != nil {
		return nil, err
	}
	s.process, err = rig.Start(exec.CommandContext(ctx, program, "-c", path), func() (err error) {
		s.conn, err = nats.Connect(address)
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.api, err = js.New(s.conn); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Stop ends the server and deletes its files.
func (s *Server) Stop() error {
	s.conn.Close()
	return errors.Join(s.process.Stop(os.Kill), os.RemoveAll(s.dir))
}

// Trial fills a new stream with the warm-up and then the mail, counts what it holds, and returns the mail's messages a second.
func (s *Server) Trial(ctx context.Context, warmUp, mail []Message, inFlight int) (rate float64, err error) {
	const name = "MAIL"
	stream, err := s.api.CreateStream(ctx, js.StreamConfig{Name: name, Subjects: []string{"mail.*"}, Storage: js.FileStorage})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.api.DeleteStream(ctx, name)) }()
	if err := s.publish(ctx, warmUp, inFlight); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := s.publish(ctx, mail, inFlight); err != nil {
		return 0, err
	}
	rate = float64(len(mail)) / time.Since(start).Seconds()
	info, err := stream.Info(ctx)
	if sent := len(warmUp) + len(mail); err == nil && info.State.Msgs != uint64(sent) {
		err = fmt.Errorf("the stream holds %d of %d messages", info.State.Msgs, sent)
	}
	return rate, err
}

// publish pipelines on one connection, which is JetStream's quick way.
func (s *Server) publish(ctx context.Context, mail []Message, inFlight int) (err error) {
	answers := make([]js.PubAckFuture, len(mail))
	for i := range len(mail) + inFlight {
		if i >= inFlight {
			select {
			case <-answers[i-inFlight].Ok():
			case err := <-answers[i-inFlight].Err():
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if i < len(mail) {
			if answers[i], err = s.api.PublishAsync("mail."+mail[i].To, mail[i].Data, js.WithMsgID(mail[i].ID)); err != nil {
				return err
			}
		}
	}
	return nil
}
