package study

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestAnAnswerIsReadAsMeantOrNotAtAll(t *testing.T) {
	fields := []Field{{Name: "evidence", Choices: []string{"attached", "declared_absent"}}, {Name: "refuted", Choices: []string{"yes", "no"}}}
	read := func(reply string) string {
		answer, _ := parse(fields, reply)
		return strings.Join(answer, " ")
	}
	for _, reply := range []string{
		"evidence: declared_absent\nrefuted: no",
		"Sure.\r\n\r\n- **Refuted:** No.\r\n- **Evidence**: `DECLARED ABSENT`\r\n",
		"1. evidence : declared-absent\n2) refuted:no\nrefuted: no",
		"evidence: declared_absent, refuted: no",
		"evidence:\u00a0declared\u00a0absent\nrefuted\u202f: no",
		`{"evidence": "declared_absent", "refuted": "no"}`,
		"```json\n{\n  \"evidence\": \"declared_absent\",\n  \"refuted\": \"no\"\n}\n```",
		"<think>\nrefuted: yes\n</think>evidence: declared_absent\nrefuted: no",
	} {
		testrig.Equal(t, reply, read(reply), "declared_absent no")
	}
	for _, reply := range []string{
		"", "evidence: attached", "evidence: attached\nrefuted: maybe", "evidence: attached\nrefuted: yes or no", "evidence: attached\nrefuted: yes, no",
		"evidence: attached\nrefuted: yes\nrefuted: no", "evidence: attached\nnot refuted: yes", "<think>\nevidence: attached\nrefuted: no", Form(fields),
	} {
		testrig.Equal(t, reply, read(reply), "")
	}
}
