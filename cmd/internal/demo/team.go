package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// WorkFlag is the hidden flag of the command demo that makes it call Work. Its value is the demo's folder.
const WorkFlag = "work-in"

// victim is the worker that is killed. It takes its job last, so that nobody else is given that one first.
const victim = "w3"

func (s *shell) team() {
	add := func(topic, text string, after ...string) (id string) {
		args := []string{"job", "add", "--as", "lead", "--to", "@workers", "--topic", topic}
		if after != nil {
			args = append(args, "--after", strings.Join(after, ","))
		}
		return shortID.FindString(s.run(0, "for @workers", append(args, text)...))
	}
	s.say("A lead queues four jobs for three workers. The last comes after the others.")
	s.run(0, "w1, w2, w3", "list", "add", "workers", "w1", "w2", "w3")
	code := add("code", "Fix the retry")
	docs := add("docs", "Describe the fix")
	tests := add("tests", "Test it on arm64")
	add("release", "Ship it", code, docs, tests)

	s.say("Each worker is a process. w3 is killed with a job in hand, under a lease of one second.")
	s.step(s.killOneOfThree)
	s.say("The old lease finishes nothing. The lead has one result for each job.")
	s.run(1, "STALE_LEASE", "job", "done", "--as", "w3", tests, "--lease", "1", "Too late")
	results := s.run(0, "release", "scan", "--as", "lead")
	s.step(func() error {
		for _, topic := range []string{"code", "docs", "tests", "release"} {
			if count := strings.Count(results, " "+topic); count != 1 {
				return fmt.Errorf("the job %s has %d results", topic, count)
			}
		}
		return nil
	})
}

// killOneOfThree shows what the workers say, until those that live have finished every job.
func (s *shell) killOneOfThree() error {
	said, says, err := os.Pipe()
	if err != nil {
		return err
	}
	defer said.Close()
	defer says.Close()
	held, hold, err := os.Pipe() // they keep their first jobs until it is closed
	if err != nil {
		return err
	}
	defer held.Close()
	defer hold.Close()

	lines := bufio.NewReader(said)
	var workers []*exec.Cmd
	for _, seat := range []string{"w1", "w2", victim} {
		worker := s.prepare("demo", "--as", seat, "--"+WorkFlag, s.dir)
		worker.Stdin, worker.Stdout, worker.Stderr = held, says, says
		if err := worker.Start(); err != nil {
			return err
		}
		defer kill(worker)
		workers = append(workers, worker)
		line, err := s.readLine(lines, said)
		s.print(line)
		if !strings.Contains(line, " takes ") {
			return errors.Join(errors.New("a worker took no job"), err)
		}
	}
	s.print(fmt.Sprintf("$ kill -9 %d  # %s\n", workers[2].Process.Pid, victim))
	kill(workers[2])
	if err := errors.Join(hold.Close(), says.Close()); err != nil {
		return err
	}
	_, err = io.Copy(s.transcript, lines)
	return errors.Join(s.failed, err, workers[0].Wait(), workers[1].Wait())
}

// readLine gives up when the demo is stopped, as the worker that would have written it is then gone.
func (s *shell) readLine(lines *bufio.Reader, from *os.File) (string, error) {
	stop := context.AfterFunc(s.ctx, func() { _ = from.Close() })
	defer stop()
	return lines.ReadString('\n')
}

// kill does nothing to a process that has ended.
func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

// Work is one of the workers of the demo in dir. It keeps its first job until hold ends, and returns once all are done.
func Work(ctx context.Context, dir, seat string, hold io.Reader, says io.Writer) error {
	if !strings.HasPrefix(filepath.Base(dir), scratchPrefix) { // it would finish real jobs with no work done
		return refusal.Usage.New("--%s is for the demo's own use", WorkFlag)
	}
	c, err := client.New(client.Options{Home: filepath.Join(dir, officeDir), Seat: seat})
	if err != nil {
		return err
	}
	defer c.Close()
	lease := time.Minute
	if seat == victim {
		lease = time.Second
	}
	for {
		job, err := c.TakeJob(ctx, lease, 100*time.Millisecond)
		if err != nil {
			return err
		}
		if job == nil {
			left, err := c.Jobs(ctx, postoffice.JobQuery{Unfinished: true, Limit: 1})
			if err != nil || len(left.Items) == 0 {
				return err
			}
			continue
		}
		fmt.Fprintf(says, "%s takes %s, under lease %d\n", job.Worker, job.Topic, job.Lease)
		if _, err := io.Copy(io.Discard, hold); err != nil {
			return err
		}
		fmt.Fprintf(says, "%s finishes %s\n", job.Worker, job.Topic)
		if _, err := c.FinishJob(ctx, job.Held(), client.Result{}); err != nil {
			return err
		}
	}
}
