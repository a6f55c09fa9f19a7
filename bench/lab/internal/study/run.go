package study

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/saipost/saipost/bench/lab/internal/chat"
	"github.com/saipost/saipost/bench/lab/internal/fault"
	"github.com/saipost/saipost/internal/refusal"
)

// errorsToStop is how many calls in a row may fail before the rest are given up.
const errorsToStop = 3

// Runner makes a plan's calls, one at a time.
type Runner struct {
	Experiment Experiment
	Plan       Plan // from Confirm
	Endpoint   chat.Endpoint
	Pause      time.Duration // between two requests
	Progress   func(number int, c Call)

	requests   int
	otherLimit map[string]bool // by model
}

// Run records each call before it makes the next. If discovery fails, the folder is left as it was.
func (r *Runner) Run(ctx context.Context, f Folder) (err error) {
	if err := f.CheckNotRun(); err != nil {
		return err
	}
	if err := r.discover(ctx); err != nil {
		return err
	}
	results, err := createNew(f.results())
	if errors.Is(err, fs.ErrExist) {
		return f.alreadyRun()
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, results.Close()) }()
	header := Header{r.Plan.Hash(), r.Endpoint.Address.String(), r.Endpoint.Secret.Origin, time.Now().UTC().Truncate(time.Second), r.requests}
	if err := record(results, header); err != nil {
		return err
	}
	var calls []Call
	failures := 0
	for _, step := range r.Experiment.Steps(r.Plan) {
		call := Call{Step: step}
		if call.Sent, err = r.Experiment.Prompt(r.Plan, step, calls); err != nil {
			return err
		} else if call.Sent != "" {
			if err := r.spend(ctx); err != nil {
				return err
			}
			if reply, err := r.complete(ctx, step.Model, call.Sent); err != nil {
				call.Error, failures = refusal.From(err), failures+1
			} else {
				call.Reply, failures = &reply, 0
			}
		}
		if err := record(results, call); err != nil {
			return err
		}
		calls = append(calls, call)
		r.Progress(len(calls), call)
		if call.Error != nil && (failures >= errorsToStop || ctx.Err() != nil || errors.Is(call.Error, fault.SecretRejected.Code)) {
			return call.Error.WithHint("The run has stopped, and `lab report` counts the rest as skipped. To try again, register in another folder.")
		}
	}
	return nil
}

// spend must come before every request.
func (r *Runner) spend(ctx context.Context) error {
	if most := r.Plan.Budget.Calls + r.Plan.Budget.Reserve; r.requests >= most {
		return fault.BudgetSpent.New("all %d registered requests were made", most)
	}
	if r.requests > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(r.Pause):
		}
	}
	r.requests++
	return stopped(ctx)
}

func stopped(ctx context.Context) error {
	if ctx.Err() != nil {
		return fault.Interrupted.New("the run was interrupted")
	}
	return nil
}

func (r *Runner) complete(ctx context.Context, model, prompt string) (chat.Reply, error) {
	reply, err := r.Endpoint.Complete(ctx, chat.Request{Settings: r.Plan.Settings, Model: model, Prompt: prompt, OtherLimit: r.otherLimit[model]})
	if err != nil && ctx.Err() != nil {
		return reply, stopped(ctx)
	}
	return reply, err
}

// reserveFor allows two probes of each model, and one listing.
func reserveFor(models []string) int { return 2*len(models) + 1 }

// discover finds a wrong secret, name or setting before any case is shown to a model.
func (r *Runner) discover(ctx context.Context) error {
	r.otherLimit = map[string]bool{}
	for _, model := range slices.Compact(slices.Clone(r.Plan.Models)) {
		err := r.probe(ctx, model)
		if errors.Is(err, chat.ErrOtherLimit) {
			r.otherLimit[model] = true
			err = r.probe(ctx, model)
		}
		if err == nil {
			continue
		}
		refused := *refusal.From(err)
		refused.Message = "no case was sent, as a first call to " + model + " failed: " + refused.Message
		if errors.Is(err, fault.CallRefused.Code) && r.spend(ctx) == nil {
			if offered, err := r.Endpoint.Models(ctx); err == nil && !slices.Contains(offered, model) {
				return refused.Suggesting(model, slices.DeleteFunc(offered, badName))
			}
		}
		return &refused
	}
	return nil
}

func (r *Runner) probe(ctx context.Context, model string) error {
	if err := r.spend(ctx); err != nil {
		return err
	}
	_, err := r.complete(ctx, model, "Reply with the one word: ready")
	return err
}
