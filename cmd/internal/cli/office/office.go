// Package office holds the commands that make and run an office.
package office

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands that make and run an office.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{
		a.demo(), a.init(), a.seatGroup(), a.pinGroup(),
		a.serve(), a.web(), a.status(), a.health(), a.sweep(), a.quarantineGroup(),
		a.check(), a.backup(), a.restore(), a.migrate(),
	}
}

// Version returns the command that prints the version.
func Version(shared *front.App) *cobra.Command { return (&app{shared}).version() }
