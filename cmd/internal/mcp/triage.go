package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/internal/triage"
	"github.com/saipost/saipost/postoffice"
)

// The most bytes of one message that triage shows.
const (
	maxWhole   = 2000
	maxSummary = 200
)

type triageArgs struct {
	Subjects string `json:"subjects,omitempty" jsonschema:"of claims that matter"`
	Atoms    string `json:"atoms,omitempty" jsonschema:"their terms; ? lists them"`
	Watch    string `json:"watch,omitempty" jsonschema:"claim ids"`
	Cursor   string `json:"cursor,omitempty"`
}

func (in triageArgs) interest() sailang.Interest {
	interest := sailang.Interest{Subjects: listOf(in.Subjects), Watched: listOf(in.Watch)}
	for subject := range strings.SplitSeq(unbracketed(in.Subjects), ",") {
		if words := strings.Fields(subject); len(words) > 1 { // they may be one subject, as a claim has it
			interest.Subjects = append(interest.Subjects, strings.Join(words, "-"))
		}
	}
	for atom := range strings.FieldsFuncSeq(unbracketed(in.Atoms), func(r rune) bool { return r == ',' || r == '\n' }) {
		if words := strings.Fields(atom); len(words) > 0 { // as a result spells it, or with _
			interest.Atoms = append(interest.Atoms, strings.Join(words, "_"))
		}
	}
	return interest
}

// triage opens in the same call what the selector would have read whole: a second call would name every id twice more.
func (s *server) triage(ctx context.Context, in triageArgs) (string, error) {
	if strings.TrimSpace(in.Atoms) == "?" {
		return s.atoms(), nil
	}
	page, err := s.sift(ctx, in, maxRows)
	for limit := maxRows / 2; err == nil && limit > 0 && wireSize(page.lines()) > smallPage; limit /= 2 {
		page, err = s.sift(ctx, in, limit)
	}
	if errors.Is(err, refusal.UnknownAtom) {
		return "", refusal.From(err).WithHint("%s", s.atoms())
	} else if err != nil {
		return "", err
	}
	opened, err := s.spendOpens(ctx, page.shown)
	if err != nil {
		return "", err
	}
	var text string
	if len(page.shown) > 0 {
		f := s.newFrame()
		text = f.around("mail", page.lines())
		s.out.once(f, func() { s.markRead(ctx, opened...) })
	}
	switch {
	case page.left > 0:
		text += fmt.Sprintf("Not shown: %d, which scan lists.\n", page.left)
	case text == "":
		text = "No unread mail" + only(in.Cursor != "" || page.more, " here") + ".\n"
	}
	return text + only(page.more, "There is more: repeat the call with ") + "cursor " + page.cursor, nil
}

func (s *server) atoms() string {
	var names []string
	for _, atom := range s.profile.Atoms() {
		names = append(names, triage.InWords(s.profile, atom.Name))
	}
	all := strings.Join(names, ", ")
	return "The atoms are: " + cut(all, smallPage) + only(len(all) > smallPage, ". `saipost dictionary` lists them all.")
}

// sifted is one page of unread mail.
type sifted struct {
	shown  []message
	left   int
	cursor string
	more   bool
}

// message is a message that deserves attention. It is shown whole if it has that form, and otherwise in short.
type message struct {
	id           envelope.Hash
	from         string
	tier         postoffice.Tier
	whole, short string
}

// sift spends no open, and marks nothing read.
func (s *server) sift(ctx context.Context, in triageArgs, limit int) (sifted, error) {
	q := postoffice.Query{Cursor: in.Cursor, Limit: limit, Asker: s.asker()}
	found, err := s.client.Triage(ctx, q, s.profile, in.interest())
	if err != nil {
		return sifted{}, err
	}
	page := sifted{cursor: found.Cursor, more: found.More}
	for _, item := range found.Items {
		// Here a verdict is acted on, so what a sender writes must not outrank the reader's own rule.
		if item.HeaderVerdict == postoffice.Ignore || item.Verdict.Rank() < postoffice.OpenR2.Rank() {
			page.left++
			continue
		}
		var whole, short, others string
		if item.Error != nil {
			short = "cannot be opened: " + string(item.Error.Code)
		} else if peeked, err := s.client.Peek(ctx, item.ID.Hex()); err != nil {
			return sifted{}, err
		} else {
			whole, short = s.forms(peeked.Payload, item.From)
			item.KeyRevoked = peeked.KeyRevoked
			others = only(len(peeked.AlsoTo) > 0, "(to others too)")
			if len(peeked.Files) > 0 { // it stays unread, as only open lists them
				whole, short = "", "(with files) "+short
			}
		}
		important, lead := item.Verdict == postoffice.OpenR3, line{item.ID.Short(), s.unusual(item.Item), others}.String()
		page.shown = append(page.shown, message{
			id: item.ID, from: item.From, tier: item.Tier(),
			whole: only(important && whole != "", inert.Line(lead)+" "+whole),
			short: inert.Line(line{lead, only(important, "(important)")}.String()) + " " + short,
		})
	}
	return page, nil
}

// forms gives a payload as one inert line, whole unless that is too long, and in short. What is no record is quoted, so that it cannot pass for one.
func (s *server) forms(payload []byte, sender string) (whole, short string) {
	if record, err := sailang.Parse(payload); err == nil {
		fields := record.Fields()
		fields.Claim = triage.InWords(s.profile, fields.Claim)
		whole, short = wholeClaim(record.ID(), fields, sender), shortClaim(fields)
	} else {
		whole = strconv.Quote(string(payload[:min(len(payload), maxWhole)]))
		short = whole
	}
	whole = inert.Line(whole)
	return only(len(whole) <= maxWhole, whole), cut(short, maxSummary)
}

// cut makes a line inert, and says if it was over most bytes.
func cut(text string, most int) string {
	start, used := inert.Start(text, most)
	return start + only(used < len(text), " (cut short)")
}

// spendOpens pays for each message that is to be shown whole. Past the seat's budget, it is shown in short.
func (s *server) spendOpens(ctx context.Context, shown []message) (opened []envelope.Hash, err error) {
	for i, m := range shown {
		if m.whole == "" {
			continue
		}
		if _, err := s.client.Fetch(ctx, m.id.Hex()); errors.Is(err, refusal.OpenBudgetExhausted) {
			shown[i].whole = ""
		} else if err != nil {
			return nil, err
		} else {
			opened = append(opened, m.id)
		}
	}
	return opened, nil
}

// lines gives urgent mail first, and then warnings.
func (p sifted) lines() (text string) {
	for tier := postoffice.UrgentTier; tier >= postoffice.OrdinaryTier; tier-- {
		text += bySender(slices.DeleteFunc(slices.Clone(p.shown), func(m message) bool { return m.tier != tier }))
	}
	return text
}

// bySender names each sender once, above its mail. No message can pass for such a heading, as its one line starts with its id.
func bySender(shown []message) string {
	var opened, unread []string // headings, in the order that they came
	under := map[string]string{}
	for _, m := range shown {
		headings, heading := &opened, "Opened, from "+m.from
		if m.whole == "" {
			headings, heading = &unread, "Unread, in short, from "+m.from
		}
		if under[heading] == "" {
			*headings = append(*headings, heading)
		}
		under[heading] += cmp.Or(m.whole, m.short) + "\n"
	}
	var b strings.Builder
	for _, heading := range slices.Concat(opened, unread) {
		b.WriteString(inert.Line(heading) + ":\n" + under[heading])
	}
	return b.String()
}
