package pg

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// unanswered is store.Message.IsQuestion, for live mail that has no answer.
const unanswered = "state < 3 AND kind = 'QUESTION' AND seat <> 'saipost.jobs' AND NOT answered"

// onShelf has the condition of each shelf of the seat $1, as schema/0006-teams.sql indexes it.
var onShelf = map[store.Shelf]string{
	store.SentLive:           "sender = $1 AND state < 4 AND state / 3 = 0",
	store.SentExpired:        "sender = $1 AND state < 4 AND state / 3 = 1",
	store.ReceivedLive:       "seat = $1 AND state < 3",
	store.SentUnanswered:     "sender = $1 AND sender <> '' AND " + unanswered,
	store.ReceivedUnanswered: "seat = $1 AND seat <> '' AND " + unanswered,
}

// shelfQuery reads at most $3 rows that follow the number $2.
func shelfQuery(shelf store.Shelf, backward bool) string {
	order := "n > $2 ORDER BY n"
	if backward {
		order = "n < $2 ORDER BY n DESC"
	}
	return "SELECT " + rowColumns + " FROM saipost_messages m WHERE n > 0 AND " + onShelf[shelf] + " AND " + order + " LIMIT $3"
}

// Shelved first numbers the mail that has arrived, which is what puts it on its shelves. So a delivery pays for none.
func (s *pgStore) Shelved(ctx context.Context, selection store.Selection) ([]store.Message, error) {
	if err := s.number(ctx); err != nil {
		return nil, err
	}
	past, sign := int64(0), int64(1)
	if selection.Backward {
		past, sign = math.MaxInt64, -1
	}
	if selection.Past != (envelope.Hash{}) {
		r, err := s.row(ctx, selection.Past)
		if err != nil {
			return nil, err
		}
		past = r.number
	}
	var rows []*row
	err := s.db.Read(ctx, func(b *pgx.Batch) {
		b.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		for _, shelf := range selection.Shelves {
			query := shelfQuery(shelf, selection.Backward)
			eachRow(b.Queue(query, selection.Seat, past, selection.Limit), func(r *row) { rows = append(rows, r) })
		}
		b.Queue("COMMIT")
	})
	slices.SortFunc(rows, func(a, b *row) int { return cmp.Compare(sign*a.number, sign*b.number) })
	rows = slices.CompactFunc(rows, func(a, b *row) bool { return a.ID == b.ID })
	return column(rows[:min(len(rows), selection.Limit)], func(r *row) store.Message { return r.Message }), err
}

func (s *pgStore) Bodies(ctx context.Context, ids []envelope.Hash) ([][]byte, error) {
	bodies := make([][]byte, len(ids))
	var place int
	var container []byte
	err := s.db.Read(ctx, func(b *pgx.Batch) {
		query := b.Queue(`SELECT u.place, b.container FROM unnest($1::bytea[]) WITH ORDINALITY u (id, place),
			LATERAL (SELECT seat, ordinal FROM saipost_messages WHERE id = u.id LIMIT 1) m,
			LATERAL (SELECT container FROM saipost_bodies WHERE (seat, ordinal) = (m.seat, m.ordinal) LIMIT 1) b`,
			column(ids, bytesOf))
		each(query, func() { bodies[place-1] = container }, &place, &container)
	})
	return bodies, err
}

// markAnswered queues the change of each question that the added mail answers. Both its seats are locked.
func (w *writer) markAnswered() {
	var ids []envelope.Hash
	for _, r := range w.added {
		id, _ := r.Referent()
		if asked := w.rows[id]; asked != nil && asked.IsQuestion() && r.Answers(asked.Message) {
			ids = append(ids, id)
		}
	}
	if len(ids) > 0 {
		w.tx.Queue("UPDATE saipost_messages SET answered = true WHERE id = ANY($1) AND NOT answered", column(ids, bytesOf))
	}
}
