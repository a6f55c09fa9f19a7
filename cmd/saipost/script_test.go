package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/saipost/saipost/internal/testrig"
)

// TestScripts runs each script of testdata/both against an empty office, with and without a daemon.
func TestScripts(t *testing.T) {
	for _, way := range []string{"without a daemon", "with a daemon"} {
		t.Run(way, func(t *testing.T) {
			runScripts(t, "testdata/both", func(env *testscript.Env) error {
				home := env.Getenv("SAIPOST_HOME")
				if err := command(home, "init").Run(); err != nil || way == "without a daemon" {
					return err
				}
				d, err := startDaemon(home)
				if err == nil {
					env.Defer(func() { testrig.Must(t, d.stop()) })
				}
				return err
			})
		})
	}
	t.Run("from nothing", func(t *testing.T) { runScripts(t, "testdata/alone", func(*testscript.Env) error { return nil }) })
}

func runScripts(t *testing.T, dir string, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(program)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("SAIPOST_HOME", filepath.Join(env.WorkDir, "office"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("GORACE", noRacePause)
			return setup(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARG... runs saipost, and demands that exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit := new(exec.ExitError); errors.As(ts.Exec("saipost", args[1:]...), &exit) {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d", status)
				}
			},
			// capture VARIABLE PATTERN keeps the pattern's group, from the last output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if match == nil {
					ts.Fatalf("no match")
				}
				ts.Setenv(args[0], match[1])
			},
			// expand FROM TO copies a file, with the values of the variables in it.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
			// replace FILE PATTERN TEXT edits a file. TEXT takes Go's escapes.
			"replace": func(ts *testscript.TestScript, _ bool, args []string) {
				text, err := strconv.Unquote(`"` + args[2] + `"`)
				ts.Check(err)
				edited := regexp.MustCompile(args[1]).ReplaceAllLiteralString(ts.ReadFile(args[0]), text)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(edited), 0o600))
			},
			// stored TEXT demands that some file of the office holds the text.
			"stored": func(ts *testscript.TestScript, negated bool, args []string) {
				if files := testrig.FilesHolding(t, ts.Getenv("SAIPOST_HOME"), []byte(args[0])); (len(files) == 0) != negated {
					ts.Fatalf("found in %q", files)
				}
			},
		},
	})
}
