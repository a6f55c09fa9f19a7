package standing

import (
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func busyWorld() *world {
	w := proved("bob", "cat", "kin")
	w.link("x", Invalidates, "v1", "dan")
	w.offer(DeterministicVerification, "disproof", Contradicts, "dan", "west")
	w.link(w.assert("d", ExactMachineCheckable, "it links too", "sam").ID, Supersedes, "c", "sam")
	w.ratify("bob")
	return w
}

func revokeAndRatify(w *world) {
	w.edges["e1"].Checks[0].KeyRevoked = true
	w.appoint("sam").ratify("sam")
}

// Receipts sign these bytes. If this fails, change the code back: a new rule needs a new policy.
func TestAReleasedPolicyNeverChanges(t *testing.T) {
	worlds := []*world{witnessedDigest(), anchoredEvent(), witnessedDigest(), twoBound(), falseDigest(), busyWorld(), busyWorld().then(revokeAndRatify)}
	for i, policy := range Policies() {
		want := string(testrig.Read(t, "testdata/"+string(policy)+".json"))
		testrig.Equal(t, string(policy), encode(t, Resolve(worlds[i], policy, "c"))+"\n", want)
	}
}

func TestAnExplanationTellsEveryEdgeAndTheNextStep(t *testing.T) {
	for _, c := range []struct {
		world  *world
		policy Policy
		want   []string
	}{
		{observed("ann"), v5, []string{"Claim c is Conjectured under v5.", "by ann does not count, because that seat is the same party", "`saipost ledger check c FILE`"}},
		{busyWorld(), v5, []string{"Supported under v5, with 1 open contradiction. It has been superseded", "Contradiction e3 closes", "bob does not count"}},
		{reported("west", "more", "cat"), v5, []string{"Its origin group is west.", "Ask the operator"}},
		{oneBound(), v4, []string{"puts edge e1 in origin group east. It is admitted.", "no admitted binding", "`saipost ledger anchor FILE`"}},
		{anchoredEvent(), v4, []string{"the anchor that both name is in the history"}},
	} {
		x := Explain(Resolve(c.world, c.policy, "c"))
		prose := strings.Join(slices.Concat([]string{x.Summary}, x.Edges, x.Next), "\n")
		t.Log(prose)
		for _, want := range c.want {
			testrig.Equal(t, want, strings.Contains(prose, want), true)
		}
	}
}

func TestIdsAreShortAndInertInProse(t *testing.T) {
	w := emptyWorld()
	for id, want := range map[string][2]string{
		"sha256:" + abc: {"Claim ba7816bf8f01 is", "--supports ba7816bf8f01`"},
		"$(x)\x1b[2J":   {`Claim "$(x)\x1b[2J" is`, "--supports CLAIM`"},
	} {
		x := Explain(Resolve(w, v5, w.assert(id, Occurrence, "so", "ann").ID))
		if !strings.HasPrefix(x.Summary, want[0]) || !strings.Contains(x.Next[0], want[1]) {
			t.Errorf("got %q", x)
		}
	}
}

func TestTheSpecsExamplesWork(t *testing.T) {
	var examples []string
	for line := range strings.Lines(string(testrig.Read(t, testrig.Repository("spec/standing.md")))) {
		if example, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "    "); ok {
			examples = append(examples, example)
		}
	}
	w := emptyWorld()
	want := []string{
		eventClaim, eventRef, digestClaim, witness, inlineClaim + "78", attestation,
		acquisition("abc"), derivation("abc", "ab"), binding(1, "abc", "east", w.acquire("abc")),
	}
	testrig.Equal(t, "examples", strings.Join(examples, "\n"), strings.Join(want, "\n"))
}
