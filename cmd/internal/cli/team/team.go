// Package team has the commands with which seats work together: lists and jobs.
package team

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands, in the order that help lists them.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{
		a.who(),
		front.Group("list", "Name sets of seats, to send mail and jobs to",
			a.listAdd(), a.listRemove(), a.listShow(), a.listDelete()),
		front.Group("job", "Hand work to exactly one worker, and get its result",
			a.jobAdd(), a.jobTake(), a.jobRenew(), a.jobDone(), a.jobFail(), a.jobCancel(), a.jobShow(), a.jobList()),
		a.reserve(),
	}
}
