package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// Each case is a file, then its notes and its omissions, each after its line. ”' stands for a fence.
var cases = map[string][]string{
	"headings": {
		"# CLAUDE.md\n\nRead this\nfirst.\n\n## Build\n\n### Tests\n- Run make\n\nDeploy\n---\nAsk first\n\n## Empty\n# Always indent with tabs",
		"3 Read this first.", "9 Build > Tests: Run make", "13 Deploy: Ask first", "16 Always indent with tabs",
		"15-15 " + string(EmptyHeading),
	},
	"lead-ins": {
		"**Style**\n\nBefore a commit:\n- lint\n- test\n\n**Never:**\n1. push\n1. squash\n\nAnd last:",
		"4 Style > Before a commit: lint", "5 Style > Before a commit: test", "8#1 Never: push", "9#2 Never: squash", "11 And last:",
	},
	"nested and task lists": {
		"- Use pnpm\n  - except in old/\n- Open:\n  * [ ] drop Node 18\n  * [x] pin the\n    image\n\n    It drifted.\n-\n",
		"1 Use pnpm", "2 Use pnpm: except in old/", "4 Open: [ ] drop Node 18", "5 Open: [x] pin the image\nIt drifted.",
	},
	"code": {
		"# Run\n'''sh\n# no heading\n- no bullet\n<b>\n'''\nLike so:\n\n    go  test\n\n- Build:\n  ~~~\n  make\n    all\n  ~~~",
		"2 Run:\n'''sh\n# no heading\n- no bullet\n<b>\n'''", "7 Run: Like so:\n'''\ngo  test\n'''", "11 Run: Build:\n~~~\nmake\n  all\n~~~",
	},
	"tables": {
		"Ports:\n| Service | Port | Owner |\n|---|--:|-|\n| db | 5432 | |\n| `a\\|b` | 80 |",
		"4 Ports: Service: db; Port: 5432", "5 Ports: Service: `a|b`; Port: 80", "2-2 " + string(EmptyColumn),
	},
	"comments and tags": {
		"<!-- for\npeople -->\n<rules>\n- Be brief\n</rules>\n\n<!-- x --> Be kind\n\n> Mind the gap",
		"4 Be brief", "7 Be kind", "9 Mind the gap",
		"1-2 " + string(Comment), "3-3 " + string(Markup), "5-5 " + string(Markup), "7-7 " + string(Comment),
	},
	"inclusions and links": {
		"@AGENTS.md\n@~/mine.md\n\n- See @README and [the guide][g]\n- [Ports](ports.md) are fixed\n- @alice\n\n[g]: https://example.com/g\n[h]: /unused",
		"4 See @README and [the guide][g]\n[g]: https://example.com/g", "5 [Ports](ports.md) are fixed", "6 @alice",
		"1-2 " + string(Inclusion), "9-9 " + string(Markup),
	},
	"front matter": {
		"---\nname: \"Mocks\"\ndescription: >\n  Tests use a\n  real database\npaths:\n  - \"db/**\"\n  - api/**\ntype: feedback\n---\n**Why:** a mock hid a fault",
		"3 Mocks > for db/**, api/**: Tests use a real database", "11 Mocks > for db/**, api/**: **Why:** a mock hid a fault",
		"9-9 " + string(Setting),
	},
	"no-break spaces":           {"-\u00a0one\n-\u00a0two", "1 one", "2 two"},
	"a rule is no front matter": {"---\n- one\n\n---\n- two", "2 one", "5 two"},
	"a long lead-in": {
		strings.Repeat("Much is said. ", 20) + "So avoid:\n- globals",
		"1 " + strings.Repeat("Much is said. ", 20) + "So avoid:", "2 So avoid: globals",
	},
}

func fenced(text string) string { return strings.ReplaceAll(text, "'''", "```") }

func TestEachNoteStandsAloneHoweverItsFileWasSaved(t *testing.T) {
	for name, c := range cases {
		file := fenced(c[0])
		for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n") + "\r\n", strings.ReplaceAll(file, "\n", "\r")} {
			notes, omissions, err := Split(saved)
			testrig.Must(t, err)
			var got []string
			for _, note := range notes {
				got = append(got, strings.Replace(fmt.Sprintf("%d#%d %s", note.Line, note.Number, note.Text), "#0 ", " ", 1))
			}
			for _, o := range omissions {
				got = append(got, fmt.Sprintf("%d-%d %s", o.First, o.Last, o.Reason))
			}
			testrig.Equal(t, name, strings.Join(got, "\n| "), fenced(strings.Join(c[1:], "\n| ")))
		}
	}
}

func TestASmallFileCannotGrowWithoutBound(t *testing.T) {
	long := strings.Repeat("word", 20_000)
	for _, file := range []string{
		"|" + long + "|\n|-|\n" + strings.Repeat("|a|\n", 1000),
		"[a]: " + long + "\n\n" + strings.Repeat("- [a]\n", 1000),
	} {
		_, _, err := Split(file)
		testrig.Refused(t, err, refusal.ContentOversize)
	}
}

// No word of a file is lost in silence: it is in some note, or on a line that is reported.
func FuzzSplit(f *testing.F) {
	for _, c := range cases {
		f.Add(fenced(c[0]))
	}
	f.Fuzz(func(t *testing.T, text string) {
		notes, omissions, err := Split(text)
		if !testrig.Accepted(t, err) {
			return
		}
		var kept strings.Builder
		for _, note := range notes {
			testrig.Equal(t, "a note is blank", strings.TrimSpace(note.Text) == "", false)
			kept.WriteString(note.Text + "\n")
		}
		whole := open(text)
		settings := whole.lineAt(whole.front().length)
		for i, line := range strings.Split(whole.text, "\n") {
			reported := slices.ContainsFunc(omissions, func(o Omission) bool { return o.First <= i+1 && i+1 <= o.Last })
			if reported || i+1 < settings || strings.Contains(strings.ToLower(line), ".md") { // a key and a title are no words
				continue
			}
			for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) }) {
				if !strings.Contains(kept.String(), word) {
					t.Fatalf("%q of line %d is lost", word, i+1)
				}
			}
		}
	})
}
