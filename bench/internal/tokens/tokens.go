// Package tokens measures what Saipost costs a model's context: the real binary's answers over MCP, counted by real tokenizers.
package tokens

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
)

var encodings = []string{"cl100k", "o200k"}

// cost is a row whose texts are still to be counted. Each text is one trial.
type cost struct {
	work, against string
	target        measure.Target
	ours, theirs  []string
}

// Measure reports each cost once for each encoding.
func Measure(ctx context.Context, r *rig.Run) (err error) {
	counter, err := r.Build(ctx, filepath.Join(r.Source, "bench"), "./internal/tokens/counter/main.go", "counter")
	if err != nil {
		return err
	}
	p, err := openPost(ctx, r)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Remove()) }()
	costs, err := headerCosts(ctx, p)
	if err != nil {
		return err
	}
	ofJobs, err := jobCosts(ctx, p)
	if err != nil {
		return err
	}
	ofBriefings, err := briefingCosts(ctx, p)
	if err != nil {
		return err
	}
	if err := report(ctx, r, counter, slices.Concat(costs, ofJobs, ofBriefings)); err != nil {
		return err
	}
	c, err := readCorpus(filepath.Join(r.Source, corpusDir))
	if errors.Is(err, errNoCorpus) {
		r.Progress("triage is not measured: " + err.Error())
		return nil
	} else if err != nil {
		return err
	}
	costs, mistakes, err := triageCosts(ctx, p, c, r.Rounds)
	if err != nil {
		return err
	}
	err = report(ctx, r, counter, costs)
	for _, row := range mistakes {
		r.Report(row)
	}
	return err
}

func report(ctx context.Context, r *rig.Run, counter string, costs []cost) error {
	var texts []string
	for _, c := range costs {
		texts = slices.Concat(texts, c.ours, c.theirs)
	}
	counts, err := count(ctx, counter, texts)
	if err != nil {
		return err
	}
	for _, c := range costs {
		for _, encoding := range encodings {
			next := func(name string, trials int) measure.Series {
				values := counts[encoding][:trials]
				counts[encoding] = counts[encoding][trials:]
				return measure.Series{Name: name, Unit: "tokens", Values: values}
			}
			work, ours := c.work+", "+encoding, next("Saipost", len(c.ours))
			if c.against == "" {
				r.Report(measure.Alone(work, ours, c.target))
			} else {
				r.Report(measure.Ratio(work, ours, next(c.against, len(c.theirs)), c.target))
			}
		}
	}
	return nil
}

// count gives, for each encoding, the tokens of each text.
func count(ctx context.Context, counter string, texts []string) (counts map[string][]float64, err error) {
	in, err := json.Marshal(texts)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, counter)
	cmd.Stdin = bytes.NewReader(in)
	out, err := rig.Output(cmd)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(out, &counts)
	return counts, err
}
