// Package quality measures how well recall ranks, on public sets of questions whose answers are known.
package quality

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
)

const (
	setsDir = "../shared/vectors/recall" // from the repository's root; each folder in it is a set
	depth   = 10
	aged    = 60 * 24 * time.Hour
)

// Measure reports on every set that it finds.
func Measure(ctx context.Context, r *rig.Run) error {
	found, err := filepath.Glob(filepath.Join(r.Source, setsDir, "*", "queries.jsonl"))
	if len(found) == 0 {
		r.Progress("quality is not measured: there are no retrieval sets in " + setsDir)
		return err
	}
	for _, path := range found {
		name := filepath.Base(filepath.Dir(path))
		groups, err := readSet(filepath.Dir(path))
		if err == nil && r.Quick {
			groups = groups[:min(len(groups), 1)]
		}
		if err == nil {
			err = measureSet(ctx, r, name, groups)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func measureSet(ctx context.Context, r *rig.Run, name string, groups []*group) error {
	atOnce, err := score(groups, func(g *group) ([][]string, error) { return byRecall(ctx, r.Dir, g, 0) })
	if err != nil {
		return err
	}
	spread, err := score(groups, func(g *group) ([][]string, error) { return byRecall(ctx, r.Dir, g, aged) })
	if err != nil {
		return err
	}
	unrelated, err := score(groups, func(g *group) ([][]string, error) { return byRecall(ctx, r.Dir, shuffled(g), 0) })
	if err != nil {
		return err
	}
	alone := func(work string, value float64, target measure.Target) {
		r.Report(measure.Alone(name+": "+work, series("Saipost", value), target))
	}
	alone("recall@10", atOnce.recall, measure.Target{AtLeast: map[string]float64{"locomo": 0.7}[name]})
	alone("nDCG@10", atOnce.nDCG, measure.Target{})
	alone("nDCG@10, written over 60 days", spread.nDCG, measure.Target{AtLeast: atOnce.nDCG - 0.01})
	alone("recall@10, written over 60 days", spread.recall, measure.Target{})
	alone("nDCG@10, written in a random order", unrelated.nDCG, measure.Target{})
	alone("recall@10, written in a random order", unrelated.recall, measure.Target{})

	_, err = exec.LookPath("sqlite3")
	if err != nil {
		r.Progress("FTS5 is not measured: the program sqlite3 is not installed")
		return nil //nolint:nilerr // the part is left out, and has said why
	}
	peer, err := score(groups, func(g *group) ([][]string, error) { return byFTS5(ctx, g) })
	if err != nil {
		return err
	}
	beside := func(work string, ours, theirs float64) {
		r.Report(measure.Ratio(name+": "+work, series("Saipost", ours), series("SQLite FTS5", theirs), measure.Target{AtLeast: 1}))
	}
	beside("recall@10", atOnce.recall, peer.recall)
	beside("nDCG@10", atOnce.nDCG, peer.nDCG)
	return nil
}

func series(name string, value float64) measure.Series {
	return measure.Series{Name: name, Values: []float64{value}}
}

// shuffled returns a group whose items have unrelated neighbours, the same each time.
func shuffled(g *group) *group {
	items := slices.Clone(g.items)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return &group{g.name, items, g.questions}
}

// scores are from 0 to 1.
type scores struct{ recall, nDCG float64 }

// score returns the means over all questions. rank gives the ids of the hits for each question of a group.
func score(groups []*group, rank func(*group) ([][]string, error)) (scores, error) {
	var sum scores
	var asked float64
	for _, g := range groups {
		rankings, err := rank(g)
		if err != nil {
			return sum, fmt.Errorf("%s: %w", g.name, err)
		}
		for i, question := range g.questions {
			one := scoreOne(rankings[i], question.Relevant)
			sum = scores{sum.recall + one.recall, sum.nDCG + one.nDCG}
			asked++
		}
	}
	return scores{sum.recall / asked, sum.nDCG / asked}, nil
}

func scoreOne(hits, relevant []string) scores {
	relevant = slices.Compact(slices.Sorted(slices.Values(relevant)))
	var found, gain, ideal float64
	for n := range depth {
		discount := 1 / math.Log2(float64(n+2))
		if n < len(hits) && slices.Contains(relevant, hits[n]) {
			found++
			gain += discount
		}
		if n < len(relevant) {
			ideal += discount
		}
	}
	return scores{found / float64(len(relevant)), gain / ideal}
}
