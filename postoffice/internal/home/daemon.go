package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

const (
	socketName = "office.sock"
	pidName    = "daemon.pid"
	// maxSocketPath fits the sockaddr_un of every Unix.
	maxSocketPath = 100
)

// ClaimDaemon takes the lock that only a daemon ever takes, or names the daemon that has it.
func (h Home) ClaimDaemon() (release func() error, err error) {
	unlock, err := h.tryLock("daemon.lock", refusal.DaemonRunning)
	if errors.Is(err, refusal.DaemonRunning) {
		return nil, refusal.DaemonRunning.New("the daemon with pid %s already serves %s", h.daemonPID(), h.dir)
	}
	if err != nil {
		return nil, err
	}
	// The file only names us to others, so a full disk does not keep the daemon from starting.
	_ = os.WriteFile(h.path(pidName), fmt.Appendln(nil, os.Getpid()), 0o600)
	return func() error { return errors.Join(disk.IgnoreMissing(os.Remove(h.path(pidName))), unlock()) }, nil
}

// daemonPID allows for a daemon that took its lock a moment ago.
func (h Home) daemonPID() string {
	for range 20 {
		time.Sleep(10 * time.Millisecond)
		if text, _ := disk.ReadFile(h.FS(), h.path(pidName), 32); len(text) > 0 {
			return strings.TrimSpace(string(text))
		}
	}
	return "unknown"
}

// Socket is the path of the daemon's socket.
func (h Home) Socket() string { return h.path(socketName) }

// HasSocket reports whether a daemon has left its socket. It may have been killed since.
func (h Home) HasSocket() bool {
	_, err := os.Lstat(h.Socket())
	return !errors.Is(err, fs.ErrNotExist)
}

// withSocket calls use with a name for the socket that is short enough to bind or dial.
func (h Home) withSocket(use func(name string) error) error {
	if len(h.Socket()) <= maxSocketPath {
		return use(h.Socket())
	}
	return withShortName(h.dir, func(dir string) error { return use(dir + "/" + socketName) })
}

// Listen replaces the socket. The caller has claimed the daemon's lock, and calls remove before it lets go.
func (h Home) Listen() (listener net.Listener, remove func() error, err error) {
	remove = func() error { return disk.IgnoreMissing(os.Remove(h.Socket())) }
	err = h.withSocket(func(name string) error {
		if err := remove(); err != nil {
			return err
		}
		unix, err := net.ListenUnix("unix", &net.UnixAddr{Name: name, Net: "unix"})
		if err != nil {
			return err
		}
		unix.SetUnlinkOnClose(false) // a short name will not last until then
		if err := os.Chmod(name, 0o600); err != nil {
			return errors.Join(err, unix.Close())
		}
		listener = unix
		return nil
	})
	if err != nil {
		return nil, nil, refusal.ListenFailed.New("cannot listen on %s: %v", h.Socket(), err).
			WithHint("The office must be in a writable folder of a file system that has Unix sockets.")
	}
	return listener, remove, nil
}

// Dial connects to the daemon, if one runs.
func (h Home) Dial(ctx context.Context) (conn net.Conn, err error) {
	err = h.withSocket(func(name string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", name)
		return err
	})
	return conn, err
}
