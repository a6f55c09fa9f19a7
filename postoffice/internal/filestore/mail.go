package filestore

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/damage"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Deliver(_ context.Context, env envelope.Verified, terms store.Terms, now time.Time) (m store.Message, repeat bool, err error) {
	header, container := env.Header(), env.Bytes()
	if header.To == "" {
		return m, false, refusal.EmptyInput.New("the envelope was never verified")
	}
	// Look and append in one update, or two racing retries would both land.
	err = s.log.Update(func(tx *tx) error {
		var first row
		if first, repeat = rowByID(tx.View.View, env.ID()); repeat {
			m = first.Message
			return heal(tx, first, container)
		}
		if terms.Key != nil {
			sent, err := sentUnder(tx.View.View, header.From, *terms.Key)
			i := slices.IndexFunc(sent, func(m store.Message) bool { return m.To == header.To })
			if repeat = i >= 0; repeat {
				m = sent[i]
			}
			if repeat || err != nil {
				return err
			}
		}
		m = store.Message{ID: env.ID(), Header: header, Size: len(container), ReceivedAt: now}
		if err := cmp.Or(terms.Closed, terms.Check(m, usageWith(tx.View.View, m))); err != nil {
			return err
		}
		place, err := tx.Put(container)
		if err != nil {
			return err
		}
		return tx.Emit(event{Delivered: &delivered{
			ID: m.ID, Header: header, ReceivedAt: now, Place: place, Key: terms.Key,
			Number: inboxOf(tx.View.View, store.Everyone).size() + 1, Ordinal: inboxOf(tx.View.View, header.To).size() + 1,
		}})
	})
	if err == nil && !repeat {
		s.announce(header.To, store.Everyone)
	}
	return m, repeat, err
}

func heal(tx *tx, r row, container []byte) error {
	if r.State() == postoffice.Expired {
		return nil
	}
	if stored, err := tx.Body(bodyKey(r.number)); err == nil && bytes.Equal(stored, container) {
		return nil
	}
	return tx.Rewrite(bodyKey(r.number), container)
}

func (s *fileStore) Find(_ context.Context, prefix envelope.Prefix) (found []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		found = nil
		for _, r := range rowsNear(v.View, prefix.Bytes()) {
			if prefix.Matches(r.ID) {
				found = append(found, r.Message)
			}
		}
		return nil
	})
	return found, err
}

func (s *fileStore) Inbox(_ context.Context, span store.Span) (rows store.Rows, err error) {
	err = s.log.Read(func(v *view) error {
		size := inboxOf(v.View, span.Inbox).size()
		mark := func(ordinal int64) store.Mark {
			if ordinal < 1 || ordinal > size {
				return store.Mark{}
			}
			return store.Mark{Ordinal: ordinal, ID: rowIn(v.View, span.Inbox, ordinal).ID}
		}
		rows = store.Rows{From: mark(span.After), Last: mark(size)}
		after := span.After
		if !span.Since.IsZero() {
			after = max(after, int64(sort.Search(int(size), func(i int) bool {
				return !rowIn(v.View, span.Inbox, int64(i)+1).highWater.Before(span.Since)
			})))
		}
		table := inboxKey(span.Inbox, span.State)
		for key, entry := range v.Range(table, table.Int(after).After()) {
			_, ordinal := key.CutInt()
			if len(rows.Rows) == span.Limit || span.Before > 0 && ordinal >= span.Before {
				break
			}
			rows.Rows = append(rows.Rows, store.Row{Ordinal: ordinal, Message: rowOf(v.View, span.Inbox, ordinal, entry).Message})
		}
		return nil
	})
	return rows, err
}

func (s *fileStore) Parts(_ context.Context, id envelope.Hash) (parts []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		r, err := knownRow(v.View, id)
		if parts = nil; err != nil {
			return err
		}
		for _, part := range withParts(v.View, r)[1:] {
			parts = append(parts, part.Message)
		}
		return nil
	})
	return parts, err
}

func (s *fileStore) Counts(_ context.Context, name string) (counts store.Counts, err error) {
	err = s.log.Read(func(v *view) error {
		counts = inboxOf(v.View, name).Counts
		return nil
	})
	return counts, err
}

func knownRow(v *derived.View, id envelope.Hash) (row, error) {
	r, found := rowByID(v, id)
	if !found {
		return r, refusal.UnknownEnvelope.New("no message has the id %s", id.Short())
	}
	return r, nil
}

func liveRow(v *derived.View, id envelope.Hash) (row, error) {
	r, err := knownRow(v, id)
	if err != nil {
		return r, err
	}
	return r, r.CheckLive()
}

func (s *fileStore) Body(_ context.Context, id envelope.Hash) (body []byte, err error) {
	err = s.log.Read(func(v *view) error {
		r, err := liveRow(v.View, id)
		if err != nil {
			return err
		}
		if body, err = v.Body(bodyKey(r.number)); err != nil {
			return spoilt(id, body, refusal.BundleInvalid.New("the stored bytes of %s cannot be read: %v", id.Short(), err))
		}
		if envelope.HashOf(body) != id {
			return spoilt(id, body, refusal.BundleInvalid.New("the stored bytes of %s are not the ones that were delivered", id.Short()))
		}
		return nil
	})
	return body, err
}

func spoilt(id envelope.Hash, remains []byte, refused *refusal.Error) error {
	return &damage.Finding{ID: id.String(), Refusal: refused, Remains: remains}
}

func (s *fileStore) MarkOpened(_ context.Context, id envelope.Hash, now time.Time) (m store.Message, err error) {
	err = s.log.UpdateForReader(func(tx *tx) error {
		r, err := knownRow(tx.View.View, id)
		if m = r.Message; err != nil || r.State() != postoffice.Unread {
			return err
		}
		m.OpenedAt = now
		return tx.Emit(event{Opened: &opened{ID: id, At: now}})
	})
	return m, err
}

// arrivals wakes those who wait for mail.
type arrivals struct {
	mu   sync.Mutex
	next map[string]chan struct{}
}

func (a *arrivals) Arrival(inbox string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next == nil {
		a.next = map[string]chan struct{}{}
	}
	if a.next[inbox] == nil {
		a.next[inbox] = make(chan struct{})
	}
	return a.next[inbox]
}

func (a *arrivals) announce(inboxes ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, inbox := range inboxes {
		if waiting := a.next[inbox]; waiting != nil {
			close(waiting)
			delete(a.next, inbox)
		}
	}
}

func (a *arrivals) announceAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, waiting := range a.next {
		close(waiting)
	}
	clear(a.next)
}
