package office

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) seatKeygen() *cobra.Command {
	cmd := front.Command("keygen NAME", "Make a seat's keys on this machine, without an office, and print its card")
	cmd.Long = "Make a seat's keys on this machine, without an office, and print its card, which an operator\ngives to seat import. A repeat prints the same card."
	cmd.Example = "  saipost seat keygen builder > builder.card"
	custody := a.custodyFlag(cmd, "where new keys are kept: the `custody` file, keyring or passphrase")
	fresh := cmd.Flags().Bool("fresh", false, "make new keys beside the old, as after a revocation")
	return a.Calls(cmd, func(_ context.Context, c *client.Client, args []string) error {
		return a.showCard(c.Keygen(args[0], *custody, *fresh))
	})
}

type pinned struct {
	Pinned bool `json:"pinned"`
}

func (a *app) pinGroup() *cobra.Command {
	office := front.Command("office KEY", "Say which key the office at --office must have")
	office.Long = "Say which key the office at --office must have. KEY is what its operator's `saipost ledger key`\nprints, or a file with that. Without this, the first key that the URL gives is pinned."
	office.Example = "  saipost pin office office.pub --office https://office.example:7440"
	seat := front.Command("seat NAME CARD", "Accept the keys on a peer's card")
	seat.Long = "Accept the keys on a peer's card, as after it has rotated them. Get the card by another way than\nthrough the office. A seat that you never pinned has the keys that the office first gives for it."
	seat.Example = "  saipost pin seat planner planner.card --office https://office.example:7440"
	return front.Group("pin", "Hold a remote office to the keys that it gave before", a.pinList(),
		a.Calls(office, func(_ context.Context, c *client.Client, args []string) error {
			var key envelope.VerifyingKey
			text := []byte(args[0])
			if key.UnmarshalText(bytes.ToLower(text)) != nil {
				text, err := a.ReadText(args[0], 1024, refusal.BadKeyFile)
				if err := cmp.Or(err, key.UnmarshalText(bytes.ToLower(bytes.TrimSpace(text)))); err != nil {
					return err
				}
			}
			err := c.PinOffice(key)
			return front.Answer(a.App, pinned{true}, err, func(p *front.Page) { p.Linef("%s must be the office %s.", c.Office(), key.ID().Short()) })
		}),
		a.Calls(seat, func(ctx context.Context, c *client.Client, args []string) error {
			card, err := front.Reading(a.App, args[1], keys.ReadImport)
			if err == nil && card.Seat != "" && !strings.EqualFold(card.Seat, args[0]) {
				err = refusal.SeatNameConflict.New("this is the card of %s", refusal.Quote(card.Seat)).WithHint("Check the name and the file.")
			}
			if err == nil {
				err = c.PinSeat(ctx, args[0], card.Public)
			}
			return front.Answer(a.App, pinned{true}, err, func(p *front.Page) { p.Linef("Pinned the keys on that card for %s.", args[0]) })
		}))
}

func (a *app) pinList() *cobra.Command {
	cmd := front.Command("list", "Compare the office's seats with their pins; status 1 if any differs")
	cmd.Example = "  saipost pin list --as builder --office https://office.example:7440"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) (err error) {
		if a.Office == "" || a.Seat == "" {
			return refusal.Usage.New("pins are a seat's, for an office at a URL").WithHint("Give --as and --office.")
		}
		var result struct {
			Office envelope.VerifyingKey `json:"office_key"`
			Seats  []client.Pinned       `json:"seats"`
			front.Failure
		}
		if result.Office, err = c.OfficeKey(ctx); err == nil {
			result.Seats, err = c.Pins(ctx)
		}
		if err != nil {
			return err
		}
		for _, seat := range result.Seats {
			result.Error = cmp.Or(result.Error, seat.Changed)
		}
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) {
			p.Linef("%s is the office %s, as pinned.", c.Office(), result.Office.ID().Short())
			p.Table("SEAT", "PIN")
			for _, seat := range result.Seats {
				p.Row(seat.Name, cmp.Or(seat.Changed, &refusal.Error{Message: "as pinned"}).Message)
			}
		}), result.Err())
	})
}
