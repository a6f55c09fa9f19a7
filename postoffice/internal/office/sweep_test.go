package office

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func TestMailIsDueToTheSecond(t *testing.T) {
	const day = when.Day
	for name, c := range map[string]struct {
		senderTTL      envelope.TTL
		seatTTL, lives time.Duration
		keep           *time.Time
	}{
		"the default":                {lives: 14 * day},
		"a sender shortens":          {senderTTL: "36H", lives: 36 * time.Hour},
		"a sender cannot lengthen":   {senderTTL: "99999D", lives: 14 * day},
		"the seat's own":             {seatTTL: 30 * day, lives: 30 * day},
		"a ceiling under the seat's": {senderTTL: "20D", seatTTL: 30 * day, lives: 20 * day},
		"keep overrides the sender":  {senderTTL: "1H", keep: new(start.Add(90 * day)), lives: 90 * day},
		"keep never shortens":        {keep: new(start.Add(day)), lives: 14 * day},
		"keep with no time":          {keep: new(time.Time), lives: 28 * day},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "alice", "bob")
			id := r.send("alice", "bob", envelope.Warning, "ci", c.senderTTL)
			if c.seatTTL != 0 {
				r.change(bob, postoffice.SettingsChange{TTLSeconds: new(int64(c.seatTTL / time.Second))})
			}
			if c.keep != nil {
				testrig.Must(t, errOf(r.Keep(t.Context(), bob, op.Keep{ID: op.ID(id), Until: *c.keep})))
			}
			due := start.Add(c.lives)
			testrig.Equal(t, "expires at", r.scan(bob, postoffice.Query{}).Items[0].ExpiresAt, due)
			preview, err := r.Sweep(t.Context(), bob, postoffice.Sweep{DryRun: true, At: due})
			testrig.Must(t, err)
			testrig.Equal(t, "previewed", preview.Expired, 1)
			for ; r.clock.Before(due); r.clock = r.clock.Add(7 * day) {
				r.sweep(alice)
			}
			r.clock = due.Add(-time.Second)
			testrig.Equal(t, "retained a second early", r.sweep(Operator()).Retained, 1)
			r.clock = due
			status, err := r.Status(t.Context(), bob)
			testrig.Must(t, err)
			testrig.Equal(t, "overdue", status.Seats[0].Overdue, 1)
			testrig.Equal(t, "expired by another seat", r.sweep(alice).Expired, 0)
			testrig.Equal(t, "expired unread", r.sweep(Operator()).ExpiredUnread, 1)
		})
	}
}

func TestExpiryTakesAQuarantinedCopyToo(t *testing.T) {
	r := newRig(t, "bob")
	container := seal(t, envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci", TTL: "0H"})
	testrig.Refused(t, r.Deliver(t.Context(), container).Err(), refusal.UnknownSenderKey)
	r.enrol("alice", signingKey("alice").Public(), sealingKey("alice"))
	testrig.Must(t, r.Deliver(t.Context(), container).Err())
	testrig.Equal(t, "copies", len(testrig.FilesHolding(t, r.dir, container)), 2)
	r.sweep(Operator())
	testrig.Equal(t, "copies", len(testrig.FilesHolding(t, r.dir, container[len(container)-50:])), 0)
}
