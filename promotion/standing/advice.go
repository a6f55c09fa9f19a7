package standing

import (
	"fmt"
	"slices"
	"strings"
)

// next says what would move a claim under the outcome's policy.
func next(o Outcome) []string {
	switch {
	case o.blockedBy(unknownPolicy):
		return []string{"Name one of the policies v0 to v6, or none for " + string(Default) + "."}
	case o.Raw == nil:
		return []string{"Check the id and the space: `saipost ledger list` shows what is recorded."}
	case o.Domain == "":
		return []string{"No evidence can move a claim that lacks a valid domain. State it again with `saipost ledger claim`."}
	case o.stands(Settled), o.Policy == v6 && (o.Currentness == Superseded || o.Currentness == Withdrawn):
		return nil
	case !o.Policy.isMagpies():
		return nextByChecks(o)
	case o.stands(Refuted):
		return []string{"Nothing moves it under v4. State the right digest in a new claim."}
	default:
		return nextByMachine(o)
	}
}

// argument is the claim as it may be pasted into a shell.
func argument(o Outcome) string {
	if plainID.MatchString(o.Claim) {
		return short(o.Claim)
	}
	return "CLAIM"
}

func nextByMachine(o Outcome) (steps []string) {
	add := "`saipost ledger evidence FILE --supports " + argument(o) + "`"
	if o.blockedBy(auditIncomplete) || o.blockedBy(unsafeToExtend) {
		steps = append(steps, "Supply the bytes of every anchored binding: until then no origin is admitted and nothing is refuted.")
	}
	switch {
	case o.Policy == v0:
		steps = append(steps, "Nothing moves a claim under v0, which only explains.")
	case o.stands(Supported):
		steps = append(steps, fmt.Sprintf("Under %s it can go no higher.", o.Policy))
	case o.Domain == Occurrence:
		steps = append(steps, "If the claim names an anchor, record that with `saipost ledger anchor FILE`, and add a DeadboltAnchor reference to it with "+add+". That settles it.")
	case o.Domain == ExactMachineCheckable && o.Policy != v1:
		steps = append(steps, "If the claim states a digest, a DeterministicVerification witness with those bytes makes it Supported: "+add+".")
	case o.Domain == ExternalReport && o.Inherited != nil:
		steps = append(steps, "Two ExternalSource reports in different origin groups make it Supported. Add each with "+add+
			", then its acquisition and its binding with `saipost ledger anchor FILE`.")
	default:
		steps = append(steps, fmt.Sprintf("No rule of %s supports a claim in the domain %s.", o.Policy, o.Domain))
	}
	return append(steps, "Checks and ratifications by other seats count only from v5 on.")
}

func nextByChecks(o Outcome) (steps []string) {
	claim := argument(o)
	switch {
	case o.countsBy(byOwnBytes):
		return []string{"The claim's own bytes refute it. State the right digest in a new claim, and supersede this one with `saipost ledger link`."}
	case !o.stands(Supported):
		steps = towardsSupported(o, claim)
	case o.blockedBy(hypothesis):
		steps = []string{"A hypothesis is never Settled. If it is now known, state it as a fact in a new claim."}
	case o.blockedBy(tooFewChecks):
		steps = []string{fmt.Sprintf("To settle it, two seats that are independent of the claim and of each other must check the same %s evidence: `saipost ledger check %s FILE`.",
			either(kindsReaching(o.Domain, Settled)), claim)}
	case len(kindsReaching(o.Domain, Settled)) == 0:
		steps = []string{fmt.Sprintf("Supported is as far as a claim in the domain %s can go.", o.Domain)}
	}
	for _, id := range o.Contradictions {
		steps = append(steps, fmt.Sprintf("Contradiction %s closes if %s.", short(id), closing(o.Policy, claim)))
	}
	return steps
}

func closing(policy Policy, claim string) string {
	if policy == v5 {
		return "its author withdraws it, its author or an approver runs `saipost ledger link invalidates` on its evidence, " +
			"or an approver runs `saipost ledger ratify " + claim + "`"
	}
	return "its author withdraws it, or an approver who is independent of the claim " +
		"runs `saipost ledger link invalidates` on all its evidence, or supersedes the claim that it comes from"
}

func towardsSupported(o Outcome, claim string) (steps []string) {
	reaching := kindsReaching(o.Domain, Supported, Settled)
	if len(reaching) == 0 {
		return []string{fmt.Sprintf("No evidence lifts a claim in the domain %s above Conjectured. State what can be observed as a claim of its own.", o.Domain)}
	}
	has := func(e EdgeOutcome, reason Reason) bool {
		return slices.Contains(e.Reasons, reason) && !slices.Contains(e.Reasons, lowCeiling)
	}
	some := func(reason Reason) bool {
		return slices.ContainsFunc(o.Edges, func(e EdgeOutcome) bool { return has(e, reason) })
	}
	checkable := slices.DeleteFunc(slices.Clone(reaching), func(kind EvidenceKind) bool { return kind == HumanRatification })
	switch {
	case some(unchecked):
		i := slices.IndexFunc(o.Edges, func(e EdgeOutcome) bool { return has(e, unchecked) })
		steps = append(steps, fmt.Sprintf("Have a seat that is independent of the claim's sender and promoter examine the evidence %s and run `saipost ledger check %s FILE` with it.",
			short(o.Edges[i].Source), claim))
	case len(checkable) > 0:
		steps = append(steps, fmt.Sprintf("Add %s evidence with `saipost ledger evidence FILE --supports %s`, and have an independent seat run `saipost ledger check %s FILE`.",
			either(checkable), claim, claim))
	}
	if o.Domain == ExternalReport || o.blockedBy(tooFewOrigins) || some(noOrigin) {
		steps = append(steps, "External sources count in pairs: two checked ones with different bytes, brought by seats of different origin groups. "+
			"Ask the operator to put those seats in groups. What the operator imported has no group.")
	}
	if slices.Contains(reaching, HumanRatification) {
		who := "An approver who is independent of the claim"
		if o.Policy == v5 {
			who = "An approver"
		}
		steps = append(steps, who+" can make it Supported with `saipost ledger ratify "+claim+"`.")
	}
	return steps
}

func either(kinds []EvidenceKind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, " or ")
}
