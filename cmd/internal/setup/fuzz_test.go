//go:build unix

package setup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/testrig"
)

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"", " { } ", `{"mcpServers": {"x": {"command": "x", "args": []}}, "hooks": { }}`, "// top\r\n{\r\n\t\"a\": [1] /* why */\r\n} // end",
		`{"hooks":{"Stop":[{"hooks":[{"command":"exec '/a b/saipost' hook --as b --wake"}]}],"SessionStart":[]}}`,
		`{"mcpServers":{"saipost-a":{"command":"saipost","args":["mcp","--as","a"]}}}`,
		"note = '''\n[x]\n'''\n[mcp_servers.x] # mine\nurl = \"u\"\n[[list]]\n# end", "mcp_servers.x = {command = 'x'}\r\n",
		"[mcp_servers.saipost-a]\ncommand = 'saipost'\nargs = ['mcp', '--as', 'a']\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return // as readFile refuses it
		}
		for _, c := range []struct {
			host  Host
			hooks bool
		}{{Claude, false}, {Claude, true}, {Codex, false}, {Gemini, true}} {
			edit := func(text string, undo bool, r *receipt) (string, *job, error) {
				given, other := &file{path: "given", text: text, newline: "\n"}, &file{path: "other", newline: "\n"}
				if first, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(first, "\r") {
					given.newline = "\r\n"
				}
				servers, hooks := given, other
				if c.host == Gemini {
					hooks = given
				} else if c.hooks {
					servers, hooks = other, given
				}
				j := &job{Request: Request{Host: c.host, Seat: "a", Program: "/opt/saipost", Undo: undo}, receipt: r}
				err := j.edit(servers, hooks)
				return given.text, j, err
			}
			_, _, err := edit(text, true, &receipt{})
			testrig.Accepted(t, err)
			with, j, err := edit(text, false, &receipt{})
			if !testrig.Accepted(t, err) {
				continue
			}
			again, _, err := edit(with, false, &receipt{})
			testrig.Must(t, err)
			testrig.Equal(t, "set up again", again, with)
			without, _, err := edit(with, true, &receipt{old: j.receipt.fresh})
			testrig.Must(t, err)
			if !j.present && len(j.others) == 0 && without != text { // another seat stays named for the shell
				t.Fatalf("%s: %q was set up and undone, and is %q", c.host, text, without)
			}
		}
	})
}
