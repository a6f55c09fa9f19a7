package envelope

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestAGuessedKindIsTheNearest(t *testing.T) {
	for typed, want := range map[string]Kind{
		"task": Question, " Request": Question, "review-request": Question, "RESULT": PersonalMessage,
		"status": PersonalMessage, "error": Warning, "finding": Discovery, "memory fragment": MemoryFragment,
	} {
		kind, err := ParseKind(typed)
		testrig.Must(t, err)
		testrig.Equal(t, typed, kind, want)
	}
	for kind, words := range kindGuesses {
		for word := range strings.FieldsSeq(words) {
			parsed, _ := ParseKind(word)
			testrig.Equal(t, word+" has one meaning", parsed, kind)
		}
	}
	for _, typed := range []string{"", "warnnig", "task request"} {
		_, err := ParseKind(typed)
		testrig.Refused(t, err, refusal.BadKind)
	}
}

// The digits are those of sha256sum. Stored rules hold these topics, so they must not change.
func TestATypedTopicIsOneThatCanBeCarried(t *testing.T) {
	for typed, want := range map[string]string{
		"release-1.4_x--":       "release-1.4_x--",
		strings.Repeat("a", 64): strings.Repeat("a", 64),
		" ci\r\n":               "ci",
		"feat/pagination":       "feat-pagination",
		"Fix login #12":         "Fix-login-12",
		"#12 - fix: (login)":    "12-fix-login",
		".github/ci.yml":        "github-ci.yml",
		"ошибка":                "44d409",
		"café  menu":            "caf-menu-ebeab1",
		strings.Repeat("a", 65): strings.Repeat("a", 42) + "-635361",
	} {
		topic, err := ParseTopic(typed)
		testrig.Must(t, err)
		testrig.Equal(t, typed, topic, want)
	}
	for _, typed := range []string{"", " ", "#?", strings.Repeat("a", 257)} {
		_, err := ParseTopic(typed)
		testrig.Refused(t, err, refusal.BadTopic)
	}
}

func FuzzParseTopic(f *testing.F) {
	f.Add("Fix login #12")
	f.Add("-é/" + strings.Repeat("long. ", 12))
	f.Fuzz(func(t *testing.T, typed string) {
		topic, err := ParseTopic(typed)
		if !testrig.Accepted(t, err) {
			return
		}
		testrig.Must(t, CheckTopic(topic))
		if topic != strings.TrimSpace(typed) {
			_, err = UrgentTopic(topic)
			testrig.Must(t, err)
		}
	})
}
