package pg

import (
	"fmt"
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func TestGroupsThatRunTogetherShareNoSeatAndKeepEachSeatsOrder(t *testing.T) {
	l := lanes{busy: map[string]bool{}, held: map[string]bool{}}
	arrive := func(pairs ...string) {
		for _, pair := range pairs {
			d := &delivery{Carried: new(store.Carried)}
			d.From, d.To = pair[:1], pair[1:]
			l.waiting = append(l.waiting, d)
		}
	}
	listed := func(g group) string {
		return fmt.Sprint(slices.Compact(column(g.mail, func(d *delivery) string { return d.From + d.To })))
	}
	arrive("ab")
	first := l.next(noon)
	testrig.Equal(t, "a lone delivery", listed(first), "[ab]")
	arrive("bc", "cd", "ef")
	testrig.Equal(t, "too few for a lane", listed(l.next(noon)), "[]")
	arrive(slices.Repeat([]string{"gh"}, worthALane)...)
	second := l.next(noon)
	testrig.Equal(t, "enough, but not what follows mail for a busy seat", listed(second), "[ef gh]")
	arrive("ij")
	testrig.Equal(t, "with no lane free", listed(l.next(noon.Add(slowGroup))), "[]")
	l.finish(group{parties: second.parties})
	third := l.next(noon.Add(slowGroup))
	testrig.Equal(t, "beside a slow group", listed(third), "[ij]")
	l.finish(group{parties: first.parties})
	l.finish(group{parties: third.parties, held: []string{"j"}, mail: third.mail})
	fourth := l.next(noon)
	testrig.Equal(t, "what was left comes first", listed(fourth)+fmt.Sprint(fourth.held), "[ij bc cd][j]")
	l.finish(group{parties: fourth.parties, held: []string{"j"}, mail: third.mail})
	testrig.Equal(t, "but starts no group before its time", listed(l.next(noon)), "[]")
	l.retry = true
	testrig.Equal(t, "and then does", listed(l.next(noon)), "[ij]")
}
