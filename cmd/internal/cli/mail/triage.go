package mail

import (
	"context"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// triaging is what the flags of scan --triage say.
type triaging struct {
	*app
	on         bool
	interest   sailang.Interest
	dictionary *string
}

func (a *app) triageFlags(cmd *cobra.Command) *triaging {
	t, flags := &triaging{app: a, dictionary: front.DictionaryFlag(cmd)}, cmd.Flags()
	flags.BoolVar(&t.on, "triage", false, "judge claims by their content, and mark nothing read; each flag about triage implies it")
	flags.StringSliceVar(&t.interest.Atoms, "atom", nil, "triage: `atoms` that make a claim relevant")
	flags.StringSliceVar(&t.interest.Subjects, "subject", nil, "triage: `subjects` that make a claim relevant")
	flags.StringSliceVar(&t.interest.Watched, "watch", nil, "triage: `ids` of records; open what supports, refutes or conflicts with one")
	flags.StringSliceVar(&t.interest.Noise, "noise", nil, "triage: `atoms` that alone make a claim not worth reading")
	return t
}

func (t *triaging) asked() bool {
	return t.on || *t.dictionary != "" || len(t.interest.Atoms)+len(t.interest.Subjects)+len(t.interest.Watched)+len(t.interest.Noise) > 0
}

func (t *triaging) run(ctx context.Context, c *client.Client, q postoffice.Query) error {
	profile, err := t.Profile(*t.dictionary)
	if err != nil {
		return err
	}
	found, err := c.Triage(ctx, q, profile, t.interest)
	return front.Answer(t.App, found, err, func(p *front.Page) {
		p.Table("ID", "FROM", "TOPIC", "VERDICT", "RULE", "FRAME")
		for _, item := range found.Items {
			if item.Error != nil {
				item.Frame = string(item.Error.Code)
			}
			p.Row(item.ID.Short(), sender(item.Item), item.Topic, string(item.Verdict), item.Rule, item.Frame)
		}
		if len(found.Items) == 0 {
			t.noMail(p, c, q, found.More)
		}
		for _, alias := range found.Aliases {
			p.Linef("%s is the record %s", alias.Name, alias.Target)
		}
		showCursor(p, found.Cursor, found.More)
	})
}

func (a *app) dictionary() *cobra.Command {
	cmd := front.Command("dictionary", "List the atoms that triage can read in a claim")
	cmd.Example = "  saipost dictionary\n  saipost dictionary --dictionary team.json"
	file := front.DictionaryFlag(cmd)
	return a.Runs(cmd, func(context.Context, []string) error {
		profile, err := a.Profile(*file)
		return front.Answer(a.App, struct {
			Profile envelope.Hash  `json:"profile"`
			Atoms   []sailang.Atom `json:"atoms"`
		}{profile.ID(), profile.Atoms()}, err, func(p *front.Page) {
			p.Table("ATOM", "IN A FRAME", "MEANING")
			for _, atom := range profile.Atoms() {
				p.Row(atom.Name, atom.Wire, atom.Render)
			}
			p.Linef("profile %s", profile.ID())
		})
	})
}
