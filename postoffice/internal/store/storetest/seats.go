package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func statements(r *rig) {
	t, ctx, first := r.t, r.t.Context(), sure(roster.Found(signing, start))
	testrig.Must(t, r.AppendStatement(ctx, 0, first))
	testrig.Equal(t, "a number taken", errors.Is(r.AppendStatement(ctx, 0, first), store.ErrStale), true)
	r.reopen()
	testrig.Equal(t, "verified", sure(roster.Verify(sure(r.Statements(ctx, 0)))).Count(), 1)
	testrig.Equal(t, "later statements", len(sure(r.Statements(ctx, 1))), 0)
}

func settings(r *rig) {
	t, ctx := r.t, r.t.Context()
	change := postoffice.SettingsChange{OpenBudget: new(int64(0))}
	for i := range mail.MaxInterests {
		change.Add = append(change.Add, postoffice.Interest{Match: postoffice.Match{Field: postoffice.ByTopic, Value: fmt.Sprint(i)}, Verdict: postoffice.Ignore})
	}
	testrig.Must(t, r.ChangeSettings(ctx, "bob", change, start))
	tooMany := postoffice.SettingsChange{ClearOpenBudget: true, Add: []postoffice.Interest{{Verdict: postoffice.Ignore}}}
	testrig.Refused(t, r.ChangeSettings(ctx, "bob", tooMany, start), refusal.TooManyRules)
	r.Note(ctx, store.Scanned("bob"), start)
	r.reopen()
	got := sure(r.Settings(ctx, "bob"))
	testrig.Equal(t, "settings", got.OpenBudget != nil && *got.OpenBudget == 0 && len(got.Interests) == mail.MaxInterests, true)
	testrig.Equal(t, "another seat's rules", len(sure(r.Settings(ctx, "carol")).Interests), 0)
	testrig.Equal(t, "last scan", r.LastNoted(ctx, store.Scanned("bob")), start)
	testrig.Equal(t, "last sweep", r.LastNoted(ctx, store.Swept), time.Time{})
}

func openBudget(r *rig) {
	var allowed []bool
	for _, hour := range []time.Duration{0, 1, 14, 15} { // start is 09:00
		allowed = append(allowed, sure(r.SpendOpen(r.t.Context(), "bob", 2, start.Add(hour*time.Hour))))
		r.reopen()
	}
	testrig.Equal(r.t, "allowed", fmt.Sprint(allowed), "[true true false true]")
}

func quarantine(r *rig) {
	t, ctx := r.t, r.t.Context()
	const size = 100 << 10
	raw := func(i byte) []byte { return bytes.Repeat([]byte{i, '\n'}, size/2) }
	hold := func(i byte, code refusal.Code) postoffice.QuarantineEntry {
		entry := postoffice.QuarantineEntry{ID: envelope.HashOf(raw(i)), At: start, Size: size, Error: *code.New("why")}
		testrig.Must(t, r.Hold(ctx, entry, raw(i), 7*size/2))
		return entry
	}
	var entries []postoffice.QuarantineEntry
	for i := range byte(5) {
		entries = append(entries, hold(i, refusal.BadVersion))
	}
	r.reopen()
	hold(3, refusal.NotUTF8)
	entry, data, err := r.Entry(ctx, entries[3].ID)
	testrig.Must(t, err)
	testrig.Equal(t, "the first reason stands", entry, entries[3])
	testrig.Equal(t, "bytes", bytes.Equal(data, raw(3)), true)
	testrig.Must(t, r.Discard(ctx, entries[3].ID, entries[0].ID))
	ids, held, err := r.Held(ctx)
	testrig.Must(t, err)
	testrig.Equal(t, "ids", fmt.Sprint(ids), fmt.Sprint([]envelope.Hash{entries[2].ID, entries[4].ID}))
	testrig.Equal(t, "dropped", held.Dropped, 2)
	_, _, err = r.Entry(ctx, entries[0].ID)
	testrig.Refused(t, err, refusal.UnknownEnvelope)
}
