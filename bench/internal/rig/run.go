// Package rig runs the real binary for the benchmarks: offices in a scratch folder, their daemons, and commands.
package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/saipost/saipost/bench/internal/measure"
)

// Run is what the parts of one run of the benchmarks share.
type Run struct {
	Dir          string // scratch, on the disk that is measured
	Source       string // the product's module
	Binary       string // saipost
	Rounds       int
	Small, Large int  // how much the stores that are compared hold
	Quick        bool // trials are too short to trust
	Report       func(measure.Row)
	Progress     func(doing string)
}

// Scaled is the length of a trial: full, or a twentieth of it in a quick run.
func (r *Run) Scaled(full int) int {
	if r.Quick {
		return max(full/20, 1)
	}
	return full
}

// Build compiles a package of the module in dir as a release is compiled, and returns the program's path.
func (r *Run) Build(ctx context.Context, dir, pkg, name string) (string, error) {
	path := filepath.Join(r.Dir, name)
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	_, err := Output(cmd)
	return path, err
}

// Output runs cmd, and puts what it printed into its error.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var out, complaints bytes.Buffer
	if cmd.Stdout = &out; cmd.Stderr == nil {
		cmd.Stderr = &complaints
	}
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w: %.500s%.500s", cmd, err, &complaints, &out)
	}
	return out.Bytes(), nil
}
