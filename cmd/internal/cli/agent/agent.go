// Package agent holds the commands that an agent's host runs, and the one that tells it to.
package agent

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands, in the order that help lists them.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{a.setup(), a.mcp(), a.hook()}
}
