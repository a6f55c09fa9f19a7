package decision

import (
	"fmt"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestEachFaultOfAStratumLogHasItsOwnCode(t *testing.T) {
	event := func(id string, does Type, birth Status, more string) string {
		return fmt.Sprintf(`{"id":%q,"type":%q,"birth_status":%q%s}`+"\n", id, does, birth, more)
	}
	revisions := event("0", Decision, Asserted, "")
	for i := range stratumDepth + 1 {
		revisions += event(fmt.Sprint(i+1), Decision, Pending, fmt.Sprintf(`,"targets":["%d"]`, i))
	}
	deepest := fmt.Sprintf(`,"targets":["%d"]`, stratumDepth+1)
	revisions += event("check", Verification, Asserted, deepest+`,"evidence":[{"ref":"a log","checked_at":"today"}]`)
	sound := event("root", Decision, Ratified, `,"is_trust_root":true`) + event("open", Decision, Pending, "") + revisions
	_, err := ReadStratum([]byte(sound))
	testrig.Must(t, err)
	for want, last := range map[refusal.Code]string{
		refusal.MalformedEvent:    event("", Decision, Asserted, ""),
		refusal.DuplicateEvent:    event("root", Decision, Asserted, ""),
		refusal.UnknownEventType:  event("x", "musing", Asserted, ""),
		refusal.IllegalBirth:      event("x", Decision, Superseded, ""),
		refusal.NoTrustRoot:       event("x", Decision, Ratified, ""),
		refusal.MultiParent:       event("x", Decision, Asserted, `,"targets":["root","open"]`),
		refusal.TargetCount:       event("x", Verification, Asserted, ""),
		refusal.UnknownTarget:     event("x", Verification, Asserted, `,"targets":["later"]`),
		refusal.NoCheckedEvidence: event("x", Verification, Asserted, `,"targets":["open"]`),
		refusal.QuorumNotMet:      event("x", Revocation, Asserted, `,"targets":["root"]`),
		refusal.ChainTooDeep:      event("x", Supersession, Asserted, deepest),
	} {
		t.Run(string(want), func(t *testing.T) {
			_, err := ReadStratum([]byte(sound + last))
			testrig.Refused(t, err, want)
		})
	}
}
