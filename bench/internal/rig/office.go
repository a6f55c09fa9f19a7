package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/postoffice/client"
)

// Office is an office on default settings, whose seats have their keys in its folder.
type Office struct {
	Home   string
	Daemon *Process // nil while none runs
	run    *Run
}

// Office names an office in the scratch folder, which need not exist.
func (r *Run) Office(name string) *Office { return &Office{Home: filepath.Join(r.Dir, name), run: r} }

// NewOffice makes an office, and does not serve it. It sweeps only when asked, so that a trial knows what is due.
func (r *Run) NewOffice(ctx context.Context, name string, seats ...string) (*Office, error) {
	o := r.Office(name)
	_, err := Output(o.Command(ctx, append([]string{"init"}, seats...)...))
	if err != nil {
		return o, err
	}
	return o, os.Remove(filepath.Join(o.Home, "mail", "sweeps"))
}

// Command is saipost in this office. None of the user's own SAIPOST_ variables reaches it.
func (o *Office) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, o.run.Binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SAIPOST_") })
	cmd.Env = append(cmd.Env, "SAIPOST_HOME="+o.Home, "XDG_STATE_HOME="+o.state())
	return cmd
}

func (o *Office) state() string { return o.Home + "-state" }

// Client speaks for seat, or for the operator if that is empty.
func (o *Office) Client(seat string) (*client.Client, error) {
	return client.New(client.Options{Home: o.Home, Seat: seat, State: filepath.Join(o.state(), "saipost")})
}

// Dial connects to the daemon's socket.
func (o *Office) Dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(o.Home, "office.sock"))
}

// Serve starts the daemon, and returns once it answers.
func (o *Office) Serve(ctx context.Context, flags ...string) (err error) {
	operator, err := o.Client("")
	if err != nil {
		return err
	}
	defer operator.Close()
	o.Daemon, err = Start(o.Command(ctx, append([]string{"serve"}, flags...)...), func() error {
		conn, err := o.Dial(ctx) // without a socket, the client would open the office itself
		if err != nil {
			return err
		}
		return errors.Join(conn.Close(), operator.Health(ctx))
	})
	return err
}

// Stop ends the daemon, if one runs, with that signal.
func (o *Office) Stop(signal os.Signal) error {
	daemon := o.Daemon
	if o.Daemon = nil; daemon == nil {
		return nil
	}
	return daemon.Stop(signal)
}

// Remove stops the daemon and deletes the office.
func (o *Office) Remove() error {
	if err := errors.Join(o.Stop(os.Kill), os.RemoveAll(o.Home), os.RemoveAll(o.state())); err != nil {
		return fmt.Errorf("remove %s: %w", o.Home, err)
	}
	return nil
}
