package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

const startPatience = 10 * time.Minute

// Process is a server that the run started.
type Process struct {
	cmd    *exec.Cmd
	log    bytes.Buffer
	exited chan struct{}
	err    error
}

// Start runs cmd, and returns when ready first succeeds.
func Start(cmd *exec.Cmd, ready func() error) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &p.log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { p.err = cmd.Wait(); close(p.exited) }()
	for start := time.Now(); ; {
		err := ready()
		if err == nil {
			return p, nil
		} else if time.Since(start) > startPatience {
			return nil, errors.Join(err, p.Stop(os.Kill))
		}
		select {
		case <-p.exited:
			return nil, fmt.Errorf("%s ended before it was ready: %.1000s", cmd, &p.log)
		case <-time.After(time.Millisecond):
		}
	}
}

// Stop signals the process and waits for it. Unless it is killed, it must end well.
func (p *Process) Stop(signal os.Signal) error {
	err := p.cmd.Process.Signal(signal)
	<-p.exited
	if err != nil || signal != os.Kill && p.err != nil {
		return fmt.Errorf("%s: %w: %.1000s", p.cmd, errors.Join(err, p.err), &p.log)
	}
	return nil
}

// AnonymousMB is the resident memory of a process that no file backs, in millions of bytes. It needs Linux.
func AnonymousMB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(status), "RssAnon:")
	var kib float64
	_, err = fmt.Sscan(field, &kib)
	return kib * 1024 / 1e6, err
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// WatchMemory samples AnonymousMB until peak is called.
func (p *Process) WatchMemory() (peak func() (float64, error)) {
	var most float64
	stop, ended := make(chan struct{}), make(chan error)
	go func() {
		for {
			now, err := AnonymousMB(p.PID())
			most = max(most, now)
			select {
			case <-stop:
				ended <- err
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() (float64, error) {
		close(stop)
		err := <-ended
		return most, err
	}
}
