package storetest

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

func coverOf(r *rig, whole, first envelope.Verified) envelope.Verified {
	header := whole.Header()
	header.Topic, header.Ref = postoffice.CoverTopic(first.ID()), envelope.Ref(whole.ID().String())
	return seal(r.t, header)
}

func coversJoinCopies(r *rig) {
	t, ctx := r.t, r.t.Context()
	first, second, third := MailFrom(t, "alice", "bob"), MailFrom(t, "alice", "carol"), MailFrom(t, "alice", "dave")
	var batch []mail.Posting
	for _, env := range []envelope.Verified{coverOf(r, first, first), first, coverOf(r, second, first), second} {
		batch = append(batch, mail.Posting{Envelope: env})
	}
	for _, filed := range r.Post(ctx, start, batch...) {
		testrig.Must(t, filed.Err)
	}
	cover := r.deliver(coverOf(r, third, second), start)
	r.reopen()
	found, _, err := r.Cover(ctx, r.deliver(third, start))
	testrig.Must(t, err)
	testrig.Equal(t, "the cover", found.ID, cover.ID)

	// Nobody joins another's thread by a cover, or gives another's message one.
	outsider, alone := MailFrom(t, "erin", "bob"), MailFrom(t, "alice", "bob")
	r.deliver(coverOf(r, outsider, first), start)
	r.deliver(outsider, start)
	forged := coverOf(r, alone, first).Header()
	forged.From = "erin"
	r.deliver(seal(t, forged), start)
	_, covered, err := r.Cover(ctx, r.deliver(alone, start))
	testrig.Must(t, err)
	testrig.Equal(t, "has another's cover", covered, false)

	// A move to another store brings a cover that has expired, and then its message.
	old := MailFrom(t, "alice", "erin")
	testrig.Must(t, r.ForceExpire(ctx, r.deliver(coverOf(r, old, first), start).ID, start))
	r.deliver(old, start)

	var thread [4]envelope.Hash
	rows := sure(r.Thread(ctx, third.ID(), 0, 10))
	testrig.Equal(t, "messages of the thread", len(rows), len(thread))
	for i, row := range rows {
		thread[i] = row.ID
	}
	testrig.Equal(t, "the thread", thread, [4]envelope.Hash{first.ID(), second.ID(), third.ID(), old.ID()})
	testrig.Equal(t, "carol's unread mail", sure(r.Counts(ctx, "carol")).Unread, 1)
}

func coversUnderLimits(r *rig) {
	t, ctx := r.t, r.t.Context()
	cover := func() envelope.Verified {
		whole := MailFrom(t, "alice", "bob")
		return coverOf(r, whole, whole)
	}
	quota := mail.Limits{SentBytes: 3 * 4096, EvidenceBytes: 4096}
	testrig.Must(t, r.try(cover(), quota, start))
	testrig.Must(t, r.try(partOf(r, MailFrom(t, "alice", "bob")), quota, start))
	testrig.Must(t, r.try(cover(), quota, start))

	low := mail.Terms{Disk: mail.Disk{Free: 1, Floor: 3 * 4096}}
	_, _, err := r.Deliver(ctx, cover(), low, start)
	testrig.Must(t, err)
	r.reopen()

	// A flood of them is stopped, and stops no mail.
	testrig.Refused(t, r.try(cover(), quota, start), refusal.QuotaExceeded)
	_, _, err = r.Deliver(ctx, cover(), low, start)
	testrig.Refused(t, err, refusal.DiskFull)
	low.Limits = quota
	_, _, err = r.Deliver(ctx, MailFrom(t, "alice", "bob"), low, start)
	testrig.Must(t, err)
}
