package postoffice

import (
	"encoding/base64"
	"strings"

	"github.com/saipost/saipost/envelope"
)

// A part is an envelope that belongs to the message that it refers to, and goes before it.
// Only a scan for AnyState and its topic lists one.
const (
	// EvidenceTopic marks a part of the evidence of a claim.
	EvidenceTopic = "saipost.evidence"
	// AttachmentTopic marks a part of an attached file.
	AttachmentTopic = "saipost.attachment-part"

	coverMark = "saipost.cover."
)

// CoverTopic marks the part that says who else got a message, and which files it has.
// The message joins the thread of first, which is the id of its first copy.
func CoverTopic(first envelope.Hash) string {
	return coverMark + base64.RawURLEncoding.EncodeToString(first[:])
}

// ParseCoverTopic reads what CoverTopic writes.
func ParseCoverTopic(topic string) (first envelope.Hash, isCover bool) {
	encoded, marked := strings.CutPrefix(topic, coverMark)
	if !marked || len(encoded) != base64.RawURLEncoding.EncodedLen(len(first)) {
		return first, false
	}
	_, err := base64.RawURLEncoding.Decode(first[:], []byte(encoded))
	return first, err == nil
}

// IsPartTopic reports whether a topic is one that parts have, and so no message may.
func IsPartTopic(topic string) bool {
	_, isCover := ParseCoverTopic(topic)
	return isCover || topic == EvidenceTopic || topic == AttachmentTopic
}
