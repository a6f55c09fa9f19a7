package ledgers

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/promotion/ledger"
)

const (
	verifyRounds = 5
	// An office of over maxRepeated entries takes too long to verify round after round.
	maxRepeated = 200_000
	// signedBytes is about the length of an entry.
	signedBytes = 480
)

var verifyTarget = measure.Target{AtLeast: 0.8}

// bare is ed25519.Verify on all cores.
func bare(r *rig.Run) measure.Side {
	public, private, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	messages, signatures := make([][signedBytes]byte, 256), make([][]byte, 256)
	for i := range messages {
		_, _ = rand.Read(messages[i][:])
		signatures[i] = ed25519.Sign(private, messages[i][:])
	}
	return measure.Side{Name: "bare `ed25519.Verify` on all cores", Unit: "a second", Trial: func() (float64, error) {
		return measure.Rate(r.Scaled(12_000), runtime.GOMAXPROCS(0), func(_, i int) error {
			if i %= len(messages); !ed25519.Verify(public, messages[i][:], signatures[i]) {
				return errors.New("a good signature was refused")
			}
			return nil
		})
	}}
}

// measureOwn times the whole command, for which the daemon also audits its file and exports.
func (o *office) measureOwn(ctx context.Context, r *rig.Run) error {
	var command, daemon peak
	stop := daemon.watch(o.Daemon.PID())
	series, err := measure.InTurn(verifyRounds, measure.Side{Name: o.name, Unit: "a second", Trial: func() (float64, error) {
		start := time.Now()
		err := o.verify(ctx, &command)
		return float64(o.leaves()) / time.Since(start).Seconds(), err
	}}, bare(r))
	if stop(); err != nil {
		return err
	}
	r.Report(measure.Ratio("`ledger verify` of the office, "+o.name, series[0], series[1], verifyTarget))
	command.report(r, "Peak anonymous memory of `ledger verify` of the office, "+o.name)
	daemon.report(r, "Peak anonymous memory of the daemon meanwhile, "+o.name)
	return nil
}

// measureExport stops both daemons. The small ledger is there to compare memory.
func measureExport(ctx context.Context, r *rig.Run, small, large *office) error {
	if err := errors.Join(small.export(), large.export()); err != nil {
		return err
	}
	var little, much peak
	series, err := large.verifyInParts(ctx, r, &much)
	if err = errors.Join(err, small.verify(ctx, &little, small.exportPath())); err != nil {
		return err
	}
	r.Report(measure.Ratio("`ledger verify` of an export, "+large.name, series[0], series[1], verifyTarget))
	little.report(r, "Peak anonymous memory of `ledger verify` of an export, "+small.name)
	much.report(r, "Peak anonymous memory of `ledger verify` of an export, "+large.name)
	return nil
}

func (o *office) verify(ctx context.Context, memory *peak, args ...string) error {
	end, err := o.verifying(ctx, memory, nil, args...)
	if err != nil {
		return err
	}
	return end()
}

// verifying starts the command. Its end fails unless every leaf was found intact.
func (o *office) verifying(ctx context.Context, memory *peak, input *os.File, args ...string) (end func() error, err error) {
	var out, complaints bytes.Buffer
	cmd := o.Command(ctx, append([]string{"ledger", "verify", "--json"}, args...)...)
	if cmd.Stdout, cmd.Stderr = &out, &complaints; input != nil {
		cmd.Stdin = input
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop := memory.watch(cmd.Process.Pid)
	return func() error {
		defer stop()
		var report ledger.Report
		if err := errors.Join(cmd.Wait(), json.Unmarshal(out.Bytes(), &report)); err != nil || report.Status != ledger.Intact || report.Entries != o.leaves() {
			return errors.Join(err, fmt.Errorf("%s did not find %d leaves intact: %.500s%.500s", cmd, o.leaves(), &complaints, &out))
		}
		return nil
	}, nil
}

// verifyInParts runs one command, and each trial gives it the next part of the export through a pipe. The last waits for its verdict.
func (o *office) verifyInParts(ctx context.Context, r *rig.Run, memory *peak) ([]measure.Series, error) {
	file, err := os.Open(o.exportPath())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	input, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	end, err := o.verifying(ctx, memory, input, "-")
	if err = errors.Join(err, input.Close()); err != nil {
		return nil, err
	}
	lines, left, trials := bufio.NewReaderSize(file, 1<<20), o.leaves()+1, int64(verifyRounds+1)
	series, err := measure.InTurn(verifyRounds, measure.Side{Name: o.name, Unit: "a second", Trial: func() (float64, error) {
		start, count := time.Now(), left/trials
		err := copyLines(pipe, lines, count)
		if left, trials = left-count, trials-1; trials == 0 {
			err = errors.Join(err, pipe.Close(), end())
		}
		rate := float64(count) / time.Since(start).Seconds()
		time.Sleep(time.Duration(r.Scaled(250)) * time.Millisecond) // or the lines still in hand would slow the other side
		return rate, err
	}}, bare(r))
	if trials > 0 {
		err = errors.Join(err, pipe.Close(), end())
	}
	return series, err
}

func copyLines(to io.Writer, from *bufio.Reader, count int64) error {
	w := bufio.NewWriterSize(to, 64<<10)
	for range count {
		line, err := from.ReadSlice('\n')
		if err != nil {
			return err
		}
		_, _ = w.Write(line) // Flush tells
	}
	return w.Flush()
}
