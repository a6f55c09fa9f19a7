package office

import (
	"context"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) custodyFlag(cmd *cobra.Command, usage string) *keys.Custody {
	custody := new(keys.Custody)
	typed := cmd.Flags().String("custody", string(keys.File), usage)
	front.CompleteWords(cmd, "custody", front.Words([]keys.Custody{keys.File, keys.Keyring, keys.Passphrase})...)
	a.Before(cmd, func() (err error) {
		*custody, err = keys.ParseCustody(*typed)
		return err
	})
	return custody
}

// onSeat gives cmd work on the seat that its first argument names, and shows the seat's keys afterwards.
func (a *app) onSeat(cmd *cobra.Command, work func(ctx context.Context, c *client.Client, args []string) (roster.Seat, error)) *cobra.Command {
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seat, err := work(ctx, c, args)
		if err != nil {
			return err
		}
		custody, _ := c.Custody(seat.Name) // its private keys may be elsewhere
		return front.Show(a.App, struct {
			roster.Seat
			Custody keys.Custody `json:"custody,omitempty"`
			Office  string       `json:"office"`
		}{seat, custody, c.Office()}, func(p *front.Page) {
			// An agent's own machine has an office too, which a forgotten --office would change instead.
			p.Linef("The keys of %s in the office %s:", seat.Name, c.Office())
			describeKeys(p, seat, custody)
		})
	})
}

func describeKeys(p *front.Page, seat roster.Seat, custody keys.Custody) {
	p.Table("KEY", "USE", "STATE")
	add := func(id envelope.Hash, use string) {
		state := "good"
		if seat.CheckUnrevoked(id) != nil {
			state = "revoked"
		} else if seat.CheckSigner(id) != nil {
			state = "replaced: it verifies only the past"
		}
		p.Row(id.Short(), use, state)
	}
	for _, key := range seat.Verifying {
		add(key.ID(), "signing")
	}
	for _, key := range seat.Sealing {
		add(key.ID(), "sealing")
	}
	if custody == "" {
		p.Linef("The private keys of %s are not here.", seat.Name)
	} else {
		p.Linef("The private keys of %s are in %s custody.", seat.Name, custody)
	}
	if err := seat.CheckActive(); err != nil {
		p.Line(refusal.From(err).Message + ".")
	} else if len(seat.Current().Verifying) == 0 {
		p.Linef("It has no key to log in with. To give it one: saipost seat rotate %s", seat.Name)
	}
}

func (a *app) seatKeys() *cobra.Command {
	cmd := front.Command("keys NAME", "List every key that a seat has had, oldest first")
	cmd.Example = "  saipost seat keys bob"
	return a.onSeat(cmd, func(ctx context.Context, c *client.Client, args []string) (roster.Seat, error) {
		return c.Seat(ctx, args[0])
	})
}

func (a *app) seatRotate() *cobra.Command {
	cmd := front.Command("rotate NAME", "Give a seat new keys")
	cmd.Long = `Give a seat new keys, where its private keys are. Its old mail still opens and its old
entries still verify, but the old key signs nothing new. The seat or the operator may.

If the old keys may have leaked, revoke them first.`
	cmd.Example = "  saipost seat rotate bob"
	return a.onSeat(cmd, func(ctx context.Context, c *client.Client, args []string) (roster.Seat, error) {
		return c.Rotate(ctx, args[0])
	})
}

func (a *app) seatRevoke() *cobra.Command {
	cmd := front.Command("revoke NAME [KEY...]", "End keys that may be in other hands: the named ones, or all")
	cmd.Long = `End keys that may be in other hands: the named ones, or all of the seat's. It counts at
once, also for logins and waits in progress, and cannot be undone.

Mail that a revoked key signed is marked, and cannot be promoted. Entries that are in
the ledger stay. The seat's mail expires as before.`
	cmd.Example = "  saipost seat revoke bob && saipost seat rotate bob\n  saipost seat revoke bob 9c1d44e07a52"
	return a.onSeat(cmd, func(ctx context.Context, c *client.Client, args []string) (roster.Seat, error) {
		return c.Revoke(ctx, args[0], args[1:]...)
	})
}

func (a *app) seatRetire() *cobra.Command {
	cmd := front.Command("retire NAME", "Stop a seat from sending, receiving and writing")
	cmd.Long = "Stop a seat from sending, receiving and writing to the ledger. Whoever writes to it is told so.\nIt can still read its mail until that expires, and its name stays taken.\n" +
		"Unfinished jobs for it are cancelled, and their authors are told."
	cmd.Example = "  saipost seat retire reviewer-1\n  saipost seat retire reviewer-1 --undo"
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	undo := cmd.Flags().Bool("undo", false, "bring it back")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return a.showSeat(c.Place(ctx, args[0], roster.Placing{Retired: new(!*undo)}))
	})
}

func (a *app) seatCustody() *cobra.Command {
	cmd := front.Command("custody NAME [file|keyring|passphrase]", "Show where a seat's private keys are kept, or move them")
	cmd.Long = `Show where a seat's private keys are kept, or move them. A move reads them back from
the new place before it removes them from the old. No custody falls back to another.

  file        in keys/, which any process of this OS user can read
  keyring     in the operating system's keyring
  passphrase  encrypted, and asked for at the terminal: for a person's seat, as
              MCP and hooks cannot ask. Moving to it again changes the passphrase.`
	cmd.Example = "  saipost seat custody lead passphrase\n  saipost seat custody bob"
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	return a.Calls(cmd, func(_ context.Context, c *client.Client, args []string) (err error) {
		result := struct {
			Seat    string       `json:"seat"`
			Custody keys.Custody `json:"custody"`
		}{Seat: args[0]}
		if len(args) == 1 {
			result.Custody, err = c.Custody(args[0])
		} else if result.Custody, err = keys.ParseCustody(args[1]); err == nil {
			err = c.MoveKeys(args[0], result.Custody)
		}
		return front.Answer(a.App, result, err, func(p *front.Page) { p.Linef("The private keys of %s are in %s custody.", args[0], result.Custody) })
	})
}
