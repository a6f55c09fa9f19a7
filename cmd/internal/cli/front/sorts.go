package front

import (
	"context"
	"fmt"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

const toCorrect = " `saipost ledger check %[1]s` confirms it, or with --dispute or --replace TEXT corrects it, " +
	"and `saipost ledger withdraw %[1]s` retracts it."

// commandsFor has the commands that take an id of each sort.
var commandsFor = map[client.Sort]string{
	client.SortClaim:       "Read it with `saipost ledger show %[1]s`." + toCorrect,
	client.SortDecision:    "Read it with `saipost decision show %[1]s`." + toCorrect,
	client.SortForeclosure: "Read it with `saipost decision show %[1]s`." + toCorrect,
	client.SortMemory:      "Read it with `saipost memory show %[1]s`." + toCorrect,
	client.SortEvidence:    "`saipost ledger show %[1]s` lists what it bears on, and with --raw prints it.",
	client.SortChange:      "Read it with `saipost doc diff %[1]s`.",
	client.SortEntry:       "Read it with `saipost ledger show %[1]s`.",
	client.SortJob:         "Read it with `saipost job show %[1]s`.",
	client.SortMessage:     "Read it with `saipost open %[1]s`, and answer it with `saipost reply %[1]s TEXT`.",
}

// nameSort says what an id is, and which command takes it, if err refuses it for being of another sort.
func nameSort(ctx context.Context, cmd *cobra.Command, c *client.Client, err error) error {
	space, _ := cmd.Flags().GetString("space") // a command without the flag means the seat's own
	wrong, found := compose.WrongSort(ctx, c.Ledger(space), err)
	if !found {
		return err
	}
	return wrong.Refusal.WithHint("%s", fmt.Sprintf(commandsFor[wrong.Sort], wrong.ID))
}
