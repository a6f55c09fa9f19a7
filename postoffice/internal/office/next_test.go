package office

import (
	"fmt"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func TestReadersAreGivenEachMessageOnceByTier(t *testing.T) {
	r := newRig(t, "alice", "bob", "carol")
	r.change(bob, postoffice.SettingsChange{Add: []postoffice.Interest{ignoreCarol}})
	for i := range 3 * candidates {
		kind := []envelope.Kind{envelope.Question, envelope.Warning}[i%2]
		r.send([]string{"alice", "carol", "alice"}[i%3], "bob", kind, []string{"ci", "ci", "ci", "ci", urgentCI}[i%5], "")
	}
	want := r.scan(bob, postoffice.Query{UrgentFirst: true}).Items
	all := func(next func(turn int, cursor string) op.Next) string {
		var given []postoffice.Item
		for cursor := ""; len(given) <= len(want); {
			page, err := r.HoldNext(t.Context(), bob, next(len(given), cursor))
			testrig.Must(t, err)
			if len(page.Items) == 0 {
				break
			}
			given, cursor = append(given, page.Items...), page.Cursor
		}
		return fmt.Sprint(idTexts(given))
	}
	skipping := func(_ int, cursor string) op.Next { return op.Next{Reader: "0000000000000000", Cursor: cursor} }
	testrig.Equal(t, "to one that can open none", all(skipping), fmt.Sprint(idTexts(want)))

	r.clock = start.Add(op.HoldSpan)
	another := func(turn int, _ string) op.Next { return op.Next{Reader: fmt.Sprintf("%016d", turn)} }
	testrig.Equal(t, "to many that each hold one", all(another), fmt.Sprint(idTexts(want)))
}
