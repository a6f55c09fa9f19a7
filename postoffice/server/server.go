// Package server runs an office as a daemon. An office works without one; a
// daemon makes it faster, wakes waiters at once, and can serve other machines.
//
// Start with [Run]. [Backup], [Restore] and [Migrate] are the other work that is done on the office's own machine.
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

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/pemfile"
	"github.com/saipost/saipost/postoffice/internal/api"
	"github.com/saipost/saipost/postoffice/internal/connlimit"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/metrics"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	maxHeader     = op.MaxTarget + 8<<10
	// stopGrace is how long requests in progress get to finish.
	stopGrace = 3 * time.Second
)

// Options say what to serve, and where besides the office's Unix socket.
type Options struct {
	Home       string        // empty means the user's data folder
	Listen     string        // HOST:PORT for TCP; empty means none
	TLSCert    string        // a PEM file; needed unless Listen is loopback
	TLSKey     string        // a PEM file
	SweepEvery time.Duration // zero means as the office is set, and less than that never
	Log        *slog.Logger  // nil means slog.Default
	// Database is the DSN of the PostgreSQL database that the office lives in; empty means that it lives in Home.
	Database string
	// Vectors says, with Database, what searches vectors: auto (or empty), pgvector or local.
	Vectors string
	// Warn, if set, is told before Ready of each setting of Database under which acknowledged mail could be lost.
	Warn func(weakness string)
	// Metrics is HOST:PORT for /metrics and /healthz; empty means none. Off loopback it needs TLS and a token.
	Metrics string
	// MetricsTokenFile holds the bearer token that /metrics then demands.
	MetricsTokenFile string
	// Ready, if set, is called once requests are being answered, with the TCP address if there is one.
	Ready func(tcp net.Addr)
	// MetricsReady, if set, is called before Ready with the address of Metrics, if there is one.
	MetricsReady func(net.Addr)
}

// Run serves until ctx ends, then lets requests finish and returns nil.
func Run(ctx context.Context, options Options) error {
	h, err := home.At(options.Home)
	if err != nil {
		return err
	}
	return runAt(ctx, h, options)
}

func runAt(ctx context.Context, h home.Home, options Options) (err error) {
	if err := checkHome(h, options); err != nil {
		return err
	}
	release, err := h.ClaimDaemon()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if options.Listen == "" && options.Metrics == "" && (options.TLSCert != "" || options.TLSKey != "") {
		return refusal.Usage.New("a certificate is of use only with --listen or --metrics")
	}
	tcp, err := listenTCP(options.Listen, clientsEach(options), options)
	if err != nil {
		return err
	}
	if tcp != nil {
		defer tcp.Close()
	}
	scrapers, err := listenForScrapers(options)
	if err != nil {
		return err
	}
	if scrapers.Listener != nil {
		defer scrapers.Close()
	}
	// Listen first: new commands then queue on the socket, and stop competing for the store's lock.
	socket, removeSocket, err := h.Listen()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeSocket()) }()
	defer socket.Close()

	d := daemon{options: options, home: h, log: thin(ctx, cmp.Or(options.Log, slog.Default()))}
	var closeOffice func() error
	if options.Database != "" {
		closeOffice, err = d.openDatabase(ctx)
	} else {
		err = home.Patiently(ctx, func() (err error) {
			d.office, closeOffice, err = local.Open(h, d.log, os.Getpid())
			return err
		})
	}
	if err != nil && ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(d.serve(ctx, connlimit.Limit(socket, clientsEach(options)), tcp, scrapers), closeOffice())
}

func listenTCP(at string, connections int, options Options) (net.Listener, error) {
	if at == "" {
		return nil, nil
	}
	secure := options.TLSCert != "" || options.TLSKey != ""
	address, err := net.ResolveTCPAddr("tcp", at)
	if err != nil {
		return nil, refusal.ListenFailed.New("%v", err)
	}
	var certificate tls.Certificate
	if secure {
		if certificate, err = pemfile.KeyPair(options.TLSCert, options.TLSKey); err != nil {
			return nil, refusal.ListenFailed.New("cannot load the certificate and its key: %v", err)
		}
	} else if !address.IP.IsLoopback() {
		return nil, refusal.TLSRequired.New("%s is not a loopback address such as 127.0.0.1:%d", refusal.Quote(at), address.Port)
	}
	port, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, refusal.ListenFailed.New("%v", err)
	}
	listener := connlimit.Limit(port, connections)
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

func (d daemon) serve(ctx context.Context, socket, tcp net.Listener, scrapers monitorPort) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	d.office.SweepEvery(d.options.SweepEvery)
	served := api.Handler(running, d.office, d.log)
	if scrapers.Listener != nil {
		served.Requests = new(metrics.Requests)
	}
	var chores sync.WaitGroup
	failures := make(chan error, 3)
	accept := func(listener net.Listener, handler http.Handler) {
		server := &http.Server{
			Handler:           crash.Handler(handler),
			ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
			ConnContext: connlimit.Attach, ConnState: connlimit.Follow,
			ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
		}
		chores.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				failures <- refusal.ListenFailed.New("%v", err)
				stop()
			}
		})
		chores.Go(func() { shutDownAfter(running, server) })
	}
	accept(socket, served)
	log := d.log.With("socket", d.home.Socket(), "pid", os.Getpid())
	var address net.Addr
	if tcp != nil {
		accept(tcp, served)
		address = tcp.Addr()
		log = log.With("listen", address.String())
	}
	if scrapers.Listener != nil {
		accept(scrapers, d.monitor(scrapers, served))
		log = log.With("metrics", scrapers.Addr().String())
		if d.options.MetricsReady != nil {
			d.options.MetricsReady(scrapers.Addr())
		}
	}
	chores.Go(func() { d.sweep(running) })
	chores.Go(func() { d.freeJobs(running) })
	if d.options.Database != "" {
		chores.Go(func() { d.catchUp(running) })
	}
	log.Info("serving")
	if d.options.Ready != nil {
		d.options.Ready(address)
	}

	chores.Wait()
	d.log.Info("stopped")
	close(failures)
	return <-failures
}

func shutDownAfter(running context.Context, server *http.Server) {
	<-running.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(running), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // what is cut off was not acknowledged
	}
}

const (
	maxClients  = 4096 // on the socket, and again on TCP
	maxScrapers = 32
	// ampleDescriptors is enough for the most of both.
	ampleDescriptors = 1 << 14
)

// clientsEach is how many connections the socket may have, and TCP too. A quarter of the
// descriptors stays for the store, which opens files as it works and must never be short of one.
func clientsEach(options Options) int {
	spare := descriptorLimit() * 3 / 4
	if options.Metrics != "" {
		spare -= maxScrapers
	}
	if options.Listen != "" {
		spare /= 2
	}
	return max(1, min(spare, maxClients))
}
