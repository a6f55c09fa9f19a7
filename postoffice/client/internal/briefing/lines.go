package briefing

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// line is one thing that may be shown. Only its text is free for a writer to choose, and that is quoted.
type line struct {
	key   envelope.Hash // lines that share one say the same, and only one is shown
	id    string
	about string
	text  string
	binds bool

	// How it is shown, once it is.
	start string
	cut   bool
	cost  int
}

func (l line) String() string {
	switch {
	case l.cut:
		return fmt.Sprintf("%s %s: %s (cut)\n", l.id, l.about, strconv.Quote(l.start))
	case l.start != "":
		return fmt.Sprintf("%s %s: %s\n", l.id, l.about, strconv.Quote(l.start))
	}
	return l.id + " " + l.about + "\n"
}

// fit shows as much of the text as the room allows, up to most tokens. If that is too little it changes nothing.
func (l *line) fit(room, most int) bool {
	whole := []rune(strings.Join(strings.Fields(l.text), " "))
	bare := Tokens(line{id: l.id, about: l.about, cut: true}.String())
	limit := min(room, bare+most)
	showing := func(runes int) line {
		next := *l
		next.start, next.cut = string(whole[:runes]), runes < len(whole)
		next.cost = Tokens(next.String())
		return next
	}
	next := showing(len(whole))
	if next.cost > limit {
		if limit < bare+shortestText {
			return false
		}
		runes := max(0, sort.Search(len(whole), func(n int) bool { return showing(n).cost > limit })-1)
		next = showing(runes)
		if atWord := showing(lastBreak(whole[:runes+1])); atWord.cost <= limit {
			next = atWord
		}
	}
	if next.cost > limit || len(next.start) < len(l.start) {
		return false
	}
	*l = next
	return true
}

// lastBreak is where the last word starts, if that is near the end, and otherwise the place of the last rune.
func lastBreak(text []rune) int {
	const longestWord = 20
	for i := len(text) - 1; i > max(0, len(text)-longestWord); i-- {
		if text[i] == ' ' {
			return i
		}
	}
	return len(text) - 1
}

// phrases joins those that are not empty.
func phrases(all ...string) string {
	var kept []string
	for _, phrase := range all {
		if phrase != "" {
			kept = append(kept, phrase)
		}
	}
	return strings.Join(kept, ", ")
}

func only(applies bool, phrase string) string {
	if applies {
		return phrase
	}
	return ""
}

func age(then, now time.Time) string { return when.Rough(max(0, now.Sub(then))) }

// itemLine reports false for an item that is not to be shown.
func itemLine(item recall.Item, now time.Time) (l line, listed bool) {
	author := "by " + item.Author
	if item.Imported { // its author is another system's free text
		author = "imported"
	}
	l = line{key: item.First, id: item.Handle().Short(), text: item.Text, binds: item.Binds()}
	l.about = phrases(
		sortOf(item)+" "+author, age(item.At, now), trustIn(item), standing.Disputed(item.DisputedBy),
		conflictOf(item), proposedFor(item), proposalFor(item), doubtIn(item),
		only(item.KeyRevoked, "under a REVOKED key"),
		only(item.Nearness != nil && item.Nearness.Only, "found BY MEANING ONLY"),
		only(item.Mandate == decision.NoMandate, "not asked for by the user"),
	)
	if !item.Decides() && !item.Disputed() && item.Text != "" { // copies of one text are one line
		l.key = envelope.HashOf([]byte(string(item.Kind) + item.Class + " " + recall.CopyText(item.Text)))
	}
	return l, item.Denial == ""
}

// safeName shortens the id of an item, and hides one that an import chose.
func safeName(id string) string {
	hash, isHash := envelope.ParseHash(id)
	if !isHash {
		return "an import"
	}
	return hash.Short()
}

// conflictOf names an item on the other side of a dispute, unless the two are the sides of a proposal.
func conflictOf(item recall.Item) string {
	others := slices.Clone(item.Contradicts)
	for _, dispute := range item.Disputes {
		if !dispute.Evidence {
			others = append(others, dispute.With)
		}
	}
	others = slices.DeleteFunc(others, func(id string) bool {
		proposes := func(p standing.Proposal) bool { return p.ID == id }
		return slices.Contains(item.ProposedFor, id) || slices.ContainsFunc(item.Proposals, proposes)
	})
	if len(others) > 0 {
		return "in CONFLICT with " + safeName(others[0])
	}
	return only(item.Disputed() && len(item.DisputedBy)+len(item.ProposedFor) == 0, "in CONFLICT with another")
}

// proposedFor names what an item waits to replace.
func proposedFor(item recall.Item) string {
	if len(item.ProposedFor) == 0 {
		return ""
	}
	return "PROPOSED in place of " + safeName(item.ProposedFor[0]) + ", not yet accepted"
}

// proposalFor names what waits to replace an item.
func proposalFor(item recall.Item) string {
	if len(item.Proposals) == 0 {
		return ""
	}
	return "a replacement is proposed (" + safeName(item.Proposals[0].ID) + ")"
}

func doubtIn(item recall.Item) string {
	if len(item.Doubts) == 0 {
		return ""
	}
	return "drawn from a source that is " + strings.ToUpper(string(item.Doubts[0].State))
}

func sortOf(item recall.Item) string {
	switch item.Kind {
	case recall.Foreclosure:
		return "ruled out"
	case recall.Claim:
		return cmp.Or(item.Class, "claim")
	}
	return string(item.Kind)
}

// trustIn says how far an item may be relied on. What was declared never reads as checked.
func trustIn(item recall.Item) string {
	status := decision.Status(item.Status)
	switch {
	case item.Kind == recall.Claim:
		return phrases(item.Status, only(item.Evidence == recall.Invalidated, "evidence INVALIDATED"))
	case item.Kind == recall.Memory:
		return phrases(
			only(item.Evidence != recall.None, "evidence "+string(item.Evidence)), only(len(item.Attestations) > 0, "attested"))
	case item.Overturned():
		return "OVERTURNED"
	case item.UnderReview:
		return "UNDER REVIEW"
	case item.Binds() && status == decision.Ratified:
		return "DECLARED"
	case item.Binds():
		return "CHECKED"
	case status == decision.Asserted:
		return "only stated"
	case status == decision.Pending, item.Lapsed:
		return "awaiting a check"
	}
	return "not agreed"
}

func (in Input) changeLine(change recall.Change) (l line, listed bool) {
	if change.Item != nil {
		l, listed = itemLine(*change.Item, in.At)
		return l, listed && !in.givesWay(*change.Item)
	}
	d := change.Document
	about := fmt.Sprintf("revision %d by %s of the document", d.Number, d.Author)
	return line{key: d.Entry, id: d.Entry.Short(), about: about, text: d.Name}, true
}

func matterLine(m recall.Matter, space string) line {
	id, about, _ := strings.Cut(m.String(), " ")
	if m.Sort == recall.PendingReplacement {
		about += " (to accept, replace that by this id; to decline, dispute this id)"
	}
	key := envelope.HashOf(fmt.Append(nil, m.Sort, m.ID, m.Entry, m.Other))
	return line{key: key, id: id, about: phrases(about, only(m.Space != space, "in the space "+m.Space)), text: m.Document}
}

func jobLine(job postoffice.Job, seat string, now time.Time) line {
	state := strings.ToLower(string(job.State))
	about := fmt.Sprintf("from %s to %s, %s", job.From, job.To, state)
	switch {
	case job.State == postoffice.Taken && job.Worker == seat:
		about = "from " + job.From + ", TAKEN by you"
	case job.State == postoffice.Taken:
		about += " by " + job.Worker
	}
	about = phrases(about, only(job.Urgent, "urgent"), age(job.AddedAt, now), "topic")
	return line{key: job.ID, id: job.ID.Short(), about: about, text: job.Topic}
}

func questionLine(item postoffice.Item, seat string, now time.Time) line {
	about := "you asked " + item.To
	if item.To == seat {
		about = item.From + " asked you"
	}
	about = phrases(about, only(item.Urgent, "urgent"), age(item.ReceivedAt, now), "topic")
	return line{key: item.ID, id: item.ID.Short(), about: about, text: item.Topic}
}

// accountLines gives the findings of an account, those first that save a successor most. The first has its scope.
func accountLines(account Account) (lines []line) {
	f := account.Packet().Fields()
	from := fmt.Sprintf("from %s%s on %q", account.From(), only(account.Doubted, " (NOT PROVEN)"), f.Subject)
	for _, part := range [][2]string{
		{from + ", observed only in", f.Scope}, {"what failed there", f.Failed.Text}, {"to watch, unverified", f.Watch.Text},
		{"what looked right but was wrong", f.Misleading.Text}, {"what worked", f.Worked.Text},
	} {
		key := envelope.HashOf(fmt.Append(nil, account.ID(), part[0]))
		lines = append(lines, line{key: key, id: account.ID().Short(), about: part[0], text: part[1]})
	}
	return lines
}

func offerLine(item postoffice.Item) line {
	about := "mail from " + item.From + " with an account that you have not adopted"
	return line{key: item.ID, id: item.ID.Short(), about: about}
}
