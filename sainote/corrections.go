package sainote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// named is firstFew for things that have a name.
func named[T any](all []T, separator string, name func(T) string) string {
	var names []string
	for _, one := range all {
		names = append(names, name(one))
	}
	return firstFew(names, separator)
}

// Ties words what other items mean for one, in phrases that hold only ids and the names of seats.
func Ties(t standing.Ties) (phrases []string) {
	add := func(label, list string) {
		if list != "" {
			phrases = append(phrases, inert.Line(label+" "+list))
		}
	}
	add("REPLACED by", ledger.ShortName(t.Successor))
	add("CONTRADICTED by", named(t.Disputes, ", ", func(d standing.Dispute) string {
		if d.Evidence {
			return "evidence " + ledger.ShortName(d.With)
		}
		return ledger.ShortName(d.With)
	}))
	add("a REPLACEMENT waits to be accepted:", named(t.Proposals, ", ", func(p standing.Proposal) string {
		return ledger.ShortName(p.ID) + " by " + p.Seat
	}))
	add("PROPOSED, and not yet accepted, in place of", named(t.ProposedFor, ", ", ledger.ShortName))
	add("contradicts", named(without(t.Contradicts, t.ProposedFor), ", ", ledger.ShortName))
	add("DERIVED from", named(t.Doubts, ", and ", func(d standing.Doubt) string {
		return fmt.Sprintf("%s, which is %s", ledger.ShortName(d.Source), strings.ToUpper(string(d.State)))
	}))
	return phrases
}

func without(ids, known []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(known, id) })
}

// Beside is the ties as they follow other words on a line. It is empty if there are none.
func Beside(t standing.Ties) string { return strings.Join(append([]string{""}, Ties(t)...), "; ") }

// furtherTies leaves out what an item's other qualifications say.
func furtherTies(item recall.Item) standing.Ties {
	t := item.Ties
	if slices.Contains(item.SupersededBy, t.Successor) {
		t.Successor = ""
	}
	t.Disputes = slices.DeleteFunc(slices.Clone(t.Disputes), func(d standing.Dispute) bool {
		return slices.Contains(item.ContradictedBy, d.With)
	})
	t.Contradicts = without(t.Contradicts, item.ContradictedBy)
	return t
}

var pastOf = map[recall.Act]string{
	recall.Confirm: "CONFIRMED", recall.Dispute: "DISPUTED", recall.Replace: "REPLACED", recall.Retract: "RETRACTED",
}

// Effect says whether a correction took effect, and if not who can make it so. spell writes a call as its reader would.
func Effect(e recall.Effect, spell func(recall.Step) string) (lines []string) {
	what := "your entry"
	if e.Item != nil {
		what = fmt.Sprintf("the %s %s", e.Item.Kind, e.Item.First.Short())
		if !e.Item.Imported { // or its id is another system's free text
			what = fmt.Sprintf("the %s %s", e.Item.Kind, ledger.ShortName(e.Item.ID))
		}
	}
	switch {
	case !e.Effective:
		lines = append(lines, fmt.Sprintf("NOT in effect: %s is not %s.", what, strings.ToLower(pastOf[e.Act])))
	case e.Act == recall.Replace:
		lines = append(lines, fmt.Sprintf("In effect: %s is REPLACED by %s.", what, ledger.ShortName(e.Replacement.ID)))
	default:
		lines = append(lines, fmt.Sprintf("In effect: %s is %s.", what, pastOf[e.Act]))
	}
	lines = append(lines, e.Notes...)
	if e.Next != nil {
		lines = append(lines, whoCan(*e.Next)+": "+spell(*e.Next))
	}
	for i := range lines {
		lines[i] = inert.Line(lines[i])
	}
	return lines
}

func whoCan(step recall.Step) string {
	if step.Quorum == 0 {
		return "The call is"
	}
	approvers := "an approver"
	if step.Quorum > 1 {
		approvers = fmt.Sprintf("each of %d approvers", step.Quorum)
	}
	if len(step.Approvers) < step.Quorum {
		approvers += " (the operator would have to add one)"
	} else {
		approvers += " (" + firstFew(step.Approvers, ", ") + ")"
	}
	return "It takes effect on this call by " + firstFew(append(slices.Clone(step.Seats), approvers), " or ")
}
