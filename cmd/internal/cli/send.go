package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

// letterFlags declares the flags of send, and returns the reader of what they say.
func (a *app) letterFlags(cmd *cobra.Command) func(context.Context, *client.Client, []string) (client.Letter, error) {
	flags := cmd.Flags()
	to := flags.StringSlice("to", nil, "the receiving `seats`, with commas between")
	kind := flags.String("kind", strings.ToLower(string(client.DefaultKind)), "the `kind` of message")
	topic := flags.String("topic", client.DefaultTopic, "a `word` that readers can filter by; it is not secret")
	ttl := flags.String("ttl", "", "expire it sooner than the receiver would: a `span` such as 36h or 7d")
	ref := flags.String("ref", "", "the whole `id` of something that it refers to")
	file := flags.String("file", "", "take the payload from this `file`, byte for byte")
	isClaim := flags.Bool("claim", false, "send the text as a claim that can be promoted; any flag about a claim implies it")
	claim := declareRecord(cmd, "claim-kind")
	_ = cmd.MarkFlagRequired("to") // declared above
	a.completeSeats(cmd, "to")
	completeWords(cmd, "kind", kindNames()...)
	cmd.Long += "\n\nThe payload is TEXT, a file, or with - standard input: up to 256 KiB of any bytes.\n\nKinds: " +
		strings.Join(kindNames()[:5], ", ") + ",\n" + strings.Join(kindNames()[5:], ", ") + "."
	return func(ctx context.Context, c *client.Client, args []string) (letter client.Letter, err error) {
		letter = client.Letter{To: names(*to), Kind: envelope.Kind(*kind), Topic: *topic}
		if *ref != "" {
			letter.Ref = envelope.Ref("sha256:" + strings.TrimPrefix(strings.ToLower(*ref), "sha256:"))
		}
		if letter.TTL, err = parseTTL(*ttl); err != nil {
			return letter, err
		}
		if slices.ContainsFunc(*to, func(name string) bool { return strings.TrimSpace(name) == "" }) {
			return letter, refusal.Usage.New("--to has an empty name; after a space, the next name would be sent as text").WithHint("Write --to bob,carol without spaces.")
		}
		letter.Payload, err = a.textOrFile(args, *file, envelope.MaxPayload)
		if err != nil || !*isClaim && !claim.shaped() && len(*claim.evidence) == 0 {
			return letter, err
		}
		record, evidence, err := claim.from(ctx, a, c.Ledger(""), letter.Payload)
		if err == nil {
			a.remarkOnGate(record)
			letter.Payload, letter.Evidence = record.Bytes(), evidence
		}
		return letter, err
	}
}

func (a *app) send() *cobra.Command {
	cmd := &cobra.Command{
		Use: "send --to SEAT[,SEAT...] TEXT", Short: "Seal a message and deliver it",
		Long: "Seal a message and deliver it. Each recipient gets an envelope of its own.\nWith --evidence the text goes as a claim that its recipient can promote, and the files go with it.",
		Example: `  saipost send --as alice --to bob "The build is green"
  saipost send --as alice --to bob,carol --kind warning --topic ci --ttl 36h --file build.log
  saipost send --as alice --to bob --evidence test.log "The retry test fails on arm64"
  git diff | saipost send --as alice --to reviewer -`,
	}
	read := a.letterFlags(cmd)
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		letter, err := read(ctx, c, args)
		if err != nil {
			return err
		}
		deliveries, err := c.Send(ctx, letter)
		if err != nil {
			return err
		}
		if len(letter.Payload) == 0 {
			a.remark("the payload was empty")
		}
		return a.showDeliveries(deliveries, nil)
	})
}

// showDeliveries prints every delivery, beside its file if it has one, and fails as the first that failed.
func (a *app) showDeliveries(deliveries []postoffice.Delivery, files []string) error {
	type entry struct {
		postoffice.Delivery
		File string `json:"file,omitempty"`
	}
	result := struct {
		Deliveries []entry `json:"deliveries"`
		failure
	}{Deliveries: make([]entry, len(deliveries))}
	var rows [][]string
	for i, d := range deliveries {
		if result.Deliveries[i].Delivery = d; files != nil {
			result.Deliveries[i].File = files[i]
		}
		id, detail := d.ID.Short(), "to "+d.To+" at "+when.Stamp(d.ReceivedAt)
		if d.ID == (envelope.Hash{}) {
			id = "-"
		}
		if d.Err() != nil {
			detail, result.Error = string(d.Code), cmp.Or(result.Error, &d.Error)
		}
		rows = append(rows, []string{string(d.Status), id, detail, result.Deliveries[i].File})
	}
	return cmp.Or(show(&a.printer, result, func(p *page) { p.table(rows) }), result.err())
}

func (a *app) deliver() *cobra.Command {
	cmd := &cobra.Command{
		Use: "deliver FILE...", Short: "Hand in envelopes that are sealed already", Args: cobra.MinimumNArgs(1),
		Long: `Hand in envelopes that are sealed already, one to a FILE (- is standard input).

It needs no seat and no key, and is safe to repeat: a repeat is DUPLICATE. What
fails parsing, verification or addressing is QUARANTINED, and stops no other file.`,
		Example: "  saipost deliver outbox/*.senv",
	}
	return a.calls(cmd, func(ctx context.Context, c *client.Client, files []string) error {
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
		return a.showDeliveries(all, files)
	})
}

// readContainers returns the files that could be read, and for every file why it could not, or nil.
func (a *app) readContainers(files []string) (containers [][]byte, unreadable []error) {
	for _, file := range files {
		container, err := a.readFile(file, envelope.MaxContainer)
		if unreadable = append(unreadable, err); err == nil {
			containers = append(containers, container)
		}
	}
	return containers, unreadable
}

func (a *app) envelopeGroup() *cobra.Command {
	return group("envelope", "Seal or inspect an envelope without delivering it", a.envelopeSeal(), a.envelopeInspect())
}

func (a *app) envelopeSeal() *cobra.Command {
	cmd := &cobra.Command{
		Use: "seal --to SEAT TEXT", Short: "Print a sealed envelope, and deliver nothing",
		Long:    "Print a sealed envelope, and deliver nothing. `saipost deliver` takes it later, here or at another office.",
		Example: `  saipost envelope seal --as alice --to bob "Read this later" > later.senv`,
	}
	read := a.letterFlags(cmd)
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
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
			a.remark("one envelope only cites its evidence; `saipost send` sends the bytes too")
		}
		container := string(sealed[0].Bytes())
		return show(&a.printer, struct {
			ID envelope.Hash `json:"id"`
			envelope.Header
			Container string `json:"container"`
		}{sealed[0].ID(), sealed[0].Header(), container}, func(p *page) { p.lines(container) })
	})
}

func (a *app) envelopeInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect FILE", Short: "Show an envelope's id and header, or why it is malformed", Args: cobra.ExactArgs(1),
		Long:    "Show an envelope's id and header, or why it is malformed. Without --verify it needs no office, and proves nothing about the sender.",
		Example: "  saipost envelope inspect later.senv\n  saipost envelope inspect --verify later.senv",
	}
	verify := cmd.Flags().Bool("verify", false, "also check its signature and address against the office's seats")
	return a.calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		container, err := a.readFile(args[0], envelope.MaxContainer)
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
		return show(&a.printer, struct {
			ID envelope.Hash `json:"id"`
			envelope.Header
			Size     int  `json:"size"`
			Verified bool `json:"verified"`
		}{parsed.ID(), parsed.Header(), len(container), *verify}, func(p *page) {
			p.linef("ID:%s", parsed.ID())
			p.lines(sainote.Header(parsed.Header(), true) + "\n")
			if *verify {
				p.linef("Verified against the seats of %s.", c.Office())
			} else {
				p.line("Well formed, but not verified: anyone could have written this header. Add --verify.")
			}
		})
	})
}
