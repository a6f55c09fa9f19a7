// Release builds Saipost's archives and Debian packages into a folder. Run it in the repository:
//
//	go run ./cmd/release [-targets linux/amd64,...] [-version v1.2.3] OUT
//
// The same source, version, date and Go toolchain give the same bytes, on any path.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
)

func main() {
	list := flag.String("targets", allTargets, "the `systems` to build for")
	version := flag.String("version", "", "the `version`, such as v1.2.3 (default: from git)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./cmd/release [FLAGS] OUT\n\nBuilds archives, Debian packages and SHA256SUMS in OUT, which must be new or empty.")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), *list, *version, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, list, version, out string) error {
	targets, err := parseTargets(list)
	if err != nil {
		return err
	}
	root, err := moduleRoot(ctx)
	if err != nil {
		return err
	}
	s, err := findStamp(ctx, root, version)
	if err != nil {
		return err
	}
	r, err := gather(os.DirFS(root), s)
	if err != nil {
		return err
	}
	folder, err := newOutput(out, os.Stdout)
	if err != nil {
		return err
	}
	for _, t := range targets {
		program, err := compile(ctx, root, t, s.version)
		if err != nil {
			return err
		}
		packages, err := r.packages(t, program)
		if err != nil {
			return err
		}
		if err := folder.add(packages...); err != nil {
			return err
		}
	}
	return folder.finish()
}
