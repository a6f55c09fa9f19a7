package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// remembered enters texts in order, and returns the entry of each.
func (r *rig) remembered(seat string, texts ...string) map[string]envelope.Hash {
	d := draft(seat, "main")
	for _, text := range texts {
		remember(d, text)
	}
	entries := map[string]envelope.Hash{}
	for i, written := range must[[]Written](r.t)(r.submit(d.Submission())) {
		entries[texts[i]] = written.Entry
	}
	return entries
}

func (r *rig) judge(seat string, act promotion.Act, target envelope.Hash) {
	r.write(seat, func(d *promotion.Draft) { d.Verdict(promotion.Judgment{Act: act, Target: target}, "") })
}

func (r *rig) hits(q recall.Query) []recall.Item {
	return must[recall.Result](r.t)(r.Recall("main", "bob", q, now.Add(r.passed))).Items
}

func textsOf(items []recall.Item) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.Text)
	}
	return strings.Join(texts, " | ")
}

func (r *rig) finds(query string, want ...string) {
	r.t.Helper()
	testrig.Equal(r.t, query, textsOf(r.hits(recall.Query{Text: query})), strings.Join(want, " | "))
}

func TestAnIdentifierFindsItsSpellingsAndItselfFirst(t *testing.T) {
	r := newRig(t)
	long := "max_retry_count" + strings.Repeat(" is set in the file", 200)
	r.remembered("bob", long, "max-retry-count is 5", "the count of retries has a max", "count the users", "a retry")
	r.remembered("bob", "getUser is gone", "getUserById throws", "node 18.17", "node v18.17.1", "node 18.16.0", "go1.26.0")
	r.finds("max_retry_count", long, "max-retry-count is 5", "the count of retries has a max")
	r.finds("getUser", "getUser is gone", "getUserById throws")
	r.finds("18.17", "node 18.17", "node v18.17.1")
	r.finds("18.17.1", "node v18.17.1")
	r.finds("go1.26", "go1.26.0")
	r.finds("retry_policy")
	r.finds("throws/panics", "getUserById throws")
}

func TestRelevanceOutweighsAgeReinforcementAndConflict(t *testing.T) {
	r := newRig(t)
	const best, older, newer, poor = "stalls of the disk queue", "the queue of a disk", "a disk has a queue", "a queue"
	entries := r.remembered("bob", best, older)
	r.passed = 60 * 24 * time.Hour
	r.remembered("bob", newer)
	entries[poor] = r.remembered("bob", poor)[poor]
	rival := r.remembered("bob", "nothing is slow")["nothing is slow"]
	for _, seat := range []string{"alice", "carol", "dave", "lead"} {
		r.write(seat, func(d *promotion.Draft) {
			link := promotion.Link{Relation: standing.Supports, Target: entries[poor].String(), Weight: 5}
			link.Scope = promotion.DefaultScope
			d.Link(link, "")
			relate(d, rival.String(), standing.Contradicts, entries[best].String())
		})
	}
	r.finds("queue disk stalls", best, newer, older, poor)
}

// chatter is thirty short texts, each of which takes up a word of the one before.
func chatter(from int) (texts []string) {
	for i := from; i < from+30; i++ {
		texts = append(texts, fmt.Sprintf("from topic%d on to topic%d", i, i+1))
	}
	return texts
}

const (
	question  = "which database suits billing"
	answer    = "alice says Postgres"
	elsewhere = "alice says hello"
)

func conversation() []string {
	return slices.Concat(chatter(0), []string{question, answer}, chatter(30), []string{elsewhere})
}

func TestInARunANeighbourRaisesAMatchButMakesNone(t *testing.T) {
	r := newRig(t)
	for _, text := range conversation() {
		r.passed += 24 * time.Hour
		r.remembered("bob", text)
	}
	r.finds("alice on the billing database", question, answer, elsewhere)
	r.finds("billing database", question)
	r.finds("Postgres", answer)
}

func TestEmbeddingsBetweenTextsDoNotEndARun(t *testing.T) {
	r := newRig(t)
	meaning := recall.Meaning{Model: recall.Model{Name: "toy", Dimensions: 1, Fingerprint: "0000000000000000"}}
	meaning.Vector = []float32{1}
	for _, text := range conversation() {
		entry := r.remembered("bob", text)[text]
		r.write("bob", func(d *promotion.Draft) { d.Embed(entry, meaning) })
	}
	r.finds("alice on the billing database", question, answer, elsewhere)
}

func TestUnrelatedNotesLendNothing(t *testing.T) {
	notes := slices.Concat(chatter(0), chatter(30))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(notes), func(i, j int) { notes[i], notes[j] = notes[j], notes[i] })
	r := newRig(t)
	r.remembered("bob", slices.Concat(notes[:30], []string{question, answer}, notes[30:], []string{elsewhere})...)
	r.finds("alice on the billing database", question, elsewhere, answer)
}

func TestADeniedNeighbourLendsNothing(t *testing.T) {
	for _, act := range []promotion.Act{promotion.Hold, promotion.Expire, promotion.Reject, promotion.Erase} {
		r := newRig(t)
		entries := r.remembered("bob", conversation()...)
		r.finds("alice on the billing database", question, answer, elsewhere)
		r.judge("bob", act, entries[question])
		r.finds("alice on the billing database", elsewhere, answer)
		r.finds("billing database")
	}
}

func TestCopiesAreOneHitOnEveryPage(t *testing.T) {
	r := newRig(t)
	const text = "The cache is in Redis"
	disputed := r.remembered("alice", "the  cache is in\nREDIS")["the  cache is in\nREDIS"]
	held := r.remembered("dave", text)[text]
	var others []string
	for i := range 2 * 50 { // so that the first copy is past those that are always judged
		others = append(others, fmt.Sprint("cache ", i))
	}
	rival := r.remembered("bob", others...)[others[0]]
	r.passed = 30 * 24 * time.Hour
	r.remembered("carol", text)
	r.remembered("bob", text)
	r.write("carol", func(d *promotion.Draft) { relate(d, rival.String(), standing.Contradicts, disputed.String()) })
	r.judge("dave", promotion.Hold, held)

	hit := r.hits(recall.Query{Text: "cache", Limit: 1})[0]
	testrig.Equal(t, "the hit's author", hit.Author, "bob")
	testrig.Equal(t, "copies", len(hit.Copies), 2)
	testrig.Equal(t, "their authors", hit.Copies[0].Author+" "+hit.Copies[1].Author, "carol alice")
	testrig.Equal(t, "a copy's opponent", fmt.Sprint(hit.Copies[1].ContradictedBy), fmt.Sprint([]envelope.Hash{rival}))

	whole := r.hits(recall.Query{Text: "cache", Limit: 200})
	var paged []recall.Item
	for offset := 0; offset < len(whole); offset += 30 {
		paged = append(paged, r.hits(recall.Query{Text: "cache", Limit: 30, Offset: offset})...)
	}
	testrig.Equal(t, "hits", len(whole), len(others)+1)
	testrig.Equal(t, "pages", encoded[[]recall.Item](t)(paged, nil), encoded[[]recall.Item](t)(whole, nil))
	testrig.Equal(t, "by one author", r.hits(recall.Query{Text: "redis", Author: "alice"})[0].First, disputed)
	testrig.Equal(t, "the list of the newest", len(r.hits(recall.Query{Limit: 200})), len(others)+3)
}

func TestDecidingAndRulingOutAreNotCopies(t *testing.T) {
	r := newRig(t)
	r.write("bob", func(d *promotion.Draft) {
		decide(d, "Redis", "")
		event := decision.Event{Type: decision.Foreclosure, Birth: decision.Asserted}
		d.Record(promotion.Record{Class: promotion.Decision, Event: &event}, &promotion.Prose{Text: "Redis"}, "")
	})
	r.finds("redis", "Redis", "Redis")
}

func TestSimilarMemoriesAreThoseThatAreServed(t *testing.T) {
	r := newRig(t)
	const near, held = "The deploy key is rotated every 30 days", "The deploy key rotates every 60 days"
	const text = "Deploy keys rotate every 90 days"
	entries := r.remembered("alice", near, held, "The deploy failed", "Logs rotate")
	r.judge("alice", promotion.Hold, entries[held])
	id := r.remembered("bob", text)[text].String()
	testrig.Equal(t, "similar", textsOf(r.hits(recall.Query{ID: id, Similar: true})[0].Similar), near)
	testrig.Equal(t, "unasked", len(r.hits(recall.Query{ID: id})[0].Similar), 0)
	denied := r.hits(recall.Query{ID: entries[held].String(), Similar: true})[0]
	testrig.Equal(t, "to what is denied", len(denied.Similar), 0)
}
