// Bench measures Saipost against its targets. docs/performance.md has the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
)

type options struct {
	quick, json bool
	only, dir   string
	large       int
}

func main() {
	var o options
	flag.BoolVar(&o.quick, "quick", false, "short trials and small stores: shows that it runs, and proves nothing")
	flag.BoolVar(&o.json, "json", false, "print one JSON object")
	flag.StringVar(&o.only, "only", "", "run only these parts, with commas between: "+strings.Join(partNames(), ", "))
	flag.StringVar(&o.dir, "dir", "", "a folder on the disk to measure (default: the system's temporary one)")
	flag.IntVar(&o.large, "large", 0, "how much a large store holds (default: 1000000, or 5000 with -quick)")
	flag.Parse()
	if flag.NArg() > 0 || o.large < 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context) (err error) {
	chosen, err := choose(o.only)
	if err != nil {
		return err
	}
	report := measure.Report{Machine: measure.ThisMachine(), Quick: o.quick}
	start := time.Now()
	r := &rig.Run{Rounds: 7, Small: 10_000, Large: 1_000_000, Quick: o.quick,
		Progress: func(doing string) { fmt.Fprintf(os.Stderr, "%5.0fs %s\n", time.Since(start).Seconds(), doing) },
	}
	r.Report = func(row measure.Row) { report.Rows = append(report.Rows, row); r.Progress(row.String()) }
	if o.quick {
		r.Rounds, r.Small, r.Large = 5, 1000, 5000
	}
	if o.large > 0 {
		r.Large = o.large
	}
	if r.Dir, err = os.MkdirTemp(o.dir, "saipost-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.Dir)) }()
	if err := buildProduct(ctx, r); err != nil {
		return err
	}
	for _, p := range chosen {
		r.Progress(p.name)
		if failed := p.measure(ctx, r); failed != nil && ctx.Err() != nil {
			return errors.New("interrupted")
		} else if failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failed)) // the other parts' rows are still worth their time
		}
	}
	if o.json {
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(report))
	}
	return errors.Join(err, report.WriteTable(os.Stdout))
}

func buildProduct(ctx context.Context, r *rig.Run) error {
	source, err := rig.Output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/saipost/saipost"))
	if err != nil {
		return fmt.Errorf("run this in the bench folder of a clone: %w", err)
	}
	r.Source = strings.TrimSpace(string(source))
	r.Binary, err = r.Build(ctx, r.Source, "./cmd/saipost", "saipost")
	return err
}
