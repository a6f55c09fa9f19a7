package sainote

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// markup is what could make Markdown of plain words. An underscore inside a word is none.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>&~|#]|\\b_|_\\b")

// plain makes someone's words one line that Markdown shows as they are.
func plain(text string) string {
	return markup.ReplaceAllString(inert.Line(strings.Join(strings.Fields(text), " ")), `\$0`)
}

// Repeated is what a write is told when its seat had entered the same before.
const Repeated = "It was there already, so nothing was added."

// Withheld says of which evidence the ledger has only a redacted copy, if of any.
func Withheld(evidence []envelope.Hash) string {
	if len(evidence) == 0 {
		return ""
	}
	const most = 5
	listed := digests(evidence[:min(len(evidence), most)])
	if len(evidence) > most {
		listed += " and more"
	}
	return listed + " seemed to hold a credential, so only a redacted copy is kept"
}

// Trust says in words how far a decision may be relied on. What was declared never reads as checked.
func Trust(d decision.Detail) string {
	words := map[decision.Status]string{
		decision.Asserted: "only stated", decision.Pending: "awaiting a check", decision.Validated: "CHECKED", decision.Ratified: "DECLARED, not checked",
	}[d.Status]
	words = cmp.Or(words, string(d.Status))
	disputed := standing.Disputed(d.DisputedBy)
	switch {
	case d.Lapsed:
		words = "awaiting a check, as " + lapsed(d.Status)
	case d.SelfRatified:
		words = "DECLARED by its own author, not checked"
	case d.Status == decision.Validated && disputed != "":
		words = "verified, but not agreed"
	}
	if d.Claimed {
		words += " (so its import claims; not proven)"
	}
	if d.UnderReview {
		words = "UNDER REVIEW, as its evidence was invalidated; was " + strings.ToLower(words)
	}
	if d.SetAside != "" {
		words = d.SetAside.Mark() + ", so recall does not serve it; " + words
	}
	switch {
	case disputed == "":
		return words
	case words == string(decision.Disputed):
		return disputed
	}
	return disputed + "; " + words
}

func lapsed(status decision.Status) string {
	if status == decision.Ratified {
		return "its ratification no longer counts"
	}
	return "its verification no longer counts"
}

// statusOf words the standing or the status of a recalled item.
func statusOf(item recall.Item) string {
	switch status := decision.Status(item.Status); {
	case item.Lapsed:
		return lapsed(status)
	case status == decision.Ratified:
		return "declared, not checked"
	case status == decision.Validated && len(item.DisputedBy) > 0:
		return "verified, but not agreed"
	}
	return item.Status
}

// Signer names who wrote an event, with whatever makes that doubtful.
func Signer(s decision.Said) string { return signer(s, inert.Line) }

func signer(s decision.Said, plain func(string) string) string {
	if s.Imported {
		return plain(cmp.Or(s.Author, "someone")) + " (claimed)"
	}
	if s.KeyRevoked {
		return plain(s.Author) + " (UNDER A REVOKED KEY: it may be forged)"
	}
	return plain(s.Author)
}

func digests(refs []envelope.Hash) string {
	var short []string
	for _, ref := range refs {
		short = append(short, ref.Short())
	}
	return strings.Join(short, ", ")
}

func sources(said decision.Said, refs []envelope.Hash, plain func(string) string) string {
	var claimed []string
	for _, x := range said.Sources {
		claimed = append(claimed, plain(x.Kind+" "+x.Ref)+map[bool]string{true: ", signer " + plain(x.Signer) + " (claimed)"}[x.Signer != ""])
	}
	return cmp.Or(strings.Join(claimed, "; "), digests(refs))
}

var mandates = map[decision.Mandate]string{
	decision.Intended: "the user asked for it, so it may direct work", decision.Accepted: "the user accepted it, so it may direct work",
	decision.Observed: "the user's acceptance was only observed", decision.NoMandate: "no word of the user's, so it may not direct work",
}

func cited(before string, c decision.Citation) string {
	switch {
	case c == decision.Citation{}:
		return ""
	case c.Segment == 0:
		return before + "all of the map " + c.Map.Short()
	}
	return fmt.Sprintf("%ssegment %d of the map %s", before, c.Segment, c.Map.Short())
}

// Decision renders one decision event as an item of a Markdown list.
func Decision(d decision.Detail) string {
	var b strings.Builder
	fmt.Fprintf(&b, "- %s %s, %s by %s: %s\n", d.Type, plain(ledger.ShortName(d.ID)), d.At.Format(time.DateOnly), signer(d.Said, plain), Trust(d))
	for line := range strings.Lines(*cmp.Or(d.Narrative, new(""))) {
		fmt.Fprintln(&b, strings.TrimRight("  > "+plain(line), " "))
	}
	for _, fact := range facts(d, plain) {
		fmt.Fprintf(&b, "  - %s: %s\n", fact.Label, fact.Text)
	}
	return b.String()
}

// Fact is one line of what is known about a decision.
type Fact struct{ Label, Text string }

// Facts lists a decision's grounds and moves, in plain text.
func Facts(d decision.Detail) []Fact { return facts(d, inert.Line) }

func facts(d decision.Detail, plain func(string) string) (list []Fact) {
	add := func(label, text string) {
		if text != "" {
			list = append(list, Fact{label, text})
		}
	}
	add("Text", map[bool]string{true: "erased"}[d.Erased])
	if len(d.Chain) > 1 {
		add(map[bool]string{true: "Revises", false: "Acts on"}[(decision.Event{Type: d.Type}).Decides()], plain(ledger.ShortName(d.Chain[len(d.Chain)-2])))
	}
	add("Now", plain(strings.Join(Ties(d.Ties), "; ")))
	if g := d.Grounds; g != nil {
		add("Source", cited("", g.Source)+cited(", accepted in ", g.Acceptance)+": "+mandates[d.Mandate])
	}
	against := func(ref envelope.Hash) bool {
		return slices.ContainsFunc(d.Moves, func(m decision.Move) bool { return m.Type == decision.Contradiction && slices.Contains(m.Refs, ref) })
	}
	add("Evidence", sources(d.Said, slices.DeleteFunc(slices.Clone(d.Evidence), against), plain))
	add("Evidence withheld", Withheld(d.Withheld))
	if s := d.Shadow; s != nil {
		add("Alternatives", plain(strings.Join(s.Alternatives, "; ")))
		add(map[bool]string{true: "Reasoning, noted at the time", false: "Reasoning, rebuilt afterwards"}[s.Live], plain(s.Trace))
		if s.Certainty != nil {
			add("Its author's certainty", fmt.Sprint(*s.Certainty))
		}
	}
	for _, m := range slices.Concat(d.Moves, d.Invalidated) {
		text := "by " + signer(m.Said, plain)
		if m.Type == decision.Invalidation || m.Type == decision.Vote || m.Type == decision.Dispute { // which can be taken back
			text = plain(ledger.ShortName(m.ID)) + " " + text
		}
		if m.TakenBack {
			text += ", since taken back"
		}
		if m.Type == decision.Supersession && m.By != "" {
			text += ", replaced by " + plain(ledger.ShortName(m.By))
		}
		if evidence := sources(m.Said, m.Refs, plain); evidence != "" {
			text += ", evidence " + evidence
		}
		if m.Narrative != nil {
			text += `: "` + plain(*m.Narrative) + `"`
		}
		add(fmt.Sprintf("Epoch %d, %s", m.Epoch, strings.NewReplacer(string(decision.Revocation), "revocation", "_", " ").Replace(string(m.Type))), text)
	}
	return list
}

// Sections lists the groups of a handoff, in order.
func Sections() []string {
	return []string{"Checked", "Declared", "Not settled", "Ruled out", "Overturned"}
}

// Section is the group that a decision belongs in.
func Section(d decision.Detail) string {
	if d.Status.Overturned() {
		return "Overturned"
	} else if d.Type == decision.Foreclosure {
		return "Ruled out"
	}
	return cmp.Or(map[decision.Tier]string{decision.Verified: "Checked", decision.Axiomatic: "Declared"}[d.Authority], "Not settled")
}

// Handoff renders, in Markdown, what a successor starts from.
func Handoff(h decision.Handoff) string {
	sections := map[string][]string{}
	for _, d := range h.Details {
		sections[Section(d)] = append(sections[Section(d)], Decision(d))
	}
	text := fmt.Sprintf("# Decisions of %s, at epoch %d\n", plain(h.Space), h.Epoch)
	for _, title := range Sections() {
		if sections[title] != nil {
			text += "\n## " + title + "\n\n" + strings.Join(sections[title], "")
		}
	}
	if len(h.Details) == 0 {
		return text + "\nThere are none.\n"
	}
	return text + "\n`saipost ledger show --raw ID` prints a piece of evidence, or the source of a map.\n"
}

// Qualifications says on one line what a recalled item is, and all that a reader must weigh it by.
func Qualifications(item recall.Item) string {
	words := []string{fmt.Sprintf("%s %s by %s", ledger.ShortName(item.ID), strings.TrimSpace(item.Class+" "+string(item.Kind)), cmp.Or(item.Author, "the operator"))}
	add := func(applies bool, text string) {
		if applies {
			words = append(words, text)
		}
	}
	list := func(label string, ids []string) {
		var short []string
		for _, id := range ids[:min(len(ids), 5)] {
			short = append(short, ledger.ShortName(id))
		}
		add(len(ids) > 0, label+" "+strings.Join(short, " ")+map[bool]string{true: " and more"}[len(ids) > len(short)])
	}
	add(true, item.At.Format(time.DateOnly))
	add(item.Version > 1, fmt.Sprint("version ", item.Version))
	add(item.Denial != "", "DENIED as "+string(item.Denial))
	add(item.Imported, "imported"+origin(item.Origin)+", so all this is only claimed")
	add(item.Status != "", statusOf(item))
	add(len(item.DisputedBy) > 0, standing.Disputed(item.DisputedBy))
	add(item.Kind == recall.Foreclosure && !decision.Status(item.Status).Overturned(), "RULED OUT")
	add(item.UnderReview, "UNDER REVIEW")
	add(item.KeyRevoked, "made or moved UNDER A REVOKED KEY: it may be forged")
	add(item.Mandate != "", mandates[item.Mandate])
	add(true, map[bool]string{true: "no evidence", false: "evidence " + string(item.Evidence)}[item.Evidence == recall.None])
	add(len(item.Withheld) > 0, "WITHHELD: evidence "+Withheld(item.Withheld))
	for _, a := range item.Attestations[:min(len(item.Attestations), 5)] {
		add(true, fmt.Sprintf("attested %s by %s", a.Level, a.Seat))
	}
	add(len(item.Attestations) > 5, fmt.Sprintf("attested by %d more", len(item.Attestations)-5))
	list("CONTRADICTED by", item.ContradictedBy)
	list("SUPERSEDED by", item.SupersededBy)
	list("supersedes", item.Supersedes)
	words = append(words, Ties(furtherTies(item))...)
	add(item.InPlaceOf != "" && item.InPlaceOf == item.ID, "found by the words of an EARLIER VERSION")
	add(item.InPlaceOf != "" && item.InPlaceOf != item.ID, "found IN PLACE OF "+ledger.ShortName(item.InPlaceOf)+", which it replaces")
	if !slices.Equal(item.Sources, item.Supersedes) {
		list("made from", item.Sources)
	}
	add(len(item.Copies) > 0, copiesOf(item))
	add(item.Repeat, "there already, so nothing was added")
	add(item.Nearness != nil && item.Nearness.Only, byMeaning(item.Nearness))
	add(item.Via != "", "linked to "+ledger.ShortName(item.Via))
	return inert.Line(strings.Join(words, "; "))
}

// Unserved says what a recall left out, if anything.
func Unserved(r recall.Result) (lines []string) {
	var reasons []string
	for _, denial := range slices.Sorted(maps.Keys(r.Denied)) {
		reasons = append(reasons, fmt.Sprintf("%d %s", r.Denied[denial], denial))
	}
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{r.Gate != "", "The uncertainty gate is closed: " + string(r.Gate) + "."},
		{reasons != nil, "Denied: " + strings.Join(reasons, ", ") + "."},
		{r.Partial, "Only the best candidates were judged. Rarer words narrow the search."},
		{r.Damaged != nil, "Left out, as their content is damaged: " + digests(r.Damaged[:min(len(r.Damaged), 20)]) + "."},
	} {
		if note.applies {
			lines = append(lines, note.text)
		}
	}
	return append(lines, meaningNotes(r)...)
}
