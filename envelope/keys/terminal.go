package keys

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/term"
)

var terminalTurn sync.Mutex

// AskAtTerminal is the Asker of the command line. It uses the controlling terminal, so that
// standard input and output stay free for pipes. It echoes nothing, and leaves the
// terminal as it found it, also after Ctrl-C or a signal to stop.
func AskAtTerminal(prompt string) (passphrase string, err error) {
	terminalTurn.Lock()
	defer terminalTurn.Unlock()
	keyboard, screen := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		keyboard, screen = "CONIN$", "CONOUT$"
	}
	none := refusal.NoTerminal.New("a passphrase is needed, and there is no terminal to ask at")
	in, err := os.OpenFile(keyboard, os.O_RDWR, 0)
	if err != nil {
		return "", none
	}
	defer in.Close()
	out, err := os.OpenFile(screen, os.O_RDWR, 0)
	if err != nil {
		return "", none
	}
	defer out.Close()
	raw, err := in.SyscallConn() // not Fd, after which Close could not end a read
	if err != nil {
		return "", none
	}

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(stop)
	failed := raw.Control(func(fd uintptr) {
		before, rawErr := term.MakeRaw(int(fd)) // before the prompt, so that not even a fast answer is echoed
		if rawErr != nil {
			err = none
			return
		}
		defer func() { _ = term.Restore(int(fd), before) }() // fails only if the terminal is gone
		passphrase, err = readHidden(in, out, prompt, stop)
	})
	return passphrase, errors.Join(err, failed)
}

func readHidden(in io.Reader, out io.Writer, prompt string, stop <-chan os.Signal) (string, error) {
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{in, out}, "").ReadPassword(prompt); err == nil {
			lines <- line
		}
	}()
	select {
	case line, ok := <-lines:
		if ok {
			return line, nil
		}
	case <-stop:
	}
	_, _ = io.WriteString(out, "\r\n")
	return "", refusal.PassphraseCancelled.New("no passphrase was given")
}

// UnlessAsking calls draw, unless AskAtTerminal has a prompt on the screen that it would write over.
func UnlessAsking(draw func()) {
	if terminalTurn.TryLock() {
		defer terminalTurn.Unlock()
		draw()
	}
}
