package office

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/spf13/cobra"
)

// databaseFlag declares --database, and returns a way to read it. No error about cmd's arguments then quotes one, as it may be a DSN.
func databaseFlag(cmd *cobra.Command, usage string) func() string {
	dsn := cmd.Flags().String("database", "", usage+" (or SAIPOST_DATABASE, which keeps a password off the command line)")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return errors.New("it takes no arguments; a DSN goes after --database, in quotes")
		} else if cmd.Flags().Changed("database") && strings.TrimSpace(*dsn) == "" {
			return errors.New("--database is empty")
		}
		return nil
	}
	return func() string { return strings.TrimSpace(cmp.Or(*dsn, os.Getenv("SAIPOST_DATABASE"))) }
}

func (a *app) migrate() *cobra.Command {
	cmd := front.Command("migrate", "Move the office into PostgreSQL, or back")
	cmd.Long = `Move the office from its folder into PostgreSQL or, with --back, out again. Ids,
cursors, idempotency keys, checkpoints and settings stay valid. Stop every daemon first.

It checks the office, copies it and compares the copy. If it is stopped, run it again.
It discards nothing: the old copy can no longer be served, and is yours to remove.`
	cmd.Example = "  saipost migrate --database postgres://saipost@db.example/saipost\n  SAIPOST_DATABASE=postgres://saipost@db.example/saipost saipost migrate --back"
	database := databaseFlag(cmd, "the PostgreSQL database, as a `DSN`")
	back := cmd.Flags().Bool("back", false, "move the office out of the database, into this folder")
	return a.atTheFolder(cmd, func(ctx context.Context, _ []string) error {
		if database() == "" {
			return refusal.Usage.New("no database is named").WithHint("Give --database DSN, or set SAIPOST_DATABASE.")
		}
		moved, err := front.Working(ctx, a.App, "checking the office", func(ctx context.Context) (postoffice.Moved, error) {
			return server.Migrate(ctx, server.MigrateOptions{Home: a.Home, Database: database(), Back: *back, Log: slog.New(slog.NewTextHandler(a.Stderr, nil))})
		})
		if errors.Is(err, context.Canceled) {
			return refusal.Interrupted.New("the move was stopped").WithHint("Nothing is lost. Run the same command again.")
		}
		return front.Answer(a.App, moved, err, func(p *front.Page) { describeMove(p, moved, *back) })
	})
}

func describeMove(p *front.Page, moved postoffice.Moved, back bool) {
	if c := moved.Copied; c != nil {
		p.Linef("Copied and compared %s, %s and %s.", front.Count(int64(c.Seats), "seat", "seats"), front.Count(c.Messages, "message", "messages"), front.Count(c.Entries, "ledger entry", "ledger entries"))
	}
	if back {
		p.Linef("The office %s lives in %s.", moved.Office.Short(), moved.Home)
		p.Linef("The database %s still holds bodies that no sweep will erase. Drop its tables once you need them no more.", moved.Database)
	} else {
		p.Linef("The office %s lives in the database %s. Commands now need its daemon: saipost serve --database DSN", moved.Office.Short(), moved.Database)
	}
	if moved.Aside != "" {
		p.Linef("The old files in %s still hold bodies that no sweep will erase. Remove that folder once you need it no more.", moved.Aside)
	}
}
