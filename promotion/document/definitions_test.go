package document

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestAPatchLeavesLinkDefinitionsThatOtherSectionsUse(t *testing.T) {
	const (
		top  = "## Use\n\nSee the [Guide].\n\n"
		foot = "[guide]: docs/guide.md\n[faq]: docs/faq.md\n"
		text = top + "## Last\n\nold\n\n" + foot
	)
	for _, c := range []struct {
		text    string
		op      Op
		content string
		want    string
	}{
		{text, ReplaceSection, "new", top + "## Last\n\nnew\n\n" + foot},
		{text, DeleteSection, "", top + foot},
		{text, ReplaceSection, "new\n\n[guide]: moved.md\n", top + "## Last\n\nnew\n\n[guide]: moved.md\n"},
		{"## Last\n\nSee the [faq].\n\n" + foot, ReplaceSection, "new\n", "## Last\n\nnew\n"},
	} {
		got, err := Patch{Op: c.op, Marker: "## Last", Content: c.content}.Apply(c.text)
		testrig.Must(t, err)
		testrig.Equal(t, string(c.op), got, c.want)
	}
}
