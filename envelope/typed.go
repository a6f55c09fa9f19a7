package envelope

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/saipost/saipost/internal/refusal"
)

// This file reads what people and models type for a header. It runs before sealing, and on filters and rules.
// Parse uses none of it: signed bytes are never repaired.

// kindGuesses has the words that are typed for a kind, under the kind that is nearest.
// Whatever wants an answer is a question. A result is ordinary mail, as a job's is.
var kindGuesses = map[Kind]string{
	Question: "task request ask query todo job assignment help review review_request approval",
	Warning:  "error alert warn failure failed blocker blocked bug issue problem incident stop",
	PersonalMessage: "result answer reply response status info information update progress report summary done ack " +
		"message mail personal note notice notification announcement handoff feedback chat text normal general",
	Discovery:        "finding fact observation insight claim",
	Experience:       "lesson",
	Hypothesis:       "idea guess theory",
	MemoryFragment:   "memory",
	ProtocolProposal: "proposal suggestion",
}

// ParseKind reads a kind as it is typed: "warning", "memory-fragment", or a word such as "task" for the nearest kind.
func ParseKind(typed string) (Kind, error) {
	word := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(typed)))
	for _, kind := range Kinds() {
		if word == strings.ToLower(string(kind)) || slices.Contains(strings.Fields(kindGuesses[kind]), word) {
			return kind, nil
		}
	}
	return "", Kind(typed).check()
}

const (
	maxTypedTopic = 256
	// maxMadeTopic leaves room for the mark of urgency, so that the same words give the same topic in any mail.
	maxMadeTopic = maxToken - len(urgentMark)
	topicDigits  = 6
)

var topicGap = regexp.MustCompile(`-*[^A-Za-z0-9._-][^A-Za-z0-9._]*`)

// ParseTopic returns the topic that an envelope carries for what was typed. One that it can carry stays as it is.
// Otherwise each run of other characters becomes a dash: "Fix login #12" is "Fix-login-12". If letters are lost,
// to the alphabet or the length, digits of a hash follow, so that different words stay different topics.
func ParseTopic(typed string) (string, error) {
	text := strings.TrimSpace(typed)
	if isToken(text) {
		return text, nil
	}
	if len(text) > maxTypedTopic {
		return "", refusal.BadTopic.New("a topic is typed in at most %d bytes", maxTypedTopic)
	}
	topic := strings.Trim(topicGap.ReplaceAllString(text, "-"), "._-")
	lostLetters := strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsNumber(r))
	})
	if lostLetters || len(topic) > maxMadeTopic {
		start := topic[:min(len(topic), maxMadeTopic-topicDigits-len("-"))]
		digits := HashOf([]byte(strings.Join(strings.Fields(text), " "))).Hex()[:topicDigits]
		topic = strings.TrimPrefix(strings.TrimRight(start, "._-")+"-"+digits, "-")
	}
	if topic == "" {
		return "", CheckTopic(typed)
	}
	return topic, nil
}
