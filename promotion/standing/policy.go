package standing

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// Policy names one fixed set of rules.
type Policy string

const (
	v0 Policy = "v0"
	v1 Policy = "v1"
	v2 Policy = "v2"
	v3 Policy = "v3"
	v4 Policy = "v4"
	v5 Policy = "v5"
)

// Policies lists every policy, oldest first.
func Policies() []Policy { return []Policy{v0, v1, v2, v3, v4, v5} }

// ParsePolicy reads a policy's name in any letter case, or Magpie's long name
// for one of v0 to v4. There is no default.
func ParsePolicy(typed string) (Policy, error) {
	if typed == "" {
		return "", refusal.PolicyRequired.New("standing depends on a policy, and there is no default")
	}
	name, long := strings.CutPrefix(strings.ToLower(typed), "magpie-claims-standing-")
	if policy := Policy(name); slices.Contains(Policies(), policy) && (!long || policy != v5) {
		return policy, nil
	}
	return "", refusal.UnknownPolicy.New("no policy is named %s", refusal.Quote(typed))
}
