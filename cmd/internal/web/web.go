// Package web is the reading room: an office's traffic and ledger as pages for people.
//
// It reads only through a client, so it shows what that client's seat may see
// and no more. It never fetches a container, so no page can show a payload.
// Start with Run.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/pemfile"
	"github.com/saipost/saipost/postoffice/client"
)

// Options say what to show, and where.
type Options struct {
	Client  *client.Client
	Seat    string   // the client's; empty means the operator
	Flags   []string // what a command that a page suggests needs to reach this office, such as --home DIR
	Listen  string   // HOST:PORT; empty means a free port on 127.0.0.1
	TLSCert string   // a PEM file; needed unless Listen is loopback
	TLSKey  string   // a PEM file
	// DefaultSpace is shown where an address names none. Empty means the seat's, or else main.
	DefaultSpace string
	// Ready is given the link that lets one browser in, once pages are being served. An error ends Run.
	Ready func(link string) error
}

// Run serves until ctx ends, and then returns nil. It refuses at once if the client cannot read the office.
func Run(ctx context.Context, options Options) error {
	_, err := options.Client.Status(ctx)
	if err == nil {
		options.DefaultSpace, err = options.Client.Ledger(options.DefaultSpace).Space(ctx)
	}
	if err != nil {
		return err
	}
	listener, certificate, err := listen(options)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	room := newRoom(ctx, options)
	defer room.verifier.running.Wait()
	defer stop()
	door := newDoor(room.handler(), certificate)
	server := &http.Server{
		Handler: crash.Handler(door), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 256 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	if err = options.Ready(origin(listener.Addr().(*net.TCPAddr), certificate) + door.entrance()); err == nil {
		select {
		case err = <-failed:
		case <-ctx.Done():
		}
	}
	stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil { // a browser keeps connections that it has not used yet
		err = errors.Join(err, server.Close())
	}
	return err
}

func listen(options Options) (net.Listener, *x509.Certificate, error) {
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, nil, refusal.ListenFailed.New("%v", err)
	}
	var pair tls.Certificate
	if options.TLSCert != "" {
		if pair, err = pemfile.KeyPair(options.TLSCert, options.TLSKey); err != nil {
			return nil, nil, refusal.ListenFailed.New("cannot load the certificate and its key: %v", err)
		}
	} else if !address.IP.IsLoopback() {
		return nil, nil, refusal.TLSRequired.New("%s is not a loopback address such as 127.0.0.1:%d", refusal.Quote(options.Listen), address.Port)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, nil, refusal.ListenFailed.New("%v", err)
	}
	if pair.Leaf == nil {
		return listener, nil, nil
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}), pair.Leaf, nil
}

// origin is an address of the listener that a browser will accept.
func origin(address *net.TCPAddr, certificate *x509.Certificate) string {
	if certificate == nil {
		return "http://" + address.String()
	}
	host := address.IP.String()
	if certificate.VerifyHostname(host) != nil {
		if len(certificate.DNSNames) > 0 {
			host = certificate.DNSNames[0]
		} else if len(certificate.IPAddresses) > 0 {
			host = certificate.IPAddresses[0].String()
		}
	}
	return "https://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
