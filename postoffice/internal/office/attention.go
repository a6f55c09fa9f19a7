package office

import (
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

const (
	maxRaises   = 1000
	defaultRule = "HEADER-DEFAULT"
)

func parseVerdict(typed postoffice.Verdict) (postoffice.Verdict, bool) {
	verdict := postoffice.Verdict(strings.ReplaceAll(strings.ToUpper(string(typed)), "-", "_"))
	return verdict, verdict.Rank() >= 0
}

func above(a, b postoffice.Verdict) bool { return a.Rank() > b.Rank() }

// interests are a seat's rules, ready for use.
type interests map[postoffice.Match]postoffice.Verdict

// topicsOf returns what a filter or a rule can name a signed header's topic by: as it was typed,
// and as it was signed, which for urgent mail has the mark and so selects no other.
func topicsOf(signed envelope.Header) []string {
	typed, _ := signed.Unmarked()
	return []string{typed.Topic, signed.Topic}
}

// judge gives the highest verdict of the rules that match; among equals, topic
// comes before kind, and kind before sender.
func (rules interests) judge(h envelope.Header) (verdict postoffice.Verdict, rule string) {
	var by postoffice.Field
	topics := topicsOf(h)
	for _, match := range []postoffice.Match{
		{Field: postoffice.ByTopic, Value: topics[0]},
		{Field: postoffice.ByTopic, Value: topics[1]},
		{Field: postoffice.ByKind, Value: string(h.Kind)},
		{Field: postoffice.BySender, Value: h.From},
	} {
		if above(rules[match], verdict) {
			verdict, by = rules[match], match.Field
		}
	}
	if verdict == "" {
		return postoffice.Defer, defaultRule
	}
	return verdict, "HEADER-" + strings.ReplaceAll(string(verdict), "_", "-") + "-" + strings.ToUpper(string(by))
}

// raises are a caller's own verdicts, by the first four bytes of the id that each is for.
type raises map[[4]byte][]raise

type raise struct {
	prefix  envelope.Prefix
	verdict postoffice.Verdict
}

// parseRaises checks every verdict, used or not.
func parseRaises(typed map[string]postoffice.Verdict) (raises, error) {
	if len(typed) > maxRaises {
		return nil, refusal.RequestTooBig.New("a scan raises at most %d messages", maxRaises)
	}
	parsed := raises{}
	for id, text := range typed {
		verdict, ok := parseVerdict(text)
		if !ok {
			return nil, refusal.UnknownVerdict.New("%s is not a verdict", refusal.Quote(string(text)))
		}
		prefix, err := envelope.ParsePrefix(id)
		if err != nil {
			return nil, err
		}
		start := [4]byte(prefix.Bytes())
		parsed[start] = append(parsed[start], raise{prefix, verdict})
	}
	return parsed, nil
}

// apply raises the item's verdict, and never lowers it.
func (r raises) apply(item *postoffice.Item) {
	for _, raise := range r[[4]byte(item.ID[:])] {
		if raise.prefix.Matches(item.ID) && above(raise.verdict, item.Verdict) {
			item.Verdict, item.Rule = raise.verdict, "MODEL-RAISED"
		}
	}
}

// Sifted gives an item the selector's verdict, unless a rule about its header or a caller has given it a higher one.
// Urgent mail is not put off for being about something else.
func Sifted(item postoffice.Item, verdict postoffice.Verdict, rule string) postoffice.Item {
	if verdict == postoffice.Defer && item.Tier() == postoffice.UrgentTier {
		verdict, rule = postoffice.OpenR2, "URGENT"
	}
	if item.Rule == defaultRule || !above(item.Verdict, verdict) {
		item.Verdict, item.Rule = verdict, rule
	}
	return item
}
