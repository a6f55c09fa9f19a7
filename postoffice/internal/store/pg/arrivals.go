package pg

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// arrivals is what a writer has read for the mail that may arrive, and what it has added.
type arrivals struct {
	pairs  map[string]store.Pair
	shares shares
	// firstCopies has what the covers of arriving mail say.
	firstCopies map[store.Covered]envelope.Hash

	added        []*row
	bodies, keys []*row // those of added that have a container, and an idempotency key
	changedPairs map[string]bool
}

type keyOf struct {
	sender string
	key    envelope.Hash
}

func pairOf(h envelope.Header) string { return min(h.From, h.To) + " " + max(h.From, h.To) }

const pairColumns = "writer, replies_from, replies, urgent_out_from, urgent_out, urgent_in_from, urgent_in"

var savedPairs = zipped("text text int8 int8 int8 int8 int8 int8")

// partiesOf lists the seats that must be locked for the messages.
func partiesOf(messages []*store.Carried) []string {
	names := map[string]bool{}
	for _, m := range messages {
		names[m.From], names[m.To] = true, true
	}
	return slices.Collect(maps.Keys(names))
}

// askArrivals queues the reading of all that delivering the messages could need. It follows the locking of their seats.
func (w *writer) askArrivals(messages []*store.Carried) {
	w.pairs, w.changedPairs, w.shares = map[string]store.Pair{}, map[string]bool{}, shares{}
	var ids []envelope.Hash
	var keys []keyOf
	for _, m := range messages {
		ids = append(ids, m.ID)
		if parent, refers := m.Referent(); refers {
			ids = append(ids, parent)
		}
		if m.Key != nil {
			keys = append(keys, keyOf{m.From, m.Key.Key})
		}
		w.shares[shareOf{m.From, m.To}] = store.Share{}
	}
	b := &w.tx.Batch
	w.askStatementCount(b)
	w.askRows(b, ids...)
	w.askCovers(b, messages)
	if len(keys) > 0 {
		w.askSent(b, keys...)
	}
	w.shares.lookUp(b, messages)

	var name string
	var pair store.Pair
	names := column(messages, func(m *store.Carried) string { return pairOf(m.Header) })
	query := b.Queue("SELECT pair, "+pairColumns+" FROM saipost_pairs WHERE pair = ANY($1)", names)
	each(query, func() { w.pairs[name] = pair }, &name, &pair.Writer, &pair.Replies.Start, &pair.Replies.Count,
		&pair.Urgent[0].Start, &pair.Urgent[0].Count, &pair.Urgent[1].Start, &pair.Urgent[1].Count)
}

// mayArrive fails the transaction unless it has locked and read the traffic of m.
func (w *writer) mayArrive(m store.Message) bool {
	_, asked := w.shares[shareOf{m.From, m.To}]
	if !asked || w.seats[m.From] == nil || w.seats[m.To] == nil {
		w.err = cmp.Or(w.err, errOutOfScope)
	}
	return w.err == nil
}

func (w *writer) Traffic(m store.Message) store.Traffic {
	if !w.mayArrive(m) {
		return store.Traffic{}
	}
	return store.Traffic{
		Inbox:      w.seats[m.To].Totals,
		Sends:      w.seats[m.From].sends,
		Pair:       w.pairs[pairOf(m.Header)],
		Here:       w.shares[shareOf{m.From, m.To}],
		Everywhere: w.shares[shareOf{m.From, store.Everyone}],
	}
}

func (w *writer) Add(m store.Carried) error {
	if !w.mayArrive(m.Message) {
		return w.err
	}
	w.writes++
	to := w.seats[m.To]
	to.size++
	to.highWater = max(to.highWater, seconds(m.ReceivedAt))
	r := &row{Carried: m, ordinal: to.size, highWater: to.highWater, thread: w.threadOf(m.Message)}
	w.noteCover(m.Message)
	w.rows[m.ID] = r
	w.added = append(w.added, r)
	if m.Message != m.AsItArrived() {
		w.changed[r] = true
	}
	w.count(m.Message, +1)
	w.charge(m.Message)
	if m.Container != nil {
		w.bodies = append(w.bodies, r)
	}
	if m.Key != nil {
		sent := store.Sent{Message: m.Message, Content: m.Key.Content}
		w.sent[keyOf{m.From, m.Key.Key}] = append(w.SentUnder(m.From, m.Key.Key), sent)
		w.keys = append(w.keys, r)
	}
	return nil
}

// count adds m to the counts of its inbox and to its sender's shares, or with -1 takes it out.
func (w *writer) count(m store.Message, sign int64) {
	w.seats[m.To].count(m, sign)
	if _, asked := w.shares[shareOf{m.From, m.To}]; asked {
		w.shares.count(shareOf{m.From, m.To}, m, sign)
	}
	if w.shares != nil {
		w.shares.count(shareOf{m.From, store.Everyone}, m, sign)
	}
}

func (w *writer) charge(m store.Message) {
	name := pairOf(m.Header)
	pair := w.pairs[name]
	store.Charge(m, &w.seats[m.From].sends, &pair)
	if pair != w.pairs[name] {
		w.pairs[name] = pair
		w.changedPairs[name] = true
	}
}

func (w *writer) RestoreBody(id envelope.Hash, container []byte) error {
	r, err := w.lockedRow(id)
	if err != nil || slices.Contains(w.bodies, r) {
		return err
	}
	w.writes++
	w.tx.Queue(`INSERT INTO saipost_bodies AS b VALUES ($1, $2, $3)
		ON CONFLICT (seat, ordinal) DO UPDATE SET container = $3 WHERE b.container <> $3`, r.To, r.ordinal, container)
	return nil
}

// insertArrivals queues the rows of all the mail that was added.
func (w *writer) insertArrivals() {
	if len(w.added) == 0 {
		return
	}
	// The roster is held only with the commit, so that a daemon that freezes holds up no revocation.
	w.tx.Queue("SELECT saipost_hold_roster($1)", w.StatementCount())
	insert(w.tx, w.added)
	w.markAnswered()
	w.tx.Queue("INSERT INTO saipost_bodies SELECT unnest($1::text[]), unnest($2::int8[]), unnest($3::bytea[])",
		column(w.bodies, func(b *row) string { return b.To }),
		column(w.bodies, func(b *row) int64 { return b.ordinal }),
		column(w.bodies, func(b *row) []byte { return b.Container }))
	if len(w.keys) > 0 {
		w.tx.Queue(`INSERT INTO saipost_send_keys
			SELECT * FROM unnest($1::text[], $2::bytea[], $3::text[], $4::bytea[], $5::bytea[])`,
			column(w.keys, func(k *row) string { return k.From }),
			column(w.keys, func(k *row) []byte { return k.Key.Key[:] }),
			column(w.keys, func(k *row) string { return k.To }),
			column(w.keys, func(k *row) []byte { return k.Key.Content[:] }),
			column(w.keys, func(k *row) []byte { return k.ID[:] }))
	}
	if len(w.changedPairs) > 0 {
		names := slices.Collect(maps.Keys(w.changedPairs))
		w.tx.Queue(`INSERT INTO saipost_pairs `+savedPairs+` ON CONFLICT (pair) DO UPDATE
			SET (`+pairColumns+`) = (excluded.writer, excluded.replies_from, excluded.replies,
				excluded.urgent_out_from, excluded.urgent_out, excluded.urgent_in_from, excluded.urgent_in)`,
			names,
			column(names, func(n string) string { return w.pairs[n].Writer }),
			column(names, func(n string) int64 { return seconds(w.pairs[n].Replies.Start) }),
			column(names, func(n string) int64 { return w.pairs[n].Replies.Count }),
			column(names, func(n string) int64 { return seconds(w.pairs[n].Urgent[0].Start) }),
			column(names, func(n string) int64 { return w.pairs[n].Urgent[0].Count }),
			column(names, func(n string) int64 { return seconds(w.pairs[n].Urgent[1].Start) }),
			column(names, func(n string) int64 { return w.pairs[n].Urgent[1].Count }))
	}
}

// placeInThreads takes a round trip of its own if there are replies, as other seats may be writing in the same thread.
func (w *writer) placeInThreads() {
	replies := map[envelope.Hash][]*row{}
	for _, r := range w.added {
		if r.thread != r.ID {
			replies[r.thread] = append(replies[r.thread], r)
		}
	}
	if len(replies) == 0 {
		return
	}
	threads := slices.Collect(maps.Keys(replies))
	added := column(threads, func(t envelope.Hash) int64 { return int64(len(replies[t])) })
	var id envelope.Hash
	var size int64
	w.fetch(func(b *pgx.Batch) {
		query := b.Queue(`INSERT INTO saipost_threads AS t
			SELECT id, added + 1 FROM unnest($1::bytea[], $2::int8[]) u (id, added) ORDER BY id
			ON CONFLICT (id) DO UPDATE SET size = t.size + excluded.size - 1 RETURNING id, size`,
			column(threads, bytesOf), added)
		each(query, func() {
			for _, r := range slices.Backward(replies[id]) {
				r.place = size
				size--
			}
		}, &id, &size)
	})
}

// grown returns the new size of each inbox that has had mail.
func (a *arrivals) grown() map[string]int64 {
	sizes := map[string]int64{}
	for _, r := range a.added {
		sizes[r.To] = r.ordinal
	}
	return sizes
}
