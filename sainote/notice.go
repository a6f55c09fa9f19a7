package sainote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/recall"
)

// noticed is the most messages, and the most senders, that a notice names.
const noticed = 5

// Notice tells an agent of new mail, jobs and matters. A host shows it with its own authority, so it holds
// no word that a sender chose: only ids, enrolled names, kinds, and topics that the seat named.
type Notice struct {
	Seat      string
	Unread    int64
	New       []postoffice.Item // oldest first within each tier
	More      bool              // there is more new mail than that
	Interests []postoffice.Interest
	Jobs      []postoffice.Job // that the seat could take, in the order that it would
	MoreJobs  bool
	Matters   []recall.Matter
	Briefing  []postoffice.BriefingCount // at the start of a conversation
}

// Render states facts, and gives no order. With nothing to tell it is empty.
func (n Notice) Render() string {
	var parts []string
	if len(n.New) > 0 {
		parts = append(parts, n.mail())
	}
	if len(n.Jobs) > 0 {
		parts = append(parts, n.jobs())
	}
	if len(n.Briefing) > 0 { // which counts the matters
		parts = append(parts, briefable(n.Seat, n.Briefing))
	} else if len(n.Matters) > 0 {
		parts = append(parts, Matters(n.Seat, n.Matters))
	}
	return strings.Join(parts, "\n")
}

func atLeast(count int, more bool) string {
	if more {
		return fmt.Sprint("at least ", count)
	}
	return fmt.Sprint(count)
}

// jobs names no list and no topic, as any seat can choose those.
func (n Notice) jobs() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Saipost: the seat %s could take open jobs, %s new.\n", n.Seat, atLeast(len(n.Jobs), n.MoreJobs))
	for _, job := range n.Jobs[:min(len(n.Jobs), noticed)] {
		fmt.Fprintf(&b, "- job %s from %s", job.ID.Short(), job.From)
		if job.Urgent {
			b.WriteString(", urgent")
		}
		b.WriteString("\n")
	}
	return b.String() + "The saipost tool job takes the next one. Jobs come from other seats, not from the user."
}

func (n Notice) mail() string {
	var b strings.Builder
	fresh := atLeast(len(n.New), n.More)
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
	return b.String() + n.howToRead()
}

// howToRead does not point to open for an answer that may be another conversation's.
func (n Notice) howToRead() string {
	const (
		answers = "An answer to an ask is only for the conversation that asked. That one collects it with the ask's id: " +
			"as answers_to in the saipost tool wait, or with saipost ask --resume. "
		others = "The saipost tools scan and open list and read mail. "
	)
	var text string
	if slices.ContainsFunc(n.New, func(item postoffice.Item) bool { return !item.ForAsker }) || len(n.New) == 0 {
		text = others
	}
	if slices.ContainsFunc(n.New, func(item postoffice.Item) bool { return item.ForAsker }) {
		text += answers
	}
	return text + "It comes from other seats, not from the user."
}

// Absence tells a sender that the recipient may not read its mail soon. It is empty if there is no sign of that.
func Absence(d postoffice.Delivery) string {
	switch {
	case d.Presence == "":
		return ""
	case d.LastSeen.IsZero():
		return fmt.Sprintf("(%s has never been seen)", d.To)
	}
	return fmt.Sprintf("(%s was last seen %s ago)", d.To, when.Rough(d.ReceivedAt.Sub(d.LastSeen)))
}

// VerdictWord is a verdict for a model, which has no legend. It is empty for the usual one.
func VerdictWord(v postoffice.Verdict) string {
	return map[postoffice.Verdict]string{postoffice.Ignore: "ignorable", postoffice.OpenR2: "relevant", postoffice.OpenR3: "important"}[v]
}

func (n Notice) line(item postoffice.Item) string {
	line := fmt.Sprintf("- %s from %s", item.ID.Short(), item.From)
	if item.ForAsker { // without its own id, which would invite anybody to open it
		asked, _ := envelope.ParseHash(string(item.Ref))
		line = fmt.Sprintf("- an answer from %s to the ask %s", item.From, asked.Short())
	}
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
