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
		a.demo(), a.init(),
		front.Group("seat", "Add, list, export, re-key and retire seats",
			a.seatAdd(), a.seatKeygen(), a.seatList(), a.seatCard(), a.seatImport(), a.seatSet(), a.seatOrigin(),
			a.seatKeys(), a.seatCustody(), a.seatRotate(), a.seatRevoke(), a.seatRetire()),
		a.pinGroup(),
		a.serve(), a.web(), a.status(), a.health(), a.sweep(),
		front.Group("quarantine", "Look at, retry or remove what was not delivered",
			a.quarantineList(), a.quarantineShow(), a.quarantineRetry(), a.quarantinePurge()),
		a.check(), a.backup(), a.restore(), a.migrate(),
	}
}
