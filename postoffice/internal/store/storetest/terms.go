package storetest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func letter(r *rig, from, to string, ref envelope.Hash) envelope.Verified {
	return seal(r.t, envelope.Header{From: from, To: to, Kind: envelope.Warning, Topic: "ci", Created: start, Ref: envelope.Ref(ref.String())})
}

func sendKeys(r *rig) {
	t, ctx, terms := r.t, r.t.Context(), mail.Terms{Key: &store.SendKey{Key: envelope.Hash{1}, Content: envelope.Hash{2}}}
	ids := make([]envelope.Hash, 8)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() {
			m, _, _ := r.Deliver(ctx, Mail(t, "bob", ""), terms, start)
			ids[i] = m.ID
		})
	}
	group.Wait()
	testrig.Equal(t, "messages from racing retries", len(slices.Compact(ids)), 1)
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
	r.reopen()
	for _, c := range []struct {
		from, to string
		repeat   bool
	}{{"alice", "bob", true}, {"alice", "carol", false}, {"carol", "bob", false}} {
		m, repeat, err := r.Deliver(ctx, letter(r, c.from, c.to, envelope.Hash{}), terms, start)
		testrig.Must(t, err)
		testrig.Equal(t, c.from+" to "+c.to, [2]bool{repeat, m.ID == ids[0]}, [2]bool{c.repeat, c.repeat})
	}
	testrig.Equal(t, "sent", len(sure(r.Sent(ctx, "alice", *terms.Key))), 2)
	terms.Key.Content = envelope.Hash{3}
	_, _, err := r.Deliver(ctx, Mail(t, "dave", ""), terms, start)
	testrig.Refused(t, err, refusal.IdempotencyConflict)
	_, err = r.Sent(ctx, "alice", *terms.Key)
	testrig.Refused(t, err, refusal.IdempotencyConflict)
}

func limits(r *rig) {
	t, ctx, try := r.t, r.t.Context(), r.try
	first, rate := Mail(t, "bob", ""), mail.Limits{SendsPerHour: 2}
	testrig.Must(t, errors.Join(try(first, rate, start), try(first, rate, start), try(Mail(t, "carol", ""), rate, start)))
	r.reopen()
	testrig.Refused(t, try(Mail(t, "bob", ""), rate, start.Add(59*time.Minute)), refusal.RateLimited)
	testrig.Must(t, errors.Join(try(first, rate, start), try(letter(r, "carol", "alice", envelope.Hash{}), rate, start)))
	testrig.Must(t, try(Mail(t, "carol", ""), rate, start.Add(time.Hour)))

	testrig.Refused(t, try(Mail(t, "bob", ""), mail.Limits{InboxUnread: 1}, start), refusal.InboxFull)
	sure(r.MarkOpened(ctx, first.ID(), start))
	testrig.Must(t, try(Mail(t, "bob", ""), mail.Limits{InboxUnread: 1}, start))
	room := mail.Limits{InboxBytes: int64(2 * len(first.Bytes()))}
	testrig.Refused(t, try(Mail(t, "bob", ""), room, start), refusal.InboxFull)
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
	testrig.Must(t, try(Mail(t, "bob", ""), room, start.Add(ttl)))
}

func (r *rig) try(env envelope.Verified, limits mail.Limits, at time.Time) error {
	_, _, err := r.Deliver(r.t.Context(), env, mail.Terms{Limits: limits}, at)
	return err
}

func partOf(r *rig, whole envelope.Verified) envelope.Verified {
	header := whole.Header()
	header.Topic, header.Ref = postoffice.EvidenceTopic, envelope.Ref(whole.ID().String())
	return seal(r.t, header)
}

func backAndForth(r *rig) {
	t, loop := r.t, mail.Limits{RepliesPerHour: 2}
	write := func(from, to string, at time.Time) error {
		return r.try(letter(r, from, to, envelope.Hash{}), loop, at)
	}
	for _, pair := range [][2]string{{"alice", "bob"}, {"bob", "alice"}, {"alice", "bob"}, {"bob", "carol"}, {"carol", "bob"}, {"bob", "bob"}} {
		for range 3 { // a run one way is one turn
			testrig.Must(t, write(pair[0], pair[1], start))
		}
	}
	r.reopen()
	testrig.Refused(t, write("bob", "alice", start), refusal.RateLimited)
	testrig.Refused(t, r.try(partOf(r, letter(r, "bob", "alice", envelope.Hash{})), loop, start), refusal.RateLimited)
	testrig.Must(t, write("bob", "alice", start.Add(time.Hour)))
}

func partsUnderLimits(r *rig) {
	t, ctx, whole, one := r.t, r.t.Context(), Mail(r.t, "bob", ""), mail.Limits{SendsPerHour: 1, InboxUnread: 1}
	orphan := partOf(r, Mail(t, "bob", ""))
	for _, env := range []envelope.Verified{orphan, partOf(r, whole), partOf(r, whole), whole} {
		testrig.Must(t, r.try(env, one, start))
	}
	next := partOf(r, Mail(t, "bob", ""))
	testrig.Refused(t, r.try(next, one, start), refusal.RateLimited)
	testrig.Refused(t, r.try(next, one, start.Add(time.Hour)), refusal.InboxFull)

	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(store.OrphanLife-time.Second)))
	sure(r.Body(ctx, orphan.ID()))
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(store.OrphanLife)))
	_, err := r.Body(ctx, orphan.ID())
	testrig.Refused(t, err, refusal.AlreadyExpired)
	testrig.Equal(t, "parts that have their message", len(sure(r.Parts(ctx, whole.ID()))), 2)
}

func threads(r *rig) {
	t, ctx := r.t, r.t.Context()
	root := r.deliver(Mail(t, "bob", ""), start)
	answer := r.deliver(letter(r, "bob", "alice", root.ID), start)
	stranger := r.deliver(letter(r, "mallory", "bob", answer.ID), start)
	passedOn := r.deliver(letter(r, "alice", "carol", answer.ID), start)
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
	r.reopen()
	listed := func(id envelope.Hash, after int64, limit int) (ids []envelope.Hash) {
		for _, row := range sure(r.Thread(ctx, id, after, limit)) {
			ids = append(ids, row.ID)
		}
		return ids
	}
	testrig.Equal(t, "whole", fmt.Sprint(listed(passedOn.ID, 0, 9)), fmt.Sprint([]envelope.Hash{root.ID, answer.ID, passedOn.ID}))
	testrig.Equal(t, "a page", fmt.Sprint(listed(root.ID, 1, 1)), fmt.Sprint([]envelope.Hash{answer.ID}))
	testrig.Equal(t, "a stranger's", fmt.Sprint(listed(stranger.ID, 0, 9)), fmt.Sprint([]envelope.Hash{stranger.ID}))
}

func audits(r *rig) {
	t, ctx, m := r.t, r.t.Context(), r.deliver(Mail(r.t, "bob", ""), start)
	sure(r.MarkAudited(ctx, m.ID, "first", start))
	testrig.Equal(t, "state", sure(r.MarkAudited(ctx, m.ID, "second", start)).State(), postoffice.Unread)
	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
	_, err := r.MarkAudited(ctx, m.ID, "late", start.Add(ttl))
	testrig.Refused(t, err, refusal.AlreadyExpired)
	r.reopen()
	for inbox, want := range map[string]int64{"bob": 2, store.Everyone: 2, "alice": 0} {
		latest, total, err := r.Audits(ctx, inbox, 1)
		testrig.Must(t, err)
		testrig.Equal(t, "audits of "+inbox, total, want)
		testrig.Equal(t, "the newest alone", slices.Equal(latest, []postoffice.Audit{{ID: m.ID, Seat: "bob", At: start, Reason: "second"}}), want > 0)
	}
}

func legacies(r *rig) {
	t, ctx, source := r.t, r.t.Context(), r.deliver(Mail(r.t, "bob", ""), start)
	entry := store.Legacy{Seat: "bob", ID: envelope.Hash{1}, Subject: envelope.Hash{2}, Source: source.ID, ReceivedAt: start}
	for i, c := range []struct {
		sealed  string
		replace bool
		want    string
	}{{"first", false, "first"}, {"second", false, "first"}, {"third", true, "third"}} {
		repeat, err := r.Adopt(ctx, entry, []byte(c.sealed), c.replace)
		testrig.Must(t, err)
		testrig.Equal(t, "repeat", repeat, i > 0)
		sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
		testrig.Must(t, errors.Join(r.Erase(ctx)...))
		r.reopen()
		_, sealed, err := r.Account(ctx, "bob", entry.ID)
		testrig.Must(t, err)
		testrig.Equal(t, "bytes", string(sealed), c.want)
	}
	for subject, want := range map[envelope.Hash]int{{}: 1, entry.Subject: 1, {9}: 0} {
		testrig.Equal(t, "entries", len(sure(r.Adopted(ctx, "bob", subject))), want)
	}
	_, _, err := r.Account(ctx, "carol", entry.ID)
	testrig.Refused(t, err, refusal.LegacyUnknownEntry)
}

func imports(r *rig) {
	t, ctx, live, gone := r.t, r.t.Context(), Mail(r.t, "bob", ""), Mail(r.t, "bob", "")
	messages := []mail.Imported{
		{Message: store.Message{ID: gone.ID(), Header: gone.Header(), ReceivedAt: start, ExpiredAt: start.Add(ttl), Life: 7, Imported: true}},
		{Message: store.Message{ID: live.ID(), Header: live.Header(), Size: len(live.Bytes()), ReceivedAt: start, OpenedAt: start, Imported: true}, Envelope: live},
	}
	_, err := r.Import(ctx, []mail.Imported{messages[0], {Message: messages[1].Message}})
	testrig.Equal(t, "live mail without its envelope is refused", err != nil, true)
	for _, want := range []int{2, 0} {
		testrig.Equal(t, "added", sure(r.Import(ctx, messages)), want)
		r.reopen()
	}
	for i, row := range sure(r.Inbox(ctx, whole("bob", postoffice.AnyState))).Rows {
		testrig.Equal(t, "row", row.Message, messages[i].Message)
	}
	_, _, err = r.Deliver(ctx, Mail(t, "bob", ""), mail.Terms{Limits: mail.Limits{SendsPerHour: 1}}, start)
	testrig.Must(t, err)
}
