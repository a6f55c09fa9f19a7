package pg

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

// counting counts the round trips that rules make for rows which were not read ahead.
type counting struct {
	store.Store
	trips *int
}

func (c counting) watch(r *reader) (stop func()) {
	send := r.send
	r.send = func(ask func(*pgx.Batch)) error {
		*c.trips++
		return send(ask)
	}
	return func() { r.send = send }
}

func (c counting) Update(ctx context.Context, scope store.Scope, change func(store.Tx) error) error {
	return c.Store.Update(ctx, scope, func(tx store.Tx) error {
		defer c.watch(&tx.(*writer).reader)()
		return change(tx)
	})
}

func (c counting) UpdateEach(ctx context.Context, arriving []store.Carried, change func(store.Tx, int) error) []error {
	return c.Store.UpdateEach(ctx, arriving, func(tx store.Tx, i int) error {
		defer c.watch(&tx.(*writer).reader)()
		return change(tx, i)
	})
}

func (c counting) Sweep(ctx context.Context, sweep store.Sweep) (store.Tally, error) {
	judge := sweep.Judge
	sweep.Judge = func(rows store.Reader, m store.Message) (store.Message, bool) {
		defer c.watch(rows.(*reader))()
		return judge(rows, m)
	}
	return c.Store.Sweep(ctx, sweep)
}

func TestTheRulesOfMailNeedOnlyWhatIsReadAhead(t *testing.T) {
	ctx, trips := t.Context(), 0
	rules := mail.Over(counting{open(t, pgrig.Shared(t).Empty(t)), &trips})
	whole := storetest.MailFrom(t, "alice", "bob")
	keyed := mail.Posting{Envelope: whole, Terms: mail.Terms{Key: &store.SendKey{Key: envelope.Hash{1}}}}
	for _, filed := range rules.Post(ctx, noon, keyed, keyed, mail.Posting{Envelope: storetest.Mail(t, "bob", "")}) {
		testrig.Must(t, filed.Err)
	}
	var parts []store.Carried
	for i, of := range []envelope.Hash{whole.ID(), {7}} { // the second is an orphan
		m := store.Message{ID: envelope.Hash{byte(i + 1)}, Header: whole.Header(), Size: 1, ReceivedAt: noon}
		m.Topic, m.Ref = postoffice.EvidenceTopic, envelope.Ref(of.String())
		parts = append(parts, store.Carried{Message: m, Container: []byte{0}})
	}
	done := func(_ any, err error) { testrig.Must(t, err) }
	done(rules.Load(ctx, parts))
	done(rules.Due(ctx, store.TTLs{"bob": time.Hour}, noon.Add(time.Hour)))
	done(rules.Expire(ctx, store.TTLs{"bob": 2 * time.Hour}, noon.Add(time.Hour)))
	done(rules.SpendOpen(ctx, "bob", 1, noon))
	done(rules.MarkOpened(ctx, whole.ID(), noon))
	done(rules.MarkAudited(ctx, whole.ID(), "why", noon))
	done(rules.Keep(ctx, whole.ID(), noon.Add(time.Hour), noon))
	testrig.Must(t, rules.ForceExpire(ctx, whole.ID(), noon))
	testrig.Equal(t, "further round trips", trips, 0)

	testrig.Must(t, rules.ChangeSettings(ctx, "bob", postoffice.SettingsChange{ClearTTL: true}, noon))
	testrig.Equal(t, "with the one for settings", trips, 1)
}

func TestAWriteOutsideItsScopeIsRefused(t *testing.T) {
	s := open(t, pgrig.Shared(t).Empty(t))
	env := storetest.MailFrom(t, "alice", "bob")
	deliver(t, s, env)
	for _, write := range []func(store.Tx) error{
		func(tx store.Tx) error { return tx.SetOpened(env.ID(), noon) },
		func(tx store.Tx) error { return tx.CountOpen("bob", noon) },
		func(tx store.Tx) error { return tx.Add(store.Carried{Message: store.Message{Header: env.Header()}}) },
	} {
		testrig.Refused(t, s.Update(t.Context(), store.Scope{Seats: []string{"alice"}}, write), refusal.Internal)
	}
}
