package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/testrig/pgrig"
)

// program is the real binary, built as these tests were: with the race detector or without.
var program string

var otherProgram = flag.String("program", "", "run the binary at this absolute `PATH`, such as a release's, and build none")

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "saipost-test-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program = filepath.Join(dir, "saipost")
	flag.Parse()
	if *otherProgram == "" {
		build(program)
	} else if err := os.Symlink(*otherProgram, program); err != nil {
		panic(err)
	}
	defer pgrig.StopShared()
	m.Run()
}

func build(path string) {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	args := []string{"build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", path, "."}
	out, err := exec.CommandContext(context.Background(), "go", args...).CombinedOutput()
	if err != nil {
		panic(string(out))
	}
}

// noRacePause stops the race detector from sleeping for a second at each exit.
const noRacePause = "atexit_sleep_ms=0"

func command(home string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Env = []string{"SAIPOST_HOME=" + home, "XDG_STATE_HOME=" + filepath.Dir(program), "GORACE=" + noRacePause}
	return cmd
}

type daemon struct {
	*exec.Cmd
	ready string // what it printed
	log   strings.Builder
}

// startDaemon returns once the daemon answers.
func startDaemon(home string, args ...string) (*daemon, error) {
	d := &daemon{Cmd: command(home, append([]string{"serve", "--json"}, args...)...)}
	d.Stderr = &d.log
	stdout, err := d.StdoutPipe()
	if err == nil {
		err = d.Start()
	}
	if err != nil {
		return nil, err
	}
	if d.ready, _ = bufio.NewReader(stdout).ReadString('\n'); !strings.HasPrefix(d.ready, `{"pid"`) {
		return nil, errors.Join(errors.New(d.ready), d.Wait())
	}
	return d, nil
}

// stop demands a clean exit.
func (d *daemon) stop() error {
	if err := errors.Join(d.Process.Signal(syscall.SIGTERM), d.Wait()); err != nil {
		return fmt.Errorf("%w\n%s", err, &d.log)
	}
	return nil
}

func (d *daemon) kill() {
	_ = d.Process.Kill()
	_ = d.Wait()
}
