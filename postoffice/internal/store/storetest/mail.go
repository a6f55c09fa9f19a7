package storetest

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func repeatChangesNothing(r *rig) {
	t, ctx, env := r.t, r.t.Context(), Mail(r.t, "bob", "30D")
	want := store.Message{ID: env.ID(), Header: env.Header(), Size: len(env.Bytes()), ReceivedAt: start}
	repeat := func(counts store.Counts) {
		r.reopen()
		got, repeat, err := r.Deliver(ctx, env, mail.Terms{}, start.Add(20*when.Day))
		testrig.Must(t, err)
		testrig.Equal(t, "repeat", repeat, true)
		testrig.Equal(t, "message", got, want)
		testrig.Equal(t, "counts", sure(r.Counts(ctx, "bob")), counts)
	}
	testrig.Equal(t, "message", r.deliver(env, start), want)
	repeat(store.Counts{Unread: 1})

	want.OpenedAt = start.Add(time.Hour)
	sure(r.MarkOpened(ctx, env.ID(), want.OpenedAt))
	testrig.Equal(t, "opened again", sure(r.MarkOpened(ctx, env.ID(), start.Add(2*time.Hour))), want)
	repeat(store.Counts{Read: 1})
	testrig.Equal(t, "body", string(sure(r.Body(ctx, env.ID()))), string(env.Bytes()))

	want.ExpiredAt, want.Life = start.Add(ttl), int64(ttl/time.Second)
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, want.ExpiredAt))
	testrig.Must(t, errors.Join(r.Erase(ctx)...))
	repeat(store.Counts{Expired: 1})
	_, err := r.Body(ctx, env.ID())
	testrig.Refused(t, err, refusal.AlreadyExpired)
	_, err = r.Body(ctx, envelope.Hash{})
	testrig.Refused(t, err, refusal.UnknownEnvelope)
}

func racingDeliveries(r *rig) {
	const messages = 40
	var sent []envelope.Verified
	for range messages {
		sent = append(sent, Mail(r.t, "bob", ""))
	}
	var accepted atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for _, i := range rand.Perm(messages) {
				if _, repeat, err := r.Deliver(r.t.Context(), sent[i], mail.Terms{}, start); err == nil && !repeat {
					accepted.Add(1)
				}
			}
		})
	}
	group.Wait()
	testrig.Equal(r.t, "accepted", accepted.Load(), messages)
	rows := sure(r.Inbox(r.t.Context(), whole("bob", postoffice.Unread))).Rows
	testrig.Equal(r.t, "rows", len(rows), messages)
	for i, row := range rows {
		testrig.Equal(r.t, "ordinal", row.Ordinal, int64(i+1))
		found := sure(r.Find(r.t.Context(), sure(envelope.ParsePrefix(row.ID.Hex()[:9+i]))))
		testrig.Equal(r.t, "found by prefix", len(found) == 1 && found[0] == row.Message, true)
	}
}

func unverifiedMail(r *rig) {
	_, _, err := r.Deliver(r.t.Context(), envelope.Verified{}, mail.Terms{}, start)
	testrig.Equal(r.t, "refused", err != nil, true)
	testrig.Equal(r.t, "counts", sure(r.Counts(r.t.Context(), store.Everyone)), store.Counts{})
}

func inboxes(r *rig) {
	t, ctx := r.t, r.t.Context()
	var all []store.Message
	for _, m := range []struct {
		to  string
		ttl envelope.TTL
	}{{"bob", ""}, {"bobby", ""}, {"bob", "0H"}, {"bob", ""}, {"bob", ""}} {
		all = append(all, r.deliver(Mail(t, m.to, m.ttl), start))
	}
	sure(r.MarkOpened(ctx, all[3].ID, start))
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start))
	for span, want := range map[store.Span]string{
		whole("bob", postoffice.AnyState):                              "[1 2 3 4]",
		whole("bob", postoffice.Unread):                                "[1 4]",
		whole("bob", postoffice.Read):                                  "[3]",
		whole("bob", postoffice.Expired):                               "[2]",
		whole("bobby", postoffice.AnyState):                            "[1]",
		whole("nobody", postoffice.AnyState):                           "[]",
		whole(store.Everyone, postoffice.AnyState):                     "[1 2 3 4 5]",
		whole(store.Everyone, postoffice.Unread):                       "[1 2 5]",
		{Inbox: "bob", State: postoffice.AnyState, After: 1, Limit: 2}: "[2 3]",
		{Inbox: "bob", State: postoffice.Unread, After: 99, Limit: 2}:  "[]",
	} {
		testrig.Equal(t, span.Inbox+" "+string(span.State), r.ordinals(span), want)
	}
	rows := sure(r.Inbox(ctx, store.Span{Inbox: "bob", State: postoffice.Read, After: 2}))
	testrig.Equal(t, "from", rows.From, store.Mark{Ordinal: 2, ID: all[2].ID})
	testrig.Equal(t, "last", rows.Last, store.Mark{Ordinal: 4, ID: all[4].ID})
}

func sinceWithBadClock(r *rig) {
	for _, hour := range []time.Duration{0, 1, 5, 2, 3, 6} {
		r.deliver(Mail(r.t, "bob", ""), start.Add(hour*time.Hour))
	}
	span := whole("bob", postoffice.AnyState)
	span.Since = start.Add(4 * time.Hour)
	var late []int64
	for _, row := range sure(r.Inbox(r.t.Context(), span)).Rows {
		if !row.ReceivedAt.Before(span.Since) {
			late = append(late, row.Ordinal)
		}
	}
	testrig.Equal(r.t, "rows 3 and 6", len(late) == 2 && late[0] == 3 && late[1] == 6, true)
}

func arrival(r *rig) {
	bob, carol, everyone := r.Arrival("bob"), r.Arrival("carol"), r.Arrival(store.Everyone)
	r.deliver(Mail(r.t, "bob", ""), start)
	<-bob
	<-everyone
	select {
	case <-carol:
		r.t.Fatal("carol was woken by bob's mail")
	default:
	}
}

func expiryFollowsRule(r *rig) {
	t, ctx, random := r.t, r.t.Context(), rand.New(rand.NewPCG(1, 2))
	live := map[envelope.Hash]store.Message{}
	for now := start; now.Before(start.Add(60 * when.Day)); now = now.Add(12 * time.Hour) {
		ttls := []envelope.TTL{"", "", "0H", "36H", "7D", "14D", "20D", "99999D"}
		m := r.deliver(Mail(t, "bob", ttls[random.IntN(len(ttls))]), now)
		if random.IntN(4) == 0 {
			m = sure(r.Keep(ctx, m.ID, now.Add(time.Duration(1+random.IntN(25))*when.Day), now))
		}
		if live[m.ID] = m; random.IntN(5) > 0 {
			continue
		}
		receiverTTL := time.Duration(7+random.IntN(24)) * when.Day
		var want int64
		for id, m := range live {
			if !mail.Expiry(m, receiverTTL).After(now) {
				want++
				delete(live, id)
			}
		}
		testrig.Equal(t, "due", sure(r.Due(ctx, store.TTLs{"bob": receiverTTL}, now)).Count, want)
		expired := sure(r.Expire(ctx, store.TTLs{"bob": receiverTTL}, now))
		testrig.Equal(t, "expired", expired.Count, want)
		testrig.Must(t, errors.Join(r.Erase(ctx)...))
	}
	for id := range live {
		sure(r.Body(ctx, id))
	}
}

func keep(r *rig) {
	t, ctx, until := r.t, r.t.Context(), start.Add(40*when.Day)
	m := r.deliver(Mail(t, "bob", "1H"), start)
	sure(r.Keep(ctx, m.ID, until, start))
	testrig.Equal(t, "kept until", sure(r.Keep(ctx, m.ID, start.Add(when.Day), start)).KeptUntil, until)
	r.reopen()
	testrig.Equal(t, "expired a second early", sure(r.Expire(ctx, store.TTLs{"bob": ttl}, until.Add(-time.Second))).Count, 0)
	testrig.Equal(t, "expired unread on time", sure(r.Expire(ctx, store.TTLs{"bob": ttl}, until)).NeverOpened, 1)
	_, err := r.Keep(ctx, m.ID, until.Add(ttl), until)
	testrig.Refused(t, err, refusal.AlreadyExpired)
	testrig.Equal(t, "opened after expiry", sure(r.MarkOpened(ctx, m.ID, until)).State(), postoffice.Expired)
}

func racingSweeps(r *rig) {
	const senders, each = 50, 24 // more than one commit of tombstones each
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for range each {
				r.deliver(Mail(r.t, "bob", "1H"), start)
			}
		})
	}
	group.Wait()
	var expired atomic.Int64
	for range 2 {
		group.Go(func() {
			expired.Add(sure(r.Expire(r.t.Context(), store.TTLs{"bob": ttl}, start.Add(ttl))).Count)
			testrig.Must(r.t, errors.Join(r.Erase(r.t.Context())...))
		})
	}
	group.Wait()
	testrig.Equal(r.t, "expired", expired.Load(), senders*each)
	testrig.Equal(r.t, "counts", sure(r.Counts(r.t.Context(), "bob")), store.Counts{Expired: senders * each})
}

func parts(r *rig) {
	t, ctx, whole := r.t, r.t.Context(), Mail(r.t, "bob", "")
	header := whole.Header()
	header.Topic, header.Ref = postoffice.EvidenceTopic, envelope.Ref(whole.ID().String())
	part := r.deliver(seal(t, header), start)
	header.From = "mallory"
	r.deliver(seal(t, header), start)
	r.deliver(whole, start)
	testrig.Equal(t, "counts", sure(r.Counts(ctx, "bob")), store.Counts{Unread: 1})
	testrig.Equal(t, "unread", r.ordinals(store.Span{Inbox: "bob", State: postoffice.Unread, Limit: 9}), "[3]")
	testrig.Equal(t, "before", r.ordinals(store.Span{Inbox: "bob", State: postoffice.AnyState, After: 1, Before: 3, Limit: 9}), "[2]")

	sure(r.Keep(ctx, whole.ID(), start.Add(2*ttl), start))
	testrig.Equal(t, "expired", sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl))).Count, 0)
	found := sure(r.Parts(ctx, whole.ID()))
	testrig.Equal(t, "only its sender's part, kept with it", len(found) == 1 && found[0].ID == part.ID, true)

	testrig.Must(t, errors.Join(r.ForceExpire(ctx, whole.ID(), start), r.ForceExpire(ctx, whole.ID(), start)))
	_, err := r.Body(ctx, part.ID)
	testrig.Refused(t, err, refusal.AlreadyExpired)
	testrig.Equal(t, "counts", sure(r.Counts(ctx, "bob")), store.Counts{Expired: 1})
}

func batch(r *rig) {
	t := r.t
	const count = 600 // more than a commit takes
	terms := mail.Terms{Limits: mail.Limits{InboxUnread: count}}
	var sent []mail.Posting
	for range count + 1 {
		sent = append(sent, mail.Posting{Envelope: Mail(t, "bob", ""), Terms: terms})
	}
	filed := r.Post(t.Context(), start, append(sent, mail.Posting{}, sent[0], mail.Posting{Envelope: Mail(t, "carol", ""), Terms: terms})...)
	rows, err := r.Inbox(t.Context(), store.Span{Inbox: "bob", State: postoffice.AnyState, Limit: 2 * count})
	testrig.Must(t, err)
	testrig.Equal(t, "rows", len(rows.Rows), count)
	for i, row := range rows.Rows {
		testrig.Equal(t, "row", row.ID, sent[i].Envelope.ID())
		testrig.Equal(t, "answer", filed[i], mail.Filed{Message: row.Message})
	}
	testrig.Refused(t, filed[count].Err, refusal.InboxFull)
	testrig.Refused(t, filed[count+1].Err, refusal.EmptyInput)
	testrig.Equal(t, "a repeat", filed[count+2], mail.Filed{Message: rows.Rows[0].Message, Repeat: true})
	testrig.Must(t, filed[count+3].Err)
	testrig.Equal(t, "answers to nothing", len(r.Post(t.Context(), start)), 0)
}
