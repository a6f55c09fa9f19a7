package study

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/bench/lab/internal/chat"
	"github.com/saipost/saipost/bench/lab/internal/credential"
	"github.com/saipost/saipost/bench/lab/internal/fault"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const maxResults = 256 << 20

// Header is the first line of the results. A Call follows for each step, in order.
type Header struct {
	Registration envelope.Hash     `json:"registration"`
	Endpoint     string            `json:"endpoint"`
	Credential   credential.Origin `json:"credential"`
	Started      time.Time         `json:"started"`
	Discovery    int               `json:"discovery_calls"`
}

// Call is what became of a step. With neither a reply nor an error, it was skipped.
type Call struct {
	Step
	Sent  string         `json:"sent,omitempty"`
	Reply *chat.Reply    `json:"reply,omitempty"`
	Error *refusal.Error `json:"error,omitempty"`
}

func (f Folder) results() string { return filepath.Join(string(f), "results.jsonl") }

// CheckNotRun refuses a folder that has results.
func (f Folder) CheckNotRun() error {
	_, err := os.Lstat(f.results())
	if err == nil {
		return f.alreadyRun()
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f Folder) alreadyRun() error { return fault.AlreadyRun.New("%s exists", f.results()) }

func record[T Header | Call](results *os.File, entry T) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return writeLine(results, line)
}

// Results returns a call for each of a plan's steps. Those that a run never reached, or was killed in recording, are skipped ones.
func (f Folder) Results(p Plan, steps []Step) (h Header, calls []Call, err error) {
	text, err := readText(f.results(), maxResults, fault.BadResults)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil, fault.NotRun.New("there is no %s", f.results())
	} else if err != nil {
		return h, nil, err
	}
	var lines [][]byte
	for line := range bytes.Lines(text) {
		if torn := !bytes.HasSuffix(line, []byte("\n")) && !json.Valid(line); !torn && len(bytes.TrimSpace(line)) > 0 {
			lines = append(lines, line)
		}
	}
	switch {
	case len(lines) == 0 || decodeStrictly(lines[0], &h) != nil:
		return h, nil, fault.BadResults.New("%s does not start as results do", f.results())
	case h.Registration != p.Hash():
		return h, nil, fault.RegistrationChanged.New("the results are those of the registration %s", h.Registration)
	case len(lines)-1 > len(steps):
		return h, nil, fault.BadResults.New("%s has more calls than were registered", f.results())
	}
	calls = make([]Call, len(steps))
	for i, step := range steps {
		if i+1 >= len(lines) {
			calls[i].Step = step
		} else if decodeStrictly(lines[i+1], &calls[i]) != nil || calls[i].Step != step {
			return h, nil, fault.BadResults.New("call %d of %s is not the one that was registered", i+1, f.results())
		}
	}
	return h, calls, nil
}
