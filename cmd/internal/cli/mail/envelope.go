package mail

import (
	"cmp"
	"context"
	"slices"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func (a *app) deliver() *cobra.Command {
	cmd := front.Command("deliver FILE...", "Hand in envelopes that are sealed already")
	cmd.Long = `Hand in envelopes that are sealed already, one to a FILE (- is standard input).

It needs no seat and no key, and is safe to repeat: a repeat is DUPLICATE. What
fails parsing, verification or addressing is QUARANTINED, and stops no other file.`
	cmd.Example = "  saipost deliver outbox/*.senv"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, files []string) error {
		const perTurn = 64 // bounds memory, and how long others queue when no daemon runs
		var all []postoffice.Delivery
		var stopped error
		for turn := range slices.Chunk(files, perTurn) {
			containers, unreadable := a.readContainers(turn)
			var done []postoffice.Delivery
			if stopped == nil {
				done, stopped = c.Deliver(ctx, containers...)
			}
			if stopped != nil && len(all)+len(done) == 0 && !refusal.From(stopped).Code.Temporary() {
				return stopped
			}
			for _, err := range unreadable {
				if err == nil && len(done) > 0 {
					all, done = append(all, done[0]), done[1:]
				} else {
					all = append(all, postoffice.Delivery{Status: postoffice.Refused, Error: *refusal.From(cmp.Or(err, stopped))})
				}
			}
		}
		return a.ShowDeliveries(all, files)
	})
}

// readContainers returns the files that could be read, and for every file why it could not, or nil.
func (a *app) readContainers(files []string) (containers [][]byte, unreadable []error) {
	for _, file := range files {
		container, err := a.ReadFile(file, envelope.MaxContainer)
		unreadable = append(unreadable, err)
		if err == nil {
			containers = append(containers, container)
		}
	}
	return containers, unreadable
}

func (a *app) envelopeSeal() *cobra.Command {
	cmd := front.Command("seal --to SEAT TEXT", "Print a sealed envelope, and deliver nothing")
	cmd.Long = "Print a sealed envelope, and deliver nothing. `saipost deliver` takes it later, here or at another office."
	cmd.Example = `  saipost envelope seal --as alice --to bob "Read this later" > later.senv`
	read := a.addressedFlags(cmd)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		letter, err := read(ctx, c, args)
		if err != nil {
			return err
		}
		sealed, err := c.Seal(ctx, letter)
		if err != nil {
			return err
		}
		if len(sealed) > 1 {
			return refusal.Usage.New("an envelope has one recipient").WithHint("Seal one for each, into a file each.")
		}
		if len(letter.Evidence) > 0 {
			a.Remark("one envelope only cites its evidence; `saipost send` sends the bytes too")
		}
		container := string(sealed[0].Bytes())
		return front.Show(a.App, struct {
			ID envelope.Hash `json:"id"`
			envelope.Header
			Container string `json:"container"`
		}{sealed[0].ID(), sealed[0].Header(), container}, func(p *front.Page) { p.Lines(container) })
	})
}

func (a *app) envelopeInspect() *cobra.Command {
	cmd := front.Command("inspect FILE", "Show an envelope's id and header, or why it is malformed")
	cmd.Long = "Show an envelope's id and header, or why it is malformed. Without --verify it needs no office, and proves nothing about the sender."
	cmd.Example = "  saipost envelope inspect later.senv\n  saipost envelope inspect --verify later.senv"
	verify := cmd.Flags().Bool("verify", false, "also check its signature and address against the office's seats")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		container, err := a.ReadFile(args[0], envelope.MaxContainer)
		if err != nil {
			return err
		}
		parsed, err := envelope.Parse(container)
		if err == nil && *verify {
			_, err = c.Verify(ctx, container)
		}
		if err != nil {
			return err
		}
		return front.Show(a.App, struct {
			ID envelope.Hash `json:"id"`
			envelope.Header
			Size     int  `json:"size"`
			Verified bool `json:"verified"`
		}{parsed.ID(), parsed.Header(), len(container), *verify}, func(p *front.Page) {
			p.Linef("ID:%s", parsed.ID())
			p.Lines(sainote.Header(parsed.Header(), true) + "\n")
			if *verify {
				p.Linef("Verified against the seats of %s.", c.Office())
			} else {
				p.Line("Well formed, but not verified: anyone could have written this header. Add --verify.")
			}
		})
	})
}
