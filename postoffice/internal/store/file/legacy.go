package file

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// adopted stores an entry, or new bytes for one.
type adopted struct {
	store.Legacy
	Digest envelope.Hash `json:"digest"` // of the sealed bytes
	logstore.Place
}

// legacyKey also owns the entry's body. No message's number starts with its table's letter.
func legacyKey(seat string, id envelope.Hash) derived.Key {
	return legacyTable.Name(seat) + derived.Key(id[:])
}

func (a *adopted) fold(b *logstore.Batch) {
	key := legacyKey(a.Seat, a.ID)
	if _, _, repeat := legacyAt(b.View, a.Seat, a.ID); repeat {
		b.Release(key)
	}
	b.Put(key, derived.Record(nil).Raw(a.Subject[:]).Raw(a.Source[:]).Time(a.ReceivedAt).Raw(a.Digest[:]))
	b.Put(subjectTable.Name(a.Seat)+derived.Key(a.Subject[:])+derived.Key(a.ID[:]), nil)
	b.Hold(key, a.Place)
}

func legacyAt(v *derived.View, seat string, id envelope.Hash) (entry store.Legacy, digest envelope.Hash, found bool) {
	f, found := v.Fields(legacyKey(seat, id))
	if !found {
		return entry, digest, false
	}
	entry = store.Legacy{Seat: seat, ID: id, Subject: hashFrom(&f), Source: hashFrom(&f), ReceivedAt: f.Time()}
	return entry, hashFrom(&f), true
}

func (w *writer) Legacy(seat string, id envelope.Hash) (store.Legacy, bool) {
	entry, _, found := legacyAt(w.v, seat, id)
	return entry, found
}

func (w *writer) PutLegacy(entry store.Legacy, sealed []byte) error {
	place, err := w.tx.Put(sealed)
	if err != nil {
		return err
	}
	return w.tx.Emit(event{Adopted: &adopted{entry, envelope.HashOf(sealed), place}})
}

func (s *fileStore) Adopted(_ context.Context, seat string, subject envelope.Hash) ([]store.Legacy, error) {
	table := subjectTable.Name(seat)
	if subject != (envelope.Hash{}) {
		table += derived.Key(subject[:])
	}
	return query(s, func(v *derived.View) []store.Legacy {
		entries := []store.Legacy{}
		for key := range v.Range(table, "") {
			entry, _, _ := legacyAt(v, seat, envelope.Hash([]byte(key[len(key)-len(subject):])))
			entries = append(entries, entry)
		}
		return entries
	})
}

func (s *fileStore) Account(
	_ context.Context, seat string, id envelope.Hash,
) (entry store.Legacy, sealed []byte, err error) {
	err = s.log.Read(func(v *view) error {
		stored, digest, found := legacyAt(v.View, seat, id)
		entry = stored
		if !found {
			return store.NotAdopted(seat, id)
		}
		sealed, _ = v.Body(legacyKey(seat, id)) // what cannot be read fails its digest
		return entry.CheckSealed(sealed, digest)
	})
	return entry, sealed, err
}
