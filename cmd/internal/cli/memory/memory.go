// Package memory holds the commands for what outlives mail.
package memory

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands, in the order that help lists them.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{
		a.promote(), a.remember(), a.recall(), a.memoryGroup(), a.decisionGroup(), a.docGroup(),
		a.ledgerGroup(), a.recordGroup(), a.legacyGroup(), a.spaceGroup(), a.importGroup(), a.exportGroup(),
	}
}
