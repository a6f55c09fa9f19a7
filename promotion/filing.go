package promotion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/standing"
)

// DefaultScope is the scope of whatever is given none.
const DefaultScope = "general"

// Filing is what standing needs and a record does not say. Names may be in any
// letter case, with or without hyphens, and an empty field takes its default.
type Filing struct {
	Domain       standing.Domain       `json:"domain,omitempty"`
	Scope        string                `json:"scope,omitempty"`
	EvidenceKind standing.EvidenceKind `json:"evidence_kind,omitempty"`
}

// Or fills in the empty fields of f from other.
func (f Filing) Or(other Filing) Filing {
	return Filing{cmp.Or(f.Domain, other.Domain), cmp.Or(f.Scope, other.Scope), cmp.Or(f.EvidenceKind, other.EvidenceKind)}
}

// FilingOf returns how a record is filed.
func FilingOf(r Record) Filing { return Filing{r.Domain, r.Scope, r.EvidenceKind} }

// Join returns the filing of a claim's first record, and refuses if f asks for another.
func (f Filing) Join(first Record) (Filing, error) {
	have := FilingOf(first)
	if joined, err := f.Or(have).settled(""); err != nil || joined != have {
		return f, cmp.Or(err, error(refusal.LedgerConflict.New("the claim is filed already as %s, in scope %s, with evidence of kind %s", have.Domain, refusal.Quote(have.Scope), have.EvidenceKind)))
	}
	return have, nil
}

// FitsAsScope reports whether a claim can follow another into its scope with no risk of being refused for that.
func FitsAsScope(scope string) bool {
	const longest = 4 << 10 // an entry has room for it twice, however it is escaped
	return len(scope) <= longest && describeSecrets(scope) == ""
}

// defaultDomain is never one in which a claim can be Settled: that must be asked for.
func defaultDomain(f sailang.Fields) standing.Domain {
	class, _, _ := strings.Cut(f.Source, ":")
	switch {
	case f.Kind == sailang.Goal || f.Kind == sailang.Value:
		return standing.HumanJudgment
	case f.Kind == sailang.Hypothesis || f.Type == "INT":
		return standing.Interpretation
	case class == "NET":
		return standing.ExternalReport
	}
	return standing.OperationalObservation
}

var usualEvidence = map[standing.Domain]standing.EvidenceKind{
	standing.Occurrence:            standing.DeterministicVerification,
	standing.ExactMachineCheckable: standing.DeterministicVerification,
	standing.Interpretation:        standing.BehavioralEvaluation,
	standing.ExternalReport:        standing.ExternalSource,
	standing.ModelIntrospection:    standing.ModelSelfReport,
}

// settled returns f with every field set, in its one spelling.
func (f Filing) settled(domain standing.Domain) (_ Filing, err error) {
	if f.Domain, err = spelled(cmp.Or(f.Domain, domain), standing.Domains(), refusal.BadDomain, "domain"); err != nil {
		return f, err
	}
	kind := cmp.Or(f.EvidenceKind, usualEvidence[f.Domain], standing.ExecutionEvidence)
	f.EvidenceKind, err = spelled(kind, standing.EvidenceKinds(), refusal.BadDomain, "kind of evidence")
	f.Scope = cmp.Or(strings.TrimSpace(f.Scope), DefaultScope)
	return f, err
}

var relations = []standing.Relation{standing.Supports, standing.Contradicts, standing.DerivedFrom, standing.Supersedes, standing.Invalidates, standing.Relates}

// ParseRelation reads a relation as people type it.
func ParseRelation(typed string) (standing.Relation, error) {
	return spelled(standing.Relation(typed), relations, refusal.BadRelation, "relation")
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "", "/", "")

func spelled[T ~string](typed T, known []T, code refusal.Code, what string) (T, error) {
	if slices.Contains(known, typed) {
		return typed, nil
	}
	bare := func(name T) string { return separators.Replace(strings.ToLower(string(name))) }
	if i := slices.IndexFunc(known, func(name T) bool { return bare(name) == bare(typed) }); i >= 0 {
		return known[i], nil
	}
	var names []string
	for _, name := range known {
		names = append(names, string(name))
	}
	return "", code.New("%s is not a %s", refusal.Quote(string(typed)), what).Suggesting(string(typed), names)
}

// evidenceName follows from what the evidence is, so nobody can take the name of other bytes first.
func evidenceName(digest envelope.Hash, kind standing.EvidenceKind, scope string) string {
	return fmt.Sprintf("%s/%s/%s", digest, kind, scope)
}

// impliedLinks are the links that a record states. CON is mutual, and REFUTES is not.
func impliedLinks(claim Record, f sailang.Fields) (links []Link) {
	link := func(source string, relation standing.Relation, target string) {
		links = append(links, Link{Relation: relation, Source: source, Target: target, Scope: claim.Scope})
	}
	for _, digest := range f.Evidence {
		link(evidenceName(digest, claim.EvidenceKind, claim.Scope), standing.Supports, claim.Name)
	}
	if f.Supports != nil {
		link(claim.Name, standing.Supports, f.Supports.String())
	}
	if f.Refutes != nil {
		link(claim.Name, standing.Contradicts, f.Refutes.String())
	}
	if f.Conflicts != nil {
		link(claim.Name, standing.Contradicts, f.Conflicts.String())
		link(f.Conflicts.String(), standing.Contradicts, claim.Name)
	}
	return links
}
