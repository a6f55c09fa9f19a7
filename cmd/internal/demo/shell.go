package demo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	scratchPrefix = "saipost-demo-"
	officeDir     = "office"
)

// shell runs this program in a scratch folder. After the first failure it does nothing more.
type shell struct {
	ctx        context.Context
	transcript io.Writer
	program    string
	dir        string
	daemon     *exec.Cmd
	failed     error
}

func newShell(ctx context.Context, transcript io.Writer) (s *shell, err error) {
	s = &shell{ctx: ctx, transcript: transcript}
	if s.program, err = os.Executable(); err == nil {
		s.dir, err = os.MkdirTemp("", scratchPrefix)
	}
	return s, err
}

func (s *shell) step(f func() error) {
	if s.failed == nil {
		s.failed = f()
	}
}

func (s *shell) print(text string) {
	s.step(func() error {
		_, err := io.WriteString(s.transcript, text)
		return err
	})
}

func (s *shell) say(text string) {
	if text != "" {
		text = "# " + text + "\n"
	}
	s.print("\n" + text)
}

// command shows a command line, and prepares it.
func (s *shell) command(suffix string, args ...string) *exec.Cmd {
	shown := slices.Clone(args)
	for i, arg := range shown {
		if strings.Contains(arg, " ") {
			shown[i] = strconv.Quote(arg)
		}
	}
	s.print("$ saipost " + strings.Join(shown, " ") + suffix + "\n")
	return s.prepare(args...)
}

// prepare returns this program with none of the user's settings.
func (s *shell) prepare(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, s.program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SAIPOST_") }),
		"SAIPOST_HOME="+filepath.Join(s.dir, officeDir), "XDG_STATE_HOME="+s.dir)
	return cmd
}

// run demands an exit status, and a text in the output.
func (s *shell) run(status int, want string, args ...string) (output string) {
	s.step(func() error {
		cmd := s.command("", args...)
		out, err := cmd.CombinedOutput()
		output = string(out)
		s.print(output)
		if cmd.ProcessState.ExitCode() != status || want == "" || !strings.Contains(output, want) {
			return errors.Join(fmt.Errorf("%s should end with status %d and print %q", args[0], status, want), err)
		}
		return s.failed
	})
	return output
}

// save runs a command with its output going to a file.
func (s *shell) save(file string, args ...string) (output []byte) {
	s.step(func() (err error) {
		output, err = s.command(" > "+file, args...).Output()
		return err
	})
	s.write(file, output)
	return output
}

func (s *shell) write(file string, data []byte) {
	s.step(func() error { return os.WriteFile(filepath.Join(s.dir, file), data, 0o600) })
}

func (s *shell) startDaemon() {
	s.step(func() error {
		cmd := s.command(" &", "serve", "--json")
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		s.daemon = cmd
		ready, _ := bufio.NewReader(stdout).ReadBytes('\n')
		if !bytes.HasPrefix(ready, []byte(`{"pid"`)) {
			return fmt.Errorf("the daemon did not start: %s", ready)
		}
		s.print(string(ready))
		return s.failed
	})
}

// close stops the daemon, which must stop cleanly, and removes the folder.
func (s *shell) close() error {
	var stopped error
	if s.daemon != nil {
		stopped = errors.Join(s.daemon.Process.Signal(syscall.SIGTERM), s.daemon.Wait())
	}
	return errors.Join(s.failed, stopped, os.RemoveAll(s.dir))
}
