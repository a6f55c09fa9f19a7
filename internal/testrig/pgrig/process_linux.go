package pgrig

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

const (
	supported = true
	nobody    = 65534 // PostgreSQL will not run as root
)

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

func unprivileged(cmd *exec.Cmd) {
	if cmd.SysProcAttr = (&syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}); os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

// startTied starts a process that ends with this one, even if a test panics. Linux ties it to the thread that started it, so that is kept.
func startTied(cmd *exec.Cmd, ended chan<- struct{}) error {
	started := make(chan error)
	go func() {
		defer close(ended)
		runtime.LockOSThread()
		started <- cmd.Start()
		_ = cmd.Wait() // it is ended by a signal
	}()
	return <-started
}

// crash is PostgreSQL's immediate shutdown. Unlike SIGKILL, it takes the server's own children with it.
func crash(p *os.Process) { _ = p.Signal(syscall.SIGQUIT) }
