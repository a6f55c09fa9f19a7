package mail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
)

const runsPerTrial = 100

// process is a side whose trial is the median milliseconds of a whole process, which must print want.
func process(r *rig.Run, name, want string, command func() *exec.Cmd) measure.Side {
	return measure.Side{Name: name, Unit: milliseconds, Trial: func() (float64, error) {
		commands := make([]*exec.Cmd, r.Scaled(runsPerTrial))
		for i := range commands {
			commands[i] = command()
		}
		return measure.Latency(len(commands), func(i int) error {
			out, err := rig.Output(commands[i])
			if err == nil && !bytes.Contains(out, []byte(want)) {
				err = fmt.Errorf("it printed %.200q, without %q", out, want)
			}
			return err
		})
	}}
}

func (o *office) sending(ctx context.Context, r *rig.Run, from, to seat) measure.Side {
	return process(r, "`send`", "ACCEPTED", func() *exec.Cmd {
		o.accepted++
		return o.Command(ctx, "send", "--as", from.name, "--to", to.name, strings.Repeat("x", payloadSize))
	})
}

func (o *office) scanning(ctx context.Context, r *rig.Run, reader seat) measure.Side {
	return process(r, "`scan`", "writer-", func() *exec.Cmd { return o.Command(ctx, "scan", "--as", reader.name) })
}

// Commands measures whole processes beside a daemon.
func Commands(ctx context.Context, r *rig.Run) (err error) {
	const unread = 10 // in each inbox
	w := newWorld(inboxes)
	letters, err := w.seal(unread*inboxes, "")
	if err != nil {
		return err
	}
	empty, err := r.Build(ctx, filepath.Join(r.Source, "bench"), "./testdata/empty", "empty")
	if err != nil {
		return err
	}
	o, err := w.newOffice(ctx, r, "commanded")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, o.finish(ctx)) }()
	if _, err := o.deliver(ctx, letters, inBatches); err != nil {
		return err
	}
	var complaints bytes.Buffer // a hook exits with 0 whatever goes wrong
	hook := func() *exec.Cmd {
		cmd := o.Command(ctx, "hook", "--as", w.readers[0].name)
		cmd.Stdin = strings.NewReader(`{"hook_event_name": "PostToolUse", "session_id": "bench"}`)
		cmd.Stderr = &complaints
		return cmd
	}
	if notice, err := rig.Output(hook()); err != nil || len(notice) == 0 { // later ones find nothing new, as most do
		return errors.Join(err, errors.New("the hook gave no notice of unread mail"))
	}
	took, err := measure.InTurn(r.Rounds,
		process(r, "an empty Go program", "", func() *exec.Cmd { return exec.CommandContext(ctx, empty) }),
		process(r, "`version`", "saipost", func() *exec.Cmd { return o.Command(ctx, "version") }),
		o.sending(ctx, r, w.writers[0], w.readers[1]), o.scanning(ctx, r, w.readers[0]), process(r, "`hook`", "", hook))
	if err != nil {
		return err
	}
	if complaints.Len() > 0 {
		return fmt.Errorf("the hook failed: %.400s", &complaints)
	}
	r.Report(measure.Ratio("`version`, as a whole process", took[1], took[0], measure.Target{AtMost: 6}))
	for _, command := range took[2:] {
		r.Report(measure.Ratio(command.Name+", as a whole process", command, took[1], measure.Target{AtMost: 1.5}))
	}
	return nil
}
