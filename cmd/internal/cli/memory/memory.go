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
		a.brief(), a.promote(), a.remember(), a.recall(), a.memoryGroup(), a.embeddingsGroup(),
		a.decisionGroup(), a.docGroup(), a.ledgerGroup(),
		front.Group("record", "Build or check a SAIL1 record, the form that a claim travels in", a.recordNew(), a.recordCheck()),
		front.Group("legacy", "Leave an account for a successor, or adopt and read one",
			a.legacyWrite(), a.legacyCheck(), a.legacyAdopt(), a.legacyShow(), a.legacySearch()),
		a.spaceGroup(),
		front.Group("import", "Bring in another system's history", a.importMagpie(), a.importStratum(), a.importSaimail()),
		a.exportGroup(),
	}
}
