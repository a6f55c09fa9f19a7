package faults

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	_ "unsafe" // for go:linkname

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/backup"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/server"
)

// The paths in an image.
const (
	officeDir  = "data/office"
	derivedDir = officeDir + "/derived"
	backupFile = "backup.tar"
)

var quiet = slog.New(slog.DiscardHandler)

// A home on a faulty disk is no part of the public API, so the rig enters one step behind client.New and server.Run.

//go:linkname newClient github.com/saipost/saipost/postoffice/client.newAt
func newClient(home.Home, client.Options) (*client.Client, error)

//go:linkname runDaemon github.com/saipost/saipost/postoffice/server.runAt
func runDaemon(context.Context, home.Home, server.Options) error

// scratch is a folder in memory where there is one, since bbolt syncs for real.
func scratch(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "faults")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// site is one machine: a disk, perhaps with an office on it and a daemon.
type site struct {
	*disktest.Disk
	ctx  context.Context
	dir  string // holds the disk's root, and beside it what clients remember
	home home.Home
	stop func() error // the daemon
}

// boot starts a machine from an image, hands it to use, and removes it.
func boot(ctx context.Context, scratch string, image disktest.Image, use func(*site) error) (err error) {
	s := &site{ctx: ctx}
	if s.dir, err = os.MkdirTemp(scratch, ""); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	if err := os.Mkdir(s.path(""), 0o700); err != nil {
		return err
	}
	if s.Disk, err = disktest.NewDisk(s.path(""), image); err != nil {
		return err
	}
	s.home = home.On(s.Disk, s.path(officeDir))
	defer func() { s.Watch(nil); err = errors.Join(err, s.stopDaemon()) }()
	return use(s)
}

func (s *site) path(name string) string { return filepath.Join(s.dir, "disk", name) }

// as calls use with a new client, as a command would have.
func (s *site) as(seat string, use func(*client.Client) error) error {
	c, err := newClient(s.home, client.Options{Seat: seat, State: filepath.Join(s.dir, "state")})
	if err != nil {
		return err
	}
	defer c.Close()
	return use(c)
}

func (s *site) backUp() error {
	return s.as("", func(operator *client.Client) error {
		return errorOf(backup.Take(s.ctx, s.home, operator, s.path(backupFile), nil))
	})
}

func (s *site) startDaemon() error {
	if s.stop != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(s.ctx)
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		options := server.Options{Log: quiet, Ready: func(net.Addr) { close(ready) }}
		options.SweepEvery = -1 // the workload says when mail expires
		ended <- runDaemon(ctx, s.home, options)
	}()
	select {
	case <-ready:
		s.stop = func() error { cancel(); return <-ended }
		return nil
	case err := <-ended:
		cancel()
		return fmt.Errorf("the daemon did not start: %w", err)
	}
}

func (s *site) stopDaemon() error {
	stop := s.stop
	if s.stop = nil; stop == nil {
		return nil
	}
	return stop()
}

// derived returns what bbolt has written, which no Disk sees.
func (s *site) derived() (disktest.Image, error) {
	files, err := disktest.ReadImage(s.path(derivedDir))
	image := disktest.Image{}
	for name, data := range files {
		image[derivedDir+"/"+name] = data
	}
	return image, disk.IgnoreMissing(err)
}

// withDerived puts these files in place of the image's derived/, if it has an office's folder.
func withDerived(image, derived disktest.Image) disktest.Image {
	image = maps.Clone(image)
	maps.DeleteFunc(image, func(name string, _ []byte) bool { return strings.HasPrefix(name, derivedDir) })
	if _, ok := image[officeDir+"/"]; ok {
		maps.Copy(image, derived)
	}
	return image
}

// each tries every case, side by side, and stops the test after a few failures.
func each[T any](t *testing.T, cases []T, try func(T) error) {
	t.Helper()
	var next, failures atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(cases)) && failures.Load() < 25; i = next.Add(1) - 1 {
				if err := try(cases[i]); err != nil {
					failures.Add(1)
					t.Error(err)
				}
			}
		})
	}
	if workers.Wait(); failures.Load() > 0 {
		t.FailNow()
	}
}

// sample returns, in a quick run, every nth case from a place that the seed gives.
func sample[T any](cases []T, n int, seed uint64) (some []T) {
	if testrig.Long() {
		return cases
	}
	for run := range slices.Chunk(cases, n) {
		some = append(some, run[seed%uint64(len(run))])
	}
	return some
}
