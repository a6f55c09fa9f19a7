package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

func decide(d *promotion.Draft, text, revises string, refs ...envelope.Hash) envelope.Hash {
	event := decision.Event{Type: decision.Decision, Birth: decision.Asserted, Target: revises, Refs: refs}
	return d.Record(promotion.Record{Class: promotion.Decision, Event: &event}, &promotion.Prose{Text: text}, "")
}

func remember(d *promotion.Draft, text string, merged ...envelope.Hash) {
	d.Record(promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Semantic, Sources: merged, Merge: merged != nil}}, &promotion.Prose{Text: text}, "")
}

func revise(d *promotion.Draft, name string, base int64, text string) {
	d.Record(promotion.Record{Class: promotion.Document, Name: name, Base: base}, &promotion.Prose{Text: text}, "")
}

func relate(d *promotion.Draft, source string, relation standing.Relation, target string) envelope.Hash {
	return d.Link(promotion.Link{Relation: relation, Source: source, Target: target, Scope: promotion.DefaultScope}, "")
}

// team makes random acts of every view, most of which the gate refuses.
type team struct {
	*rig
	*rand.Rand
	known map[string][]Item // by type
	next  int64
}

func pick[T any](m team, from ...T) (one T) {
	if len(from) > 0 {
		one = from[len(from)-1-m.IntN(min(len(from), 6))]
	}
	return one
}

func (m team) some(kind string) Item { return pick(m, m.known[kind]...) }

func (item Item) target(otherwise envelope.Hash) envelope.Hash {
	return cmp.Or(item.Verdict, &promotion.Judgment{Target: otherwise}).Target
}

func (m team) act(d *promotion.Draft) {
	text := fmt.Sprint(pick(m, "queue", "disk", "очередь"), " ", pick(m, "stalls", "fills"), " ", m.IntN(3))
	log, name := exhibit(fmt.Sprint("log ", m.IntN(4))), pick(m, "AGENTS.md", "skills/ci.md")
	decided, memory := m.some("decision").ID, m.some("memory")
	current, _ := m.Document("main", name, 0)
	switch m.IntN(16) {
	case 0:
		decide(d, text, "", log.Digest())
	case 1:
		relate(d, decide(d, text, decided.String()).String(), standing.Supersedes, decided.String())
	case 2:
		link := relate(d, d.Evidence(log, promotion.Filing{}, "").Name, pick(m, standing.Supports, standing.Contradicts), decided.String())
		d.Verdict(promotion.Judgment{Act: promotion.Check, Target: link, Digest: log.Digest()}, "")
	case 3:
		relate(d, "", standing.Invalidates, d.Evidence(log, promotion.Filing{}, "").Name)
	case 4, 5:
		d.Verdict(promotion.Judgment{Act: pick(m, promotion.Ratify, promotion.Revoke, promotion.Revoke, promotion.Dispute, promotion.Reject, promotion.Withdraw), Target: m.some(pick(m, "decision", "decision", "link", "revoke")).ID}, "why")
	case 6:
		revise(d, name, current.Revision-int64(m.IntN(4)/3), text)
	case 7:
		d.Seat, d.Key = "", keyOf("")
		pattern := pick(m, "*", "skills/")
		d.Record(promotion.Record{Class: promotion.Rule, Name: pattern, Base: must[document.Index](m.t)(m.Documents("main")).Governing(pattern).Revision, Rule: &document.Rule{Protected: m.IntN(2) == 0}}, nil, "")
	case 8:
		if change := m.some("document"); change.Record != nil {
			d.Verdict(pick(m, promotion.Judgment{Act: promotion.Ratify, Target: change.ID, Digest: change.Record.Content}, promotion.Judgment{Act: promotion.Reject, Target: change.ID}), "")
		}
	case 9:
		remember(d, text)
	case 10:
		d.Record(promotion.Record{Class: promotion.Memory, Name: memory.ID.String(), Base: 1, Memory: &promotion.Remembered{Class: recall.Semantic}}, &promotion.Prose{Text: text, Vector: []float32{1, m.Float32()}}, "")
	case 11:
		other := m.some("memory").ID
		relate(d, memory.ID.String(), standing.Contradicts, other.String())
		remember(d, text, memory.ID, other)
	case 12:
		if m.IntN(2) == 0 {
			d.Seat, d.Key = memory.Seat, keyOf(memory.Seat)
		}
		d.Verdict(promotion.Judgment{Act: pick(m, promotion.Hold, promotion.Release, promotion.Ratify, promotion.Ratify, promotion.Withdraw, promotion.Erase), Target: memory.ID}, "")
	case 13:
		d.Verdict(promotion.Judgment{Act: pick(m, promotion.Hold, promotion.Release), Target: m.some("hold").target(memory.ID)}, "")
	case 14:
		d.Seat = pick(m, "lead", "owner")
		d.Key = keyOf(d.Seat)
		d.Verdict(pick(m, promotion.Judgment{Act: promotion.Ratify, Target: decided}, promotion.Judgment{Act: promotion.Revoke, Target: m.some("ratify").target(decided)}), "")
	default:
		d.Note(promotion.Note{Recalled: []envelope.Hash{memory.ID}}, "")
	}
}

func encoded[T any](t testing.TB) func(T, error) string {
	return func(value T, err error) string {
		testrig.Must(t, err)
		return string(must[[]byte](t)(json.Marshal(value)))
	}
}

// seen is all that the views say.
func (r *rig) seen() (all string) {
	all = encoded[decision.Handoff](r.t)(r.Handoff("main", nil)) + encoded[document.Index](r.t)(r.Documents("main"))
	all += encoded[Listing[document.Change]](r.t)(r.Changes("main", "", 0, 1000)) + encoded[Listing[document.Change]](r.t)(r.OpenChanges("main", 0, 1000))
	for _, q := range []recall.Query{{Limit: 1000}, {Text: "очереди stalls", Hop: true, Limit: 1000}, {Vector: []float32{1, 1}}} {
		all += encoded[recall.Result](r.t)(r.Recall("main", "bob", q, now))
	}
	return all
}

func TestViewsEqualAReplayAndThePastNeverChanges(t *testing.T) {
	types, statuses := map[string]bool{}, map[decision.Status]bool{}
	const allSeeds = 3
	seeds := uint64(allSeeds)
	if strings.HasPrefix(t.Name(), onPostgres) {
		seeds = testrig.Scale(1, seeds)
	}
	for seed := range seeds {
		r := newRig(t)
		r.state(r.roster.Enrol(roster.Seat{Name: "owner", Role: roster.Approver, PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{keyOf("owner").Public()}}}, keyOf(""), now))
		m, past, revisions := team{rig: r, Rand: rand.New(rand.NewPCG(seed, 5)), known: map[string][]Item{}}, map[int64]string{}, map[int64]string{}
		for step := range 240 {
			if _, err := r.try(pick(m, "alice", "bob", "lead", "owner"), m.act); err != nil && refusal.From(err).Code.Status() >= 500 {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			page := must[Listing[Item]](t)(r.Log("main", m.next, 0))
			for _, item := range page.Items {
				m.known[item.Type], types[item.Type] = append(m.known[item.Type], item), true
			}
			m.next = page.Next
			if h := must[decision.Handoff](t)(r.Handoff("main", nil)); past[h.Epoch] == "" {
				for i := range h.Details {
					h.Details[i].Ties = standing.Ties{} // which a named epoch leaves out
				}
				past[h.Epoch] = encoded[decision.Handoff](t)(h, nil)
				for _, d := range h.Details {
					statuses[d.Status] = true
				}
			}
			if doc, err := r.Document("main", "AGENTS.md", 0); err == nil && revisions[doc.Revision] == "" {
				revisions[doc.Revision] = encoded[document.Document](t)(doc, nil)
			}
			switch {
			case step%80 == 79:
				incremental := r.seen()
				r.rebuild()
				testrig.Equal(t, fmt.Sprint("seed ", seed, ", step ", step), r.seen(), incremental)
			case step%50 == 49:
				testrig.Must(t, r.Close())
				r.reopen()
			case step%3 == 0:
				must[recall.Result](t)(r.Recall("main", "bob", recall.Query{Limit: 1}, now)) // so that search follows in small steps
			}
		}
		for epoch, then := range past {
			testrig.Equal(t, fmt.Sprint("seed ", seed, ", epoch ", epoch), encoded[decision.Handoff](t)(r.Handoff("main", &epoch)), then)
		}
		for revision, then := range revisions {
			testrig.Equal(t, fmt.Sprint("seed ", seed, ", revision ", revision), encoded[document.Document](t)(r.Document("main", "AGENTS.md", revision)), then)
		}
		testrig.Equal(t, "an auditor's verdict", must[Report](t)(Verify(Fetch("", r.Export), officeKey, Expected{})).Status, Intact)
	}
	if seeds < allSeeds {
		return
	}
	testrig.Equal(t, "types reached", strings.Join(slices.Sorted(maps.Keys(types)), " "), "check decision dispute document erase evidence hold link memory note ratify reject release revoke rule withdraw")
	testrig.Equal(t, "statuses reached", len(statuses), 7)
}

func TestADamagedSearchFileIsMadeAgain(t *testing.T) {
	r := newRig(t)
	r.write("bob", func(d *promotion.Draft) {
		for i := range 100 {
			remember(d, fmt.Sprint("the queue stalls ", i))
		}
	})
	want := r.seen()
	testrig.Must(t, r.Close())
	sound := testrig.Read(t, r.search.Path)
	for _, corrupt := range [][]byte{nil, sound[:len(sound)/8], bytes.ReplaceAll(sound, []byte("amain"), []byte("amaim"))} {
		testrig.Write(t, r.search.Path, corrupt)
		r.reopen()
		testrig.Equal(t, "views", r.seen(), want)
		testrig.Must(t, r.Close())
	}
}

// A recall with room for every item judges them all, so its best are what a short one must give.
func TestPassingOverCandidatesChangesNoHit(t *testing.T) {
	const items, limit = 200, 5
	r := newRig(t)
	m := team{rig: r, Rand: rand.New(rand.NewPCG(7, 5))}
	var written []envelope.Hash
	passedOver, fromFarBack := 0, 0
	ask := func(q recall.Query, limit int) recall.Result {
		q.Limit = limit
		return must[recall.Result](t)(r.Recall("main", "bob", q, now.Add(r.passed)))
	}
	for step := range items {
		r.passed += time.Duration(m.IntN(12)-2) * (time.Hour + time.Millisecond) // at times the clock is set back
		prose := promotion.Prose{Text: fmt.Sprint(pick(m, "queue stalls", "stalls: queues", "queue fills"), " ", step), Vector: []float32{1, float32(m.IntN(2))}}
		record := promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Semantic}}
		written = append(written, r.write("bob", func(d *promotion.Draft) { d.Record(record, &prose, "") }).Entry)
		old := written[m.IntN(len(written)/2+1)]
		_, _ = r.try(pick(m, "bob", "alice", "lead"), func(d *promotion.Draft) { // the gate refuses some
			switch m.IntN(12) {
			case 0:
				relate(d, pick(m, "", written[step].String()), standing.Supports, old.String())
			case 1:
				d.Note(promotion.Note{Recalled: []envelope.Hash{old}}, "")
			case 2:
				record.Name, record.Base = old.String(), 1
				d.Record(record, &prose, "")
			case 3:
				relate(d, old.String(), standing.Contradicts, written[step].String())
			case 4:
				d.Verdict(promotion.Judgment{Act: promotion.Hold, Target: written[step]}, "")
			}
		})
		if step < items/2 || step%10 != 0 {
			continue
		}
		for _, q := range []recall.Query{{Text: "queue"}, {Text: "queue stalls"}, {Text: "fills stalls disk"}, {Vector: []float32{1, 0.1}}} {
			short, whole := ask(q, limit), ask(q, items)
			testrig.Equal(t, fmt.Sprint("step ", step, ": ", q.Text), encoded[[]recall.Item](t)(short.Items, nil), encoded[[]recall.Item](t)(whole.Items[:limit], nil))
			passedOver += whole.Considered - short.Considered
			if slices.ContainsFunc(short.Items, func(item recall.Item) bool { return slices.Index(written, item.First) < step/2 }) {
				fromFarBack++
			}
		}
	}
	if passedOver < 5*items || fromFarBack < 10 {
		t.Errorf("only %d candidates were passed over, and %d results had an old item", passedOver, fromFarBack)
	}
}

func TestDecayAndOverridesFollowTheClock(t *testing.T) {
	r := newRig(t)
	r.write("bob", func(d *promotion.Draft) { remember(d, "the queue stalls") })
	override := r.write("lead", func(d *promotion.Draft) { d.Note(promotion.Note{Override: true}, "an inquiry") }).Entry
	for after, want := range map[time.Duration]int{time.Hour: 0, time.Hour + time.Second: 1} {
		testrig.Equal(t, "decayed", must[recall.Result](t)(r.Recall("main", "bob", recall.Query{MaxAgeSeconds: 3600}, now.Add(after))).Denied[recall.Decayed], want)
	}
	must[recall.Result](t)(r.Recall("main", "lead", recall.Query{Override: override}, now))
	for seat, at := range map[string]time.Time{"bob": now, "lead": now.Add(2 * time.Minute)} {
		_, err := r.Recall("main", seat, recall.Query{Override: override}, at)
		testrig.Refused(t, err, refusal.NotAllowed)
	}
}

func TestNoViewLetsACredentialIn(t *testing.T) {
	r, token := newRig(t), "one\nghp_"+strings.Repeat("aB3", 12)
	for _, write := range []func(*promotion.Draft){
		func(d *promotion.Draft) { remember(d, token) },
		func(d *promotion.Draft) { decide(d, token, "") },
		func(d *promotion.Draft) { revise(d, "AGENTS.md", 0, token) },
		func(d *promotion.Draft) {
			d.Record(promotion.Record{Class: promotion.Document, Name: "AGENTS.md"}, &promotion.Prose{Text: "fine", Patch: &document.Patch{Op: document.ReplaceText, Find: token}}, "")
		},
	} {
		_, err := r.try("bob", write)
		testrig.Refused(t, err, refusal.SecretFound)
	}
}
