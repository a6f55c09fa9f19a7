// Package storetest runs the rules of package mail on a store, and holds both to their contract. Start with [Run].
package storetest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Backend makes an empty store, and returns a function that opens it. The
// suite closes a store before it opens it again.
type Backend func(t *testing.T) (open func() store.Store)

// Run holds a backend to the contract. Each case ends with a check.
func Run(t *testing.T, backend Backend) {
	for name, test := range map[string]func(*rig){
		"a transaction sees and commits all or none":  ownWrites,
		"team rows are found under each name":         teamRows,
		"shelves have sent mail and open questions":   shelves,
		"changes of holds take turns":                 holds,
		"a tally lists the oldest of all seats":       tallyListsOldest,
		"a repeat changes nothing in any state":       repeatChangesNothing,
		"racing deliveries land once, in order":       racingDeliveries,
		"a batch is filed in order, each by itself":   batch,
		"unverified mail is refused":                  unverifiedMail,
		"inboxes are read by ordinal and state":       inboxes,
		"since skips no mail if time steps back":      sinceWithBadClock,
		"an arrival wakes only its own inbox":         arrival,
		"expiry follows the one rule":                 expiryFollowsRule,
		"keep never shortens or revives":              keep,
		"racing sweeps expire each message once":      racingSweeps,
		"parts follow their message, unlisted":        parts,
		"each sender is held to its own share":        shares,
		"a key sends once to each recipient":          sendKeys,
		"limits hold only new mail":                   limits,
		"a back-and-forth is limited by pair":         backAndForth,
		"parts spend no rate, and orphans go":         partsUnderLimits,
		"urgent mail has a rate each way of a pair":   urgentRate,
		"unread mail is found by its tier":            tiers,
		"only its parties join a thread":              threads,
		"covers put copies in one thread":             coversJoinCopies,
		"covers use up no quota of mail":              coversUnderLimits,
		"audits outlive their mail":                   audits,
		"legacy entries outlive their mail":           legacies,
		"imports keep their times, and spend no rate": imports,
		"a note is replaced whole":                    notes,
		"statements take each number once":            statements,
		"settings change whole or not at all":         settings,
		"the open budget refills each day":            openBudget,
		"a step back refills no allowance":            allowancesWithBadClock,
		"the last trusted reading is kept":            trustedClock,
		"the quarantine drops its oldest":             quarantine,
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{t: t, open: backend(t)}
			r.start()
			defer func() { testrig.Must(t, r.Close()) }()
			test(r)
			checked, err := r.Check(t.Context(), false)
			testrig.Must(t, errors.Join(append(checked.Problems, err)...))
			testrig.Equal(t, "rebuilt", checked.Rebuilt, false)
		})
	}
}

const ttl = 14 * when.Day

var (
	start   = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	signing = envelope.NewSigningKey(envelope.Secret{1})
	sealing = envelope.NewOpeningKey(envelope.Secret{2}).Public()
)

// anyone accepts the suite's one key for every seat.
type anyone struct{}

func (anyone) Keys(string) envelope.PublicKeys {
	return envelope.PublicKeys{Verifying: []envelope.VerifyingKey{signing.Public()}}
}

// Mail seals a new envelope from alice.
func Mail(t testing.TB, to string, senderTTL envelope.TTL) envelope.Verified {
	return seal(t, envelope.Header{From: "alice", To: to, Kind: envelope.Warning, Topic: "ci", Created: start, TTL: senderTTL, Ref: envelope.Ref(envelope.HashOf(nil).String())})
}

// MailFrom seals a new envelope that refers to nothing.
func MailFrom(t testing.TB, from, to string) envelope.Verified {
	return seal(t, envelope.Header{From: from, To: to, Kind: envelope.Warning, Topic: "ci", Created: start})
}

func seal(t testing.TB, header envelope.Header) envelope.Verified {
	parsed, err := envelope.Seal(header, []byte("payload"), signing, sealing)
	testrig.Must(t, err)
	verified, err := parsed.Verify(anyone{})
	testrig.Must(t, err)
	return verified
}

type rig struct {
	store.Store
	mail.Rules
	t    *testing.T
	open func() store.Store
}

func (r *rig) start() {
	r.Store = r.open()
	r.Rules = mail.Over(r.Store)
}

func (r *rig) reopen() {
	testrig.Must(r.t, r.Close())
	r.start()
}

// sure returns the value of a call that cannot fail in a store that conforms.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) deliver(env envelope.Verified, at time.Time) store.Message {
	m, repeat, err := r.Deliver(r.t.Context(), env, mail.Terms{}, at)
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "repeat", repeat, false)
	return m
}

func (r *rig) ordinals(span store.Span) string {
	var ordinals []int64
	for _, row := range sure(r.Inbox(r.t.Context(), span)).Rows {
		ordinals = append(ordinals, row.Ordinal)
	}
	return fmt.Sprint(ordinals)
}

func whole(inbox string, state postoffice.State) store.Span {
	return store.Span{Inbox: inbox, State: state, Limit: postoffice.MaxRows}
}

// Deliver posts one envelope.
func Deliver(ctx context.Context, s store.Store, env envelope.Verified, terms mail.Terms, now time.Time) (m store.Message, repeat bool, err error) {
	filed := mail.Over(s).Post(ctx, now, mail.Posting{Envelope: env, Terms: terms})[0]
	return filed.Message, filed.Repeat, filed.Err
}

func (r *rig) Deliver(ctx context.Context, env envelope.Verified, terms mail.Terms, now time.Time) (store.Message, bool, error) {
	return Deliver(ctx, r.Store, env, terms, now)
}
