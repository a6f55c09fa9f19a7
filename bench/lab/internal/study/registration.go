package study

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/bench/lab/internal/fault"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
)

// Folder holds one study: its registration, and then its results.
type Folder string

const maxRegistration = 1 << 20

type registration struct {
	Hash envelope.Hash `json:"hash"`
	Plan Plan          `json:"plan"`
}

func (f Folder) registration() string { return filepath.Join(string(f), "registration.json") }

// Register writes a plan with its hash. It replaces none, and a repeat of the same plan changes nothing.
func (f Folder) Register(p Plan) error {
	text, err := json.MarshalIndent(registration{p.Hash(), p}, "", "  ")
	if err == nil {
		err = os.MkdirAll(string(f), 0o700)
	}
	if err != nil {
		return err
	}
	file, err := createNew(f.registration())
	if errors.Is(err, fs.ErrExist) {
		if before, err := f.Registered(); err != nil || before.Hash() != p.Hash() {
			return fault.AlreadyRegistered.New("%s holds another registration", f)
		}
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(writeLine(file, text), file.Close())
}

func createNew(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func writeLine(file *os.File, line []byte) error {
	if _, err := file.Write(append(line, '\n')); err != nil {
		return err
	}
	return file.Sync()
}

// Registered reads the plan, and checks it against its hash.
func (f Folder) Registered() (Plan, error) {
	text, err := readText(f.registration(), maxRegistration, fault.RegistrationChanged)
	if errors.Is(err, fs.ErrNotExist) {
		return Plan{}, fault.NotRegistered.New("there is no %s", f.registration())
	} else if err != nil {
		return Plan{}, err
	}
	var r registration
	if err := decodeStrictly(text, &r); err != nil {
		return Plan{}, fault.RegistrationChanged.New("%s is no registration: %v", f.registration(), err)
	}
	if r.Plan.Hash() != r.Hash || r.Plan.check() != nil {
		return Plan{}, fault.RegistrationChanged.New("%s was edited after it was registered", f.registration())
	}
	return r.Plan, nil
}

func readText(path string, limit int, tooLong fault.Kind) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := textfile.Read(file, limit, tooLong.Code)
	if errors.Is(err, tooLong.Code) {
		return nil, tooLong.New("%s: %s", path, refusal.From(err).Message)
	}
	return text, err
}

func decodeStrictly[T registration | Header | Call](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the JSON")
	}
	return nil
}

// Confirm returns the plan with its prompts, or names the first thing in which this program differs from what was registered.
func Confirm(e Experiment, registered Plan) (Plan, error) {
	now, err := NewPlan(e, registered.Choices)
	if err != nil || now.Hash() == registered.Hash() {
		return now, err
	}
	differs := "set of cases"
	for i, c := range now.Cases[:min(len(now.Cases), len(registered.Cases))] {
		if hashOf(c) != hashOf(registered.Cases[i]) {
			differs = "case " + c.Name
			break
		}
	}
	if now.Budget != registered.Budget {
		differs = "budget"
	} else if now.Thresholds != registered.Thresholds {
		differs = "set of thresholds"
	}
	return Plan{}, fault.RegistrationChanged.New("this program's %s is not the one that was registered", differs)
}
