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

func replacing(marker string) document.Patch {
	return document.Patch{Op: document.ReplaceSection, Marker: marker, Content: "new\n"}
}

func TestPatchesGiveOneResultInEveryLineEnding(t *testing.T) {
	const guide = "# Guide\nintro\n\n## A\na\n\n## B\nb\n"
	for name, c := range map[string]struct {
		text  string
		patch document.Patch
		want  string
	}{
		"append":             {"a\nb", document.Patch{Op: document.Append, Content: "c\nd"}, "a\nbc\nd"},
		"insert":             {"## A\na", document.Patch{Op: document.InsertAfter, Marker: "## A", Content: "x"}, "## A\n\nx\na"},
		"insert in prose":    {"a b a\n", document.Patch{Op: document.InsertAfter, Marker: "a", Content: "x"}, "a\n\nx b a\n"},
		"delete":             {guide, document.Patch{Op: document.DeleteSection, Marker: "## A"}, "# Guide\nintro\n\n\n## B\nb\n"},
		"replace text":       {"a\nb\nc", document.Patch{Op: document.ReplaceText, Find: "a\nb", Replace: "x\ny"}, "x\ny\nc"},
		"section":            {guide, replacing("## A"), "# Guide\nintro\n\n## A\nnew\n\n## B\nb\n"},
		"last section":       {guide, replacing("## B"), "# Guide\nintro\n\n## A\na\n\n## B\nnew\n"},
		"title":              {guide, replacing("# Guide"), "# Guide\nnew\n\n## A\na\n\n## B\nb\n"},
		"empty section":      {"## A\n## B\n", replacing("## A\n"), "## A\nnew\n\n## B\n"},
		"marker to heading":  {"a\n## B\n", replacing("a\n"), "a\nnew\n\n## B\n"},
		"equal heading":      {"see ## T\n## Ts\n### T\n## T x\n## T\nold", replacing("## T"), "see ## T\n## Ts\n### T\n## T x\n## T\nnew\n"},
		"start of a heading": {"## T (v2)\nold", replacing("## T"), "## T (v2)\nnew\n"},
		"only #":             {"# A\na\n# B\nb", replacing("# A"), "# A\nnew\n\n# B\nb"},
		"subsections":        {"## A\n### x\n# B\n", replacing("## A"), "## A\nnew\n\n# B\n"},
		"siblings":           {"### A\n#### x\n### B\n", replacing("### A"), "### A\nnew\n\n### B\n"},
		"fence":              {"## A\n````sh\n```\n- ````\n## x\n# y\n````\n## B\n", replacing("## A"), "## A\nnew\n\n## B\n"},
		"fence in a list":    {"## A\n- ~~~\n  x\n  ~~~\n## B\n~~~\n~~~\n", replacing("## A"), "## A\nnew\n\n## B\n~~~\n~~~\n"},
		"heading in a fence": {"```\n## A\n```\n## A\na", replacing("## A"), "```\n## A\n```\n## A\nnew\n"},
		"stray fence":        {"## A\n```\n## B\n", replacing("## A"), "## A\nnew\n\n## B\n"},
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
