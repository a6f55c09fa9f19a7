package pg

import (
	"cmp"
	"maps"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// filing adds mail in one transaction of two round trips: one that locks and looks up all that it could need, and one that writes.
type filing struct {
	tx    *postgres.Tx
	seats locked

	statements int64
	known      map[envelope.Hash]*row
	keyed      map[keyOf][]sentUnder
	pairs      map[string]store.Pair
	shares     shares

	added    []*row
	bodies   []body
	newKeys  []newKey
	newPairs map[string]bool
}

type keyOf struct {
	sender string
	key    envelope.Hash
}

type sentUnder struct {
	*row
	content envelope.Hash
}

type newKey struct {
	*row
	key store.SendKey
}

type body struct {
	*row
	container []byte
}

func pairOf(h envelope.Header) string { return min(h.From, h.To) + " " + max(h.From, h.To) }

// partiesOf lists the seats that must be locked for the messages.
func partiesOf(messages []*store.Carried) []string {
	names := map[string]bool{}
	for _, m := range messages {
		names[m.From], names[m.To] = true, true
	}
	return slices.Collect(maps.Keys(names))
}

// lookUp follows the statements that lock seats.
func lookUp(tx *postgres.Tx, seats locked, messages []*store.Carried) (*filing, error) {
	f := &filing{tx: tx, seats: seats, known: map[envelope.Hash]*row{}, keyed: map[keyOf][]sentUnder{}, pairs: map[string]store.Pair{}, newPairs: map[string]bool{}}
	var ids []envelope.Hash
	var keys []keyOf
	for _, m := range messages {
		ids = append(ids, m.ID)
		if parent, refers := envelope.ParseHash(string(m.Ref)); refers {
			ids = append(ids, parent)
		}
		if m.Key != nil {
			keys = append(keys, keyOf{m.From, m.Key.Key})
		}
	}
	one(tx.Queue("SELECT coalesce(max(n), 0) FROM saipost_statements"), &f.statements)
	byID(&tx.Batch, ids, func(r *row) { f.known[r.ID] = r })
	if len(keys) > 0 {
		underKeys(&tx.Batch, keys, func(k keyOf, sent sentUnder) { f.keyed[k] = append(f.keyed[k], sent) })
	}
	f.shares = shares{}
	f.shares.lookUp(&tx.Batch, messages)
	var name string
	var p store.Pair
	var from int64
	each(tx.Queue("SELECT pair, writer, replies_from, replies FROM saipost_pairs WHERE pair = ANY($1)", column(messages, func(m *store.Carried) string { return pairOf(m.Header) })), func() {
		p.Replies.Start = timeOf(from)
		f.pairs[name] = p
	}, &name, &p.Writer, &from, &p.Replies.Count)
	return f, tx.Send()
}

// deliver is Store.Deliver, for mail whose seats are locked.
func (f *filing) deliver(m *store.Carried, terms store.Terms) (_ store.Message, repeat bool, err error) {
	if err := terms.CheckRoster(f.statements); err != nil {
		return store.Message{}, false, err
	}
	if first := f.repeat(m); first != nil {
		return first.Message, true, nil
	}
	if m.Key != nil {
		for _, sent := range f.keyed[keyOf{m.From, m.Key.Key}] {
			if err := m.Key.Check(sent.content); err != nil || sent.To == m.To {
				return sent.Message, err == nil, err
			}
		}
	}
	used := store.UsageWith(m.Message, f.seats[m.To].Totals, f.seats[m.From].sends, f.shares.before(m.Message), f.pairs[pairOf(m.Header)])
	if err := cmp.Or(terms.Closed, terms.Check(m.Message, used)); err != nil {
		return m.Message, false, err
	}
	f.add(m)
	return m.Message, false, nil
}

// repeat returns the message that is there already, if any, and heals its body.
func (f *filing) repeat(m *store.Carried) *row {
	first := f.known[m.ID]
	if first != nil && m.Container != nil && first.State() != postoffice.Expired && !slices.ContainsFunc(f.bodies, func(b body) bool { return b.row == first }) {
		f.tx.Queue(`INSERT INTO saipost_bodies AS b VALUES ($1, $2, $3) ON CONFLICT (seat, ordinal) DO UPDATE SET container = $3 WHERE b.container <> $3`, first.To, first.ordinal, m.Container)
	}
	return first
}

// add files a new message, in whatever state it is.
func (f *filing) add(m *store.Carried) {
	to := f.seats[m.To]
	to.size, to.highWater = to.size+1, max(to.highWater, seconds(m.ReceivedAt))
	to.count(m.Message, +1)
	f.shares.count(shareOf{m.From, m.To}, m.Message, +1)
	f.shares.count(shareOf{m.From, store.Everyone}, m.Message, +1)
	r := &row{Message: m.Message, ordinal: to.size, highWater: to.highWater, thread: m.ID}
	if id, _ := envelope.ParseHash(string(m.Ref)); f.known[id] != nil && m.Follows(f.known[id].Message) {
		r.thread = f.known[id].thread
	}
	f.known[m.ID], f.added = r, append(f.added, r)
	if m.Container != nil {
		f.bodies = append(f.bodies, body{r, m.Container})
	}
	if m.Key != nil {
		k := keyOf{m.From, m.Key.Key}
		f.keyed[k], f.newKeys = append(f.keyed[k], sentUnder{r, m.Key.Content}), append(f.newKeys, newKey{r, *m.Key})
	}
	name := pairOf(m.Header)
	pair := f.pairs[name]
	if store.Charge(m.Message, &f.seats[m.From].sends, &pair); pair != f.pairs[name] {
		f.pairs[name], f.newPairs[name] = pair, true
	}
}

// write queues all that was filed.
func (f *filing) write() error {
	if err := f.placeInThreads(); err != nil {
		return err
	}
	f.seats.save(f.tx)
	if len(f.added) == 0 {
		return nil
	}
	f.tx.Queue("SELECT saipost_hold_roster($1)", f.statements) // with the commit, so that a daemon that freezes holds up no revocation
	insert(f.tx, f.added)
	f.tx.Queue("INSERT INTO saipost_bodies SELECT unnest($1::text[]), unnest($2::int8[]), unnest($3::bytea[])",
		column(f.bodies, func(b body) string { return b.To }), column(f.bodies, func(b body) int64 { return b.ordinal }), column(f.bodies, func(b body) []byte { return b.container }))
	update(f.tx, slices.DeleteFunc(slices.Clone(f.added), func(r *row) bool { return r.Message == r.AsItArrived() }))
	if len(f.newKeys) > 0 {
		f.tx.Queue("INSERT INTO saipost_send_keys SELECT * FROM unnest($1::text[], $2::bytea[], $3::text[], $4::bytea[], $5::bytea[])",
			column(f.newKeys, func(k newKey) string { return k.From }), column(f.newKeys, func(k newKey) []byte { return k.key.Key[:] }), column(f.newKeys, func(k newKey) string { return k.To }),
			column(f.newKeys, func(k newKey) []byte { return k.key.Content[:] }), column(f.newKeys, func(k newKey) []byte { return k.ID[:] }))
	}
	if names := slices.Collect(maps.Keys(f.newPairs)); len(names) > 0 {
		f.tx.Queue(`INSERT INTO saipost_pairs SELECT * FROM unnest($1::text[], $2::text[], $3::int8[], $4::int8[])
			ON CONFLICT (pair) DO UPDATE SET (writer, replies_from, replies) = (excluded.writer, excluded.replies_from, excluded.replies)`, names,
			column(names, func(n string) string { return f.pairs[n].Writer }), column(names, func(n string) int64 { return seconds(f.pairs[n].Replies.Start) }),
			column(names, func(n string) int64 { return f.pairs[n].Replies.Count }))
	}
	return nil
}

// placeInThreads takes a round trip of its own if there are replies, as other seats may be writing in the same thread.
func (f *filing) placeInThreads() error {
	replies := map[envelope.Hash][]*row{}
	for _, r := range f.added {
		if r.thread != r.ID {
			replies[r.thread] = append(replies[r.thread], r)
		}
	}
	if len(replies) == 0 {
		return nil
	}
	threads := slices.Collect(maps.Keys(replies))
	var id []byte
	var size int64
	each(f.tx.Queue(`INSERT INTO saipost_threads AS t SELECT id, added + 1 FROM unnest($1::bytea[], $2::int8[]) u (id, added) ORDER BY id
		ON CONFLICT (id) DO UPDATE SET size = t.size + excluded.size - 1 RETURNING id, size`,
		column(threads, bytesOf), column(threads, func(t envelope.Hash) int64 { return int64(len(replies[t])) })), func() {
		for _, r := range slices.Backward(replies[hashOf(id)]) {
			r.place, size = size, size-1
		}
	}, &id, &size)
	return f.tx.Send()
}

// grown returns the new size of each inbox that has had mail.
func (f *filing) grown() map[string]int64 {
	sizes := map[string]int64{}
	for _, r := range f.added {
		sizes[r.To] = r.ordinal
	}
	return sizes
}
