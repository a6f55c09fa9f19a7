package web

import (
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/standing"
)

func (r rig) suppose(seat, text string) string {
	fields := sailang.Fields{Kind: sailang.Hypothesis, Claim: text, Falsify: "It runs"}
	record := sure(sailang.Build(fields.WithDefaults(seat, time.Now())))
	sure(r.as(seat).Ledger("").Claim(r.Context(), record, client.Assertion{}))
	return record.ID().Hex()
}

func (r rig) rewrite(seat, text string, base int64, resolves string) (document.Document, error) {
	edit := client.Edit{Name: "a.md", Base: base, Resolves: resolves, Patch: document.Patch{Op: document.Full, Content: text}}
	return r.as(seat).Ledger("").Documents().Write(r.Context(), edit)
}

// collide writes against no revision, and returns the conflict that this gives.
func (r rig) collide(text string) string {
	const seat = "builder"
	_, err := r.rewrite(seat, text, 0, "")
	testrig.Refused(r, err, refusal.StaleWrite)
	open := sure(r.as(seat).Ledger("").Documents().Open(r.Context(), 0, pageSize)).Items
	return open[len(open)-1].Entry.Hex()
}

func TestAPagePastTheEndDoesNotCallItsListEmpty(t *testing.T) {
	r := newRig(t, "planner", "builder")
	ctx, planner := t.Context(), r.as("planner")
	mail := r.send(planner, "builder", "ci")
	sure(r.as("builder").Send(ctx, client.Letter{ReplyTo: mail, TTL: "0H", Payload: []byte("soon gone")}))
	sure(r.room.Client.Sweep(ctx, postoffice.Sweep{}))
	sure(planner.Deliver(ctx, []byte("no envelope")))
	claim := r.suppose("planner", "It stalls")
	sure(planner.Ledger("").Decide(ctx, client.Resolution{Text: "Use one queue"}))
	sure(r.rewrite("planner", "one", 0, ""))
	r.collide("two")
	oldest := sure(r.room.Client.Scan(ctx, postoffice.Query{State: postoffice.AnyState, Backward: true, Limit: 2})).Cursor
	threadEnd := sure(r.room.Client.Thread(ctx, mail, "", pageSize)).Cursor

	for _, address := range []string{
		"quarantine?skip=50", "seats?skip=50", "documents?skip=50", "documents?from=999", "document?name=a.md&from=999",
		"decisions?skip=50", "ledger?q=stalls&skip=50", "ledger?before=1", "log?before=1", "entry?skip=50&id=" + claim,
		"?cursor=" + oldest, "tombstones?cursor=" + oldest, "thread?id=" + mail + "&cursor=" + threadEnd,
	} {
		page := r.page(200, address, "past the end")
		lacks(t, page, "is empty", " yet</h2>", "There are no", "<h2>Nothing", "No mail", "No entries", "None of this")
		back := all(`rel="prev" href="([^"]*)"`, page)[0]
		lacks(t, r.page(200, back), "past the end")
	}
}

func TestEachFateOfAChangeIsToldAsItWas(t *testing.T) {
	r := newRig(t, "planner", "builder")
	const neverApplied = "closed without being applied"
	sure(r.rewrite("planner", "one", 0, ""))
	applied, dropped := r.collide("two"), r.collide("three")
	r.page(200, "change?id="+applied, "Nothing was merged", "What it proposed")

	successor := sure(r.rewrite("builder", "one and two", 1, applied))
	lacks(t, r.page(200, "change?id="+applied, "change "+successor.Entry.Short()+"</a>, which made", "revision 2"), neverApplied)
	sure(r.as("builder").Ledger("").Documents().Reject(t.Context(), dropped, ""))
	r.page(200, "change?id="+dropped, neverApplied)

	waits := r.collide("four")
	sure(r.room.Client.Ledger("").Documents().Rule(t.Context(), "a.md", func(rule *document.Rule) { rule.Protected = true }))
	pending := sure(r.rewrite("builder", "one, two and four", 2, waits)).Entry.Hex()
	lacks(t, r.page(200, "change?id="+waits, "which waits for an approver"), "which made", neverApplied)
	r.page(200, "change?id="+pending, "doc approve")
	sure(r.room.Client.Revoke(t.Context(), "builder"))
	lacks(t, r.page(200, "change?id="+pending, "cannot be approved"), "doc approve")
}

func TestALinkThatDoesNotCountSaysSoOnEveryPage(t *testing.T) {
	r := newRig(t, "planner", "builder")
	ctx, planner, builder := t.Context(), r.as("planner").Ledger(""), r.as("builder").Ledger("")
	const badge = ">not counted</span>"
	flagged := func(address string) int { return strings.Count(r.page(200, address), badge) }
	old, rival, own := r.suppose("planner", "It stalls"), r.suppose("builder", "It crawls"), r.suppose("planner", "It hangs")

	sure(planner.Link(ctx, own, standing.Supersedes, old, ""))
	lacks(t, r.page(200, "entry?id="+own, "the claim supersedes this")+r.page(200, "log"), "not counted")
	link := sure(builder.Link(ctx, rival, standing.Supersedes, old, ""))
	lacks(t, r.page(200, "entry?id="+rival, "its supersedes link, not counted", badge), "the claim supersedes this")
	r.page(200, "entry?id="+old, "supersedes, not counted", badge)
	r.page(200, "entry?id="+link.Entry.Hex(), badge)
	testrig.Equal(t, "in the log", flagged("log"), 1)

	memory := sure(planner.Remember(ctx, client.Memory{Text: "The limit is 10"}))
	other := sure(builder.Remember(ctx, client.Memory{Text: "The limit is 50"}))
	sure(builder.Link(ctx, other.ID, standing.Supersedes, memory.ID, ""))
	testrig.Equal(t, "a stranger's supersession of a memory", flagged("entry?id="+memory.ID), 1)

	log := promotion.ExhibitOf([]byte("a log"))
	sure(planner.Evidence(ctx, log, promotion.Filing{}, client.Bearing{Relation: standing.Supports, Claim: own}, ""))
	sure(planner.Check(ctx, own, &log, ""))
	testrig.Equal(t, "unchecked support and its author's check", flagged("entry?id="+own), 2)
	sure(builder.Check(ctx, own, &log, ""))
	testrig.Equal(t, "the author's check alone", flagged("entry?id="+own), 1)
	r.page(200, "entry?id="+sure(builder.Link(ctx, "", standing.Invalidates, log.Digest().Hex(), "")).Entry.Hex(), badge)
}

func TestADisputeShowsBesideAStandingAndUnfilesADecision(t *testing.T) {
	r := newRig(t, "planner", "builder", "tester")
	ctx, planner, builder := t.Context(), r.as("planner").Ledger(""), r.as("builder").Ledger("")
	log, doubt := promotion.ExhibitOf([]byte("a log")), promotion.ExhibitOf([]byte("a doubt"))
	claim := r.suppose("planner", "It stalls")
	decided := sure(planner.Decide(ctx, client.Resolution{Text: "Use one queue", Evidence: []promotion.Exhibit{log}})).ID
	sure(builder.Move(ctx, decided, client.Motion{Type: decision.Verification, Examined: &log}))
	lacks(t, r.page(200, "decisions", "badge checked")+r.crawl(), "DISPUTED")

	for _, id := range []string{claim, decided} {
		against := client.Bearing{Relation: standing.Contradicts, Claim: id}
		sure(r.as("tester").Ledger("").Evidence(ctx, doubt, promotion.Filing{}, against, ""))
	}
	for _, address := range []string{"ledger?q=stalls", "ledger?q=queue", "entry?id=" + claim, "entry?id=" + decided, "decisions"} {
		r.page(200, address, `class="badge doubted">DISPUTED by tester`)
	}
	lacks(t, r.crawl(), "badge checked", "CHECKED", ">Checked<")
}
