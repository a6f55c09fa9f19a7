package standing

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Explanation is an Outcome in words. Unlike the Outcome, its wording may change.
type Explanation struct {
	Summary string   `json:"summary"`
	Edges   []string `json:"edges"` // one item for each edge, binding and ratification
	Next    []string `json:"next"`  // what would move the claim
}

// Explain puts an outcome into words that are safe to print on a terminal.
func Explain(o Outcome) Explanation {
	x := Explanation{Summary: summary(o), Edges: []string{}, Next: append([]string{}, next(o)...)}
	for _, e := range lastWordOnEdges(o) {
		x.Edges = append(x.Edges, tellEdge(e))
	}
	for _, layer := range o.layers() {
		for _, b := range cmp.Or(layer.Audit, &Audit{}).Bindings {
			x.Edges = append(x.Edges, tellBinding(b))
		}
	}
	for _, act := range o.Ratifications {
		x.Edges = append(x.Edges, tellRatification(o.Policy, act))
	}
	return x
}

// lastWordOnEdges gives each edge once, as the newest policy that judged it did.
func lastWordOnEdges(o Outcome) (edges []EdgeOutcome) {
	for _, layer := range o.layers() {
		edges = append(edges, layer.Edges...)
	}
	slices.SortStableFunc(edges, func(a, b EdgeOutcome) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(edges, func(a, b EdgeOutcome) bool { return a.ID == b.ID })
}

func summary(o Outcome) string {
	claim, policy := short(o.Claim), short(string(o.Policy))
	if o.Standing == nil {
		return fmt.Sprintf("Claim %s has no standing under %s, because %s.", claim, policy, meanings[whyNoStanding(o)])
	}
	text := fmt.Sprintf("Claim %s is %s under %s", claim, *o.Standing, policy)
	switch n := len(o.Contradictions); {
	case n == 1:
		text += ", with 1 open contradiction"
	case n > 1:
		text += fmt.Sprintf(", with %d open contradictions", n)
	}
	if len(o.DisputedBy) > 0 {
		text += ": " + Disputed(o.DisputedBy)
	}
	text += "."
	if o.Currentness == Withdrawn || o.Currentness == Superseded {
		text += fmt.Sprintf(" It has been %s, which does not change its standing.", o.Currentness)
	}
	if layers := o.layers(); o.Raw != nil && layers[len(layers)-1].blockedBy(rawQuarantined) {
		text += fmt.Sprintf(" Its history calls it %s, which no policy heeds.", *o.Raw)
	}
	return text
}

func whyNoStanding(o Outcome) Reason {
	switch {
	case o.blockedBy(unknownPolicy):
		return unknownPolicy
	case o.Raw == nil:
		return missingClaim
	default:
		return untypedClaim
	}
}

// layers returns the outcome, and then those that it inherits.
func (o Outcome) layers() []Outcome {
	if o.Inherited == nil {
		return []Outcome{o}
	}
	return append([]Outcome{o}, o.Inherited.layers()...)
}

var effects = map[Rule]string{
	byOccurrence:    "It counts: the anchor that both name is in the history.",
	byWitness:       "It counts: its witness has the digest that the claim states.",
	byOrigin:        "It counts: a binding for its bytes was admitted.",
	byOwnBytes:      "It refutes the claim: the claim's own bytes do not have the digest that it states.",
	byCheck:         "It counts: an independent seat checked its exact bytes.",
	byContradiction: "It is open, and keeps the claim from being Settled.",
	byRefutation:    "It is open and two independent parties checked it, so it refutes the claim unless something counts in support.",
	bySupersession:  "It takes effect.",
}

var verbs = map[Relation]string{DerivedFrom: "is derived from", Relates: "relates to"}

func tellEdge(e EdgeOutcome) string {
	source := short(e.Source)
	if e.Kind != "" {
		source += " (" + string(e.Kind) + ")"
	}
	said := []string{fmt.Sprintf("Link %s says that %s %s the claim.", short(e.ID), source, cmp.Or(verbs[e.Relation], string(e.Relation)))}
	if e.Ceiling != nil && e.Relation == Supports {
		said = append(said, fmt.Sprintf("Its ceiling is %s.", *e.Ceiling))
	}
	switch {
	case !e.Counts:
		said = append(said, "It does not count, because "+because(e.Reasons...)+".")
	case len(e.Reasons) > 0:
		said = append(said, effects[e.Rule], "Yet it cannot move the claim alone, because "+because(e.Reasons...)+".")
	default:
		said = append(said, effects[e.Rule])
	}
	if e.Unmet != "" {
		said = append(said, "The machine rule does not pass, because "+because(e.Unmet)+".")
	}
	if e.Origin != "" {
		said = append(said, "Its origin group is "+short(e.Origin)+".")
	}
	for _, check := range e.Checks {
		said = append(said, tellAct("check", check))
	}
	for _, attempt := range e.Invalidations {
		said = append(said, tellAct("invalidation", attempt))
	}
	return strings.Join(said, " ")
}

func signerOf(act ActOutcome) string {
	if act.Seat == "" {
		return "the operator"
	}
	return short(act.Seat)
}

func tellRatification(policy Policy, act ActOutcome) string {
	if policy == v5 && act.Reason == noCeiling {
		const form = "The ratification %s by %s closes earlier contradictions, but gives no support in this domain."
		return fmt.Sprintf(form, short(act.ID), signerOf(act))
	}
	return tellAct("ratification", act)
}

func tellAct(what string, act ActOutcome) string {
	signer := signerOf(act)
	if act.Counts {
		return fmt.Sprintf("The %s %s by %s counts.", what, short(act.ID), signer)
	}
	return fmt.Sprintf("The %s %s by %s does not count, because %s.", what, short(act.ID), signer, because(act.Reason))
}

func tellBinding(b BindingOutcome) string {
	name := short(hashAlgorithm + ":" + b.Anchor.Root)
	if b.Edge == "" {
		return fmt.Sprintf("Binding %s cannot be read, because %s.", name, because(b.Reason))
	}
	text := fmt.Sprintf("Binding %s puts edge %s in origin group %s.", name, short(b.Edge), short(b.Group))
	if b.Admitted {
		return text + " It is admitted."
	}
	text += " It is not admitted, because " + because(b.Reason) + "."
	for _, step := range b.Provenance {
		if !step.Counts {
			text += fmt.Sprintf(" The bundle %s that it cites does not count (%s).", short(hashAlgorithm+":"+step.Anchor.Root), step.Reason)
		}
	}
	return text
}

func because(reasons ...Reason) string {
	clauses := make([]string, len(reasons))
	for i, reason := range reasons {
		clauses[i] = cmp.Or(meanings[reason], short(string(reason)))
	}
	return strings.Join(clauses, ", and ")
}

var plainID = regexp.MustCompile(`^\w[\w.:/@-]{0,79}$`)

// short shows an id. An imported one may hold anything, so an odd one is quoted.
func short(id string) string {
	digest, _, _ := strings.Cut(id, "/") // our own evidence is named by its digest, then its kind and scope
	if hash, ok := envelope.ParseHash(digest); ok {
		return hash.Short()
	}
	if plainID.MatchString(id) {
		return id
	}
	return refusal.Quote(id)
}
