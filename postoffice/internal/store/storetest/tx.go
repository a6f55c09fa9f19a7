package storetest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// ownWrites is what a new rule may count on, though the rules of today read little of what they write.
func ownWrites(r *rig) {
	t, ctx := r.t, r.t.Context()
	first := r.deliver(MailFrom(t, "alice", "bob"), start)
	env := MailFrom(t, "alice", "bob")
	second := store.Carried{
		Message:   store.Message{ID: env.ID(), Header: env.Header(), Size: len(env.Bytes()), ReceivedAt: start},
		Container: env.Bytes(),
		Key:       &store.SendKey{Key: envelope.Hash{1}, Content: envelope.Hash{2}},
	}
	scope := store.Scope{Message: first.ID, Arriving: []store.Carried{second}, Seats: []string{"carol"}}
	write := func(tx store.Tx) error {
		return errors.Join(
			tx.SetOpened(first.ID, start),
			tx.Add(second),
			tx.SetKept(second.ID, start.Add(ttl), start),
			tx.CountOpen("carol", start),
			tx.ChangeSettings("carol", postoffice.SettingsChange{OpenBudget: new(int64(7))}, start),
		)
	}
	describe := func(rows store.Reader) string {
		opened, _ := rows.Message(first.ID)
		kept, found := rows.Message(second.ID)
		return fmt.Sprint(opened.State(), " ", found, !kept.KeptUntil.IsZero(), len(rows.SentUnder("alice", second.Key.Key)),
			rows.Opens("carol").Count, sure(rows.Settings("carol")).OpenBudget != nil)
	}
	stored := func() (seen string) {
		testrig.Must(t, r.View(ctx, func(rows store.Reader) error {
			seen = describe(rows)
			return nil
		}))
		return seen
	}
	const before, after = "UNREAD false false 0 0 false", "READ true true 1 1 true"

	failure := refusal.Forbidden.New("on second thoughts")
	err := r.Update(ctx, scope, func(tx store.Tx) error { return cmp.Or(write(tx), error(failure)) })
	testrig.Refused(t, err, refusal.Forbidden)
	testrig.Equal(t, "after a failure", stored(), before)

	var seen string
	var traffic store.Traffic
	testrig.Must(t, r.Update(ctx, scope, func(tx store.Tx) error {
		err := write(tx)
		seen, traffic = describe(tx), tx.Traffic(second.Message)
		return err
	}))
	testrig.Equal(t, "inside", seen, after)
	size := int64(first.Size + second.Size)
	testrig.Equal(t, "the inbox", traffic.Inbox, store.Totals{Counts: store.Counts{Unread: 1, Read: 1}, Bytes: size})
	share := store.Share{Unread: 1, Bytes: size}
	testrig.Equal(t, "the shares", [2]store.Share{traffic.Here, traffic.Everywhere}, [2]store.Share{share, share})
	testrig.Equal(t, "sends", traffic.Sends.Count, 2)
	r.reopen()
	testrig.Equal(t, "after the commit", stored(), after)
}

func tallyListsOldest(r *rig) {
	t, ctx := r.t, r.t.Context()
	seats := []string{"bob", "carol", "dana"}
	ttls := store.TTLs{"bob": ttl, "carol": ttl, "dana": ttl}
	var want []envelope.Hash
	for i := range postoffice.DefaultLimit + len(seats) {
		want = append(want, r.deliver(MailFrom(t, "alice", seats[i%len(seats)]), start).ID)
	}
	for _, tally := range []store.Tally{sure(r.Due(ctx, ttls, start.Add(ttl))), sure(r.Expire(ctx, ttls, start.Add(ttl)))} {
		testrig.Equal(t, "count", int(tally.Count), len(want))
		testrig.Equal(t, "listed", len(tally.First), postoffice.DefaultLimit)
		for i, m := range tally.First {
			testrig.Equal(t, "in order", m.ID, want[i])
		}
	}
}
