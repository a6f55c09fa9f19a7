package envelope

import (
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// urgentMark starts the topic of urgent mail. So urgency is signed, and needs no field that SENV2 lacks.
const urgentMark = "saipost.urgent."

// UrgentTopic returns what the header of urgent mail on this topic has for its topic.
func UrgentTopic(topic string) (string, error) {
	if room := maxToken - len(urgentMark); len(topic) > room {
		return "", refusal.BadTopic.New("the topic of urgent mail has at most %d characters", room).
			WithHint("Give a shorter one with --topic.")
	}
	return urgentMark + topic, nil
}

// Unmarked returns the header with its topic as the sender typed it, and reports whether it was marked urgent.
// It takes off a mark that is repeated too, or a reply would be urgent without being asked to.
func (h Header) Unmarked() (unmarked Header, urgent bool) {
	for {
		topic, marked := strings.CutPrefix(h.Topic, urgentMark)
		if !marked || !isToken(topic) {
			return h, urgent
		}
		h.Topic, urgent = topic, true
	}
}
