package office

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

type saimailKeys struct {
	Seats map[string]struct {
		Verifying envelope.VerifyingKey `json:"ed25519_public"`
		Sealing   envelope.SealingKey   `json:"x25519_public"`
	}
}

type saimailEvent struct {
	Op, Seat, Note    string
	At                time.Time
	Raw               []byte `json:"raw_b64"`
	Status            postoffice.Outcome
	ID                string    `json:"envelope_id"`
	ReceivedAt        time.Time `json:"received_at"`
	Reason, Code      refusal.Code
	Expired, Retained int64
}

// SAIMAIL's office serves one seat and opens a message once. Ours serves every
// seat and opens until expiry, so its WRONG_RECIPIENT_SEAT and ALREADY_READ succeed here.
func TestSAIMAILsHistoryGivesTheSameAnswers(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	for name, keys := range testrig.Decode[saimailKeys](t, testrig.Vector(t, "postoffice/keys.json")).Seats {
		r.enrol(name, keys.Verifying, keys.Sealing)
	}
	extra := map[string]int64{}
	for _, e := range testrig.Lines[saimailEvent](t, testrig.Vector(t, "postoffice/events.jsonl")) {
		r.clock = e.At
		switch caller := (Caller{seat: e.Seat}); {
		case e.Reason == "WRONG_RECIPIENT_SEAT":
			d := r.Deliver(ctx, e.Raw)
			testrig.Must(t, d.Err())
			if d.Status == postoffice.Accepted {
				extra[d.To]++
			}
		case e.Op == "deliver":
			d := r.Deliver(ctx, e.Raw)
			testrig.Equal(t, e.Note, postoffice.Delivery{Status: d.Status, ReceivedAt: d.ReceivedAt, Error: refusal.Error{Code: d.Code}},
				postoffice.Delivery{Status: e.Status, ReceivedAt: e.ReceivedAt, Error: refusal.Error{Code: e.Reason}})
		case e.Op == "open" && e.Code != "" && e.Code != "ALREADY_READ":
			_, err := r.Fetch(ctx, caller, op.Fetch{ID: op.ID(e.ID)})
			testrig.Refused(t, err, e.Code)
		case e.Op == "open":
			_, err := r.Fetch(ctx, caller, op.Fetch{ID: op.ID(e.ID)})
			testrig.Must(t, err)
			testrig.Must(t, errOf(r.MarkRead(ctx, caller, op.Message{ID: op.ID(e.ID)})))
		case e.Op == "sweep":
			// The history has silences of over a week. Its times are right, and a sweep would doubt them.
			reading, err := r.checkClock(ctx, r.now(), maxSilence, true)
			testrig.Must(t, err)
			testrig.Must(t, r.store.TrustClock(ctx, *reading))
			report := r.sweep(caller)
			testrig.Equal(t, "expired", report.Expired, e.Expired)
			testrig.Equal(t, "retained", report.Retained, e.Retained+extra[e.Seat])
		}
	}
	for _, want := range testrig.Lines[struct {
		ID         string `json:"envelope_id"`
		State      postoffice.State
		ReceivedAt time.Time `json:"received_at"`
	}](t, testrig.Vector(t, "postoffice/expected.jsonl")) {
		item, err := r.Trace(ctx, Operator(), op.Message{ID: op.ID(want.ID)})
		testrig.Must(t, err)
		testrig.Equal(t, "state", item.State, want.State)
		testrig.Equal(t, "received at", item.ReceivedAt, want.ReceivedAt)
	}
	report, err := r.Check(ctx, Operator(), false)
	testrig.Must(t, err)
	testrig.Equal(t, "ok", report.OK && !report.Rebuilt, true)
}
