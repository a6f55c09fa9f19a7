//go:build unix

package setup

import (
	"os"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestAFileThatIsNotUnderstoodIsRefusedByLine(t *testing.T) {
	const claude, codex, gemini = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
	for _, c := range []struct {
		host             Host
		name, text, want string
		code             refusal.Code
	}{
		{Claude, claude, "{\n\"key\": hunter2\n}", "line 2: this is not valid JSON", refusal.BadSettings},
		{Claude, claude, "{\n// why\n}", "line 2: the host allows no comments", refusal.BadSettings},
		{Claude, claude, "{\"a\": 1,\n}", "line 2: JSON allows no comma", refusal.BadSettings},
		{Claude, claude, "\n[]", "line 2: the settings are not", refusal.BadSettings},
		{Claude, claude, "{\"hooks\": {},\n\"hooks\": {}}", `line 2: "hooks" is there twice`, refusal.BadSettings},
		{Claude, claude, "{\"hooks\": {\n\"Stop\": {}}}", `line 2: "Stop" is not an array`, refusal.BadSettings},
		{Claude, claude, "\xff\xfe{\x00}\x00", "line 1: this is not UTF-8", refusal.BadSettings},
		{Claude, claude, strings.Repeat("[", 1<<20), "line 1", refusal.BadSettings},
		{Claude, claude, strings.Repeat(" ", maxFile+1), "is over", refusal.BadSettings},
		{Claude, claude + "/inside", "", "not a plain file", refusal.FileUnreadable},
		{Claude, ".mcp.json", "{\"mcpServers\": {\n\"saipost-a\": {\"url\": \"hunter2\"}}}", "line 2", refusal.SettingsConflict},
		{Gemini, gemini, "{\n\"key\": hunter2\n}", "line 2: this is not valid JSON", refusal.BadSettings},
		{Gemini, gemini, "{\n\"a\": 1, // why\n}", "line 2: JSON allows no comma", refusal.BadSettings},
		{Gemini, gemini, `{"mcpServers": null}`, "is not an object", refusal.BadSettings},
		{Gemini, gemini, strings.Repeat("[", 1<<20), "has over", refusal.BadSettings},
		{Codex, codex, "a = 1\nkey = hunter2\n", "line 2: this is not valid TOML", refusal.BadSettings},
		{Codex, codex, "a = 1\n\na = 2\n", "line 3", refusal.BadSettings},
		{Codex, codex, "a = 1\nmcp_servers = {}\n", "line 2: mcp_servers is an inline table", refusal.BadSettings},
		{Codex, codex, "\n[mcp_servers.saipost-a]\ncommand = 'hunter2'\n", "line 2", refusal.SettingsConflict},
	} {
		r := newRig(t)
		r.write(c.name, c.text)
		_, err := Make(r.request(c.host, "a"))
		testrig.Refused(t, err, c.code)
		r.holds(err.Error(), r.path(strings.TrimSuffix(c.name, "/inside")), c.want)
		testrig.Equal(t, "secret shown", strings.Contains(err.Error(), "hunter2"), false)
	}
}

func TestABadRequestIsRefused(t *testing.T) {
	r := newRig(t)
	for code, spoilers := range map[refusal.Code][]func(*Request){
		refusal.UnknownHost: {func(q *Request) { q.Host = "vim" }},
		refusal.BadSeat:     {func(q *Request) { q.Seat = "a b" }},
		refusal.Usage: {
			func(q *Request) { q.Flags = []string{"--as=b"} },
			func(q *Request) { q.Flags = make([]string, maxFlags+1) },
		},
		refusal.BadSetupPath: {
			func(q *Request) { q.Program = "saipost" },
			func(q *Request) { q.Program = "/$HOME/saipost" },
			func(q *Request) { q.Flags = []string{"a\nb"} },
			func(q *Request) { q.Flags = []string{strings.Repeat("x", maxWord+1)} },
			func(q *Request) { q.Project = r.path("missing") },
		},
	} {
		for _, spoil := range spoilers {
			request := r.request(Gemini, "a")
			spoil(&request)
			_, err := Make(request)
			testrig.Refused(t, err, code)
		}
	}
}

func TestHostsGoByTheirUsualNames(t *testing.T) {
	for name, want := range map[string]Host{"Claude": Claude, "claude-code": Claude, "CODEX": Codex, "Gemini-CLI": Gemini} {
		host, err := ParseHost(name)
		testrig.Must(t, err)
		testrig.Equal(t, name, host, want)
	}
	_, err := ParseHost("")
	testrig.Refused(t, err, refusal.UnknownHost)
}

func TestNothingIsWrittenUnlessEverythingCanBe(t *testing.T) {
	for _, meanwhile := range []string{".claude/settings.json", ".claude/settings.json.saipost-new"} {
		r := newRig(t)
		plan := r.plan(r.request(Claude, "a"))
		r.write(meanwhile, "{}")
		same := r.snapshot()
		testrig.Refused(t, plan.Apply(), refusal.SettingsChanged)
		same()
	}

	r := newRig(t)
	r.write(".claude/settings.json", "{}")
	testrig.Must(t, os.Chmod(r.path(".claude/settings.json"), 0o400))
	_, err := Make(r.request(Claude, "a"))
	testrig.Refused(t, err, refusal.SettingsUnwritable)
}

func TestAFailureHalfwayIsRolledBack(t *testing.T) {
	r := newRig(t)
	r.write(".mcp.json", `{"a": 1}`)
	same := r.snapshot()
	plan := r.plan(r.request(Claude, "a"))
	plan.files = append(plan.files, &file{path: r.path("absent"), target: r.path("absent"), gone: true})
	testrig.Refused(t, plan.Apply(), refusal.SettingsUnwritable)
	same()
}
