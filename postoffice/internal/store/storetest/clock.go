package storetest

import (
	"fmt"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func trustedClock(r *rig) {
	t, ctx := r.t, r.t.Context()
	testrig.Equal(t, "at first", sure(r.TrustedClock(ctx)), store.Reading{})
	for _, reading := range []store.Reading{{At: start.AddDate(70, 0, 0)}, {At: start, Mail: 3}} {
		testrig.Must(t, r.TrustClock(ctx, reading))
		r.reopen()
		testrig.Equal(t, "reading", sure(r.TrustedClock(ctx)), reading)
	}
}

func allowancesWithBadClock(r *rig) {
	t, ctx := r.t, r.t.Context()
	turn := start.Truncate(when.Day) // of an hour too
	before, jumped := turn.Add(-time.Second), turn.AddDate(70, 0, 0)
	var opened, sent []bool
	for _, now := range []time.Time{turn, before, turn, before, jumped, jumped, jumped, turn} {
		_, _, err := r.Deliver(ctx, Mail(t, "bob", ""), mail.Terms{Limits: mail.Limits{SendsPerHour: 2}}, now)
		opened, sent = append(opened, sure(r.SpendOpen(ctx, "bob", 2, now))), append(sent, err == nil)
	}
	const want = "[true true false false true true false true]"
	testrig.Equal(t, "opens", fmt.Sprint(opened), want)
	testrig.Equal(t, "sends", fmt.Sprint(sent), want)
}
