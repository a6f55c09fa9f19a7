package office

import (
	"fmt"
	"slices"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"pgregory.net/rapid"
)

const urgentCI = "saipost.urgent.ci"

var ignoreCarol = postoffice.Interest{
	Match: postoffice.Match{Field: postoffice.BySender, Value: "carol"}, Verdict: postoffice.Ignore,
}

func idTexts(items []postoffice.Item) (ids []string) {
	for _, item := range items {
		ids = append(ids, item.ID.String())
	}
	return ids
}

// follow reads pages until one has no more after it.
func (r *rig) follow(c Caller, q postoffice.Query) (items []postoffice.Item, cursor string) {
	for page := (postoffice.Page{More: true}); page.More; q.Cursor = page.Cursor {
		page = r.scan(c, q)
		items = append(items, page.Items...)
	}
	return items, q.Cursor
}

func TestUrgentPagesTogetherAreTheMatchingMailByTier(t *testing.T) {
	r := newRig(t, "alice", "bob", "carol")
	for i := range 70 {
		kind := []envelope.Kind{envelope.Question, envelope.Question, envelope.Warning}[i%3]
		topic := []string{"ci", "other", "ci", urgentCI, "saipost.urgent..ci"}[i%5]
		r.send([]string{"alice", "carol"}[i%2], "bob", kind, topic, "")
	}
	r.change(bob, postoffice.SettingsChange{Add: []postoffice.Interest{ignoreCarol}})
	rapid.Check(t, func(t *rapid.T) {
		q := postoffice.Query{
			From:  rapid.SampledFrom([]string{"", "alice", "carol"}).Draw(t, "from"),
			Topic: rapid.SampledFrom([]string{"", "ci", urgentCI}).Draw(t, "topic"),
		}
		want := r.scan(bob, q)
		postoffice.SortByTier(want.Items)

		q.UrgentFirst = true
		q.Limit, q.Budget = rapid.IntRange(1, 80).Draw(t, "limit"), rapid.IntRange(1, 100).Draw(t, "budget")
		got, cursor := r.follow(bob, q)
		if !slices.Equal(idTexts(got), idTexts(want.Items)) || cursor != want.Cursor {
			t.Fatalf("got %v up to %s, want %v up to %s", idTexts(got), cursor, idTexts(want.Items), want.Cursor)
		}
	})
}

func TestACursorSkipsAndRepeatsNothingWhileMailArrives(t *testing.T) {
	r := newRig(t, "alice", "bob", "carol")
	r.config.Policy = func() (Policy, error) { return Policy{TTL: minTTL}, nil }
	r.change(bob, postoffice.SettingsChange{Add: []postoffice.Interest{ignoreCarol}})
	cursor := ""
	rapid.Check(t, func(t *rapid.T) {
		defer func() { _, cursor = r.follow(bob, postoffice.Query{Cursor: cursor}) }()
		owed := map[string]bool{} // true if it is to lead
		list := func(q postoffice.Query) {
			q.Cursor = cursor
			page := r.scan(bob, q)
			for _, item := range page.Items {
				if _, isOwed := owed[item.ID.String()]; !isOwed {
					t.Fatalf("%s is listed again", item.ID.Short())
				}
				delete(owed, item.ID.String())
			}
			for id, leads := range owed {
				if leads && q.UrgentFirst && page.Items[len(page.Items)-1].Tier() != postoffice.UrgentTier {
					t.Fatalf("%s is left behind other mail", id)
				}
			}
			cursor = page.Cursor
		}
		for range rapid.IntRange(1, 16).Draw(t, "steps") {
			if rapid.IntRange(0, 2).Draw(t, "step") == 0 {
				list(postoffice.Query{Limit: rapid.IntRange(1, 2).Draw(t, "limit"), UrgentFirst: rapid.Bool().Draw(t, "waits")})
				continue
			}
			from := rapid.SampledFrom([]string{"alice", "carol"}).Draw(t, "from")
			kind := rapid.SampledFrom([]envelope.Kind{envelope.Question, envelope.Warning}).Draw(t, "kind")
			topic := rapid.SampledFrom([]string{"ci", urgentCI}).Draw(t, "topic")
			owed[r.send(from, "bob", kind, topic, "")] = from == "alice" && topic == urgentCI
		}
		list(postoffice.Query{})
		if len(owed) > 0 {
			t.Fatalf("never listed: %v", owed)
		}
	})
}

func TestAChangeOfRulesBetweenPagesSkipsNothing(t *testing.T) {
	r := newRig(t, "alice", "bob", "carol")
	plain := r.send("alice", "bob", envelope.Question, "ci", "")
	carols := r.send("carol", "bob", envelope.Question, urgentCI, "")
	alices := r.send("alice", "bob", envelope.Question, urgentCI, "")
	rest := func(after postoffice.Page) string {
		items, _ := r.follow(bob, postoffice.Query{Cursor: after.Cursor, Limit: 1})
		return fmt.Sprint(idTexts(items))
	}
	one := postoffice.Query{UrgentFirst: true, Limit: 1}

	first := r.scan(bob, one)
	testrig.Equal(t, "first", first.Items[0].ID.String(), carols)
	r.change(bob, postoffice.SettingsChange{Add: []postoffice.Interest{ignoreCarol}})
	testrig.Equal(t, "after a new rule", rest(first), fmt.Sprint([]string{plain, alices}))

	first = r.scan(bob, one)
	testrig.Equal(t, "first under the rule", first.Items[0].ID.String(), alices)
	r.change(bob, postoffice.SettingsChange{ClearInterests: true})
	testrig.Equal(t, "after the rule has gone", rest(first), fmt.Sprint([]string{plain, carols, alices}))
}

func TestACursorThatIsAheadIsCheckedToo(t *testing.T) {
	r := newRig(t, "alice", "bob")
	r.send("alice", "bob", envelope.Question, "ci", "")
	r.send("alice", "bob", envelope.Question, urgentCI, "")
	good := r.scan(bob, postoffice.Query{UrgentFirst: true, Limit: 1}).Cursor
	head, tail, _ := cutTail(good)
	testrig.Equal(t, "the tail starts with the urgent row", tail[:2], "02")
	for _, bad := range []string{head + "01" + tail[2:], head + "7f" + tail[2:], good + "00", good[:len(good)-2]} {
		testrig.Refused(t, errOf(r.Scan(t.Context(), bob, postoffice.Query{Cursor: bad})), refusal.BadCursor)
	}
}
