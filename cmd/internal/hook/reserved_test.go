package hook

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

func TestAnAgentThatNeverRepeatsACallIsNotStoppedForGood(t *testing.T) {
	m, start := memory{filepath.Join(t.TempDir(), "memory")}, time.Now()
	denied := func(input toolInput, holder string, after time.Duration) bool {
		now := start.Add(after)
		held := heldFile{Conflict: postoffice.Conflict{Held: postoffice.Reservation{Seat: holder, Until: now.Add(time.Hour)}}}
		known := m.readWarnings(now)
		untold := known.note(event{toolCall: toolCall{Input: input}}, []heldFile{held}, now)
		testrig.Must(t, m.writeWarnings(known))
		return len(untold) > 0
	}
	testrig.Equal(t, "the first edit", denied("1", "alice", 0), true)
	testrig.Equal(t, "one of the same batch", denied("2", "alice", time.Second), true)
	testrig.Equal(t, "one after the model has read", denied("3", "alice", 2*surelyRead), false)
	testrig.Equal(t, "under a new holder", denied("3", "carol", 3*surelyRead), true)
	testrig.Equal(t, "once it was extended", denied("3", "alice", 2*time.Hour), true)
}
