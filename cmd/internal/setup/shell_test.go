//go:build unix

package setup

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/saipost/saipost/internal/testrig"
)

const codexConfig = ".codex/config.toml"

func codexShell(t *testing.T, r rig) map[string]string {
	t.Helper()
	var config struct {
		Policy struct{ Set map[string]string } `toml:"shell_environment_policy"`
	}
	testrig.Must(t, toml.Unmarshal([]byte(strings.TrimPrefix(r.read(codexConfig), byteOrderMark)), &config))
	return config.Policy.Set
}

func TestCodexsShellGetsTheSeatsHoweverItsTableIsWritten(t *testing.T) {
	for _, text := range []string{
		"[shell_environment_policy]\ninherit = 'core'",
		"[shell_environment_policy]\nset = {}",
		"[shell_environment_policy]\nset = { CI = '1' }",
		"[shell_environment_policy]\nset.CI = '1'",
		"shell_environment_policy.set.CI = '1'",
		"[shell_environment_policy.set] # mine\nCI = '1'",
	} {
		for _, saved := range asSaved(text) {
			r := newRig(t)
			r.write(codexConfig, saved)
			r.apply(r.request(Codex, "a"))
			testrig.Equal(t, text, codexShell(t, r)[seatVariable], "a")
			r.apply(r.request(Codex, "b"))
			testrig.Equal(t, text, codexShell(t, r)[seatVariable], "a,b")
			testrig.Equal(t, "the user's variable", codexShell(t, r)["CI"] == "1", strings.Contains(text, "CI"))
			roundTrip(t, Codex, codexConfig, saved)
		}
	}
}

func TestAVariableThatSetupCannotOwnIsLeftAndPointedOut(t *testing.T) {
	for _, c := range []struct {
		host             Host
		name, text, step string
	}{
		{Claude, ".claude/settings.json", `{"env":{"SAIPOST_SEAT":"mine"}}`, "sets SAIPOST_SEAT to another seat"},
		{Codex, codexConfig, "[shell_environment_policy.set]\nSAIPOST_SEAT = 'mine'\n", "sets SAIPOST_SEAT to another seat"},
		{Codex, codexConfig, "shell_environment_policy = { inherit = 'core' }\n", `SAIPOST_SEAT "a" by hand`},
	} {
		r := newRig(t)
		r.write(c.name, c.text)
		same := r.snapshot()
		steps := strings.Join(r.apply(r.request(c.host, "a")).Next, "\n")
		testrig.Equal(t, c.step, strings.Count(steps, c.step), 1)
		r.undo(c.host, "a")
		same()
	}
}
