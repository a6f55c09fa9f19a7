package storetest

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func shares(r *rig) {
	t, ctx := r.t, r.t.Context()
	write := func(from, to string) envelope.Verified { return letter(r, from, to, envelope.Hash{}) }
	size := int64(len(write("alice", "bob").Bytes()))

	// A sender that has filled an inbox shuts out only itself.
	full := mail.Limits{InboxUnread: 2}
	testrig.Must(t, r.try(write("alice", "bob"), full, start))
	testrig.Must(t, r.try(write("alice", "bob"), full, start))
	testrig.Refused(t, r.try(write("alice", "bob"), full, start), refusal.InboxFull)
	carols := write("carol", "bob")
	testrig.Must(t, r.try(carols, full, start))
	r.reopen()
	testrig.Refused(t, r.try(write("carol", "bob"), full, start), refusal.InboxFull)
	sure(r.MarkOpened(ctx, carols.ID(), start))
	testrig.Must(t, r.try(write("carol", "bob"), full, start))
	testrig.Must(t, r.try(write("dave", "bob"), mail.Limits{InboxBytes: size}, start))
	testrig.Refused(t, r.try(write("dave", "bob"), mail.Limits{InboxBytes: size}, start), refusal.InboxFull)

	// Its quotas span all inboxes, and that of evidence leaves its mail alone.
	quota := mail.Limits{SentBytes: 3*size + size/2, EvidenceBytes: 2 * 4096}
	part := partOf(r, write("alice", "bob"))
	testrig.Must(t, r.try(part, quota, start))
	testrig.Must(t, r.try(partOf(r, write("alice", "carol")), quota, start))
	testrig.Refused(t, r.try(partOf(r, write("alice", "dave")), quota, start), refusal.QuotaExceeded)
	testrig.Must(t, r.try(part, quota, start))
	testrig.Must(t, r.try(write("alice", "carol"), quota, start))
	testrig.Refused(t, r.try(write("alice", "dave"), quota, start), refusal.QuotaExceeded)
	testrig.Must(t, r.try(partOf(r, write("carol", "dave")), quota, start))

	// Below the floor, evidence and the bulk sender's mail are refused.
	low := func(env envelope.Verified) error {
		_, _, err := r.Deliver(ctx, env, mail.Terms{Disk: mail.Disk{Free: size, Floor: 2 * size}}, start)
		return err
	}
	testrig.Refused(t, low(partOf(r, write("dave", "bob"))), refusal.DiskFull)
	testrig.Refused(t, low(write("alice", "bob")), refusal.DiskFull)
	testrig.Must(t, low(write("dave", "bob")))

	sure(r.Expire(ctx, store.TTLs{"bob": ttl}, start.Add(ttl)))
	testrig.Must(t, r.try(write("alice", "dave"), quota, start.Add(ttl)))
	testrig.Must(t, r.try(partOf(r, write("alice", "dave")), quota, start.Add(ttl)))
}
