//go:build linux

package server_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/saipost/saipost/postoffice/server"
)

// childVariable makes the test binary a daemon, so that its descriptors, goroutines and heap are not the clients'.
const childVariable = "SAIPOST_TEST_DAEMON"

type childOptions struct {
	Home        string
	Descriptors uint64 // zero leaves the limit as it is
}

// order is a line on the child's standard input. It answers each with a line, and stops at their end.
type order string

const (
	collectGarbage order = "collect"
	leak           order = "leak" // a descriptor, a goroutine and leakSize bytes
	leakSize             = 128 << 10
)

func TestMain(m *testing.M) {
	given := os.Getenv(childVariable)
	if given == "" {
		m.Run()
	} else if err := serveAsChild(given); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serveAsChild(given string) error {
	var options childOptions
	if err := json.Unmarshal([]byte(given), &options); err != nil {
		return err
	}
	if options.Descriptors > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: options.Descriptors, Max: options.Descriptors}); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		for orders := bufio.NewScanner(os.Stdin); orders.Scan(); fmt.Println("done") {
			obey(ctx, order(orders.Text()))
		}
	}()
	var metrics net.Addr
	return server.Run(ctx, server.Options{
		Home: options.Home, Listen: "127.0.0.1:0", Metrics: "127.0.0.1:0", Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
		MetricsReady: func(at net.Addr) { metrics = at },
		Ready:        func(tcp net.Addr) { fmt.Println(tcp, metrics) },
	})
}

func obey(ctx context.Context, o order) {
	switch o {
	case collectGarbage:
		runtime.GC()
		runtime.GC() // a sync.Pool outlives one
	case leak:
		file, _ := os.Open(os.DevNull)
		memory := make([]byte, leakSize)
		go func() {
			<-ctx.Done()
			runtime.KeepAlive(file)
			runtime.KeepAlive(memory)
		}()
	}
}
