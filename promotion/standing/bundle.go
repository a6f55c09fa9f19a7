package standing

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/rawjson"
)

// A bundle's schema is also the kind of its anchor.
const (
	acquisitionKind    = "magpie-artifact-acquisition-v0"
	derivationKind     = "magpie-artifact-derivation-v0"
	directBindingKind  = "magpie-origin-binding-acquisition-v0"
	derivedBindingKind = "magpie-origin-binding-derivation-v0"

	provenanceProfile = "magpie-artifact-provenance-json-v0"
	bindingProfile    = "magpie-origin-binding-json-v0"
	hashAlgorithm     = "sha256"

	maxBundleBytes = 1 << 20
)

// bundle is a well-formed, canonical bundle of any kind.
type bundle struct {
	anchor Anchor

	artifact string // what was acquired, derived or bound
	parent   string // of a derivation

	// The rest is a binding's.
	contribution                 contribution
	cites                        []Anchor // the acquisition, then any derivation
	group, policy                string
	authorityKind, authorityName string
}

// contribution is one artifact, offered for one claim along one edge.
type contribution struct{ claim, evidence, edge, scope, artifact string }

// AnchorOf returns the anchor that commits a history to an acquisition,
// derivation or binding bundle. It judges the form alone, not what is cited.
func AnchorOf(bundle []byte) (Anchor, error) {
	b, err := parseBundle(bundle)
	return b.anchor, err
}

func parseBundle(data []byte) (bundle, error) {
	if len(data) > maxBundleBytes {
		return bundle{}, refusal.BadBundle.New("the bundle has %d bytes, and the limit is %d", len(data), maxBundleBytes)
	}
	v := parseObject(string(data))
	switch {
	case !v.isObject:
		return bundle{}, refusal.BadBundle.New("the bundle is not one JSON object")
	case !v.isFilled():
		return bundle{}, refusal.BadBundle.New("the bundle repeats a member, or holds something other than non-empty strings and objects of them")
	case v.canonical() != string(data):
		return bundle{}, refusal.BadBundle.New("the bundle is not canonical: it has a space or newline outside its strings, or a needless escape")
	}
	var r bundleReader
	kind, profile := v.get("schema").text, provenanceProfile
	switch kind {
	case acquisitionKind:
		r.readAcquisition(v)
	case derivationKind:
		r.readDerivation(v)
	case directBindingKind, derivedBindingKind:
		profile = bindingProfile
		r.readBinding(v, kind == derivedBindingKind)
	default:
		return bundle{}, refusal.BadBundle.New("the bundle's schema is none of %s, %s, %s and %s", acquisitionKind, derivationKind, directBindingKind, derivedBindingKind)
	}
	r.anchor = Anchor{BundleKind: kind, Root: digestOf(data), Algorithm: hashAlgorithm, Profile: profile, Run: r.text(v, "run_id")}
	if r.fault != "" {
		return bundle{}, refusal.BadBundle.New("%s", r.fault)
	}
	return r.bundle, nil
}

// bundleReader fills a bundle and keeps the first fault, which never quotes the bundle.
type bundleReader struct {
	bundle
	fault string
}

func (r *bundleReader) require(holds bool, fault string) {
	if !holds && r.fault == "" {
		r.fault = fault
	}
}

func (r *bundleReader) layout(v value, what string, names ...string) {
	r.require(slices.Equal(v.names(), names), what+" must have exactly these members, in this order: "+strings.Join(names, ", "))
}

func (r *bundleReader) text(v value, name string) string {
	found := v.get(name)
	r.require(found.isString, name+" must be a string")
	return found.text
}

func (r *bundleReader) digest(artifact value) string {
	r.layout(artifact, "an artifact", "algorithm", "digest")
	digest := artifact.get("digest").text
	r.require(artifact.get("algorithm").text == hashAlgorithm && rawjson.IsDigest(digest), "an artifact needs the algorithm sha256 and a digest of 64 lowercase hex digits")
	return digest
}

func (r *bundleReader) readAcquisition(v value) {
	r.layout(v, "an acquisition", "schema", "acquisition_id", "acquisition_profile", "artifact", "observed_locator", "run_id")
	for _, name := range []string{"acquisition_id", "acquisition_profile", "observed_locator"} {
		r.text(v, name)
	}
	r.artifact = r.digest(v.get("artifact"))
}

// readDerivation knows members by their role, because no published bundle fixes
// their names. Each role is filled once, so a bundle has only one reading.
func (r *bundleReader) readDerivation(v value) {
	var parents, outputs []string
	transformed := false
	for _, m := range v.members {
		switch {
		case strings.Contains(m.name, "transform") && !strings.Contains(m.name, "transformed"):
			transformed = true
		case m.isString:
		case strings.Contains(m.name, "parent"), strings.Contains(m.name, "input"):
			parents = append(parents, r.digest(m.value))
		default:
			outputs = append(outputs, r.digest(m.value))
		}
	}
	r.require(v.members[0].name == "schema", "a derivation must start with its schema")
	r.require(len(parents) == 1 && len(outputs) == 1, "a derivation must name one parent_artifact and one output_artifact")
	r.require(transformed, "a derivation must name its transformation")
	if r.fault == "" {
		r.parent, r.artifact = parents[0], outputs[0]
		r.require(r.parent != r.artifact, "a derivation's output must differ from its parent")
	}
}

func (r *bundleReader) readBinding(v value, derived bool) {
	selectors := []string{"acquisition_selector"}
	if derived {
		selectors = append(selectors, "derivation_selector")
	}
	written := slices.Clone(selectors)
	if derived && slices.Index(v.names(), selectors[1]) == slices.Index(v.names(), selectors[0])-1 {
		slices.Reverse(written)
	}
	r.layout(v, "a binding", slices.Concat(
		[]string{"schema", "binding_id", "origin_admission_policy_id", "contribution"}, written, []string{"origin_group", "authority", "run_id"})...)
	r.text(v, "binding_id")
	r.policy, r.group = r.text(v, "origin_admission_policy_id"), r.text(v, "origin_group")

	c := v.get("contribution")
	r.layout(c, "a contribution", "target_claim_id", "source_evidence_id", "justification_edge_id", "scope_ref", "artifact")
	r.artifact = r.digest(c.get("artifact"))
	r.contribution = contribution{r.text(c, "target_claim_id"), r.text(c, "source_evidence_id"), r.text(c, "justification_edge_id"), r.text(c, "scope_ref"), r.artifact}

	for i, name := range selectors {
		selector, kind := v.get(name), []string{acquisitionKind, derivationKind}[i]
		r.layout(selector, name, anchorNames...)
		cited := anchorIn(selector)
		r.require(cited == Anchor{kind, cited.Root, hashAlgorithm, provenanceProfile, r.text(selector, "run_id")} && rawjson.IsDigest(cited.Root),
			name+" must be the anchor of a "+kind+" bundle")
		r.cites = append(r.cites, cited)
	}

	authority := v.get("authority")
	r.layout(authority, "an authority", "kind", "reference")
	r.authorityKind, r.authorityName = r.text(authority, "kind"), r.text(authority, "reference")
}

var anchorNames = object(Anchor{}.members()...).names()

func (a Anchor) members() []member {
	return []member{
		stringMember("bundle_kind", a.BundleKind), stringMember("witness_root", a.Root), stringMember("witness_algorithm", a.Algorithm),
		stringMember("canonicalization_profile", a.Profile), stringMember("run_id", a.Run),
	}
}

func (a Anchor) canonical() string { return object(a.members()...).canonical() }

func anchorIn(v value) Anchor {
	return Anchor{v.get("bundle_kind").text, v.get("witness_root").text, v.get("witness_algorithm").text, v.get("canonicalization_profile").text, v.get("run_id").text}
}
