//go:build linux

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/modelrig"
)

var fixtureName = flag.String("fixture", "", "write testdata/upgrade/`NAME`.tar.gz: a release's version, or "+unreleased)

const (
	fixtures   = "testdata/upgrade"
	unreleased = "unreleased"
	varies     = "(varies)"
)

// fixtureToWrite returns the archive in dir that -fixture names.
func fixtureToWrite(t *testing.T, dir string) string {
	if *fixtureName == "" {
		t.Skip("runs only with -fixture")
	}
	archive := filepath.Join(dir, *fixtureName+".tar.gz")
	_, err := os.Stat(archive)
	if err == nil && *fixtureName != unreleased {
		t.Fatalf("%s is a release's, and is never written again", archive)
	}
	return archive
}

// TestWriteAFixture has the binary write an office, and records what it answers about it.
func TestWriteAFixture(t *testing.T) {
	archive, dir := fixtureToWrite(t, fixtures), t.TempDir()
	endpoint := modelrig.Start(t)
	if !t.Run("script", func(t *testing.T) {
		runScripts(t, fixtures+"/source", func(env *testscript.Env) error {
			env.Setenv("FIXTURE", dir)
			env.Setenv("ENDPOINT", endpoint.URL)
			env.Setenv("SAIPOST_HOME", filepath.Join(dir, "office"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state"))
			return nil
		})
	}) {
		return
	}
	f, right := fixture{t, dir}, typed(passphrase+"\r")
	f.desk().atTerminal("seat custody vera passphrase", 0, "passphrase custody", right, right)
	d, address := f.serve()
	f.remotely(address, "send", "--to", "alice", "Sent from afar.")
	testrig.Must(t, d.stop())
	f.remotely(address, "send", "--to", "alice", "--queue", "Queued while the office was down.")
	testrig.Equal(t, "files that name the folder", strings.Join(testrig.FilesHolding(t, dir, []byte(filepath.Dir(dir))), " "), "")

	// Only what two copies agree on, at different times and in different folders, is an answer.
	packed := pack(t, dir)
	first := unpack(t, packed).answers()
	time.Sleep(time.Second)
	recorded, err := json.MarshalIndent(agreed(first, unpack(t, packed).answers()), "", " ")
	testrig.Must(t, err)
	testrig.Write(t, filepath.Join(dir, "answers.json"), recorded)
	testrig.Write(t, archive, pack(t, dir))
}

// unsettled names the members that follow the calendar, the machine or the state of the indexes, or that a release may reword.
var unsettled = map[string]bool{
	"overdue": true, "presence": true, "score": true, "diagnosis": true, "rebuilt": true, "message": true, "hint": true,
}

// agreed returns a JSON value with varies wherever another differs from it.
func agreed(a, b json.RawMessage) json.RawMessage {
	var membersA, membersB map[string]json.RawMessage
	var itemsA, itemsB []json.RawMessage
	switch {
	case json.Unmarshal(a, &membersA) == nil && json.Unmarshal(b, &membersB) == nil:
		for name := range membersA {
			if unsettled[name] {
				delete(membersA, name)
			} else {
				membersA[name] = agreed(membersA[name], membersB[name])
			}
		}
		a, _ = json.Marshal(membersA) // it was JSON
	case json.Unmarshal(a, &itemsA) == nil && json.Unmarshal(b, &itemsB) == nil && len(itemsA) == len(itemsB):
		for i := range itemsA {
			itemsA[i] = agreed(itemsA[i], itemsB[i])
		}
		a, _ = json.Marshal(itemsA)
	case !bytes.Equal(a, b):
		return json.RawMessage(`"` + varies + `"`)
	}
	return a
}

// pack keeps modes and empty folders, which git would not, and nothing of the machine.
func pack(t *testing.T, dir string) []byte {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	w := tar.NewWriter(zipped)
	testrig.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		testrig.Must(t, err)
		info, err := entry.Info()
		testrig.Must(t, err)
		header, data := tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Typeflag: tar.TypeDir}, []byte{}
		if !entry.IsDir() {
			data = testrig.Read(t, filepath.Join(dir, name))
			header.Typeflag, header.Size = tar.TypeReg, int64(len(data))
		}
		testrig.Must(t, w.WriteHeader(&header))
		_, err = w.Write(data)
		return err
	}))
	testrig.Must(t, errors.Join(w.Close(), zipped.Close()))
	return packed.Bytes()
}

func unpack(t *testing.T, packed []byte) fixture {
	f := fixture{t, t.TempDir()}
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	testrig.Must(t, err)
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return f
		}
		testrig.Must(t, err)
		data, err := io.ReadAll(r)
		testrig.Must(t, err)
		if header.Typeflag == tar.TypeDir {
			testrig.Must(t, os.MkdirAll(f.path(header.Name), fs.FileMode(header.Mode)))
		} else {
			testrig.Must(t, os.WriteFile(f.path(header.Name), data, fs.FileMode(header.Mode)))
		}
	}
}

// fixture is a folder with an office, a remote seat's home, the user's state and some loose files.
type fixture struct {
	t   *testing.T
	dir string
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) desk() desk {
	return desk{t: f.t, home: f.path("office"), bus: "unix:path=" + f.path("no bus")}
}

// try returns what a command prints, whether or not it is refused.
func (f fixture) try(args ...string) (out []byte, err error) {
	cmd := command(f.path("office"), args...)
	cmd.Dir, cmd.Env = f.dir, append(cmd.Env, "XDG_STATE_HOME="+f.path("state"))
	cmd.Stdin = bytes.NewReader(testrig.Read(f.t, f.path("event.json"))) // for a hook
	return cmd.Output()
}

func (f fixture) run(args ...string) string {
	f.t.Helper()
	out, err := f.try(append(args, "--json")...)
	if err != nil {
		f.t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (f fixture) remotely(address string, args ...string) string {
	f.t.Helper()
	return f.run(append(args, "--home", "remote", "--as", "builder", "--office", address)...)
}

func (f fixture) serve() (d *daemon, address string) {
	d = mustStart(f.t, f.path("office"), "--listen", "127.0.0.1:0")
	return d, "http://" + testrig.Decode[struct{ Listen string }](f.t, []byte(d.ready)).Listen
}

// answers asks the fixture's own questions, in order, and returns one object of the answers.
func (f fixture) answers() json.RawMessage {
	answers := map[string]json.RawMessage{}
	for question := range strings.Lines(string(testrig.Read(f.t, f.path("questions")))) {
		args := strings.Fields(question)
		if args[0] == "status" { // the first release listed retired seats unasked
			args = append(args, "--all")
		}
		answers[strings.TrimSpace(question)] = json.RawMessage(f.run(args...))
	}
	text, err := json.Marshal(answers)
	testrig.Must(f.t, err)
	return text
}
