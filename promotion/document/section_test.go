package document_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/document"
)

func TestAPatchThatCouldHarmANeighbourIsRefused(t *testing.T) {
	const two = "## A\na\n\n## B\nb\n"
	missing, ambiguous, bad := refusal.MarkerNotFound, refusal.MarkerAmbiguous, refusal.BadPatch
	for name, c := range map[string]struct {
		text  string
		patch document.Patch
		code  refusal.Code
	}{
		"a longer heading":    {"## Lint rules\nx\n", deleting("## Lint"), missing},
		"part of a title":     {"## Lint rules\nx\n", deleting("Lint"), missing},
		"end of a title":      {"## Lint rules\nx\n", deleting("rules"), missing},
		"a deeper heading":    {"### A\nx\n", deleting("## A\nx"), missing},
		"part of a word":      {"Linting\nx\n", deleting("Lint"), missing},
		"within a sentence":   {"## A\nSee Lint\nx\n", deleting("Lint"), missing},
		"opens a sentence":    {"## A\n**Lint** rules\nx\n", replacing("**Lint**"), missing},
		"in prose":            {"See ## A.\n", deleting("## A"), missing},
		"in a fence":          {"~~~\n## A\n~~~\n", inserting("## A", "x"), missing},
		"in indented code":    {"    ## A\n", deleting("## A"), missing},
		"in a comment":        {"<!--\n## A\n-->\n", deleting("## A"), missing},
		"in front matter":     {"---\n## A\n---\n", deleting("## A"), missing},
		"another count":       {"## A\n## A\n## A\n", deleting("## A (2 of 2)"), missing},
		"text in a fence":     {"```\nx\n```\ny\n", deleting("x"), bad},
		"text in a comment":   {"<!--\nx\n-->\n## B\n", deleting("x"), bad},
		"a repeated heading":  {"## A\n\nA\n--\n", inserting("## A", "x"), ambiguous},
		"repeated text":       {"x\n\nx\n", inserting("x", "y"), ambiguous},
		"title and text":      {"## A\nA b\n", replacing("A"), ambiguous},
		"two sections":        {"## A\n### x\n", deleting("## A\n### x"), ambiguous},
		"a lone CR":           {"## A\na\r## B\n", replacing("## A"), ambiguous},
		"a stray fence":       {"## A\n```\n## B\n", replacing("## A"), ambiguous},
		"HTML runs on":        {"## A\n</details>\n## B\nb\n", deleting("## A"), ambiguous},
		"an open fence":       {two, replacingWith("## A", "```\nx"), bad},
		"an open last fence":  {two, appending("```\nx"), bad},
		"an open comment":     {two, inserting("## A", "<!-- x"), bad},
		"an open element":     {two, replacingWith("## A", "<pre>"), bad},
		"a fence that pairs":  {two + "```sh\n```\n", replacingWith("## A", "```"), bad},
		"into an open fence":  {"```\nx\n", appending("## N\n"), bad},
		"replaced by a fence": {two, document.Patch{Op: document.ReplaceText, Find: "a", Replace: "```"}, bad},
		"a higher heading":    {two, replacingWith("## A", "x\n# N\n"), bad},
		"another heading":     {two, replacingWith("## A", "## N\nx"), bad},
		"its title, deeper":   {two, replacingWith("## A", "### A\nx"), bad},
		"its heading, later":  {two, replacingWith("## A", "x\n## A\n"), bad},
		"the next heading":    {two, replacingWith("## A", "x\n## B\nb"), bad},
		"takes in the text":   {two, inserting("## A", "x\n### N\n"), bad},
		"orphans":             {"# A\n# B\n## b\n", deleting("# B"), bad},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.patch.Apply(c.text)
			testrig.Refused(t, err, c.code)
		})
	}
}

func TestTheHintNamesEachOfEqualHeadings(t *testing.T) {
	const text = bom + "## S\r\n### C\r\n1\r\n## U\r\n### C\r\n2\r\n### C ###\r\n3\r\n"
	_, err := replacing("### C").Apply(text)
	offers := regexp.MustCompile(`"[^"]+"`).FindAllString(refusal.From(err).Hint, -1)
	testrig.Equal(t, "offers", len(offers), 3)
	for i, offer := range offers {
		marker, err := strconv.Unquote(offer)
		testrig.Must(t, err)
		got, err := replacing(marker).Apply(text)
		testrig.Must(t, err)
		testrig.Equal(t, marker, got, strings.Replace(text, strconv.Itoa(i+1), "new", 1))

		// What is stored holds none of the base's words, and finds the same section again.
		stored, at := replacing(marker).Unquote(text)
		testrig.Equal(t, "stored marker", stored.Marker, fmt.Sprintf(" (%d of 3)", i+1))
		again, err := stored.Requote(text, *at).Apply(text)
		testrig.Must(t, err)
		testrig.Equal(t, "applied again", again, got)
	}
}

// sample is a document whose sections are known because it was built from them.
type sample struct {
	lead     string
	levels   []int
	headings []string
	bodies   []string
}

func drawSample(t *rapid.T) sample {
	blocks := rapid.SampledFrom([]string{
		"text\n", "- a\n  ```\n  ## S0\n  ```\n", "```md\n## S1\n# S0\n```\n", "~~~~\n~~~\n## S0\n~~~~\n",
		"<!--\n\n## S1\n-->\n", "> ## S0\n", "p\n\n    ## S1\n", "<div>\n## S0\n</div>\n", "***\n", "#S0\n", "é ## S1\n",
	})
	s := sample{lead: rapid.SampledFrom([]string{"", "intro\n\n", "---\n## S0\n---\n"}).Draw(t, "lead")}
	for i := range rapid.IntRange(1, 6).Draw(t, "sections") {
		level := rapid.IntRange(2, 4).Draw(t, "level")
		hashes := strings.Repeat("#", level)
		styles := []string{hashes + " S%d\n", hashes + "  S%d ##\n"}
		if level == 2 {
			styles = append(styles, "S%d\n----\n")
		}
		s.levels = append(s.levels, level)
		s.headings = append(s.headings, fmt.Sprintf(rapid.SampledFrom(styles).Draw(t, "style"), i))
		s.bodies = append(s.bodies, strings.Join(rapid.SliceOfN(blocks, 1, 3).Draw(t, "blocks"), "\n")+"\n")
	}
	return s
}

func (s sample) join(from, to int) (text string) {
	for i := from; i < to; i++ {
		text += s.headings[i] + s.bodies[i]
	}
	return text
}

func (s sample) marker(i int) string {
	return fmt.Sprintf("%s S%d", strings.Repeat("#", s.levels[i]), i)
}

// next returns the first section after i that is not under it.
func (s sample) next(i int) int {
	next := i + 1
	for next < len(s.levels) && s.levels[next] > s.levels[i] {
		next++
	}
	return next
}

func TestAPatchChangesItsSectionAndNoOtherByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		count := len(s.levels)
		i := rapid.IntRange(0, count-1).Draw(t, "section")
		before, after := s.lead+s.join(0, i), s.join(s.next(i), count)
		saved := rapid.SampledFrom([]func(string) string{
			func(text string) string { return text },
			func(text string) string { return bom + crlf(text) },
		}).Draw(t, "saved")
		text := saved(s.lead + s.join(0, count))

		for patch, want := range map[document.Patch]string{
			deleting(s.marker(i)):                             before + after,
			replacingWith(s.marker(i), "new"):                 before + s.headings[i] + "new\n\n" + after,
			replacingWith(s.marker(i), s.headings[i]+"new\n"): before + s.headings[i] + "new\n\n" + after,
			inserting(s.marker(i), "new\n"):                   before + s.headings[i] + "\nnew\n\n" + s.bodies[i] + s.join(i+1, count),
		} {
			got, err := patch.Apply(text)
			if err != nil || got != saved(want) {
				t.Fatalf("%q on %q gave %q, %v; want %q", patch, text, got, err, saved(want))
			}
		}

		// Whatever the content, it is refused, or the later sections keep their bytes and can still be patched.
		pieces := rapid.SampledFrom([]string{"```", "<!--", "-->", "<div>", "<pre>", "# N", "## N", "---", "- ", "x", "\n"})
		content := strings.Join(rapid.SliceOf(pieces).Draw(t, "content"), "")
		got, err := replacingWith(s.marker(i), content).Apply(text)
		if err != nil {
			return
		}
		tail := strings.TrimPrefix(saved("\n"+after), bom)
		if !strings.HasPrefix(got, saved(before+s.headings[i])) || !strings.HasSuffix(got, tail) {
			t.Fatalf("%q in %q gave %q", content, text, got)
		}
		for later := s.next(i); later < count; later++ {
			if _, err := replacing(s.marker(later)).Apply(got); err != nil {
				t.Fatalf("after %q in %q: %v", content, text, err)
			}
		}
	})
}

// BenchmarkPatchingTheLargestDocument has the shapes that cost a Markdown parser most.
func BenchmarkPatchingTheLargestDocument(b *testing.B) {
	const room = document.MaxText - 100
	fill := func(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }
	for name, body := range map[string]string{
		"prose":             fill("### Step\n\nSome words on how this is done, and why.\n\n- one\n- two\n\n", room),
		"headings":          fill("###\n", room),
		"quotes":            fill(">", room),
		"nested lists":      fill("- ", room) + "x",
		"gaps in deep list": fill("- ", room/2) + "x" + fill("\n", room/2),
		"list items":        fill("-\n", room),
		"brackets":          fill("[a](", room),
		"definitions":       fill("[a]: b\n", room),
		"fences":            fill("```\n```\n", room),
		"HTML":              fill("<p>\n\n", room),
		"one paragraph":     fill("a\n", room) + "===",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := replacing("## A").Apply("## A\na\n\n## B\n" + body)
				testrig.Must(b, err)
			}
		})
	}
}
