package office

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"pgregory.net/rapid"
)

// counting counts the rows that scans take from the store.
type counting struct {
	store.Store
	rows int
}

func (c *counting) Inbox(ctx context.Context, span store.Span) (store.Rows, error) {
	rows, err := c.Store.Inbox(ctx, span)
	c.rows += len(rows.Rows)
	return rows, err
}

func mixedInbox(t *testing.T) *rig {
	r := newRig(t, "alice", "bob", "carol")
	for i := range 90 {
		r.clock = start.Add(time.Duration(i) * time.Hour)
		id := r.send([]string{"alice", "carol"}[i%2], []string{"bob", "bob", "carol"}[i%3], envelope.Kinds()[i%4], fmt.Sprint("t", i%5), envelope.TTL(fmt.Sprint(i%7, "D")))
		if i%3 == 0 {
			testrig.Must(t, errOf(r.MarkRead(t.Context(), bob, op.Message{ID: op.ID(id)})))
		}
	}
	r.sweep(Operator())
	return r
}

func TestPagesTogetherAreExactlyTheMatchingMail(t *testing.T) {
	r := mixedInbox(t)
	all := r.scan(Operator(), postoffice.Query{State: postoffice.AnyState}).Items
	testrig.Equal(t, "items", len(all), 90)
	hour := rapid.Map(rapid.IntRange(-20, 90), func(h int) time.Time {
		if h < 0 {
			return time.Time{}
		}
		return start.Add(time.Duration(h) * time.Hour)
	})
	rapid.Check(t, func(t *rapid.T) {
		q := postoffice.Query{
			To:    rapid.SampledFrom([]string{"", "bob"}).Draw(t, "to"),
			From:  rapid.SampledFrom([]string{"", "alice"}).Draw(t, "from"),
			Kind:  rapid.SampledFrom([]envelope.Kind{"", envelope.Warning}).Draw(t, "kind"),
			Topic: rapid.SampledFrom([]string{"", "t1"}).Draw(t, "topic"),
			State: rapid.SampledFrom([]postoffice.State{postoffice.Unread, postoffice.Read, postoffice.Expired, postoffice.AnyState}).Draw(t, "state"),
			Since: hour.Draw(t, "since"), Until: hour.Draw(t, "until"),
			Limit: rapid.IntRange(1, 20).Draw(t, "limit"), Budget: rapid.IntRange(1, 100).Draw(t, "budget"),
			Backward: rapid.Bool().Draw(t, "backward"),
		}
		want := slices.DeleteFunc(slices.Clone(all), func(m postoffice.Item) bool {
			return q.To != "" && m.To != q.To || q.From != "" && m.From != q.From || q.Kind != "" && m.Kind != q.Kind || q.Topic != "" && m.Topic != q.Topic ||
				q.State != postoffice.AnyState && m.State != q.State || m.ReceivedAt.Before(q.Since) || !q.Until.IsZero() && !m.ReceivedAt.Before(q.Until)
		})
		if q.Backward {
			slices.Reverse(want)
		}
		var got []postoffice.Item
		for more := true; more; {
			page := r.scan(Operator(), q)
			if len(page.Items) > min(q.Limit, q.Budget) || page.Cursor == "" {
				t.Fatalf("a page of %d with cursor %q", len(page.Items), page.Cursor)
			}
			got, q.Cursor, more = append(got, page.Items...), page.Cursor, page.More
		}
		if !slices.Equal(got, want) || len(r.scan(Operator(), q).Items) > 0 {
			t.Fatalf("got %d items, want %d and then none", len(got), len(want))
		}
	})
}

func TestAPageReadsNoHistoryThatItDoesNotNeed(t *testing.T) {
	r := mixedInbox(t)
	counter := &counting{Store: r.store}
	r.store = counter
	for name, c := range map[string]struct {
		q    postoffice.Query
		rows int
	}{
		"unread":           {postoffice.Query{Limit: 3}, 4},
		"the last hours":   {postoffice.Query{State: postoffice.AnyState, Since: start.Add(87 * time.Hour)}, 2},
		"a spent budget":   {postoffice.Query{State: postoffice.AnyState, Topic: "none", Budget: 10}, 11},
		"the newest":       {postoffice.Query{State: postoffice.AnyState, Backward: true, Limit: 3}, 5},
		"after the cursor": {postoffice.Query{Cursor: r.scan(bob, postoffice.Query{}).Cursor}, 0},
	} {
		counter.rows = 0
		r.scan(bob, c.q)
		testrig.Equal(t, "rows read for "+name, counter.rows, c.rows)
	}
}

func TestACursorIsGoodOnlyWhereItWasMade(t *testing.T) {
	r, restored := newRig(t, "alice", "bob"), newRig(t, "alice", "bob")
	empty := r.scan(bob, postoffice.Query{}).Cursor
	r.send("alice", "bob", envelope.Warning, "ci", "")
	page := r.scan(bob, postoffice.Query{Cursor: empty, Limit: 1})
	testrig.Equal(t, "one item, and no more", len(page.Items) == 1 && !page.More, true)
	refused := func(r *rig, c Caller, cursor string) {
		t.Helper()
		testrig.Refused(t, errOf(r.Scan(t.Context(), c, postoffice.Query{Cursor: cursor})), refusal.BadCursor)
	}
	refused(r, alice, empty)
	refused(r, Operator(), page.Cursor)
	refused(restored, bob, page.Cursor)
	restored.send("alice", "bob", envelope.Warning, "ci", "")
	refused(restored, bob, page.Cursor)
	for _, junk := range []string{"0", "1", "zz", page.Cursor + "00", "ffffffffffffffffff01"} {
		refused(r, bob, junk)
	}
}

func TestVerdicts(t *testing.T) {
	r := newRig(t, "alice", "bob", "carol")
	rule := func(verdict postoffice.Verdict, field postoffice.Field, value string) postoffice.Interest {
		return postoffice.Interest{Match: postoffice.Match{Field: field, Value: value}, Verdict: verdict}
	}
	r.change(bob, postoffice.SettingsChange{Add: []postoffice.Interest{
		rule("open_r3", "topic", "fire"), rule("OPEN-R3", "kind", "warning"), rule("open_r2", "sender", "CAROL"),
		rule("open_r3", "topic", "chat"), rule("ignore", "topic", "chat"),
	}})
	for _, c := range []struct {
		from         string
		kind         envelope.Kind
		topic        string
		raise        postoffice.Verdict
		want, wantBy string
	}{
		{"alice", envelope.Question, "other", "IGNORE", "DEFER", "HEADER-DEFAULT"},
		{"alice", envelope.Question, "chat", "IGNORE", "IGNORE", "HEADER-IGNORE-TOPIC"},
		{"alice", envelope.Question, "chat", "defer", "DEFER", "MODEL-RAISED"},
		{"carol", envelope.Question, "chat", "OPEN_R2", "OPEN_R2", "HEADER-OPEN-R2-SENDER"},
		{"carol", envelope.Warning, "chat", "IGNORE", "OPEN_R3", "HEADER-OPEN-R3-KIND"},
		{"carol", envelope.Warning, "fire", "DEFER", "OPEN_R3", "HEADER-OPEN-R3-TOPIC"},
		{"carol", envelope.Question, "Fire", "OPEN_R3", "OPEN_R3", "MODEL-RAISED"},
	} {
		id := r.send(c.from, "bob", c.kind, c.topic, "")
		items := r.scan(bob, postoffice.Query{Raise: map[string]postoffice.Verdict{id[:20]: c.raise}}).Items
		last := items[len(items)-1]
		testrig.Equal(t, fmt.Sprint(c), string(last.Verdict)+" "+last.Rule, c.want+" "+c.wantBy)
		traced, err := r.Trace(t.Context(), Caller{seat: c.from}, op.Message{ID: op.ID(id)})
		testrig.Must(t, err)
		testrig.Equal(t, "what the sender sees", traced.Rule, "HEADER-DEFAULT")
	}
	unused := postoffice.Query{Raise: map[string]postoffice.Verdict{"00000000": "URGENT"}}
	testrig.Refused(t, errOf(r.Scan(t.Context(), bob, unused)), refusal.UnknownVerdict)
}
