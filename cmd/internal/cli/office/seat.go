package office

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

type addedSeat struct {
	roster.Seat
	Created bool `json:"created"`
}

func (s addedSeat) describe(p *front.Page) {
	if s.Created {
		p.Linef("Added the seat %s (%s).", s.Name, s.Role)
	} else {
		p.Linef("The seat %s (%s) is enrolled already; nothing was changed.", s.Name, s.Role)
	}
	if s.Project != "" {
		p.Linef("%s works in the space %s.", s.Name, s.Project)
	}
}

const newSeatSpace = "the default `space` of a new seat (default: this project's, or else main)"

// addSeat refuses a seat that exists in another project than the one that is meant, as the two would share it.
func addSeat(ctx context.Context, c *client.Client, space, name string, role roster.Role, custody keys.Custody) (addedSeat, error) {
	seat, created, err := c.Ledger(space).AddSeat(ctx, name, role, custody)
	if err == nil && space != "" && seat.Project != "" && !strings.EqualFold(seat.Project, space) {
		err = refusal.SeatNameConflict.New("the seat %s exists, and belongs to the space %s", seat.Name, seat.Project).
			WithHint("Choose another name, or let it in: `saipost space admit %s %s`.", space, seat.Name)
	}
	return addedSeat{seat, created}, err
}

func (a *app) init() *cobra.Command {
	cmd := front.Command("init [SEAT...]", "Make an office and its first seats")
	cmd.Long = "Make an office and its first seats. It is safe to repeat: it adds what is missing and never replaces a key."
	cmd.Example = "  saipost init alice bob\n  saipost init --home ./office"
	var actors []string
	cmd.PreRun = func(*cobra.Command, []string) { // SAIPOST_SEAT may name a seat that is about to be made
		actors, a.Seat = front.Names([]string{a.Seat}), ""
	}
	space := a.SpaceFlag(cmd, newSeatSpace)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		result := struct {
			Home    string      `json:"home"`
			Created bool        `json:"created"`
			Seats   []addedSeat `json:"seats"`
		}{Home: c.Office(), Seats: []addedSeat{}}
		for _, name := range front.Names(args) {
			if err := envelope.CheckSeat(name); err != nil {
				return err
			}
		}
		if result.Created, err = c.Init(ctx); err != nil {
			return err
		}
		if err := checkAddsNone(ctx, c, actors, front.Names(args)); err != nil {
			return err
		}
		for _, name := range front.Names(args) {
			seat, err := addSeat(ctx, c, *space, name, "", keys.File)
			if err != nil {
				return err
			}
			result.Seats = append(result.Seats, seat)
		}
		return front.Show(a.App, result, func(p *front.Page) {
			if result.Created {
				p.Linef("Made an office in %s.", result.Home)
			} else {
				p.Linef("There is an office in %s already.", result.Home)
			}
			for _, seat := range result.Seats {
				seat.describe(p)
			}
		})
	})
}

// checkAddsNone keeps init, when a seat that exists runs it, from adding seats as the operator.
func checkAddsNone(ctx context.Context, c *client.Client, actors, names []string) error {
	if len(actors) == 0 {
		return nil
	}
	seats, err := c.Seats(ctx)
	if err != nil {
		return err
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(seats, func(s roster.Seat) bool { return strings.EqualFold(s.Name, name) })
	}
	isNew := func(name string) bool { return !exists(name) }
	if slices.ContainsFunc(actors, exists) && slices.ContainsFunc(names, isNew) {
		return refusal.Forbidden.New("only the operator may add a seat")
	}
	return nil
}

func roleFlag(cmd *cobra.Command) func() roster.Role {
	role := cmd.Flags().String("role", "", "`role` of a new seat: agent (the default) or approver")
	front.CompleteWords(cmd, "role", string(roster.Agent), string(roster.Approver))
	return func() roster.Role { return roster.Role(strings.ToLower(*role)) }
}

func (a *app) seatAdd() *cobra.Command {
	cmd := front.Command("add NAME", "Make keys for a seat and enrol it")
	cmd.Example = "  saipost seat add reviewer\n  saipost seat add lead --role approver --custody passphrase"
	role := roleFlag(cmd)
	custody := a.custodyFlag(cmd, "`where` its private keys are kept: file, keyring or passphrase")
	space := a.SpaceFlag(cmd, newSeatSpace)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seat, err := addSeat(ctx, c, *space, args[0], role(), *custody)
		if err != nil {
			return err
		}
		if have, _ := c.Custody(seat.Name); have != *custody && cmd.Flags().Changed("custody") {
			return refusal.Usage.New("%s exists, and its keys are not in %s custody", seat.Name, *custody).WithHint("Move them: saipost seat custody %s %s", seat.Name, *custody)
		}
		return front.Show(a.App, seat, seat.describe)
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

func seatTable(p *front.Page, seats ...roster.Seat) {
	p.Table("SEAT", "ROLE", "GROUP", "SIGNING KEY", "SEALING KEY", "ENROLLED", "RETIRED", "SPACE")
	for _, seat := range seats {
		current, retired := seat.Current(), "-"
		if seat.CheckActive() != nil {
			retired = when.Stamp(seat.RetiredAt)
		}
		p.Row(
			seat.Name, string(seat.Role), cmp.Or(seat.Group, "-"), newestKey(current.Verifying), newestKey(current.Sealing),
			when.Stamp(seat.EnrolledAt), retired, seat.DefaultSpace(),
		)
	}
}

func (a *app) showSeat(seat roster.Seat, err error) error {
	return front.Answer(a.App, seat, err, func(p *front.Page) { seatTable(p, seat) })
}

func (a *app) showCard(card keys.Card, err error) error {
	text, _ := json.MarshalIndent(card, "", "  ") // keys and a name cannot fail
	return front.Answer(a.App, card, err, func(p *front.Page) { p.Lines(string(text)) })
}

func noSeats(p *front.Page, c *client.Client) {
	p.Linef("There are no seats in %s. `saipost seat add NAME` makes one.", c.Office())
}

func (a *app) seatList() *cobra.Command {
	cmd := front.Command("list", "List the seats")
	cmd.Example = "  saipost seat list"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) (err error) {
		var result struct {
			Seats []roster.Seat `json:"seats"`
		}
		result.Seats, err = c.Seats(ctx)
		return front.Answer(a.App, result, err, func(p *front.Page) {
			seatTable(p, result.Seats...)
			if len(result.Seats) == 0 {
				noSeats(p, c)
			}
		})
	})
}

func (a *app) seatCard() *cobra.Command {
	cmd := front.Command("card NAME", "Print a seat's public keys, for another office to import")
	cmd.Example = "  saipost seat card alice > alice.card"
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	older := cmd.Flags().String("key", "", "only the key with this `id`, which seat keys lists, and not the newest two")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seat, err := c.Seat(ctx, args[0])
		public := seat.Current()
		if err == nil && *older != "" {
			public, err = seat.Key(*older)
		}
		return a.showCard(keys.CardOf(seat.Name, public), err)
	})
}

func (a *app) seatImport() *cobra.Command {
	cmd := front.Command("import NAME FILE", "Enrol a seat from a card or key file, or add keys to one")
	cmd.Long = `Enrol a seat from a card or key file, or add keys to one.

FILE (or - for standard input) is JSON with any of ed25519_seed, ed25519_public,
x25519_private and x25519_public, in hex. Private keys are kept in the office's
keys/ folder. Older keys stay good; new mail uses the newest.`
	cmd.Example = "  saipost seat import alice alice.card"
	role := roleFlag(cmd)
	space := a.SpaceFlag(cmd, newSeatSpace)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		file, err := front.Reading(a.App, args[1], keys.ReadImport)
		if err != nil {
			return err
		}
		return a.showSeat(c.Ledger(*space).ImportSeat(ctx, args[0], role(), file))
	})
}

func (a *app) seatSet() *cobra.Command {
	cmd := front.Command("set NAME", "Show or change a seat's TTL and open budget")
	cmd.Long = "Show or change a seat's TTL and open budget. A new TTL also applies to the mail that the seat has already."
	cmd.Example = "  saipost seat set bob --ttl 30d\n  saipost seat set bob --open-budget 50\n  saipost seat set bob --open-budget none"
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	ttl := cmd.Flags().String("ttl", "", "how long the seat's mail lives: a `span` from 7d to 30d, or default")
	budget := cmd.Flags().String("open-budget", "", "the most opens in a UTC day: a `number`, or none")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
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
		return front.Answer(a.App, settings, err, func(p *front.Page) {
			opens := "any number of messages"
			if settings.OpenBudget != nil {
				opens = front.Count(*settings.OpenBudget, "message", "messages")
			}
			p.Linef("%s keeps mail for %s, and may open %s a day.", settings.Seat, when.Rough(time.Duration(settings.TTLSeconds)*time.Second), opens)
		})
	})
}

func parseChange(ttl, budget string) (change postoffice.SettingsChange, err error) {
	change.ClearTTL = strings.EqualFold(ttl, "default")
	if ttl != "" && !change.ClearTTL {
		span, err := when.Span(ttl)
		if err != nil {
			return change, err
		}
		change.TTLSeconds = new(int64(span / time.Second))
	}
	change.ClearOpenBudget = strings.EqualFold(budget, "none")
	if budget != "" && !change.ClearOpenBudget {
		opens, err := strconv.ParseInt(budget, 10, 64)
		if err != nil {
			return change, refusal.BadBudget.New("%s is not a whole number from 0 up, or none", refusal.Quote(budget))
		}
		change.OpenBudget = &opens
	}
	return change, nil
}

func (a *app) seatOrigin() *cobra.Command {
	cmd := front.Command("group NAME GROUP", "Put a seat in an origin group, or with none take it out")
	cmd.Long = `Put a seat in an origin group, or with none take it out. This is not a list that mail
or jobs can be sent to: for that, see saipost list add. For standing, the seats of
one group count as one, and cannot check each other's claims. Group the agents that
share a model, a vendor or a source, as far as you distrust their agreeing.`
	cmd.Example = "  saipost seat group reviewer-1 vendor-a\n  saipost seat group reviewer-1 none"
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if strings.EqualFold(args[1], "none") {
			args[1] = ""
		}
		return a.showSeat(c.Place(ctx, args[0], roster.Placing{Group: &args[1]}))
	})
}
