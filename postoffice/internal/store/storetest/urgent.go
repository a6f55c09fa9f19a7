package storetest

import (
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func question(r *rig, from, to, topic string) envelope.Verified {
	return seal(r.t, envelope.Header{From: from, To: to, Kind: envelope.Question, Topic: topic, Created: start})
}

func urgent(r *rig, from, to string) envelope.Verified {
	return question(r, from, to, sure(envelope.UrgentTopic("ci")))
}

func tiers(r *rig) {
	t, ctx := r.t, r.t.Context()
	tier := func(inbox string, tier postoffice.Tier, after int64) string {
		return r.ordinals(store.Span{Inbox: inbox, State: postoffice.Unread, Tier: tier, After: after, Limit: 9})
	}
	r.deliver(urgent(r, "alice", "carol"), start)
	r.deliver(question(r, "alice", "bob", "ci"), start)
	first := r.deliver(urgent(r, "alice", "bob"), start)
	r.deliver(MailFrom(t, "alice", "bob"), start)
	r.deliver(urgent(r, "alice", "bob"), start)
	r.reopen()
	testrig.Equal(t, "urgent", tier("bob", postoffice.UrgentTier, 0), "[2 4]")
	testrig.Equal(t, "later", tier("bob", postoffice.UrgentTier, 2), "[4]")
	testrig.Equal(t, "warnings", tier("bob", postoffice.WarningTier, 0), "[3]")
	testrig.Equal(t, "everyone's", tier(store.Everyone, postoffice.UrgentTier, 0), "[1 3 5]")

	sure(r.MarkOpened(ctx, first.ID, start))
	testrig.Equal(t, "once one is read", tier("bob", postoffice.UrgentTier, 0), "[4]")
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
	testrig.Equal(t, "once they have expired", tier(store.Everyone, postoffice.UrgentTier, 0), "[1]")
}

func urgentRate(r *rig) {
	t, two := r.t, mail.Limits{UrgentPerHour: 2}
	first := urgent(r, "alice", "bob")
	testrig.Must(t, errors.Join(r.try(first, two, start), r.try(urgent(r, "alice", "bob"), two, start)))
	r.reopen()
	testrig.Refused(t, r.try(urgent(r, "alice", "bob"), two, start.Add(59*time.Minute)), refusal.RateLimited)
	for _, env := range []envelope.Verified{
		first,
		MailFrom(t, "alice", "bob"),
		urgent(r, "alice", "carol"),
		urgent(r, "bob", "alice"), urgent(r, "bob", "alice"),
		urgent(r, "alice", roster.JobsInbox), urgent(r, "alice", roster.JobsInbox), urgent(r, "alice", roster.JobsInbox),
	} {
		testrig.Must(t, r.try(env, two, start))
	}
	testrig.Refused(t, r.try(urgent(r, "bob", "alice"), two, start), refusal.RateLimited)
	testrig.Must(t, r.try(urgent(r, "alice", "bob"), two, start.Add(time.Hour)))
}
