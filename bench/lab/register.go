package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/saipost/saipost/bench/lab/internal/handoff"
	"github.com/saipost/saipost/bench/lab/internal/stability"
	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/spf13/cobra"
)

func experiment(name string) (study.Experiment, error) {
	switch name {
	case "stability":
		return stability.Experiment{}, nil
	case "handoff":
		return handoff.Experiment{}, nil
	}
	return nil, refusal.Usage.New("the experiments are stability and handoff, not %s", refusal.Quote(name))
}

func (l lab) register() *cobra.Command {
	cmd := &cobra.Command{
		Use: "register stability|handoff FOLDER", Short: "Fix and hash an experiment's cases, budget and thresholds", Args: cobra.ExactArgs(2),
		Example: "  lab register stability study-1 --model small --model large",
	}
	var c study.Choices
	flags := cmd.Flags()
	flags.StringSliceVar(&c.Models, "model", nil, "a model's `name` at the endpoint: one or two for stability; for handoff the predecessor, then the successor")
	flags.IntVar(&c.Rounds, "rounds", 3, "how often each case is asked")
	flags.IntVar(&c.MaxTokens, "max-tokens", 2048, "the most tokens of one answer, reasoning included")
	temperature := flags.Float64("temperature", 0, "from 0 to 2 (default: the endpoint's own)")
	return does(cmd, func(_ context.Context, args []string) error {
		c.Experiment = strings.ToLower(args[0])
		for i, model := range c.Models {
			c.Models[i] = strings.TrimSpace(model)
		}
		if flags.Changed("temperature") {
			c.Temperature = temperature
		}
		e, err := experiment(c.Experiment)
		if err != nil {
			return err
		}
		plan, err := study.NewPlan(e, c)
		if err == nil {
			err = study.Folder(args[1]).Register(plan)
		}
		if err == nil {
			fmt.Fprintln(l.stdout, summary(plan))
		}
		return err
	})
}

func summary(p study.Plan) string {
	return fmt.Sprintf("Registration %s\n%s: %d cases, %d rounds; at most %d calls and %d for discovery, of up to %d tokens an answer",
		p.Hash(), p.Experiment, len(p.Cases), p.Rounds, p.Budget.Calls, p.Budget.Reserve, p.MaxTokens)
}

// registered reads a folder's plan, which any later version of the cases can still grade.
func registered(f study.Folder) (study.Experiment, study.Plan, error) {
	plan, err := f.Registered()
	if err != nil {
		return nil, plan, err
	}
	e, err := experiment(plan.Experiment)
	if err == nil {
		_, _, err = e.Design(plan.Models)
	}
	return e, plan, err
}
