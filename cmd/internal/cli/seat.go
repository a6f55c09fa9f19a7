package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

type addedSeat struct {
	roster.Seat
	Created bool `json:"created"`
}

func (s addedSeat) describe(p *page) {
	if s.Created {
		p.linef("Added the seat %s (%s).", s.Name, s.Role)
	} else {
		p.linef("The seat %s (%s) is enrolled already; nothing was changed.", s.Name, s.Role)
	}
}

func (a *app) init() *cobra.Command {
	cmd := &cobra.Command{
		Use: "init [SEAT...]", Short: "Make an office and its first seats",
		Long:    "Make an office and its first seats. It is safe to repeat: it adds what is missing and never replaces a key.",
		Example: "  saipost init alice bob\n  saipost init --home ./office",
		PreRun:  func(*cobra.Command, []string) { a.seat = "" }, // SAIPOST_SEAT may name a seat that is about to be made
	}
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		result := struct {
			Home    string      `json:"home"`
			Created bool        `json:"created"`
			Seats   []addedSeat `json:"seats"`
		}{Home: c.Office(), Seats: []addedSeat{}}
		for _, name := range names(args) {
			if err := envelope.CheckSeat(name); err != nil {
				return err
			}
		}
		if result.Created, err = c.Init(ctx); err != nil {
			return err
		}
		for _, name := range names(args) {
			seat, created, err := c.AddSeat(ctx, name, "")
			if err != nil {
				return err
			}
			result.Seats = append(result.Seats, addedSeat{seat, created})
		}
		return show(&a.printer, result, func(p *page) {
			if result.Created {
				p.linef("Made an office in %s.", result.Home)
			} else {
				p.linef("There is an office in %s already.", result.Home)
			}
			for _, seat := range result.Seats {
				seat.describe(p)
			}
		})
	})
}

func (a *app) seatGroup() *cobra.Command {
	return group("seat", "Add, list, export and set up seats", a.seatAdd(), a.seatList(), a.seatCard(), a.seatImport(), a.seatSet(), a.seatOrigin())
}

func roleFlag(cmd *cobra.Command) func() roster.Role {
	role := cmd.Flags().String("role", "", "`role` of a new seat: agent (the default) or approver")
	completeWords(cmd, "role", string(roster.Agent), string(roster.Approver))
	return func() roster.Role { return roster.Role(strings.ToLower(*role)) }
}

func (a *app) seatAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Make keys for a seat and enrol it", Args: cobra.ExactArgs(1),
		Example: "  saipost seat add reviewer\n  saipost seat add lead --role approver",
	}
	role := roleFlag(cmd)
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seat, created, err := c.AddSeat(ctx, args[0], role())
		if err != nil {
			return err
		}
		result := addedSeat{seat, created}
		return show(&a.printer, result, result.describe)
	})
}

func newestKey[K interface{ ID() envelope.Hash }](keys []K) string {
	if len(keys) == 0 {
		return "none"
	}
	text := keys[len(keys)-1].ID().Short()
	if len(keys) > 1 {
		text += fmt.Sprintf(" +%d", len(keys)-1)
	}
	return text
}

func seatTable(p *page, seats ...roster.Seat) {
	rows := [][]string{{"SEAT", "ROLE", "GROUP", "SIGNING KEY", "SEALING KEY", "ENROLLED"}}
	for _, seat := range seats {
		rows = append(rows, []string{seat.Name, string(seat.Role), cmp.Or(seat.Group, "-"), newestKey(seat.Verifying), newestKey(seat.Sealing), when.Stamp(seat.EnrolledAt)})
	}
	p.table(rows)
}

func noSeats(p *page, c *client.Client) {
	p.linef("There are no seats in %s. `saipost seat add NAME` makes one.", c.Office())
}

func (a *app) seatList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the seats", Args: cobra.NoArgs, Example: "  saipost seat list"}
	return a.calls(cmd, func(ctx context.Context, c *client.Client, _ []string) (err error) {
		var result struct {
			Seats []roster.Seat `json:"seats"`
		}
		if result.Seats, err = c.Seats(ctx); err != nil {
			return err
		}
		return show(&a.printer, result, func(p *page) {
			if len(result.Seats) == 0 {
				noSeats(p, c)
			} else {
				seatTable(p, result.Seats...)
			}
		})
	})
}

func (a *app) seatCard() *cobra.Command {
	cmd := &cobra.Command{
		Use: "card NAME", Short: "Print a seat's public keys, for another office to import", Args: cobra.ExactArgs(1),
		Example: "  saipost seat card alice > alice.card", ValidArgsFunction: a.offering(seatNames),
	}
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seat, err := c.Seat(ctx, args[0])
		if err != nil {
			return err
		}
		card := keys.CardOf(seat.Name, seat.PublicKeys)
		text, err := json.MarshalIndent(card, "", "  ")
		if err != nil {
			return err
		}
		return show(&a.printer, card, func(p *page) { p.lines(string(text)) })
	})
}

func (a *app) seatImport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import NAME FILE", Short: "Enrol a seat from a card or key file, or add keys to one", Args: cobra.ExactArgs(2),
		Long: `Enrol a seat from a card or key file, or add keys to one.

FILE (or - for standard input) is JSON with any of ed25519_seed, ed25519_public,
x25519_private and x25519_public, in hex. Private keys are kept in the office's
keys/ folder. Older keys stay good; new mail uses the newest.`,
		Example: "  saipost seat import alice alice.card",
	}
	role := roleFlag(cmd)
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		file, err := reading(a, args[1], keys.ReadImport)
		if err != nil {
			return err
		}
		seat, err := c.ImportSeat(ctx, args[0], role(), file)
		if err != nil {
			return err
		}
		return show(&a.printer, seat, func(p *page) { seatTable(p, seat) })
	})
}

func (a *app) seatSet() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set NAME", Short: "Show or change a seat's TTL and open budget", Args: cobra.ExactArgs(1),
		Long:    "Show or change a seat's TTL and open budget. A new TTL also applies to the mail that the seat has already.",
		Example: "  saipost seat set bob --ttl 30d\n  saipost seat set bob --open-budget 50\n  saipost seat set bob --open-budget none",

		ValidArgsFunction: a.offering(seatNames),
	}
	ttl := cmd.Flags().String("ttl", "", "how long the seat's mail lives: a `span` from 7d to 30d, or default")
	budget := cmd.Flags().String("open-budget", "", "the most opens in a UTC day: a `number`, or none")
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		change, err := parseChange(*ttl, *budget)
		if err != nil {
			return err
		}
		var settings postoffice.Settings
		if *ttl == "" && *budget == "" {
			settings, err = c.Settings(ctx, args[0])
		} else {
			settings, err = c.ChangeSettings(ctx, args[0], change)
		}
		if err != nil {
			return err
		}
		return show(&a.printer, settings, func(p *page) {
			opens := "any number of messages"
			if settings.OpenBudget != nil {
				opens = count(*settings.OpenBudget, "message", "messages")
			}
			p.linef("%s keeps mail for %s, and may open %s a day.", settings.Seat, when.Rough(time.Duration(settings.TTLSeconds)*time.Second), opens)
		})
	})
}

func parseChange(ttl, budget string) (change postoffice.SettingsChange, err error) {
	if change.ClearTTL = strings.EqualFold(ttl, "default"); ttl != "" && !change.ClearTTL {
		span, err := when.Span(ttl)
		if err != nil {
			return change, err
		}
		change.TTLSeconds = new(int64(span / time.Second))
	}
	if change.ClearOpenBudget = strings.EqualFold(budget, "none"); budget != "" && !change.ClearOpenBudget {
		opens, err := strconv.ParseInt(budget, 10, 64)
		if err != nil {
			return change, refusal.BadBudget.New("%s is not a whole number from 0 up, or none", refusal.Quote(budget))
		}
		change.OpenBudget = &opens
	}
	return change, nil
}
