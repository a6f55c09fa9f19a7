package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/testdata/backuptest"
)

// oneAtATime marks a test that runs many commands, and never two at once. It has no race to show, and takes
// minutes under the race detector, so -short leaves it out.
func oneAtATime(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out long runs of commands one at a time")
	}
}

// TestScripts runs each script of testdata/both against an empty office: without a daemon, with one, and with one on PostgreSQL.
func TestScripts(t *testing.T) {
	for _, way := range []string{"without a daemon", "with a daemon", "on PostgreSQL"} {
		t.Run(way, func(t *testing.T) {
			if testing.Short() && way != "with a daemon" {
				t.Skip("-short runs the scripts only with a daemon on files")
			}
			var server *pgrig.Server
			if way == "on PostgreSQL" {
				server = pgrig.Shared(t)
			}
			runScriptsOn(t, "testdata/both", server == nil, func(env *testscript.Env) error {
				home := env.Getenv("SAIPOST_HOME")
				if err := command(home, "init").Run(); err != nil || way == "without a daemon" {
					return err
				}
				var args []string
				if server != nil {
					env.Setenv("DSN", server.Empty(t))
					args = []string{"--database", env.Getenv("DSN")}
				}
				d, err := startDaemon(home, args...)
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
	runScriptsOn(t, dir, true, setup)
}

// runScriptsOn gives scripts the condition [files], which says that the office does not live in the database $DSN.
func runScriptsOn(t *testing.T, dir string, files bool, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Condition: func(name string) (bool, error) {
			if name != "files" {
				return false, errors.New("no such condition")
			}
			return files, nil
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(program)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("SAIPOST_HOME", filepath.Join(env.WorkDir, "office"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("GORACE", noRacePause)
			env.Defer(func() { backuptest.NoStrays(t, env.Getenv("SAIPOST_HOME")) })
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
			// stored TEXT demands that some file or table of the office holds the text.
			"stored": func(ts *testscript.TestScript, negated bool, args []string) {
				places := testrig.FilesHolding(t, ts.Getenv("SAIPOST_HOME"), []byte(args[0]))
				if !files {
					places = append(places, tablesHolding(t, ts.Getenv("DSN"), args[0])...)
				}
				if (len(places) == 0) != negated {
					ts.Fatalf("found in %q", places)
				}
			},
			// sql STATEMENT runs one in the office's database.
			"sql": func(ts *testscript.TestScript, _ bool, args []string) {
				_, err := pgrig.Connect(t, ts.Getenv("DSN")).Exec(context.Background(), args[0])
				ts.Check(err)
			},
		},
	})
}
