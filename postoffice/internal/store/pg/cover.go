package pg

import (
	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// askCovers queues the reading of the covers that have come for these messages.
func (w *writer) askCovers(b *pgx.Batch, messages []*store.Carried) {
	w.firstCopies = map[store.Covered]envelope.Hash{}
	refs := column(messages, func(m *store.Carried) string { return m.ID.String() })
	query := b.Queue("SELECT "+rowColumns+` FROM saipost_messages m
		WHERE topic LIKE 'saipost.cover.%' AND ref = ANY($1) ORDER BY ordinal`, refs)
	eachRow(query, func(cover *row) { w.noteCover(cover.Message) })
}

// noteCover remembers what m says if it is the first cover of its message.
func (w *writer) noteCover(m store.Message) {
	message, first, isCover := m.Covers()
	if _, noted := w.firstCopies[message]; isCover && !noted {
		w.firstCopies[message] = first
	}
}

// threadOf returns the thread that a new message joins: that of the one it refers to, or else of its first copy.
func (w *writer) threadOf(m store.Message) envelope.Hash {
	if id, refers := m.Referent(); refers {
		parent := w.row(id)
		if parent != nil && m.Follows(parent.Message) {
			return parent.thread
		}
	}
	if id, covered := w.firstCopies[m.Covered()]; covered && id != m.ID {
		first := w.row(id)
		if first != nil && m.Accompanies(first.Message) {
			return first.thread
		}
	}
	return m.ID
}
