package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// sharedSeat is an office in which several processes read as lead.
type sharedSeat struct {
	t      *testing.T
	home   string
	worker *client.Client
}

func eachWayToShareASeat(t *testing.T, test func(sharedSeat)) {
	for _, way := range []string{"without a daemon", "with a daemon", "on PostgreSQL"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			run(t, home, "init", "lead", "worker")
			switch way {
			case "with a daemon":
				mustStart(t, home)
			case "on PostgreSQL":
				mustStart(t, home, "--database", pgrig.Shared(t).Empty(t))
			}
			worker, err := client.New(client.Options{Home: home, Seat: "worker"})
			testrig.Must(t, err)
			defer worker.Close()
			test(sharedSeat{t, home, worker})
		})
	}
}

func (s sharedSeat) send(letter client.Letter) {
	sent, err := s.worker.Send(s.t.Context(), letter)
	testrig.Must(s.t, err)
	testrig.Must(s.t, sent[0].Err())
}

// next runs open --next, and reports false if it found nothing.
func (s sharedSeat) next() (payload string, found bool) {
	const nothing, tryAgain = 3, 75
	out, err := command(s.home, "open", "--as", "lead", "--next", "--raw").Output()
	var exit *exec.ExitError
	switch {
	case !errors.As(err, &exit):
		return string(out), err == nil
	case exit.ExitCode() == tryAgain && len(out) == 0:
		return s.next()
	case exit.ExitCode() != nothing:
		s.t.Errorf("open --next: %v: %s", err, exit.Stderr)
	}
	return "", false
}

// answer has the worker reply to a question with its own text.
func (s sharedSeat) answer() {
	_, err := s.worker.Wait(s.t.Context(), postoffice.Query{}, 2*time.Minute)
	testrig.Must(s.t, err)
	found, err := s.worker.OpenNext(s.t.Context(), func(question client.Opened) error {
		s.send(client.Letter{ReplyTo: question.ID.Hex(), Payload: question.Payload})
		return nil
	}, nil)
	testrig.Must(s.t, err)
	testrig.Equal(s.t, "a question came", found, true)
}

func TestRacingReadersEachGetTheirOwnMail(t *testing.T) {
	eachWayToShareASeat(t, func(s sharedSeat) {
		const messages, readers, askers = 60, 6, 6
		var want, got []string
		for i := range messages {
			want = append(want, fmt.Sprintf("mail %02d", i))
			s.send(client.Letter{To: []string{"lead"}, Payload: []byte(want[i])})
		}
		var asking, reading sync.WaitGroup
		var mu sync.Mutex
		asked := make(chan struct{})
		for range readers {
			reading.Go(func() {
				for last := false; ; {
					payload, found := s.next()
					if found {
						mu.Lock()
						got = append(got, payload)
						mu.Unlock()
						continue
					}
					if last {
						return
					}
					select {
					case <-asked:
						last = true
					default:
					}
				}
			})
		}
		for i := range askers {
			asking.Go(func() {
				text := fmt.Sprint("question ", i)
				out := run(s.t, s.home, "ask", "--as", "lead", "--to", "worker", "--timeout", "2m", "--json", text)
				answers := testrig.Decode[client.Answers](s.t, out).Answers
				if len(answers) != 1 || string(answers[0].Payload) != text {
					s.t.Errorf("%s was given %s", text, out)
				}
			})
		}
		for range askers {
			s.answer()
		}
		asking.Wait()
		close(asked)
		reading.Wait()
		slices.Sort(got)
		testrig.Equal(s.t, "what the readers got", strings.Join(got, ", "), strings.Join(want, ", "))
	})
}

func TestWhatAKilledReaderHeldComesBack(t *testing.T) {
	eachWayToShareASeat(t, func(s sharedSeat) {
		long := strings.Repeat("more than a pipe takes ", 10_000)
		s.send(client.Letter{To: []string{"lead"}, Payload: []byte(long)})
		reader := command(s.home, "open", "--as", "lead", "--next", "--raw")
		pipe, err := reader.StdoutPipe()
		testrig.Must(s.t, errors.Join(err, reader.Start()))
		_, err = pipe.Read(make([]byte, 1))
		testrig.Must(s.t, err)

		asker := command(s.home, "ask", "--as", "lead", "--to", "worker,lead", "--timeout", "2m", "the answer")
		testrig.Must(s.t, asker.Start())
		s.answer()
		question, _ := s.next() // its own copy, which it never answers
		testrig.Equal(s.t, "the question", question, "the answer")
		_, found := s.next()
		testrig.Equal(s.t, "found while both live", found, false)
		out, _ := command(s.home, "wait", "--as", "lead", "--timeout", "0s", "--json").Output()
		past := testrig.Decode[postoffice.Page](s.t, out)
		testrig.Equal(s.t, "listed and held", fmt.Sprint(len(past.Items), past.Held), "0 2")

		for _, process := range []*exec.Cmd{reader, asker} {
			testrig.Must(s.t, process.Process.Kill())
			_ = process.Wait() // it was killed
		}
		run(s.t, s.home, "wait", "--as", "lead", "--cursor", past.Cursor, "--timeout", "1m")
		first, _ := s.next()
		_, found = s.next()
		testrig.Equal(s.t, "the message is whole", first == long, true)
		testrig.Equal(s.t, "the answer, which is kept for a resumed ask, is handed out", found, false)
	})
}

func TestAnAskerOutlastsTheDaemon(t *testing.T) {
	for _, store := range []string{"files", "PostgreSQL"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			s := sharedSeat{t: t, home: t.TempDir()}
			run(t, s.home, "init", "lead", "worker")
			var args []string
			if store == "PostgreSQL" {
				args = []string{"--database", pgrig.Shared(t).Empty(t)}
			}
			first := mustStart(t, s.home, args...)
			out, _ := command(s.home, "ask", "--as", "lead", "--to", "worker", "--timeout", "0s", "--json", "Now?").Output()
			question := testrig.Decode[client.Answers](t, out).Missing[0].ID.Hex()
			first.kill()
			mustStart(t, s.home, args...)

			run(t, s.home, "reply", "--as", "worker", question, "Late")
			_, found := s.next()
			testrig.Equal(t, "open --next is given it", found, false)
			out = run(t, s.home, "ask", "--as", "lead", "--resume", question, "--timeout", "0s", "--json")
			testrig.Equal(t, "the answer", string(testrig.Decode[client.Answers](t, out).Answers[0].Payload), "Late")
		})
	}
}
