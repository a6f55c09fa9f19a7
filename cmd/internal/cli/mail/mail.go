// Package mail holds the commands that send and read mail.
package mail

import (
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands, in the order that help lists them.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{
		a.send(), a.reply(), a.ask(), a.scan(), a.wait(), a.search(),
		a.open(), a.thread(), a.trace(), a.note(), a.keep(), a.dismiss(),
		a.interestGroup(), a.dictionary(), a.outboxGroup(), a.deliver(),
		front.Group("envelope", "Seal or inspect an envelope without delivering it", a.envelopeSeal(), a.envelopeInspect()),
		a.audit(),
	}
}
