package document_test

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/document"
)

const bom = "\ufeff"

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func replacing(marker string) document.Patch { return replacingWith(marker, "new\n") }

func replacingWith(marker, content string) document.Patch {
	return document.Patch{Op: document.ReplaceSection, Marker: marker, Content: content}
}

func inserting(marker, content string) document.Patch {
	return document.Patch{Op: document.InsertAfter, Marker: marker, Content: content}
}

func deleting(marker string) document.Patch {
	return document.Patch{Op: document.DeleteSection, Marker: marker}
}

func appending(content string) document.Patch {
	return document.Patch{Op: document.Append, Content: content}
}

func TestPatchesGiveOneResultInEveryLineEnding(t *testing.T) {
	const guide = "# Guide\nintro\n\n## A\na\n\n## B\nb\n"
	for name, c := range map[string]struct {
		text  string
		patch document.Patch
		want  string
	}{
		"append":                 {"a\nb", appending("c\nd"), "a\nb\nc\nd"},
		"append its own newline": {"a\nb", appending("\nc"), "a\nb\nc"},
		"append keeps a newline": {"a\n", appending("b"), "a\nb\n"},
		"append a rule":          {"a\n", appending("---\n"), "a\n\n---\n"},
		"append after HTML":      {"</p>\n", appending("## B\n"), "</p>\n\n## B\n"},
		"append a closing fence": {"```\na\n", appending("```"), "```\na\n```\n"},
		"append to a script":     {"<?php\n", appending("# note\n"), "<?php\n# note\n"},

		"insert":              {"## A\na", inserting("## A", "x"), "## A\n\nx\na"},
		"insert before a gap": {"## A\n\na", inserting("## A", "## A\nx\n"), "## A\n\nx\n\na"},
		"insert in prose":     {"a b c\n", inserting("b", "x"), "a b c\n\nx\n"},
		"insert at the end":   {"a\n## A", inserting("## A", "x"), "a\n## A\n\nx"},
		"insert a row":        {"|a|\n|c|\n", inserting("|a|", "|b|\n"), "|a|\n|b|\n|c|\n"},
		"insert a first row":  {"|a|\n|-|\n|c|\n", inserting("|a|", "|b|"), "|a|\n|-|\n|b|\n|c|\n"},
		"insert by a table":   {"|a|\n|-|\n|c|\n", inserting("|a|", "x"), "|a|\n|-|\n|c|\n\nx\n"},
		"insert an item":      {"- a\n  b\n\n  c\n\nd\n", inserting("- a", "- x"), "- a\n  b\n\n  c\n\n- x\n\nd\n"},
		"insert in code":      {"```\na\n```\n", inserting("a", "# b"), "```\na\n# b\n```\n"},
		"insert a section":    {"## A\na\n### x\n\n## B\n", inserting("## A", "## N\nn"), "## A\na\n### x\n\n## N\nn\n\n## B\n"},
		"insert a subsection": {"## A\na\n\n### x\n", inserting("## A", "### N\n"), "## A\na\n\n### N\n\n### x\n"},

		"delete":               {guide, deleting("## A"), "# Guide\nintro\n\n## B\nb\n"},
		"delete the title":     {guide, deleting("# Guide"), "## A\na\n\n## B\nb\n"},
		"delete before setext": {"p\n## A\nB\n--\n", deleting("## A"), "p\n\nB\n--\n"},
		"delete from a label":  {"a\n**b:** c\n## B\n", deleting("**b:**"), "a\n## B\n"},
		"replace text":         {"a\nb\nc", document.Patch{Op: document.ReplaceText, Find: "a\nb", Replace: "x\ny"}, "x\ny\nc"},

		"section":            {guide, replacing("## A"), "# Guide\nintro\n\n## A\nnew\n\n## B\nb\n"},
		"last section":       {guide, replacing("## B"), "# Guide\nintro\n\n## A\na\n\n## B\nnew\n"},
		"title":              {guide, replacing("# Guide"), "# Guide\nnew\n\n## A\na\n\n## B\nb\n"},
		"gaps stay":          {"## A\n\na\n\n\n## B\n", replacingWith("## A", "x"), "## A\n\nx\n\n\n## B\n"},
		"final newline":      {"## A\na\n", replacingWith("## A", "x"), "## A\nx\n"},
		"emptied":            {"## A\n\na\n\n## B\n", replacingWith("## A", ""), "## A\n\n## B\n"},
		"empty section":      {"## A\n## B\n", replacing("## A\n"), "## A\nnew\n## B\n"},
		"blank section":      {"## A\n\n## B\n", replacing("## A"), "## A\n\nnew\n\n## B\n"},
		"its heading again":  {"## A\n\na\n", replacingWith("## A", "\n## a ##\n\nx\n"), "## A\n\nx\n"},
		"a sibling too":      {"## A\na\n## B\n", replacingWith("## A", "x\n## N\n"), "## A\nx\n## N\n## B\n"},
		"content ends HTML":  {"## A\n\na\n## B\n", replacingWith("## A", "<hr>"), "## A\n\n<hr>\n\n## B\n"},
		"prose":              {"a\nb\n### B\n", replacing("a\n"), "a\nnew\n### B\n"},
		"bare title":         {"## Ab\na\n", replacing("Ab"), "## Ab\nnew\n"},
		"equal heading":      {"see ## T\n## Ts\n### T\n## T x\n## T\nold", replacing("## T"), "see ## T\n## Ts\n### T\n## T x\n## T\nnew\n"},
		"closing #s":         {" ##  A ##\na\n  ## B\n", replacing("## A"), " ##  A ##\nnew\n  ## B\n"},
		"setext":             {"A\n---\na\n\nB\n===\nb\n", replacing("## A"), "A\n---\nnew\n\nB\n===\nb\n"},
		"only #":             {"# A\na\n# B\nb", replacing("# A"), "# A\nnew\n# B\nb"},
		"subsections":        {"## A\n### x\n# B\n", replacing("## A"), "## A\nnew\n# B\n"},
		"siblings":           {"### A\n#### x\n### B\n", replacing("### A"), "### A\nnew\n### B\n"},
		"by path":            {"## S\n### C\ns\n## U\n### C\nu\n", replacing("## U > ### C"), "## S\n### C\ns\n## U\n### C\nnew\n"},
		"by ordinal":         {"## C\na\n## C\nb\n", replacing("## C (1 of 2)"), "## C\nnew\n## C\nb\n"},
		"fence":              {"## A\n````sh\n```\n- ````\n## x\n# y\n````\n## B\n", replacing("## A"), "## A\nnew\n## B\n"},
		"fence in a list":    {"## A\n- ~~~\n  # x\n  ~~~\n## B\n~~~\n~~~\n", replacing("## A"), "## A\nnew\n## B\n~~~\n~~~\n"},
		"no headings":        {"## A\n\n    ## x\n> ## y\n\n<!--\n## z\n-->\n<p>\n## w\n</p>\n\n## B\n", replacing("## A"), "## A\n\nnew\n\n## B\n"},
		"heading in a fence": {"```\n## A\n```\n## A\na", replacing("## A"), "```\n## A\n```\n## A\nnew\n"},
		"front matter":       {"---\n# A\n---\n# A\na", replacing("# A"), "---\n# A\n---\n# A\nnew\n"},
	} {
		windows := func(text string) string {
			if text == "" {
				return ""
			}
			return bom + crlf(text)
		}
		p := c.patch
		saved := document.Patch{Op: p.Op, Marker: windows(p.Marker), Content: windows(p.Content), Find: windows(p.Find), Replace: windows(p.Replace)}
		for _, patch := range []document.Patch{p, saved} {
			for text, want := range map[string]string{c.text: c.want, windows(c.text): windows(c.want)} {
				if got, err := patch.Apply(text); err != nil || got != want {
					t.Errorf("%s: %q on %q gave %q, %v; want %q", name, patch, text, got, err, want)
				}
			}
		}
	}
}

func TestFullIsExactAndOtherLinesKeepTheirEndings(t *testing.T) {
	got, err := document.Patch{Op: document.Full, Content: bom + "a\nb\r\n"}.Apply("x\r\n")
	testrig.Must(t, err)
	testrig.Equal(t, "full", got, bom+"a\nb\r\n")
	got, err = document.Patch{Op: document.ReplaceText, Find: "c", Replace: "x\ny"}.Apply("a\nb\r\nc\r\n")
	testrig.Must(t, err)
	testrig.Equal(t, "mixed", got, "a\nb\r\nx\r\ny\r\n")
}

func TestBadPatchesAreRefused(t *testing.T) {
	for patch, code := range map[document.Patch]refusal.Code{
		{}:                                       refusal.UnknownPatchOp,
		{Op: "prepend"}:                          refusal.UnknownPatchOp,
		{Op: document.Full, Marker: "a"}:         refusal.BadPatch,
		{Op: document.ReplaceText}:               refusal.BadPatch,
		{Op: document.ReplaceText, Find: "z"}:    refusal.MarkerNotFound,
		{Op: document.ReplaceText, Find: "aa"}:   refusal.MarkerAmbiguous,
		{Op: document.ReplaceText, Find: "\xc3"}: refusal.BadText,
		replacing(" \n"):                         refusal.BadPatch,
		replacing("absent"):                      refusal.MarkerNotFound,
		replacing("## Test"):                     refusal.MarkerNotFound,
		replacing("## Deep"):                     refusal.MarkerNotFound,
		{Op: document.DeleteSection, Marker: "aaa", Content: "x"}:             refusal.BadPatch,
		{Op: document.Append, Content: strings.Repeat("x", document.MaxText)}: refusal.BadText,
	} {
		_, err := patch.Apply("## Testing\naaa é\n### Deep\n")
		testrig.Refused(t, err, code)
	}
}

func TestOpsAreReadInAnySpelling(t *testing.T) {
	for _, want := range document.Ops() {
		got, err := document.ParseOp(strings.ToUpper(strings.ReplaceAll(string(want), "_", "-")))
		testrig.Must(t, err)
		testrig.Equal(t, "op", got, want)
	}
	_, err := document.ParseOp("replace")
	testrig.Refused(t, err, refusal.UnknownPatchOp)
}

func FuzzPatchesTreatCRLFAsLF(f *testing.F) {
	for op := range uint8(6) {
		f.Add(op, "---\n---\n# T\n## A\n```\n## B\n```\n## B\nb", "## A", "x\ny")
	}
	f.Add(uint8(2), "A\n--\n- ```\n\n<p>\n## A\n\n## A ##\n", "## A (1 of 2)", "A\n-\nx")
	f.Fuzz(func(t *testing.T, op uint8, text, marker, content string) {
		patch := []document.Patch{
			{Op: document.Append, Content: content},
			{Op: document.InsertAfter, Marker: marker, Content: content},
			{Op: document.ReplaceSection, Marker: marker, Content: content},
			{Op: document.DeleteSection, Marker: marker},
			{Op: document.ReplaceText, Find: marker, Replace: content},
		}[op%5]
		want, err := patch.Apply(text)
		if err != nil || !strings.Contains(text, "\n") || strings.ContainsAny(text, "\r"+bom) {
			return
		}
		got, err := patch.Apply(bom + crlf(text))
		testrig.Must(t, err)
		testrig.Equal(t, "patched", got, bom+crlf(want))
	})
}
