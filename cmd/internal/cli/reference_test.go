package cli_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/cmd/internal/cli"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

const rewrite = "go test ./cmd/internal/cli -run Reference -update"

func TestReferenceIsTheHelp(t *testing.T) {
	path, want := testrig.Repository("docs/commands.md"), reference(t)
	if *update {
		testrig.Write(t, path, []byte(want))
	}
	if string(testrig.Read(t, path)) != want {
		t.Errorf("docs/commands.md is stale; run: %s", rewrite)
	}
}

func reference(t *testing.T) string {
	var index, sections strings.Builder
	var describe func(cmd *cobra.Command)
	describe = func(cmd *cobra.Command) {
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n```\n", cmd.CommandPath(), help(t, cmd))
		for _, child := range cmd.Commands() {
			if !child.IsAvailableCommand() {
				continue
			}
			if !cmd.HasParent() {
				fmt.Fprintf(&index, "| [%s](#saipost-%[1]s) | %s |\n", child.Name(), strings.ReplaceAll(child.Short, "|", `\|`))
			}
			describe(child)
		}
	}
	describe(cli.Tree())
	return "# Commands\n\nThis is what `--help` prints. The flags of [saipost](#saipost) itself hold for every command, and are listed once.\n" +
		"To write this page again, run `" + rewrite + "`.\n\n| Command | Does |\n|---|---|\n" + index.String() + sections.String()
}

// help is what the command line prints for cmd, less the global flags.
func help(t *testing.T, cmd *cobra.Command) string {
	var out strings.Builder
	if status := cli.Run(append(strings.Fields(cmd.CommandPath())[1:], "--help"), strings.NewReader(""), &out, &out); status != 0 {
		t.Fatalf("%s --help: exit status %d\n%s", cmd.CommandPath(), status, &out)
	}
	text, _, _ := strings.Cut(out.String(), "\nGlobal Flags:\n")
	return strings.TrimSpace(text)
}
