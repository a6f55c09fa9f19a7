// Package sainote renders mail for people. It is given only what the office
// verified, which is headers, so no rendering can show a payload.
//
// Start with [Note] for one message, and [Handoff] for a space's decisions.
package sainote

import (
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// Options say how to render.
type Options struct {
	Markdown bool
	WithTTL  bool      // add the sender's TTL to a note's header lines
	Now      time.Time // what "in 3d" and "overdue" count from
}

// name sets off a seat, topic or id. None of them can hold a backtick.
func (o Options) name(token string) string {
	if o.Markdown {
		return "`" + token + "`"
	}
	return token
}

var kindInWords = map[envelope.Kind]string{
	envelope.Discovery:        "a discovery",
	envelope.Experience:       "an account of an experience",
	envelope.Warning:          "a warning",
	envelope.Question:         "a question",
	envelope.Hypothesis:       "a hypothesis",
	envelope.MemoryFragment:   "a fragment of memory",
	envelope.PersonalMessage:  "a personal message",
	envelope.ProtocolProposal: "a proposal for the protocol",
	envelope.FutureLetter:     "a letter to the future",
}

// Note renders the SAINOTE of one message: its clear header, a blank line, then prose.
func Note(item postoffice.Item, o Options) string {
	signed := item.Header
	if item.Urgent {
		signed.Topic, _ = envelope.UrgentTopic(item.Topic) // it had room for the mark when it was signed
	}
	header := "SAINOTE\n" + Header(signed, o.WithTTL)
	if o.Markdown {
		header = "```\n" + header + "```\n"
	}
	sentences := []string{
		fmt.Sprintf("%s sent %s %s on the topic %s, dated %s by the sender.",
			o.name(item.From), o.name(item.To), kindInWords[item.Kind], o.name(item.Topic), when.Stamp(item.Created)),
	}
	if item.Urgent {
		sentences = append(sentences, "The sender marked it urgent.")
	}
	if item.KeyRevoked {
		sentences = append(sentences, fmt.Sprintf("The key that signed it has since been revoked, so it may not be from %s.", o.name(item.From)))
	}
	if item.Ref != "" {
		sentences = append(sentences, fmt.Sprintf("It refers to %s.", o.name(string(item.Ref))))
	}
	receipt := "The office verified it at %s, as %s."
	if item.Unverified {
		receipt = "Another office says that it came at %s, as %s. It was imported without its container, and is unverified."
	}
	sentences = append(sentences,
		fmt.Sprintf(receipt, when.Stamp(item.ReceivedAt), o.name(item.ID.String())),
		life(item, o),
		"The payload is sealed, and this note shows none of it.")
	return header + "\n" + strings.Join(sentences, "\n") + "\n"
}

// Header renders the clear fields, a NAME:value line each.
func Header(h envelope.Header, withTTL bool) string {
	text := fmt.Sprintf("FROM:%s\nFROM_KID:%s\nTO:%s\nTO_KID:%s\nK:%s\nTOPIC:%s\nCREATED:%s\n",
		h.From, h.FromKey, h.To, h.ToKey, h.Kind, h.Topic, when.Stamp(h.Created))
	if h.Ref != "" {
		text += "REF:" + string(h.Ref) + "\n"
	}
	if withTTL && h.TTL != "" {
		text += "TTL:" + string(h.TTL) + "\n"
	}
	return text
}

func life(item postoffice.Item, o Options) string {
	state := "It is unread"
	if !item.OpenedAt.IsZero() {
		state = fmt.Sprintf("%s read it at %s", o.name(item.To), when.Stamp(item.OpenedAt))
	}
	switch {
	case item.State == postoffice.Expired && item.OpenedAt.IsZero():
		return fmt.Sprintf("It expired unread at %s, and only this header remains.", when.Stamp(item.ExpiredAt))
	case item.State == postoffice.Expired:
		return fmt.Sprintf("%s. It expired at %s, and only this header remains.", state, when.Stamp(item.ExpiredAt))
	case !item.ExpiresAt.After(o.Now):
		return fmt.Sprintf("%s. It has been due since %s, and expires at the next sweep.", state, when.Stamp(item.ExpiresAt))
	}
	return fmt.Sprintf("%s. It expires at %s, in %s.", state, when.Stamp(item.ExpiresAt), when.Rough(item.ExpiresAt.Sub(o.Now)))
}
