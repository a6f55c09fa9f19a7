package tokens

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saipost/saipost/bench/internal/measure"
)

const (
	jobTrials = 35
	jobText   = "Make the retry test pass"
	jobResult = "Fixed on the branch retry"
)

// jobCosts measures a worker's two calls and their results, without the job's text and the result's.
// The worker gives the job's id, although it need not.
func jobCosts(ctx context.Context, p post) (costs []cost, err error) {
	const worker = "job-worker"
	if err := p.enrol(ctx, worker); err != nil {
		return nil, err
	}
	h, err := p.connect(ctx, worker)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	var rounds []string
	for i := range jobTrials {
		author := senders[i%len(senders)]
		if err := p.enrol(ctx, author); err != nil {
			return nil, err
		}
		_, err := p.run(ctx, "job", "add", "--as", author, "--to", worker, "--topic", topics[i%len(topics)], jobText)
		if err != nil {
			return nil, err
		}
		if err := h.work(ctx); err != nil {
			return nil, err
		}
		rounds = append(rounds, strings.NewReplacer(jobText, "", jobResult, "").Replace(h.spent()))
	}
	return []cost{{work: "Taking and finishing a job, beyond its text", ours: rounds, target: measure.Target{AtMost: 150}}}, nil
}

// work takes the next job and finishes it.
func (h *host) work(ctx context.Context) error {
	taken, err := h.call(ctx, "job", arguments{"action": "take"})
	if err != nil {
		return err
	}
	if !strings.Contains(taken, jobText) {
		return fmt.Errorf("a take gave %q", taken)
	}
	id := strings.Fields(taken)[1]
	_, err = h.call(ctx, "job", arguments{"action": "done", "id": id, "text": jobResult})
	return err
}
