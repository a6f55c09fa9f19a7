// Package office holds the commands that make and run an office.
package office

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands, in the order that help lists them.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{a.serve(), a.web(), a.status(), a.sweep(), a.check(), a.health(), a.backup(), a.restore(), a.migrate(), a.quarantineGroup()}
}

// Beginnings returns the commands that a new user runs first.
func Beginnings(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{a.demo(), a.init(), a.seatGroup(), a.pinGroup()}
}

// Version returns the command that prints the version.
func Version(shared *front.App) *cobra.Command { return (&app{shared}).version() }
