package front

import (
	"slices"

	"github.com/spf13/cobra"
)

// sparesMail lists the commands that promise to change nothing, or with which people save mail or look into a fault.
// A hook has no time to spare.
var sparesMail = []string{
	"saipost sweep", "saipost status", "saipost check", "saipost health", "saipost keep", "saipost web", "saipost hook",
}

// maySweep reports whether a sweep that is due may run during or after the command's own work.
func maySweep(cmd *cobra.Command) bool {
	dryRun, _ := cmd.Flags().GetBool("dry-run") // most commands have no such flag
	return !dryRun && !slices.Contains(sparesMail, cmd.CommandPath())
}
