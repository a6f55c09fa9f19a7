//go:build unix

package setup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// rig is a scratch home with a project beside it.
type rig struct {
	*testing.T
	root string
}

func newRig(t *testing.T) rig {
	root, err := filepath.EvalSymlinks(t.TempDir())
	testrig.Must(t, err)
	r := rig{t, root}
	for _, dir := range []string{"home", "project"} {
		testrig.Must(t, os.Mkdir(filepath.Join(r.root, dir), 0o700))
	}
	t.Setenv("HOME", filepath.Join(r.root, "home"))
	for _, variable := range []string{"XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(variable, "")
	}
	testrig.Must(t, os.MkdirAll(r.path("../home/.local/state/saipost"), 0o700))
	return r
}

func (r rig) path(name string) string { return filepath.Join(r.root, "project", name) }
func (r rig) read(name string) string { return string(testrig.Read(r, r.path(name))) }

func (r rig) write(name, text string) {
	testrig.Must(r, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	testrig.Write(r, r.path(name), []byte(text))
}

// revise replaces the first old in a file, as a user with an editor would.
func (r rig) revise(name, old, with string) {
	r.Helper()
	r.holds(r.read(name), old)
	r.write(name, strings.Replace(r.read(name), old, with, 1))
}

func (r rig) request(host Host, seat string) Request {
	return Request{Host: host, Seat: seat, Project: r.path("."), Program: "/opt/saipost"}
}

func (r rig) plan(request Request) Plan {
	r.Helper()
	plan, err := Make(request)
	testrig.Must(r, err)
	return plan
}

func (r rig) apply(request Request) Plan {
	r.Helper()
	plan := r.plan(request)
	testrig.Must(r, plan.Apply())
	return plan
}

func (r rig) undo(host Host, seat string) Plan {
	r.Helper()
	return r.apply(Request{Host: host, Seat: seat, Project: r.path("."), Undo: true})
}

func (r rig) holds(text string, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			r.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

// snapshot returns a function that demands every name, mode and byte to be as it is now.
func (r rig) snapshot() (same func()) {
	look := func() map[string]string {
		tree := map[string]string{}
		testrig.Must(r, filepath.Walk(r.root, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			tree[path] = info.Mode().String()
			if info.Mode().IsRegular() {
				tree[path] += "\n" + string(testrig.Read(r, path))
			}
			return nil
		}))
		return tree
	}
	before := look()
	return func() {
		r.Helper()
		after := look()
		either := maps.Clone(before)
		maps.Copy(either, after)
		for path := range either {
			if before[path] != after[path] {
				r.Fatalf("%s was %q\nand is %q", path, before[path], after[path])
			}
		}
	}
}
