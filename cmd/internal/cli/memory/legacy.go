package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

// accountFlags declares what an account is built from, and returns its builder.
func (a *app) accountFlags(cmd *cobra.Command) func() (legacy.Packet, error) {
	var f compose.Account
	flags := cmd.Flags()
	flags.StringVar(&f.Subject, "subject", "", "what a successor will ask for: a `word` of letters, digits and dashes")
	flags.StringVar(&f.Scope, "scope", "", "where you observed this, as one line of `text`")
	common := flags.StringArray("evidence", nil, "a `file` or sha256:HEX, for each of the first three findings that names none")
	sections, evidence := []*compose.Finding{&f.Worked, &f.Failed, &f.Misleading, &f.Watch}, []*[]string{}
	for i, flag := range [][2]string{{"worked", "what worked"}, {"failed", "what failed"}, {"misleading", "what looked right but was wrong"}, {"watch", "what to watch next"}} {
		flags.StringVar(&sections[i].Text, flag[0], "", flag[1]+", as one line of `text`")
		evidence = append(evidence, flags.StringArray(flag[0]+"-evidence", nil, "a `file` or sha256:HEX for that; may be repeated"))
		cmd.MarkFlagsRequiredTogether("subject", "scope", flag[0])
	}
	return func() (_ legacy.Packet, err error) {
		f.Evidence, err = a.exhibits(*common)
		for i := 0; i < len(sections) && err == nil; i++ {
			sections[i].Evidence, err = a.exhibits(*evidence[i])
		}
		if err != nil {
			return legacy.Packet{}, err
		}
		return f.Packet()
	}
}

func (a *app) readAccount(path string) (legacy.Packet, error) {
	data, err := a.ReadFile(path, legacy.MaxPacket)
	if err != nil {
		return legacy.Packet{}, err
	}
	return legacy.Parse(data)
}

type shownAccount struct {
	ID        envelope.Hash     `json:"id"`
	Subject   string            `json:"subject"`
	Citations []legacy.Citation `json:"citations"`
	Packet    string            `json:"packet"`
}

func describeAccount(packet legacy.Packet) shownAccount {
	return shownAccount{packet.ID(), packet.Fields().Subject, packet.Citations(nil), string(packet.Bytes())}
}

func (a *app) legacyWrite() *cobra.Command {
	cmd := front.Command("write", "Write an account, and print it or send it")
	cmd.Long = `Write an account of what worked, what failed, what misled and what to watch. With --to
it is sent; otherwise it is printed. Evidence is cited by its digest, and does not travel.`
	cmd.Example = `  saipost legacy write --as alice --to bob --subject flaky-ci --scope "arm64 runners, March" \
    --worked "pinning the image" --failed "more retries" --misleading "blaming the cache" \
    --watch "the next image update" --evidence ci.log
  saipost legacy write --as alice --to bob --file account.leg1`
	build := a.accountFlags(cmd)
	to := cmd.Flags().StringSlice("to", nil, "send it to these `seats`, which may include your own")
	file := cmd.Flags().String("file", "", "take a finished account from this `file`")
	cmd.MarkFlagsOneRequired("subject", "file")
	for _, part := range []string{"subject", "evidence", "worked-evidence", "failed-evidence", "misleading-evidence", "watch-evidence"} {
		cmd.MarkFlagsMutuallyExclusive(part, "file")
	}
	a.CompleteSeats(cmd, "to")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if *file != "" {
			build = func() (legacy.Packet, error) { return a.readAccount(*file) }
		}
		packet, err := build()
		switch {
		case err != nil:
			return err
		case cmd.Flags().Changed("to"):
			deliveries, err := c.Send(ctx, compose.AccountLetter(packet, front.Names(*to)))
			if err != nil {
				return err
			}
			return a.ShowDeliveries(deliveries, nil)
		}
		return front.Exact(a.App, describeAccount(packet), packet.Bytes())
	})
}

func (a *app) legacyCheck() *cobra.Command {
	cmd := front.Command("check FILE", "Give an account's id, or say on which line it is wrong")
	cmd.Example = "  saipost legacy check account.leg1"
	return a.Runs(cmd, func(_ context.Context, args []string) error {
		packet, err := a.readAccount(args[0])
		if err != nil {
			return err
		}
		shown := describeAccount(packet)
		return front.Show(a.App, shown, func(p *front.Page) {
			p.Linef("%s is a well-formed account of %s, with %s.", shown.ID, shown.Subject, front.Count(len(shown.Citations), "citation", "citations"))
		})
	})
}

type shownEntry struct {
	ID         envelope.Hash   `json:"id"`
	Subject    string          `json:"subject"`
	From       string          `json:"from"`
	Provenance json.RawMessage `json:"provenance"`
	client.Doubts
}

func describeEntry(entry legacy.Entry) shownEntry {
	return shownEntry{ID: entry.ID(), Subject: entry.Packet().Fields().Subject, From: entry.From(), Provenance: entry.Provenance()}
}

func (a *app) legacyAdopt() *cobra.Command {
	cmd := front.Command("adopt ID", "Keep the account in an opened message for good")
	cmd.Long = "Keep the account in an opened message for good, sealed, in the seat's own store.\nIt outlives the mail, stays out of the ledger, and gains no authority."
	cmd.Example = "  saipost legacy adopt --as bob 3f2a91c07be4"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		entry, added, err := c.Adopt(ctx, args[0])
		if err != nil {
			return err
		}
		result := struct {
			shownEntry
			Status string `json:"status"`
		}{describeEntry(entry), "ALREADY_ADOPTED"}
		if added {
			result.Status = "ADOPTED"
		}
		return front.Show(a.App, result, func(p *front.Page) {
			p.Linef("%s %s, the account of %s from %s. To read it: saipost legacy show --as %s %[3]s", result.Status, result.ID.Short(), result.Subject, result.From, a.Seat)
		})
	})
}

func (a *app) legacyShow() *cobra.Command {
	cmd := front.Command("show [SUBJECT]", "Print what predecessors left about a subject, or list the subjects")
	cmd.Long = "Print the accounts that the seat has adopted about a subject, newest first, one page at a time.\nThey are never merged, and prove nothing. A damaged one is named, and hides no other."
	cmd.Example = "  saipost legacy show --as bob\n  saipost legacy show --as bob flaky-ci --scope \"x86 runners, April\""
	var q legacy.Query
	flags := cmd.Flags()
	flags.StringVar(&q.Scope, "scope", "unstated", "your new task, as one line of `text`, to set beside each account's scope")
	flags.IntVar(&q.MaxEntries, "limit", legacy.DefaultEntries, "the most `entries` on a page")
	flags.IntVar(&q.MaxBytes, "max-bytes", legacy.DefaultBytes, "the most `bytes` on a page")
	flags.StringVar(&q.After, "cursor", "", "go on after this `entry`: the CONTINUATION of the page before")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if len(args) == 0 && slices.ContainsFunc([]string{"scope", "limit", "max-bytes", "cursor"}, flags.Changed) {
			return refusal.Usage.New("those flags are for the accounts of one subject").WithHint("Give the SUBJECT too.")
		}
		if len(args) == 0 {
			return a.showSubjects(ctx, c)
		}
		q.Subject = strings.ToLower(args[0])
		found, err := c.Legacy(ctx, q)
		if err != nil {
			return err
		}
		result := struct {
			Text    string          `json:"text"`
			Items   []shownEntry    `json:"items"`
			Cursor  string          `json:"cursor"`
			More    bool            `json:"more"`
			Total   int             `json:"total"`
			Damaged []envelope.Hash `json:"damaged"`
		}{found.Text, []shownEntry{}, found.Next, found.Next != "", found.Total, append([]envelope.Hash{}, found.Damaged...)}
		for _, entry := range found.Entries {
			shown := describeEntry(entry)
			shown.Doubts = found.Doubts[shown.ID]
			if shown.KeyRevoked {
				a.Remark(fmt.Sprintf("the key that signed the entry %s has been revoked, so it may not be from %s", shown.ID.Short(), shown.From))
			}
			if shown.Unverified {
				a.Remark(fmt.Sprintf("the entry %s was imported, so that it is from %s is unverified", shown.ID.Short(), shown.From))
			}
			result.Items = append(result.Items, shown)
		}
		a.warnOfDamage(found.Damaged)
		return front.Show(a.App, result, func(p *front.Page) { p.Lines(found.Text) })
	})
}

func (a *app) showSubjects(ctx context.Context, c *client.Client) (err error) {
	var result struct {
		Subjects []client.LegacySubject `json:"subjects"`
	}
	result.Subjects, err = c.LegacySubjects(ctx)
	return front.Answer(a.App, result, err, func(p *front.Page) {
		p.Table("SUBJECT", "ENTRIES", "NEWEST")
		for _, s := range result.Subjects {
			p.Row(cmp.Or(s.Subject, "(damaged)"), fmt.Sprint(s.Entries), when.Stamp(s.Newest))
		}
		if len(result.Subjects) == 0 {
			p.Linef("%s has adopted no account in %s.", a.Seat, c.Office())
		}
	})
}

func (a *app) legacySearch() *cobra.Command {
	cmd := front.Command("search WORDS...", "Find the accounts that the seat has adopted by their words")
	cmd.Long = "Find the accounts that the seat has adopted and that have any of the words, the best match first.\nThey are decrypted here, so the office never learns the words."
	cmd.Example = "  saipost legacy search --as bob retries cache"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		found, err := c.SearchLegacy(ctx, strings.Join(args, " "))
		type hit struct {
			shownEntry
			Packet string `json:"packet"`
		}
		result := struct {
			Items   []hit           `json:"items"`
			Damaged []envelope.Hash `json:"damaged"`
		}{[]hit{}, append([]envelope.Hash{}, found.Damaged...)}
		for _, account := range found.Items {
			shown := describeEntry(account.Entry)
			shown.Doubts = account.Doubts
			result.Items = append(result.Items, hit{shown, string(account.Packet().Bytes())})
		}
		a.warnOfDamage(found.Damaged)
		return front.Answer(a.App, result, err, func(p *front.Page) {
			for _, account := range found.Items {
				p.Lines(sainote.Account(account.Entry, account.KeyRevoked, account.Unverified))
			}
			if len(found.Items) == 0 {
				p.Linef("No account of %s has any of those words.", a.Seat)
			}
		})
	})
}

func (a *app) warnOfDamage(entries []envelope.Hash) {
	for _, id := range entries {
		a.Warn(refusal.LegacyEntryCorrupt.New("the entry %s is damaged, and is left out", id.Short()))
	}
}
