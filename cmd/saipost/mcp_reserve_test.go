package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/internal/testrig"
)

// repository is an office with the seats alice and bob, and a project that they work in.
type repository struct {
	t            *testing.T
	home, folder string
}

func newRepository(t *testing.T) repository {
	r := repository{t, t.TempDir(), t.TempDir()}
	run(t, r.home, "init", "alice", "bob")
	testrig.Must(t, os.Mkdir(filepath.Join(r.folder, ".git"), 0o700))
	return r
}

func (r repository) command(args ...string) *exec.Cmd {
	cmd := command(r.home, args...)
	cmd.Dir = r.folder
	return cmd
}

func (r repository) agent(seat string) agent { return connectTo(r.t, r.command("mcp", "--as", seat)) }

// hook sends alice's hook an event of a conversation, with this process as its host.
func (r repository) hook(event, session string) string {
	cmd := r.command("hook", "--as", "alice")
	cmd.Stdin = strings.NewReader(`{"hook_event_name":"` + event + `","session_id":"` + session +
		`","tool_name":"Write","tool_input":{"file_path":"a.go"}}`)
	return hookOutput(r.t, cmd)
}

func TestReservationsOverMCPEndWithTheirServer(t *testing.T) {
	r := newRepository(t)
	server := r.command("mcp", "--as", "alice")
	first, second, bob := connectTo(t, server), r.agent("alice"), r.agent("bob")
	bob.must(`^Nothing is reserved\.$`, "reserve")
	first.must(`^Reserved for 60 min, or until your conversation ends`, "reserve", "paths", `=["src/**/*.go","a.md"]`)
	second.must(`^Reserved for 5 min`, "reserve", "paths", "b.md", "minutes", "=5")
	bob.refused(`RESERVED: "src/a.go" overlaps what alice holds until`, "reserve", "paths", "src/a.go")
	second.refused(`RESERVED.*another conversation of alice`, "reserve", "paths", "a.md")
	second.refused("minutes does not go with release", "reserve", "release", "=true", "minutes", "=5")
	second.must(`^Released 0. Still reserved:\n<DATA.*>\n"a.md" by anoth`, "reserve", "paths", "a.md", "release", "=true")
	first.must(`^<DATA.*>\n"a.md" by you for .*\n"b.md" by another conversation of alice for \d min\n"src/`, "reserve")

	if runtime.GOOS != "windows" { // hosts end a server by a signal
		testrig.Must(t, server.Process.Signal(os.Interrupt))
		_ = first.Wait()
	}
	_ = first.Close()
	bob.must(`^<DATA[^\n]*\n"b.md" by alice for \d min\n</DATA-\d+>$`, "reserve")
	testrig.Must(t, second.Close())
	bob.must(`^Nothing is reserved\.$`, "reserve")
}

func TestReservationsOverMCPEndWithTheirOwnJob(t *testing.T) {
	r := newRepository(t)
	worker, other := r.agent("alice"), r.agent("alice")
	printed := run(t, r.home, "job", "add", "--as", "bob", "--to", "alice", "--json", "Work")
	added := testrig.Decode[struct{ Job string }](t, printed)
	worker.must("Work", "job", "action", "take")
	worker.must("until your job ends", "reserve", "paths", "a.go")
	other.must("until your conversation ends", "reserve", "paths", "b.go")
	run(t, r.home, "job", "cancel", added.Job)
	other.must(`^<DATA[^\n]*\n"b.go" by you for \d+ min\n</DATA-\d+>$`, "reserve")
}

func TestTheHookAndTheServerKnowOneConversation(t *testing.T) {
	r := newRepository(t)
	alice := r.agent("alice")
	for _, session := range []string{"first", "after a clear"} {
		r.hook("SessionStart", session)
		alice.must("^Reserved", "reserve", "paths", "a.go")
		testrig.Equal(t, "its own edit", r.hook("PreToolUse", session), "")
		r.hook("SessionEnd", "another")
		alice.must(`^<DATA.*>\n"a.go" by you`, "reserve")
		r.hook("SessionEnd", session)
		alice.must("^Nothing", "reserve")
	}

	call := &sdk.CallToolParams{Name: "reserve", Arguments: map[string]string{"path": "a.go"}}
	call.Meta = sdk.Meta{"sessionId": "named"}
	_, err := alice.CallTool(t.Context(), call)
	testrig.Must(t, err)
	alice.must(`^<DATA.*>\n"a.go" by you`, "reserve")
	r.hook("SessionEnd", "named")
	alice.must("^Nothing", "reserve")
}
