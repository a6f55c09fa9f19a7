package file

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func coverKey(m store.Covered) derived.Key {
	return coverTable.Name(m.From).Name(m.To) + derived.Key(m.ID[:])
}

// parent returns the row whose thread a new one joins: the one that it refers to, or else its first copy.
func (r *row) parent(b *logstore.Batch) (parent row, found bool) {
	first, accompanies := r.firstCopy(b)
	if id, refers := r.Referent(); refers {
		parent, found = rowByID(b.View, id)
	}
	if found && r.Follows(parent.Message) {
		return parent, true
	}
	return first, accompanies
}

// firstCopy notes what a new cover says, and takes that note out when its message comes.
func (r *row) firstCopy(b *logstore.Batch) (first row, found bool) {
	if message, id, isCover := r.Covers(); isCover {
		if _, noted := b.Fields(coverKey(message)); !noted {
			b.Put(coverKey(message), derived.Record(nil).Raw(id[:]))
		}
		return first, false
	}
	key := coverKey(r.Covered())
	note, noted := b.Fields(key)
	if !noted {
		return first, false
	}
	first, found = rowByID(b.View, hashFrom(&note))
	b.Delete(key)
	r.claimParts(b)
	return first, found && r.Accompanies(first.Message)
}

// claimParts takes from a new message's parts the deadline that they had as orphans. Each sweep would otherwise
// judge every live cover, and one with a budget would never get past them.
func (r *row) claimParts(b *logstore.Batch) {
	if r.IsPart() {
		return
	}
	var stale []derived.Key
	for key := range b.Range(partKey(envelope.Ref(r.ID.String()), r.Header), "") {
		_, number := key.CutInt()
		part := rowAt(b.View, number)
		asOrphan := part.ReceivedAt.Add(store.OrphanLife)
		hours, _ := part.TTL.Hours()
		if part.KeptUntil.IsZero() && time.Duration(hours)*time.Hour != store.OrphanLife {
			stale = append(stale, part.deadlineKey(asOrphan))
		}
	}
	for _, key := range stale {
		b.Delete(key)
	}
}
