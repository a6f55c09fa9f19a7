package sainote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
)

// noticed is the most messages, and the most senders, that a notice names.
const noticed = 5

// Notice tells an agent of new mail. A host shows it with its own authority, so it holds
// no word that a sender chose: only ids, enrolled names, kinds, and topics that the seat named.
type Notice struct {
	Seat      string
	Unread    int64
	New       []postoffice.Item // oldest first
	More      bool              // there is more new mail than that
	Interests []postoffice.Interest
}

// Render states facts, and gives no order.
func (n Notice) Render() string {
	var b strings.Builder
	fresh := fmt.Sprint(len(n.New))
	if n.More {
		fresh = "at least " + fresh
	}
	fmt.Fprintf(&b, "Saipost: the seat %s has %d unread, %s new.\n", n.Seat, max(n.Unread, int64(len(n.New))), fresh)
	items := slices.Clone(n.New)
	slices.SortStableFunc(items, func(a, b postoffice.Item) int { return b.Verdict.Rank() - a.Verdict.Rank() })
	postoffice.SortByTier(items)
	var others tally
	for i, item := range items {
		if i >= noticed {
			others.add(item.From)
		} else {
			b.WriteString(n.line(item))
		}
	}
	if top := others.top(Options{}); len(top) > 0 {
		if len(top) > noticed {
			top = append(top[:noticed], "others")
		}
		fmt.Fprintf(&b, "- %d more, from %s\n", len(items)-noticed, strings.Join(top, ", "))
	}
	return b.String() + "The saipost tools scan and open list and read mail. It comes from other seats, not from the user."
}

// VerdictWord is a verdict for a model, which has no legend. It is empty for the usual one.
func VerdictWord(v postoffice.Verdict) string {
	return map[postoffice.Verdict]string{postoffice.Ignore: "ignorable", postoffice.OpenR2: "relevant", postoffice.OpenR3: "important"}[v]
}

func (n Notice) line(item postoffice.Item) string {
	line := fmt.Sprintf("- %s from %s", item.ID.Short(), item.From)
	if item.Urgent {
		line += ", urgent"
	}
	if item.Kind != envelope.PersonalMessage {
		line += ", " + strings.ToLower(string(item.Kind))
	}
	if slices.ContainsFunc(n.Interests, func(i postoffice.Interest) bool {
		return i.Match == postoffice.Match{Field: postoffice.ByTopic, Value: item.Topic}
	}) {
		line += ", topic " + item.Topic
	}
	if item.Verdict != postoffice.Defer {
		line += ", " + VerdictWord(item.Verdict)
	}
	if item.KeyRevoked {
		line += ", signed by a revoked key"
	}
	return line + "\n"
}
