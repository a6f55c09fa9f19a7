package web

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/standing"
)

func lacks(t *testing.T, pages string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if at := strings.Index(pages, text); at >= 0 {
			t.Errorf("a page shows %q in %q", text, pages[max(0, at-80):min(len(pages), at+80)])
		}
	}
}

func TestAnEmptyOfficeSaysWhatToDo(t *testing.T) {
	r := newRig(t)
	r.room.Flags = []string{"--home", "an office"}
	for page, advice := range map[string]string{
		"": "saipost send", "seats": "saipost init planner builder --home 'an office'", "tombstones": "saipost sweep", "quarantine": "nothing to do",
		"ledger": "saipost remember", "decisions": "saipost decision add", "documents": "saipost doc add", "log": "saipost ledger verify",
	} {
		r.page(200, page, advice)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	r := newRig(t, "planner")
	r.page(200, "?from=planer", "planner", `value="planer"`)
	r.page(200, "?since=03/01/2026", "BAD_TIME")
	r.page(200, "?cursor=ff", "BAD_CURSOR")
	r.page(404, "mail?id=0123456789ab", "UNKNOWN_ENVELOPE")
	r.page(404, "nowhere", "UNKNOWN_PAGE")
	r.page(400, "decisions?epoch=-1", "whole number")
	r.page(404, "decisions?epoch=7", "UNKNOWN_EPOCH")
}

func TestWhatSeatsWroteIsInertAndWhatTheySealedIsAbsent(t *testing.T) {
	const markup = `<em onclick="x">"'&` + "\u202e\x1b"
	r := newRig(t, "planner", "builder")
	r.options.Office, _ = r.startDaemon()
	r = r.readingAs("")
	ctx, planner := t.Context(), r.as("planner")
	l := planner.Ledger("")
	id := r.send(planner, "builder", "ci")
	sure(r.as("builder").Send(ctx, client.Letter{ReplyTo: id, TTL: "0H", Payload: []byte("sealed-words")}))
	sure(r.room.Client.Sweep(ctx, postoffice.Sweep{}))
	sure(planner.Deliver(ctx, []byte("quarantined-bytes "+markup)))
	log := promotion.ExhibitOf([]byte("a log"))
	claim := sure(sailang.Build(sailang.Fields{Kind: sailang.Hypothesis, Claim: markup[:19], Falsify: markup[:19]}.WithDefaults("planner", time.Now())))
	sure(l.Claim(ctx, claim, client.Assertion{Reason: markup}))
	sure(l.Evidence(ctx, log, promotion.Filing{}, client.Bearing{Relation: standing.Supports, Claim: claim.ID().Hex()}, markup))
	sure(r.as("builder").Ledger("").Check(ctx, claim.ID().Hex(), &log, markup))
	sure(l.Decide(ctx, client.Resolution{Text: markup, Shadow: &decision.Shadow{Trace: markup, Alternatives: []string{markup}}}))
	sure(l.Remember(ctx, client.Memory{Text: markup}))
	sure(l.Mark(ctx, sure(l.Remember(ctx, client.Memory{Text: "held-words"})).ID, promotion.Hold, "", ""))
	for _, text := range []string{markup, "stale " + markup} {
		_, _ = l.Documents().Write(ctx, client.Edit{Name: "a.md", Reason: markup, Patch: document.Patch{Op: document.Full, Content: text}}) // the second is a conflict
	}
	pages := r.crawl() + r.page(200, "ledger?q="+url.QueryEscape(markup)) + r.page(200, "?topic="+url.QueryEscape(markup))
	lacks(t, pages, "<em", `onclick="`, "\u202e", "\x1b", "sealed-words", "quarantined-bytes", "held-words", "ZgotmplZ", " style=")
	for _, shown := range []string{`&lt;em`, `\u{202e}\x1b`, "expired unread", "checked by builder", "Supported under v6", "under v0", `class="claim supported"`, "--as planner --base 1 --file merged.md", "What changed meanwhile"} {
		testrig.Equal(t, shown, strings.Contains(pages, shown), true)
	}
	testrig.Equal(t, "unread after every page", sure(planner.Trace(ctx, id)).State, postoffice.Unread)
}

func TestPagesGoFromNewestToOldestWhileMailArrives(t *testing.T) {
	r := newRig(t, "planner", "builder")
	r.startDaemon()
	planner := r.as("planner")
	var sent, listed []string
	for range 2*pageSize + 1 {
		sent = append(sent, r.send(planner, "builder", "ci"))
	}
	pages := 0
	for next := []string{"?topic=ci"}; len(next) > 0; pages++ {
		body := r.page(200, next[0])
		listed, next = append(listed, all(`<tr id="m(\w+)"`, body)...), all(`rel="next" href="([^"]*)"`, body)
		r.send(planner, "builder", "ci")
	}
	slices.Reverse(sent)
	testrig.Equal(t, "mail", fmt.Sprint(listed, pages), fmt.Sprint(sent, 3))
	cursor := all(`data-cursor="(\w+)"`, r.page(200, "", "the newest 104 messages", "planner to builder: 104"))[0]
	r.send(planner, "builder", "ci")
	r.page(200, "arrival?cursor="+cursor)
}

func TestTheLogIsVerifiedOnceAndDamageIsShown(t *testing.T) {
	r := newRig(t, "planner")
	remember := func(text string) { sure(r.as("planner").Ledger("").Remember(t.Context(), client.Memory{Text: text})) }
	verified := func(status int, want ...string) {
		r.page(status, "log")
		r.room.verifier.running.Wait()
		r.page(status, "log", want...)
	}
	remember("one")
	verified(200, "INTACT")
	r.room.verifier.of[""].due = time.Now().Add(time.Hour)
	remember("two")
	verified(200, "INTACT", "Not yet verified: 1 newer entry")

	path := filepath.Join(r.options.Home, "ledger", "log.jsonl")
	log := testrig.Read(t, path)
	log[len(log)/3] ^= 1
	testrig.Must(t, os.WriteFile(path, log, 0o600))
	r.room.verifier.of[""].due = time.Time{}
	verified(200, "BROKEN")
}

func TestOnlyACheckThatStandsLooksChecked(t *testing.T) {
	checked := decision.State{Status: decision.Validated}
	for want, details := range map[string][]decision.Detail{
		"checked":    {{State: checked}},
		"declared":   {{State: decision.State{Status: decision.Ratified}}},
		"doubted":    {{State: decision.State{Status: decision.Validated, UnderReview: true}}},
		"overturned": {{State: decision.State{Status: decision.Superseded}}},
		"open":       {{State: checked, Claimed: true}, {State: checked, Moves: []decision.Move{{Said: decision.Said{KeyRevoked: true}}}}},
	} {
		for _, d := range details {
			testrig.Equal(t, "seal", sealOf(d), want)
		}
	}
}

func TestARevokedKeyIsShownWhereverItSigned(t *testing.T) {
	r := newRig(t, "planner", "builder")
	ctx, planner, builder, log := t.Context(), r.as("planner").Ledger(""), r.as("builder").Ledger(""), promotion.ExhibitOf([]byte("a log"))
	decided := sure(planner.Decide(ctx, client.Resolution{Text: "Use one queue", Evidence: []promotion.Exhibit{log}}))
	sure(builder.Move(ctx, decided.ID, client.Motion{Type: decision.Verification, Examined: &log}))
	claim := sure(sailang.Build(sailang.Fields{Kind: sailang.Hypothesis, Claim: "It stalls", Falsify: "It runs"}.WithDefaults("builder", time.Now())))
	sure(builder.Claim(ctx, claim, client.Assertion{}))
	sure(builder.Documents().Write(ctx, client.Edit{Name: "a.md", Patch: document.Patch{Op: document.Full, Content: "text"}}))
	lacks(t, r.page(200, "ledger", "badge checked")+r.crawl(), "revoked", "REVOKED")

	sure(r.room.Client.Revoke(ctx, "builder"))
	lacks(t, r.page(200, "ledger", "REVOKED KEY"), "badge checked")
	r.page(200, "entry?id="+claim.ID().Hex(), "perhaps forged", "the claim by builder", "denies it as key revoked")
	r.page(200, "document?name=a.md", "builder (under a revoked key)")
	r.page(200, "log", "revoked key")
}

func TestLinksAndAdviceKeepTheSpace(t *testing.T) {
	r := newRig(t, "planner")
	sure(r.room.Client.Place(t.Context(), "planner", roster.Placing{Admit: "research"}))
	claim := sure(sailang.Build(sailang.Fields{Kind: sailang.Hypothesis, Claim: "It stalls", Falsify: "It runs"}.WithDefaults("planner", time.Now())))
	sure(r.as("planner").Ledger("research").Claim(t.Context(), claim, client.Assertion{}))
	r.page(200, "entry?space=research&id="+claim.ID().Hex(), "FILE --space research</code>")
	r.page(200, "decisions", `href="decisions?space=research"`)
}

func TestThePicturesCountEveryMessageAndStayInTheirFrames(t *testing.T) {
	now := time.Now()
	var sightings []sighting
	for i := range 500 {
		sightings = append(sightings, sighting{route: route{fmt.Sprint("s", i%20), fmt.Sprint("s", i%9)}, at: now.Add(time.Duration(2-i) * time.Hour)})
	}
	f, flowed, counted := flowOf(sightings), 0, 0
	for _, b := range f.Bands {
		flowed += b.Count
	}
	for _, b := range volumeOf(sightings, now).Bars {
		counted += b.Count
		testrig.Equal(t, "a bar fits", b.Height <= barsHeight, true)
	}
	last := f.Senders[len(f.Senders)-1]
	testrig.Equal(t, "pictured", fmt.Sprintln(flowed, counted, last.Label, last.Y+last.Height < flowHeight), "500 500 14 more true\n")
}
