package office

import (
	"fmt"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
)

// unsteady is a clock that mostly goes back.
var unsteady = []time.Duration{0, -time.Second, time.Hour, -year, -time.Hour, 2 * year, -year}

func idsOf(page postoffice.Page) (ids []envelope.Hash) {
	for _, item := range page.Items {
		ids = append(ids, item.ID)
	}
	return ids
}

func TestAClockThatStepsBackReordersNoMail(t *testing.T) {
	r, ctx := newRig(t, "alice", "bob"), t.Context()
	var sent, followed, recent []envelope.Hash
	header, cursor := envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci"}, ""
	for _, step := range unsteady {
		r.pass(step)
		d := r.Deliver(ctx, seal(t, header))
		testrig.Must(t, d.Err())
		if sent, header.Ref = append(sent, d.ID), envelope.Ref(d.ID.String()); !r.clock.Before(start) {
			recent = append(recent, d.ID)
		}
		page := r.scan(bob, postoffice.Query{Cursor: cursor})
		followed, cursor = append(followed, idsOf(page)...), page.Cursor
	}
	thread, err := r.Thread(ctx, bob, op.Thread{ID: op.ID(sent[3].Hex())})
	testrig.Must(t, err)
	testrig.Equal(t, "by cursor", fmt.Sprint(followed), fmt.Sprint(sent))
	testrig.Equal(t, "inbox", fmt.Sprint(idsOf(r.scan(bob, postoffice.Query{}))), fmt.Sprint(sent))
	testrig.Equal(t, "thread", fmt.Sprint(idsOf(thread)), fmt.Sprint(sent))
	testrig.Equal(t, "since", fmt.Sprint(idsOf(r.scan(bob, postoffice.Query{Since: start}))), fmt.Sprint(recent))
}

func TestAClockThatStepsBackReordersNoEntry(t *testing.T) {
	r, ctx := newRig(t, "bob"), t.Context()
	var written, logged, revised []envelope.Hash
	for base, step := range unsteady {
		r.pass(step)
		draft := promotion.Draft{Office: officeKey.Public().ID(), Space: "main", Seat: "bob", Key: signingKey("bob")}
		prose := promotion.Prose{Text: fmt.Sprint(base), Patch: &document.Patch{Op: document.Full}}
		written = append(written, draft.Record(promotion.Record{Class: promotion.Document, Name: "plan.md", Base: int64(base)}, &prose, ""))
		submission, err := draft.Submission()
		testrig.Must(t, err)
		testrig.Must(t, errOf(r.Commit(ctx, bob, submission)))
	}
	space, err := r.Space(ctx, bob, "main")
	testrig.Must(t, err)
	log, err := space.Ledger.Log(space.Name, 0, 0)
	testrig.Must(t, err)
	for i, item := range log.Items {
		revision, err := space.Ledger.Document(space.Name, "plan.md", int64(i+1))
		testrig.Must(t, err)
		logged, revised = append(logged, item.ID), append(revised, revision.Entry)
	}
	testrig.Equal(t, "log", fmt.Sprint(logged), fmt.Sprint(written))
	testrig.Equal(t, "revisions", fmt.Sprint(revised), fmt.Sprint(written))
}

func TestAClockThatStepsBackReordersNoDecision(t *testing.T) {
	r, ctx := newRig(t, "bob"), t.Context()
	var decided []string
	for _, step := range unsteady {
		r.pass(step)
		draft := promotion.Draft{Office: officeKey.Public().ID(), Space: "main", Seat: "bob", Key: signingKey("bob")}
		record := promotion.Record{Class: promotion.Decision, Event: &decision.Event{Type: decision.Decision, Birth: decision.Asserted}}
		decided = append(decided, draft.Record(record, &promotion.Prose{Text: fmt.Sprint("use plan ", len(decided))}, "").String())
		submission, err := draft.Submission()
		testrig.Must(t, err)
		testrig.Must(t, errOf(r.Commit(ctx, bob, submission)))
	}
	space, err := r.Space(ctx, bob, "main")
	testrig.Must(t, err)
	for epoch := range int64(len(decided)) {
		handoff, err := r.Handoff(ctx, space, &epoch)
		testrig.Must(t, err)
		var listed []string
		for _, detail := range handoff.Details {
			listed = append(listed, detail.ID)
		}
		testrig.Equal(t, fmt.Sprint("at epoch ", epoch), fmt.Sprint(listed), fmt.Sprint(decided[:epoch+1]))
	}
}

func TestATokenOfAJumpedClockEndsWhenThatIsPutRight(t *testing.T) {
	r, ctx, key := newRig(t, "bob"), t.Context(), signingKey("bob")
	r.pass(year)
	challenge, err := r.Challenge(ctx, "bob")
	testrig.Must(t, err)
	token, err := r.login(ctx, challenge, key.Public(), Answer(challenge, key))
	testrig.Must(t, err)
	r.pass(-5 * time.Minute) // as another daemon's clock may be
	testrig.Must(t, errOf(r.Authenticate(ctx, token)))
	r.pass(-time.Second)
	testrig.Refused(t, errOf(r.Authenticate(ctx, token)), refusal.LoginRequired)
	r.clock = start
	testrig.Refused(t, errOf(r.Authenticate(ctx, token)), refusal.LoginRequired)
}
