package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/cli/memory"
	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

type readLetter func(ctx context.Context, c *client.Client, text []string) (client.Letter, error)

// letterFlags declares the flags that every letter has, and returns the reader of what they say.
func (a *app) letterFlags(cmd *cobra.Command, usualTopic string) readLetter {
	var letter client.Letter
	flags := cmd.Flags()
	flags.StringVar((*string)(&letter.Kind), "kind", strings.ToLower(string(client.DefaultKind)), "the `kind` of message")
	flags.StringVar(&letter.Topic, "topic", "", "a `word` that readers can filter by; it is not secret (default: "+usualTopic+")")
	flags.BoolVar(&letter.Urgent, "urgent", false, "have it lead its recipient's notices and waits; there is an hourly limit")
	front.Flag(a.App, cmd, &letter.TTL, "ttl", "expire it sooner than the receiver would: a `span` such as 36h or 7d", front.ParseTTL)
	file := flags.String("file", "", "take the payload from this `file`, byte for byte")
	flags.BoolVar(&letter.AllowEmpty, "allow-empty", false, "take a payload that is empty or only white space")
	attachments := front.AttachFlag(cmd)
	asClaim := memory.ClaimFlags(a.App, cmd)
	front.CompleteWords(cmd, "kind", compose.KindNames()...)
	cmd.Long += "\n\nThe payload is TEXT, a file, or with - standard input: up to 256 KiB of any bytes.\n\nKinds: " +
		strings.Join(compose.KindNames()[:5], ", ") + ",\n" + strings.Join(compose.KindNames()[5:], ", ") + "."
	return func(ctx context.Context, c *client.Client, text []string) (_ client.Letter, err error) {
		if letter.Attachments, err = attachments(); err != nil {
			return letter, err
		}
		if len(text) > 0 || *file != "" || len(letter.Attachments) == 0 { // files need no text
			letter.Payload, err = a.TextOrFile(text, *file, envelope.MaxPayload)
		}
		if err != nil {
			return letter, err
		}
		err = asClaim(ctx, c, &letter)
		return letter, err
	}
}

// addressedFlags is letterFlags for a letter that is no reply.
func (a *app) addressedFlags(cmd *cobra.Command) readLetter {
	to := cmd.Flags().StringSlice("to", nil, "the receiving `seats` and @lists, with commas between; @all is your project")
	ref := cmd.Flags().String("ref", "", "the whole `id` of something that it refers to")
	_ = cmd.MarkFlagRequired("to") // declared above
	a.CompleteSeats(cmd, "to")
	read := a.letterFlags(cmd, client.DefaultTopic)
	return func(ctx context.Context, c *client.Client, text []string) (letter client.Letter, err error) {
		if slices.ContainsFunc(*to, func(name string) bool { return strings.TrimSpace(name) == "" }) {
			return letter, refusal.Usage.New("--to has an empty name; after a space, the next name would be sent as text").WithHint("Write --to bob,carol without spaces.")
		}
		names := front.Names(*to)
		stray := front.StrayRecipients(ctx, cmd, c, "", names)
		if len(stray) > 0 {
			both := strings.Join(slices.Concat(names, stray), ",")
			return letter, front.RefuseStray(stray, "Write --to "+both+" without spaces.")
		}
		letter, err = read(ctx, c, text)
		letter.To = names
		if *ref != "" {
			letter.Ref = envelope.Ref("sha256:" + strings.TrimPrefix(strings.ToLower(*ref), "sha256:"))
		}
		return letter, err
	}
}

func (a *app) send() *cobra.Command {
	cmd := front.Command("send --to SEAT[,SEAT...] TEXT", "Seal a message and deliver it")
	cmd.Long = "Seal a message and deliver it. Each recipient gets an envelope of its own,\nand sees who else got one. A list stands for its members besides you, and a retired one is skipped.\n" +
		"With --evidence the text goes as a claim that its recipient can promote, and the files go with it."
	cmd.Example = `  saipost send --as alice --to bob "The build is green"
  saipost send --as alice --to bob,carol --kind warning --topic ci --ttl 36h --file build.log
  saipost send --as alice --to @reviewers --attach fix.patch "Please review"
  saipost send --as alice --to bob --evidence test.log "The retry test fails on arm64"
  git diff | saipost send --as alice --to reviewer --key review-4711 --wait-opened --timeout 10m -`
	read := a.addressedFlags(cmd)
	queue := cmd.Flags().Bool("queue", false, "if the office at --office cannot take it now, keep it in the outbox and send it later")
	return a.sends(cmd, func(ctx context.Context, c *client.Client, args []string) (client.Letter, error) {
		letter, err := read(ctx, c, args)
		letter.Queue = *queue
		return letter, err
	})
}

func (a *app) reply() *cobra.Command {
	cmd := front.Command("reply ID TEXT", "Answer a message's verified sender")
	cmd.Long = "Answer a message's verified sender, with a signed reference to it. A reply to\nyour own message goes to its recipient. It implies no agreement."
	cmd.Example = `  saipost reply --as bob 3f2a91c07be4 "Thanks; merging now"`
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	read := a.letterFlags(cmd, "that of ID")
	all := cmd.Flags().Bool("all", false, "answer also everybody else that it was sent to")
	return a.sends(cmd, func(ctx context.Context, c *client.Client, args []string) (letter client.Letter, err error) {
		if _, err = envelope.ParsePrefix(args[0]); err == nil {
			letter, err = read(ctx, c, args[1:])
		}
		letter.ReplyTo, letter.ReplyAll = args[0], *all
		return letter, err
	})
}

// sends gives cmd the work of sending a letter.
func (a *app) sends(cmd *cobra.Command, read readLetter) *cobra.Command {
	key := cmd.Flags().String("key", "", "any `text`, as an idempotency key: repeating the command, also after a crash, sends nothing twice")
	waitOpened := cmd.Flags().Bool("wait-opened", false, "block until every recipient has opened it; status 3 if one does not")
	timeout := a.timeoutFlag(cmd)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		switch {
		case *timeout >= 0 && !*waitOpened:
			return refusal.Usage.New("--timeout is for --wait-opened")
		case cmd.Flags().Changed("key") && *key == "": // an unset variable would silently lose the promise
			return refusal.BadIdempotencyKey.New("--key is empty")
		}
		letter, err := read(ctx, c, args)
		if err != nil {
			return err
		}
		letter.Key = *key
		deliveries, err := c.Send(ctx, letter)
		if err != nil {
			return err
		}
		if *waitOpened {
			err = a.awaitOpening(ctx, c, deliveries, *timeout)
		}
		return cmp.Or(a.ShowDeliveries(deliveries, nil), err)
	})
}

// awaitOpening notes in each delivery when it was opened.
func (a *app) awaitOpening(ctx context.Context, c *client.Client, deliveries []postoffice.Delivery, timeout time.Duration) (nothing error) {
	start := time.Now()
	arrived := func(d postoffice.Delivery) bool {
		return d.Status == postoffice.Accepted || d.Status == postoffice.Duplicate
	}
	for _, d := range deliveries { // first, so that whoever gives up the wait knows what was sent
		if arrived(d) {
			a.Remark(fmt.Sprintf("%s %s; waiting for %s to open it", d.Status, d.ID.Short(), d.To))
		}
	}
	for i, d := range deliveries {
		if arrived(d) {
			left := timeout
			if timeout >= 0 {
				left = max(0, timeout-time.Since(start))
			}
			item, err := c.WaitOpened(ctx, d.ID.Hex(), left)
			deliveries[i].OpenedAt = item.OpenedAt
			if err != nil { // not the command's refusal: a retry would send again
				a.Warn(refusal.From(err))
			}
		}
		if deliveries[i].OpenedAt.IsZero() && d.Status != postoffice.Skipped {
			nothing = front.ErrNothing
			a.Remark(d.To + " has not opened it")
		}
	}
	return nothing
}
