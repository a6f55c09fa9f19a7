package standing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
)

// The only admission policy and authority that v3 heeds. Anyone can write them.
const (
	admissionPolicy = "magpie-origin-admission-v0"
	authorityKind   = "human-review"
	authorityName   = "authority:origin-review-v0"
)

// byOrigins is v3.
func (s subject) byOrigins() Outcome {
	o := s.extend(v3, s.byCandidates(v2))
	report, admitted := s.originReport()
	o.Audit = &report
	var groups []string
	for _, edge := range s.edges {
		e, evidence := s.candidate(edge)
		if e.Ceiling == nil || e.Kind != ExternalSource || s.domain != ExternalReport {
			continue
		}
		if e.Origin = admitted[contribution{s.claim.ID, edge.Source, edge.ID, edge.Scope, evidence.ContentHash}]; e.Origin == "" {
			e.note(notAdmitted)
		} else {
			e.count(byOrigin)
			groups = append(groups, e.Origin)
		}
		o.Edges = append(o.Edges, e)
	}
	switch {
	case !report.Complete:
		o.block(auditIncomplete)
	case len(setOf(groups...)) < 2:
		o.block(tooFewOrigins)
	case o.stands(Conjectured):
		o.Standing = new(Supported)
	}
	return o
}

// originReport reads every anchored binding, and returns the group of each of the claim's admitted contributions.
func (s subject) originReport() (Audit, map[contribution]string) {
	c := closureOf(s.h)
	report := Audit{Complete: true, Bindings: []BindingOutcome{}}
	rivals := map[contribution][]int{} // places in report.Bindings
	for _, anchor := range bindingAnchors(s.h) {
		b, fault := c.bundle(anchor)
		switch {
		case fault != "":
			report.Complete = report.Complete && fault != missingBundle
			report.Bindings = append(report.Bindings, BindingOutcome{Anchor: anchor, Provenance: []ProvenanceOutcome{}, Reason: fault})
		case b.contribution.claim == s.claim.ID:
			rivals[b.contribution] = append(rivals[b.contribution], len(report.Bindings))
			report.Bindings = append(report.Bindings, s.verify(c, b))
		}
	}
	report.Closure = c.digest()

	admitted := map[contribution]string{}
	for offered, places := range rivals {
		fault := report.admissionFault(places)
		for _, i := range places {
			if b := &report.Bindings[i]; b.Reason == "" {
				b.Admitted, b.Reason = fault == "", fault
				if b.Admitted {
					admitted[offered] = b.Group
				}
			}
		}
	}
	return report, admitted
}

func bindingAnchors(h History) []Anchor {
	anchors := slices.DeleteFunc(slices.Concat(h.Anchors(directBindingKind), h.Anchors(derivedBindingKind)), func(a Anchor) bool {
		return a.Algorithm != hashAlgorithm || a.Profile != bindingProfile
	})
	slices.SortFunc(anchors, func(a, b Anchor) int {
		return cmp.Or(strings.Compare(a.BundleKind, b.BundleKind), strings.Compare(a.Root, b.Root), strings.Compare(a.Run, b.Run))
	})
	return slices.Compact(anchors)
}

// admissionFault weighs the bindings of one contribution together.
func (a Audit) admissionFault(places []int) Reason {
	var groups []string
	pending := false
	for _, i := range places {
		if a.Bindings[i].Reason == "" {
			groups = append(groups, a.Bindings[i].Group)
		}
		pending = pending || lacksBytes(a.Bindings[i].Reason)
	}
	switch {
	case !a.Complete:
		return auditIncomplete
	case len(setOf(groups...)) > 1:
		return groupConflict
	case pending:
		return unresolved
	}
	return ""
}

// verify judges one binding by itself.
func (s subject) verify(c closure, b bundle) BindingOutcome {
	out := BindingOutcome{Anchor: b.anchor, Edge: b.contribution.edge, Group: b.group}
	var faults []Reason
	fail := func(failed bool, fault Reason) {
		if failed {
			faults = append(faults, fault)
		}
	}
	fail(!s.connects(b.contribution), disconnected)

	var reached string // the artifact that the provenance so far ends in, if its bundle was read
	for _, anchor := range b.cites {
		step, fault := c.provenance(anchor)
		out.Provenance = append(out.Provenance, ProvenanceOutcome{Anchor: anchor, Counts: fault == "", Reason: fault})
		faults = append(faults, fault)
		fail(reached != "" && step.parent != "" && step.parent != reached, brokenLineage)
		reached = step.artifact
	}
	fail(reached != "" && reached != b.artifact, brokenLineage)
	fail(b.policy != admissionPolicy, otherPolicy)
	fail(b.authorityKind != authorityKind || b.authorityName != authorityName, otherAuthority)
	out.Reason = gravest(faults...)
	return out
}

func (s subject) connects(c contribution) bool {
	evidence, hasEvidence := s.h.Evidence(c.evidence)
	edge, hasEdge := s.h.Edge(c.edge)
	return s.claim.Typed && hasEvidence && hasEdge && edge.Source == c.evidence && edge.Target == c.claim &&
		c.scope == s.claim.Scope && s.inScope(edge.Scope, evidence.Scope)
}

// provenance returns a cited bundle if it can be read, even when it does not count.
func (c closure) provenance(anchor Anchor) (bundle, Reason) {
	if !c.h.Anchored(anchor) {
		return bundle{}, notAnchored
	}
	b, fault := c.bundle(anchor)
	for _, digest := range []string{b.parent, b.artifact} {
		if digest != "" {
			fault = gravest(fault, c.artifactFault(digest))
		}
	}
	return b, fault
}

func lacksBytes(fault Reason) bool { return fault == missingBundle || fault == missingArtifact }

// gravest is the first fault that more bytes could not cure, or else the first.
// Only a binding that might yet verify may hold up its rivals.
func gravest(faults ...Reason) Reason {
	for _, fault := range faults {
		if fault != "" && !lacksBytes(fault) {
			return fault
		}
	}
	return cmp.Or(faults...)
}

const (
	closureLabel = "SAIPOST-STANDING-CLOSURE-1"
	absent       = "-"
)

// closure reads a history's content, trusts none of its keys, and remembers what it was told.
type closure struct {
	h         History
	artifacts map[string]string // from the digest asked for to the one found, or absent
	bundles   map[Anchor]string
}

func closureOf(h History) closure { return closure{h, map[string]string{}, map[Anchor]string{}} }

func answer(data []byte, found bool) string {
	if !found {
		return absent
	}
	return digestOf(data)
}

// bundle returns the bundle that an anchor names, or why there is none.
func (c closure) bundle(anchor Anchor) (bundle, Reason) {
	data, found := c.h.Bundle(anchor)
	c.bundles[anchor] = answer(data, found)
	if !found {
		return bundle{}, missingBundle
	}
	b, err := parseBundle(data)
	switch {
	case c.bundles[anchor] != anchor.Root:
		return bundle{}, wrongBundle
	case err != nil:
		return bundle{}, malformedBundle
	case b.anchor != anchor:
		return bundle{}, wrongBundle
	}
	return b, ""
}

func (c closure) artifactFault(digest string) Reason {
	if c.artifacts[digest] == "" {
		c.artifacts[digest] = answer(c.h.Artifact(digest))
	}
	switch c.artifacts[digest] {
	case digest:
		return ""
	case absent:
		return missingArtifact
	default:
		return wrongArtifact
	}
}

// digest commits to every question so far and its answer, whatever their order.
func (c closure) digest() envelope.Hash {
	var lines []string
	for asked, found := range c.artifacts {
		lines = append(lines, "artifact "+asked+" "+found+"\n")
	}
	for asked, found := range c.bundles {
		lines = append(lines, "bundle "+asked.canonical()+" "+found+"\n")
	}
	return envelope.HashOf([]byte(closureLabel + "\n" + strings.Join(setOf(lines...), "")))
}
