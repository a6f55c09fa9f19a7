package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
)

func hookCommand(home, event string, flags ...string) *exec.Cmd {
	cmd := command(home, append([]string{"hook", "--as", "bob"}, flags...)...)
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ID=1")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"1"}`, event))
	return cmd
}

// hookOutput demands status 0.
func hookOutput(t *testing.T, cmd *exec.Cmd) string {
	out, err := cmd.Output()
	if err != nil {
		t.Errorf("hook: %v", err)
	}
	return string(out)
}

// nextNotice allows for a slow machine, where a hook gives up and leaves the news to the next.
func nextNotice(t *testing.T, home string) (notice string) {
	for try := 0; try < 10 && notice == ""; try++ {
		notice = hookOutput(t, hookCommand(home, "PostToolUse"))
	}
	return notice
}

func hookOffice(t *testing.T, messages int) (home string) {
	home = t.TempDir()
	run(t, home, "init", "alice", "bob")
	for range messages {
		run(t, home, "send", "--as", "alice", "--to", "bob", "hello")
	}
	return home
}

func TestParallelHooksGiveOneNotice(t *testing.T) {
	home := hookOffice(t, 3)
	outputs := make([]string, 12)
	var hooks sync.WaitGroup
	for i := range outputs {
		hooks.Go(func() { outputs[i] = hookOutput(t, hookCommand(home, "PostToolUse")) })
	}
	hooks.Wait()
	all := strings.Join(outputs, "") + nextNotice(t, home)
	testrig.Equal(t, "notices in "+all, strings.Count(all, "3 unread, 3 new"), 1)
}

func TestHookGivesAFloodOneShortNotice(t *testing.T) {
	home := hookOffice(t, 0)
	d := mustStart(t, home, "--listen", "127.0.0.1:0")
	alice, err := client.New(client.Options{Home: home, Seat: "alice", Office: testrig.Decode[struct{ Listen string }](t, []byte(d.ready)).Listen})
	testrig.Must(t, err)
	defer alice.Close()
	var senders sync.WaitGroup
	for range 20 {
		senders.Go(func() {
			for range 30 {
				if _, err := alice.Send(t.Context(), client.Letter{To: []string{"bob"}, Payload: []byte("hello")}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	if notice := nextNotice(t, home); !strings.Contains(notice, "600 unread, at least 500 new") || len(notice) > 600 {
		t.Fatalf("got %s", notice)
	}
	testrig.Equal(t, "the next notice", nextNotice(t, home), "")
	run(t, home, "send", "--as", "alice", "--to", "bob", "hello")
	testrig.Equal(t, "later mail is told", strings.Contains(nextNotice(t, home), "601 unread, 1 new"), true)
}

func TestHookLeavesALockedOfficeAndTellsLater(t *testing.T) {
	home := hookOffice(t, 1)
	lock := flock.New(filepath.Join(home, "office.lock"))
	testrig.Must(t, lock.Lock())
	testrig.Equal(t, "while locked", hookOutput(t, hookCommand(home, "PostToolUse")), "")
	testrig.Must(t, lock.Unlock())
	testrig.Equal(t, "told afterwards", strings.Contains(nextNotice(t, home), "1 new"), true)
}

func TestHookEndsThoughItsInputDoesNot(t *testing.T) {
	home := hookOffice(t, 1)
	for _, input := range []string{`{"hook_event_name":`, `{"hook_event_name":"SessionStart"}`} {
		r, w, err := os.Pipe()
		testrig.Must(t, err)
		_, err = w.WriteString(input)
		testrig.Must(t, err)
		cmd := command(home, "hook", "--as", "bob")
		cmd.Stdin = r
		testrig.Equal(t, "a notice for "+input, hookOutput(t, cmd) != "", strings.HasSuffix(input, "}"))
		_, _ = r.Close(), w.Close()
	}
}

func TestHookStartsOverIfItsMemoryIsDamaged(t *testing.T) {
	home := hookOffice(t, 1)
	first := nextNotice(t, home)
	files, err := filepath.Glob(filepath.Join(home, "hooks", "*"))
	testrig.Must(t, err)
	for _, file := range files {
		testrig.Write(t, file, []byte("\x00damaged"))
	}
	testrig.Equal(t, "the notice", nextNotice(t, home), first)
}

// startWaiter returns once the waiter has claimed the conversation.
func startWaiter(t *testing.T, home string, cmd *exec.Cmd) {
	testrig.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	for {
		// The hook's lock is made after the claim.
		if files, _ := filepath.Glob(filepath.Join(home, "hooks", "*.lock")); len(files) > 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAConversationHasOneWaiterWhichOutlastsTheDaemon(t *testing.T) {
	home := hookOffice(t, 0)
	d := mustStart(t, home)
	waiter := hookCommand(home, "Stop", "--wake")
	var notice strings.Builder
	waiter.Stderr = &notice
	startWaiter(t, home, waiter)
	hookOutput(t, hookCommand(home, "Stop", "--wake"))
	d.kill()
	run(t, home, "send", "--as", "alice", "--to", "bob", "hello")
	_ = waiter.Wait()
	testrig.Equal(t, "status after "+notice.String(), waiter.ProcessState.ExitCode(), 2)
}

// With mail there, a waiter ends with status 2. Under a host that might wait for it, it must do nothing.
func TestOnlyClaudeCodesTerminalGetsAWaiter(t *testing.T) {
	home := hookOffice(t, 1)
	const terminal = "CLAUDE_CODE_ENTRYPOINT=cli CLAUDE_CODE_SESSION_ATTENDED=1 "
	for i, host := range []struct {
		name, env, members string
		waits              bool
	}{
		{"unknown", "", "", false},
		{"its session", terminal + "CLAUDE_PID=1 CLAUDE_CODE_SESSION_ID=SESSION", "", true},
		{"its child", terminal + fmt.Sprint("CLAUDE_CODE_SESSION_ID=other CLAUDE_PID=", os.Getpid()), "", true},
		{"naming no session", terminal, "", true},
		{"claude -p", "CLAUDE_CODE_ENTRYPOINT=sdk-cli CLAUDE_CODE_SESSION_ID=SESSION", "", false},
		{"unattended", terminal + "CLAUDE_CODE_SESSION_ATTENDED=0 CLAUDE_CODE_SESSION_ID=SESSION", "", false},
		{"unknown, inside it", terminal + "CLAUDE_PID=1 CLAUDE_CODE_SESSION_ID=other", "", false},
		{"Copilot, inside it", terminal + "COPILOT_CLI=1", "", false},
		{"Gemini, inside it", terminal, `,"timestamp":"2026-05-04T12:00:00Z"`, false},
		{"Codex, inside it", terminal, `,"turn_id":"t"`, false},
		{"Cursor, inside it", terminal, `,"cursor_version":"2"`, false},
	} {
		session := fmt.Sprint("s", i)
		cmd := command(home, "hook", "--as", "bob", "--wake")
		cmd.Env = append(cmd.Env, strings.Fields(strings.ReplaceAll(host.env, "=SESSION", "="+session))...)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"Stop","session_id":%q%s}`, session, host.members))
		_ = cmd.Run()
		testrig.Equal(t, host.name, cmd.ProcessState.ExitCode() == 2, host.waits)
	}
}

func TestCopilotGetsItsNoticeWhereItLooks(t *testing.T) {
	home := hookOffice(t, 1)
	for event, start := range map[string]string{"PostToolUse": `{"additionalContext":"Saipost`, "Stop": `{"decision":"block"`} {
		var reply string
		for try := 0; try < 10 && reply == ""; try++ { // on a slow machine a hook gives up
			cmd := command(home, "hook", "--as", "bob")
			cmd.Env = append(cmd.Env, "COPILOT_CLI=1")
			cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%[1]q,"timestamp":1}`, event))
			reply = hookOutput(t, cmd)
		}
		testrig.Equal(t, reply, strings.HasPrefix(reply, start), true)
	}
}

func TestTheWaiterEndsWithItsConversation(t *testing.T) {
	home := hookOffice(t, 0)
	waiter := hookCommand(home, "Stop", "--wake")
	startWaiter(t, home, waiter)
	hookOutput(t, hookCommand(home, "SessionEnd"))
	testrig.Must(t, waiter.Wait())
}

func TestTheWaiterEndsWithItsHost(t *testing.T) {
	home := hookOffice(t, 0)
	waiter := hookCommand(home, "Stop", "--wake")
	host := exec.CommandContext(t.Context(), "/bin/sh", append([]string{"-c", `"$@"; exit`, "host"}, waiter.Args...)...)
	host.Env, host.Stdin = waiter.Env, waiter.Stdin
	stderr, err := host.StderrPipe()
	testrig.Must(t, err)
	startWaiter(t, home, host)
	testrig.Must(t, host.Process.Kill())
	said, err := io.ReadAll(stderr) // ends when the waiter does
	testrig.Must(t, err)
	testrig.Equal(t, "what it said", string(said), "")
	_ = host.Wait()
}
