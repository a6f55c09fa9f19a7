package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/spf13/cobra"
)

// maxListed is how many lines each list of an import's report has, unless it is JSON.
const maxListed = 20

// importing is one run of memory import.
type importing struct {
	*app
	cmd          *cobra.Command
	format, name string
	intake       client.Intake
	omitted      []recall.Omission
}

func (a *app) memoryImport() *cobra.Command {
	cmd := front.Command("import FILE...", "Import Markdown notes or exported memories, which recall denies until released")
	cmd.Long = `As the operator or an approver, import memories, whole or not at all. Recall denies them until
a member releases them, which an approver can do at once with --release.

A FILE that ends in .md, .markdown, .mdc or .mdx is notes, such as CLAUDE.md or AGENTS.md: each
bullet, paragraph and table row becomes a memory, under its headings. Any other is what memory
export wrote, or JSON lines such as {"id":"m-1","text":"...","class":"semantic"}, whose ids can
then be used. A repeat adds only what is new, and says what is gone from a file of notes.`
	cmd.Example = "  saipost memory import CLAUDE.md\n  saipost memory import --as lead --release AGENTS.md memories.json"
	run := importing{app: a, cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&run.format, "format", "", "the `format`, markdown or json, where a file's name does not say it")
	flags.StringVar(&run.name, "name", "", "what its memories call the file, as a relative `path` (default: its path in its project)")
	flags.BoolVar(&run.intake.Release, "release", false, "as an approver, also release these memories")
	front.CompleteWords(cmd, "format", "markdown", "json")
	return a.writes(cmd, run.run)
}

func (m *importing) run(ctx context.Context, l client.Ledger, files []string) error {
	if m.name != "" && (len(files) > 1 || !filepath.IsLocal(m.name) || len(m.name) > recall.MaxName) {
		return refusal.Usage.New("--name is a relative path of at most %d bytes, for one file", recall.MaxName)
	}
	for _, file := range files {
		err := m.read(file)
		if err != nil && len(files) > 1 {
			named := *refusal.From(err)
			named.Message = refusal.Quote(file) + ": " + named.Message
			return &named
		}
		if err != nil {
			return err
		}
	}
	count := front.Count(len(m.intake.Memories), "memory", "memories")
	taken, err := front.Working(ctx, m.App, "importing "+count, func(ctx context.Context) (client.TakenIn, error) {
		return l.TakeIn(ctx, m.intake)
	})
	if errors.Is(err, refusal.NotAllowed) {
		return refusal.From(err).WithHint("Ask an approver or the operator to import it.")
	}
	if err != nil {
		return err
	}
	var as string
	if !m.JSON && taken.Unreleased+len(taken.Gone) > 0 {
		as = m.asMember(ctx, l)
	}
	describe := func(gone recall.Imported) string {
		item, _ := l.Item(ctx, gone.First.Hex()) // without its text, its place says which it was
		return gone.Origin.Place() + ending(item.Text)
	}
	result := struct {
		client.TakenIn
		Read    int               `json:"read"`
		LeftOut []recall.Omission `json:"left_out"`
	}{taken, len(m.intake.Memories), append([]recall.Omission{}, m.omitted...)}
	return front.Show(m.App, result, func(p *front.Page) {
		p.Linef("Imported %d of %s.%s", taken.Added, count, sentence(result.Read-taken.Added, "was there already", "were there already"))
		m.report(p, taken, as, describe)
	})
}

func (m *importing) read(file string) error {
	name := cmp.Or(filepath.ToSlash(m.name), project.NameOfFile(file))
	format := strings.ToLower(m.format)
	if format == "" && slices.Contains([]string{".md", ".markdown", ".mdc", ".mdx"}, strings.ToLower(path.Ext(cmp.Or(m.name, file)))) {
		format = "markdown"
	}
	switch format {
	case "markdown", "md":
		return m.readNotes(file, cmp.Or(name, "standard input"))
	case "json", "jsonl", "":
		return m.readJSON(file, name)
	}
	return refusal.Usage.New("%s is not a format", refusal.Quote(m.format)).WithHint("Give markdown or json.")
}

func (m *importing) readNotes(file, name string) error {
	data, err := m.ReadText(file, recall.MaxNotes, refusal.ContentOversize)
	if err != nil {
		return err
	}
	memories, omitted, err := recall.ReadNotes(name, data)
	m.intake.Memories = append(m.intake.Memories, memories...)
	m.omitted = append(m.omitted, omitted...)
	if file != "-" || m.name != "" { // otherwise nothing says that it is the same file as before
		m.intake.Files = append(m.intake.Files, name)
	}
	return err
}

func (m *importing) readJSON(file, name string) error {
	data, err := m.readHistory(file)
	if err != nil {
		return err
	}
	memories, err := recall.ReadForeign(data)
	for i := range memories {
		memories[i].From.File = cmp.Or(memories[i].From.File, name)
	}
	m.intake.Memories = append(m.intake.Memories, memories...)
	return err
}

// sentence says what holds of some things, after a space, or nothing if there are none.
func sentence(n int, one, many string) string {
	if n == 0 {
		return ""
	}
	return " " + front.Count(n, one, many) + "."
}

func (m *importing) report(p *front.Page, taken client.TakenIn, as string, describe func(recall.Imported) string) {
	say := func(n int, one, many string) { p.Lines(strings.TrimSpace(sentence(n, one, many))) }
	say(taken.Denied, "of those stays denied: it is held, expired or ended", "of those stay denied: they are held, expired or ended")
	say(taken.Links, "link came along", "links came along")
	say(taken.StrayLinks, "link was left out, as it leads to no one imported memory", "links were left out, as they lead to no one imported memory")
	list(p, taken.SharedIDs, func(id string) {
		p.Linef("Several memories were imported with the id %s, so it names none until the others are forgotten.", refusal.Quote(id))
	})
	list(p, m.omitted, func(o recall.Omission) {
		if o.LastLine > o.Line {
			p.Linef("Left out %s:%d-%d: %s.", o.File, o.Line, o.LastLine, o.Reason)
		} else {
			p.Linef("Left out %s:%d: %s.", o.File, o.Line, o.Reason)
		}
	})
	say(len(taken.Gone), "memory is gone from its file, or reworded there, and is still in the ledger. To keep it out of recall, hold it",
		"memories are gone from their files, or reworded there, and are still in the ledger. To keep one out of recall, hold it")
	list(p, taken.Gone, func(gone recall.Imported) {
		p.Linef("  saipost memory hold%s %s   # was %s", as, gone.First.Short(), describe(gone))
	})
	say(taken.Released, "was released", "were released")
	if taken.Unreleased > 0 {
		p.Linef("Recall denies %s until a member runs:", front.Count(taken.Unreleased, "memory", "memories"))
		p.Linef("  saipost memory release%s --imported", as)
	}
}

// ending quotes the end of a note, since its start is only its headings.
func ending(text string) string {
	const most = 60
	runes := []rune(text)
	switch {
	case text == "":
		return ""
	case len(runes) > most:
		text = "..." + string(runes[len(runes)-most:])
	}
	return fmt.Sprintf(", %q", text)
}

func list[T any](p *front.Page, items []T, show func(T)) {
	for _, item := range items[:min(len(items), maxListed)] {
		show(item)
	}
	if len(items) > maxListed {
		p.Linef("And %d more, which --json lists.", len(items)-maxListed)
	}
}

// asMember returns the flags with which a command that is pasted acts as a member of this space.
func (m *importing) asMember(ctx context.Context, l client.Ledger) string {
	space, _ := l.Space(ctx) // the import has just used it
	seat := m.Seat
	if seat == "" {
		members, _ := l.Members(ctx) // without them the command still shows its form
		seat = "SEAT"
		if len(members) > 0 {
			approver := slices.IndexFunc(members, func(s roster.Seat) bool { return s.Role == roster.Approver })
			seat = members[max(approver, 0)].Name
		}
	}
	return front.SameOffice(m.cmd) + " --as " + seat + " --space " + space
}
