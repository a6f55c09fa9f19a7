package document_test

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/document"
)

func TestANameHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"./AGENTS.md":          "AGENTS.md",
		`.\skills\ci\SKILL.md`: "skills/ci/SKILL.md",
		".github//./a b.md":    ".github/a b.md",
		"cafe\u0301/правила":   "café/правила",
		"console/com10.md":     "console/com10.md",
	} {
		got, err := document.ParseName(typed)
		testrig.Must(t, err)
		testrig.Equal(t, typed, got, want)
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	for _, typed := range []string{
		"", ".", "a/", "/a", `\\host\a`, `C:\a`, "C:a", "~/a", "..", "a/../b", "a\nb", "a\u202eb", "\xff", "a--b", "a>b",
		".git/config", "a/.GIT/b", "GIT~1/b", "nul", "a/Con.md", "COM¹.txt", "a.", "a /b", "a?", strings.Repeat("x", 201),
	} {
		t.Run(typed, func(t *testing.T) {
			_, err := document.ParseName(typed)
			testrig.Refused(t, err, refusal.BadDocumentName)
		})
	}
}
