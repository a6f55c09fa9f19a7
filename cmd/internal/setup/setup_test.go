//go:build unix

package setup

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/saipost/saipost/internal/testrig"
)

func TestWhatEachHostIsGiven(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/written.txtar")
	testrig.Must(t, err)
	r := newRig(t)
	same := r.snapshot()
	var plans []Plan
	for _, host := range Hosts() {
		request := r.request(host, "alice")
		request.Flags = []string{"--home", "/srv/my office"}
		plans = append(plans, r.plan(request))
	}
	same()
	written := 0
	for _, plan := range plans {
		testrig.Must(t, plan.Apply())
		for _, change := range plan.Changes {
			testrig.Equal(t, "action", change.Action, Create)
			written++
		}
	}
	testrig.Equal(t, "files", written, len(archive.Files))
	for _, want := range archive.Files {
		testrig.Equal(t, want.Name, r.read(want.Name), string(want.Data))
	}
	for _, host := range Hosts() {
		testrig.Equal(t, "action", r.undo(host, "alice").Changes[0].Action, Remove)
		testrig.Equal(t, "changes of a second undo", len(r.undo(host, "alice").Changes), 0)
	}
	same()
}

func TestAnUpdateKeepsWhatTheUserAddedAndShowsNoneOfIt(t *testing.T) {
	for host, edit := range map[Host][3]string{
		Claude: {".mcp.json", `"command"`, `"env": {"KEY": "hunter2"}, "command"`},
		Gemini: {".gemini/settings.json", `"command"`, `"env": {"KEY": "hunter2"}, "command"`},
		Codex:  {".codex/config.toml", "_ADDRESS\"]\n", "_ADDRESS\"]\n\n[mcp_servers.saipost-alice.env]\nKEY = \"hunter2\"\n"},
	} {
		r := newRig(t)
		same := r.snapshot()
		request := r.request(host, "alice")
		request.Program = "/old/renamed"
		r.apply(request)
		r.revise(edit[0], edit[1], edit[2])
		testrig.Equal(t, "changes", len(r.plan(request).Changes), 0)

		request.Program, request.Flags = "/new/place", []string{"--home", "/office"}
		shown := fmt.Sprint(r.apply(request).Changes)
		r.holds(shown, `"/old/renamed hook --as alice"`, `"/new/place hook --as alice --home /office"`, `.command = "/new/place"`)
		r.holds(r.read(edit[0]), "hunter2", `"/new/place"`, `"/office"`)
		testrig.Equal(t, "files with the old path", len(testrig.FilesHolding(t, r.root, []byte("/old/"))), 0)
		shown += fmt.Sprint(r.undo(host, "ALICE").Changes)
		testrig.Equal(t, "secret shown", strings.Contains(shown, "hunter2"), false)
		same()
	}
}

func TestCodexIsToldToForwardWhatIsMissing(t *testing.T) {
	for _, table := range []string{
		"[mcp_servers.saipost-a]\ncommand = '/x' # mine\nargs = [\n 'mcp', '--as', 'a',\n]",
		"[mcp_servers]\nsaipost-a.command = '/x' # mine\nsaipost-a.args = ['mcp', '--as', 'a']\n",
		"[mcp_servers.'saipost-a']\nenv_vars = [{name = 'X'}]\ncommand = '/x' # mine\nargs = ['mcp', '--as', 'a']\n",
	} {
		r := newRig(t)
		r.write(".codex/config.toml", table)
		r.apply(r.request(Codex, "a"))
		r.holds(r.read(".codex/config.toml"), `"SAIPOST_ONLY"`, `"/opt/saipost" # mine`)
		testrig.Equal(t, "changes", len(r.plan(r.request(Codex, "a")).Changes), 0)
	}
}

func TestSeatsThatLookAlikeStayApart(t *testing.T) {
	long := strings.Repeat("x", 63)
	seats := []string{"a-b", "a.b", "a_b", long + "1", long + "2"}
	for _, host := range Hosts() {
		r := newRig(t)
		var plan Plan
		for _, seat := range seats {
			plan = r.apply(r.request(host, seat))
			testrig.Equal(t, plan.Server, len(plan.Server) <= maxServerName && !strings.ContainsAny(plan.Server, "._"), true)
		}
		testrig.Equal(t, "seats", fmt.Sprint(plan.Seats), fmt.Sprint(seats))
		r.holds(fmt.Sprint(plan.Next), "SAIPOST_ONLY="+seats[4]+" "+string(host))
		testrig.Equal(t, "seats left", fmt.Sprint(r.undo(host, "a-b").Seats), fmt.Sprint(seats[1:]))
	}
}

func TestAnUndoLeavesWhatTheUserWroteSince(t *testing.T) {
	const name = ".gemini/settings.json"
	r := newRig(t)
	r.apply(r.request(Gemini, "a"))
	r.revise(name, `"hooks": [`, `"hooks": [{"command": "/opt/saipost hook --as a | tee log"}, {"command": "/bin/other hook --as a"}, // mine`)
	r.undo(Gemini, "a")
	testrig.Equal(t, name, r.read(name), `{
  "hooks": {
    "SessionStart": [
      {
        "hooks": [{"command": "/opt/saipost hook --as a | tee log"}, {"command": "/bin/other hook --as a"} // mine
        ]
      }
    ]
  }
}
`)
}

func TestTheUsersOwnSettingsFollowEachHostsVariable(t *testing.T) {
	for _, c := range []struct {
		host           Host
		variable, want string
	}{
		{Claude, "", "home/.claude.json home/.claude/settings.json"},
		{Claude, "CLAUDE_CONFIG_DIR", "project/.claude.json project/settings.json"},
		{Codex, "", "home/.codex/config.toml home/.codex/hooks.json"},
		{Codex, "CODEX_HOME", "project/config.toml project/hooks.json"},
		{Gemini, "", "home/.gemini/settings.json"},
		{Gemini, "GEMINI_CLI_HOME", "project/.gemini/settings.json"},
	} {
		r := newRig(t)
		same := r.snapshot()
		if c.variable != "" {
			t.Setenv(c.variable, r.path("."))
		}
		request := Request{Host: c.host, Seat: "a", User: true, Program: "/opt/saipost"}
		var paths []string
		for _, change := range r.apply(request).Changes {
			paths = append(paths, strings.TrimPrefix(change.Path, r.root+"/"))
			info, err := os.Stat(change.Path)
			testrig.Must(t, err)
			testrig.Equal(t, "mode", info.Mode(), 0o600)
		}
		testrig.Equal(t, "paths", strings.Join(paths, " "), c.want)
		request.Undo = true
		r.apply(request)
		same()
	}
}

func TestLinksAndModesSurvive(t *testing.T) {
	r := newRig(t)
	r.write("dotfiles/mcp.json", `{"a": 1}`)
	testrig.Must(t, os.Chmod(r.path("dotfiles/mcp.json"), 0o664))
	testrig.Must(t, os.Symlink("dotfiles/mcp.json", r.path(".mcp.json")))
	testrig.Must(t, os.Symlink("dotfiles", r.path(".claude")))
	testrig.Must(t, os.Symlink("not-yet.json", r.path("dotfiles/settings.json")))
	same := r.snapshot()
	r.apply(r.request(Claude, "a"))
	r.holds(r.read("dotfiles/mcp.json"), "saipost-a")
	r.holds(r.read("dotfiles/not-yet.json"), "asyncRewake")
	r.undo(Claude, "a")
	same()
}

func TestSettingsThatSilenceTheHooksArePointedOut(t *testing.T) {
	for _, c := range []struct {
		host             Host
		name, text, want string
	}{
		{Claude, ".claude/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{Codex, ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"},
		{Gemini, ".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled"},
		{Gemini, ".gemini/settings.json", byteOrderMark + "{}", "byte order mark"},
	} {
		r := newRig(t)
		r.write(c.name, c.text)
		r.holds(fmt.Sprint(r.plan(r.request(c.host, "a")).Next), c.want)
	}
}

func TestAShellReadsTheWordsThatWereQuoted(t *testing.T) {
	words := []string{"printf", "%s|", "", "a b", "it's", "''", `"$HOME" \ *`, "`id`;#~", "é=1"}
	shell := exec.CommandContext(t.Context(), "sh", "-c", posix.join(words))
	shell.Dir = t.TempDir()
	printed, err := shell.Output()
	testrig.Must(t, err)
	testrig.Equal(t, "printed", string(printed), strings.Join(words[2:], "|")+"|")
	testrig.Equal(t, "PowerShell", powerShell.join([]string{"C:/O'Neil/s.exe", "hook"}), `& 'C:/O''Neil/s.exe' hook`)
	testrig.Equal(t, "read back", encode(posix.split(posix.join(words)).Args), encode(words[1:]))
	testrig.Equal(t, "read back", encode(powerShell.split(powerShell.join(words)).Args), encode(words[1:]))
}
