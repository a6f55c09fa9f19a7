// Package server runs an office as a daemon. An office works without one; a
// daemon makes it faster, wakes waiters at once, and can serve other machines.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/api"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	maxHeader     = wire.MaxTarget + 8<<10
	// stopGrace is how long requests in progress get to finish.
	stopGrace = 3 * time.Second
)

// Options say what to serve, and where besides the office's Unix socket.
type Options struct {
	Home       string        // empty means the user's data folder
	Listen     string        // HOST:PORT for TCP; empty means none
	TLSCert    string        // a PEM file; needed unless Listen is loopback
	TLSKey     string        // a PEM file
	SweepEvery time.Duration // zero means never
	Log        *slog.Logger  // nil means slog.Default
	// Ready, if set, is called once requests are being answered, with the TCP address if there is one.
	Ready func(tcp net.Addr)
}

// Run serves until ctx ends, then lets requests finish and returns nil.
func Run(ctx context.Context, options Options) (err error) {
	h, err := home.At(options.Home)
	if err != nil {
		return err
	}
	if err := h.Check(); err != nil {
		return err
	}
	if _, err := h.Policy(); err != nil {
		return err
	}
	release, err := h.ClaimDaemon()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	tcp, err := listenTCP(options)
	if err != nil {
		return err
	}
	if tcp != nil {
		defer tcp.Close()
	}
	// Listen first: new commands then queue on the socket, and stop competing for the store's lock.
	socket, removeSocket, err := h.Listen()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeSocket()) }()
	defer socket.Close()

	d := daemon{options: options, home: h, log: cmp.Or(options.Log, slog.Default())}
	var closeOffice func() error
	err = home.Patiently(ctx, func() (err error) {
		d.office, closeOffice, err = local.Open(h, d.log, os.Getpid())
		return err
	})
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(d.serve(ctx, socket, tcp), closeOffice())
}

func listenTCP(options Options) (net.Listener, error) {
	secure := options.TLSCert != "" || options.TLSKey != ""
	if options.Listen == "" {
		if secure {
			return nil, refusal.Usage.New("a certificate is of use only with --listen")
		}
		return nil, nil
	}
	address, err := net.ResolveTCPAddr("tcp", options.Listen)
	if err != nil {
		return nil, refusal.ListenFailed.New("%v", err)
	}
	var certificate tls.Certificate
	if secure {
		if certificate, err = tls.LoadX509KeyPair(options.TLSCert, options.TLSKey); err != nil {
			return nil, refusal.ListenFailed.New("cannot load the certificate and its key: %v", err)
		}
	} else if !address.IP.IsLoopback() {
		return nil, refusal.TLSRequired.New("%s is not a loopback address such as 127.0.0.1:%d", refusal.Quote(options.Listen), address.Port)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, refusal.ListenFailed.New("%v", err)
	}
	if secure {
		return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}), nil
	}
	return listener, nil
}

type daemon struct {
	options Options
	home    home.Home
	log     *slog.Logger
	office  *office.Office
}

func (d daemon) serve(ctx context.Context, socket, tcp net.Listener) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler:           api.Handler(running, d.office, d.log),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
	var chores sync.WaitGroup
	failures := make(chan error, 2)
	accept := func(listener net.Listener) {
		chores.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				failures <- refusal.ListenFailed.New("%v", err)
				stop()
			}
		})
	}
	accept(socket)
	log := d.log.With("socket", d.home.Socket(), "pid", os.Getpid())
	var address net.Addr
	if tcp != nil {
		accept(tcp)
		address = tcp.Addr()
		log = log.With("listen", address.String())
	}
	if d.options.SweepEvery > 0 {
		chores.Go(func() { d.sweep(running) })
	}
	log.Info("serving")
	if d.options.Ready != nil {
		d.options.Ready(address)
	}

	<-running.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // what is cut off was not acknowledged
	}
	chores.Wait()
	d.log.Info("stopped")
	close(failures)
	return <-failures
}

// sweep starts with a sweep, so that a daemon which restarts often still sweeps.
func (d daemon) sweep(ctx context.Context) {
	ticker := time.NewTicker(d.options.SweepEvery)
	defer ticker.Stop()
	for {
		report, err := d.office.Sweep(ctx, office.Operator(), postoffice.Sweep{})
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			d.log.Error("could not sweep", "error", err)
		case report.Expired > 0:
			d.log.Info("swept", "expired", report.Expired, "unread", report.ExpiredUnread)
		}
		for _, problem := range report.Problems {
			d.log.Error("the sweep left something undone", "code", string(problem.Code), "error", problem.Message)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
