package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	modulePath = "github.com/saipost/saipost"
	allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

// target is a GOOS and a GOARCH. Debian has the same names for these architectures.
type target struct{ os, arch string }

// parseTargets sorts, so that the order typed does not change SHA256SUMS.
func parseTargets(list string) (targets []target, err error) {
	for _, name := range slices.Compact(slices.Sorted(strings.SplitSeq(list, ","))) {
		if !slices.Contains(strings.Split(allTargets, ","), name) {
			return nil, fmt.Errorf("the target %q is not one of %s", name, allTargets)
		}
		system, arch, _ := strings.Cut(name, "/")
		targets = append(targets, target{system, arch})
	}
	return targets, nil
}

func moduleRoot(ctx context.Context) (string, error) {
	root, err := ask(ctx, ".", "go", "list", "-m", "-f", "{{.Dir}}", modulePath)
	if err != nil {
		return "", fmt.Errorf("run this in Saipost's repository: %w", err)
	}
	return root, nil
}

// compile returns the program for t. It overrides the builder's settings that would commonly change the bytes.
func compile(ctx context.Context, root string, t target, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "saipost-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program := filepath.Join(dir, "saipost")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w -X "+modulePath+"/cmd/internal/cli/front.release="+version, "-o", program, "./cmd/saipost")
	cmd.Dir, cmd.Stderr = root, os.Stderr
	cmd.Env = append(cmd.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off")
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("build for %s/%s: %w", t.os, t.arch, err)
	}
	return os.ReadFile(program)
}

// ask runs a program in dir, and returns what it printed.
func ask(ctx context.Context, dir, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", name, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
