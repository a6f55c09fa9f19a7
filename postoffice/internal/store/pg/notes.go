package pg

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// PutNotes writes its rows in order, so that two daemons cannot deadlock.
func (s *pgStore) PutNotes(ctx context.Context, notes ...store.Noted) error {
	notes = slices.Clone(notes)
	slices.SortFunc(notes, func(a, b store.Noted) int { return cmp.Compare(a.What, b.What) })
	return s.db.Read(ctx, func(b *pgx.Batch) {
		b.Queue(hasty)
		b.Queue("INSERT INTO saipost_activity (what, at, text) "+zipped("text int8 bytea")+
			" ON CONFLICT (what) DO UPDATE SET (at, text) = (excluded.at, excluded.text)",
			column(notes, func(n store.Noted) string { return string(n.What) }),
			column(notes, func(n store.Noted) int64 { return seconds(n.At) }),
			column(notes, func(n store.Noted) []byte { return []byte(n.Text) }))
	})
}

func (s *pgStore) Notes(ctx context.Context, activities ...store.Activity) map[store.Activity]store.Noted {
	notes := map[store.Activity]store.Noted{}
	var note store.Noted
	var text []byte
	_ = s.db.Read(ctx, func(b *pgx.Batch) { // unknown reads as never
		names := column(activities, func(what store.Activity) string { return string(what) })
		each(b.Queue("SELECT what, at, text FROM saipost_activity WHERE what = ANY($1)", names), func() {
			note.Text = string(text)
			notes[note.What] = note
		}, (*string)(&note.What), &note.At, &text)
	})
	return notes
}
