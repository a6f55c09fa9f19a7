//go:build unix

package setup

import (
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// roundTrip sets two seats up beside a user's text, and takes them out in either order.
func roundTrip(t *testing.T, host Host, name, text string) {
	for _, order := range [][2]string{{"a", "b"}, {"b", "a"}} {
		r := newRig(t)
		r.write(name, text)
		same := r.snapshot()
		r.apply(r.request(host, order[1]))
		alone := r.read(name)
		r.undo(host, order[1])
		same()

		r.apply(r.request(host, "a"))
		r.apply(r.request(host, "b"))
		both := r.read(name)
		testrig.Equal(t, "changes of a repeat", len(r.plan(r.request(host, "a")).Changes), 0)
		if strings.Contains(text, "\r\n") {
			testrig.Equal(t, "line feeds", strings.Count(both, "\n"), strings.Count(both, "\r\n"))
		}
		r.undo(host, order[0])
		testrig.Equal(t, "with one seat left", sortedLines(r.read(name)), sortedLines(alone))
		r.undo(host, order[1])
		same()
	}
}

// sortedLines lets setup's own tables stand in any order.
func sortedLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n"), "\n")
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// asSaved returns a text as several editors would save it.
func asSaved(text string) []string {
	return []string{text, text + "\n", byteOrderMark + strings.ReplaceAll(text+"\n", "\n", "\r\n")}
}

func TestJSONComesBackByteForByte(t *testing.T) {
	plain := []string{
		"", "{}", " { } ", "{\n\n}", `{"z":1.50,"a":"\u00e9<"}`, `{"mcpServers": {}, "hooks": { }}`,
		`{"env": { }}`, "{\n  \"env\": {\n    \"CI\": \"1\"\n  }\n}",
		"{\n\t\"hooks\": {\n\t\t\"SessionStart\": [\n\t\t],\n\t\t\"Other\": []\n\t}  \n\n}",
		"{\n    \"mcpServers\": {\"x\": {\"url\": \"http://x\"}},\n    \"hooks\": {\"SessionStart\": [{\n\"hooks\": [{\"command\": \"ls\"}]}, {\"hooks\": []} ]}}",
	}
	commented := []string{
		"// only this", "{ /* none */ }", "{ // none\n}", "// top\n{\n  \"a\": 1 // why  \n  // more\n} // end",
		"{\"hooks\": {\"disabled\": [\"x\"], \"AfterTool\": [\n// later\n]} /* b */ }",
	}
	for _, text := range plain {
		for _, saved := range asSaved(text) {
			roundTrip(t, Claude, ".mcp.json", saved)
			roundTrip(t, Claude, ".claude/settings.json", saved)
			roundTrip(t, Codex, ".codex/hooks.json", saved)
		}
	}
	for _, text := range append(plain, commented...) {
		for _, saved := range asSaved(text) {
			roundTrip(t, Gemini, ".gemini/settings.json", saved)
		}
	}
}

func TestTOMLComesBackByteForByte(t *testing.T) {
	for _, text := range []string{
		"", "# only this", "model = 'x'\n\n", "[mcp_servers]", "mcp_servers.x.command = 'x'",
		"note = '''\n[mcp_servers.saipost-a]\n'''\n[mcp_servers.x] # mine\nurl = \"http://x\"\n[[list]]\n# end",
	} {
		for _, saved := range asSaved(text) {
			roundTrip(t, Codex, ".codex/config.toml", saved)
		}
	}
}

func TestNewEntriesFollowTheFilesIndentationAndSpareItsComments(t *testing.T) {
	r := newRig(t)
	r.write(".gemini/settings.json", "{\n\t\"theme\": \"dark\" // easy on the eyes\n}\n")
	r.apply(r.request(Gemini, "a"))
	r.holds(r.read(".gemini/settings.json"), "\"dark\", // easy on the eyes\n\t\"mcpServers\": {\n\t\t\"saipost-a\": {\n\t\t\t\"command\"")
}
