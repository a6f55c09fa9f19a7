package cli_test

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/cmd/internal/cli"
	"github.com/saipost/saipost/internal/testrig"
)

func TestHelpLeadsWithTheEverydayCommands(t *testing.T) {
	_, afterExamples, _ := strings.Cut(help(t, cli.Tree()), "\nExamples:\n")
	firstGroup := strings.Split(afterExamples, "\n\n")[1]
	var names []string
	for _, line := range strings.Split(firstGroup, "\n")[1:] {
		names = append(names, strings.Fields(line)[0])
	}
	const want = "demo init open recall remember reply scan send setup status"
	testrig.Equal(t, "the first group", strings.Join(names, " "), want)
}
