package ledger

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/repeats"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/internal/view/documents"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/recall"
	"golang.org/x/mod/sumdb/tlog"
)

// overrideLife is how long a recorded override lets its seat read what recall denies.
const overrideLife = time.Minute

// views each add rules to the gate and tables to the index. target is what a verdict acts on.
var views = []struct {
	admit func(index.Gate) (earlier *index.Entry, err error)
	fold  func(b *derived.Batch, e, target index.Entry)
}{{decisions.Admit, decisions.Fold}, {documents.Admit, documents.Fold}, {memories.Admit, memories.Fold}}

// fold enters a leaf that was admitted, as index.Fold does, and in every view.
func fold(b *derived.Batch, text []byte, hash tlog.Hash, e index.Entry) (erases []envelope.Hash, err error) {
	erases, err = index.Fold(b, text, hash, &e)
	if err == nil && e.Space != "" {
		target := index.In(b.View, e.Space).TargetOf(e.Entry)
		for _, view := range views {
			view.fold(b, e, target)
		}
		repeats.Fold(b, e)
	}
	return erases, err
}

// Handoff projects a space's decisions at an epoch, or with nil at its newest.
func (l *Ledger) Handoff(space string, epoch *int64) (decision.Handoff, error) {
	return read(l, space, func(r *reader) (decision.Handoff, error) {
		h, err := decisions.Handoff(&r.Reader, epoch)
		r.tie(h.Details, epoch)
		return h, err
	})
}

// tie gives decisions their ties, which are of the present. A named epoch has none, so that it reads the same later.
func (r *reader) tie(details []decision.Detail, epoch *int64) {
	if epoch != nil {
		return
	}
	tiesOf := memories.TiesIn(&r.Reader)
	for i, d := range details {
		e, _ := r.ByID(d.Entry)
		details[i].Ties = tiesOf(e)
	}
}

// Decision describes one decision event at an epoch, or with nil at the newest.
func (l *Ledger) Decision(space, typed string, epoch *int64) (decision.Detail, error) {
	return read(l, space, func(r *reader) (decision.Detail, error) {
		d, err := decisions.Show(&r.Reader, typed, epoch)
		one := []decision.Detail{d}
		r.tie(one, epoch)
		return one[0], err
	})
}

// DecisionEvents returns every decision event of a space.
func (l *Ledger) DecisionEvents(space string) ([]decision.Copy, error) {
	return read(l, space, func(r *reader) ([]decision.Copy, error) { return decisions.Copies(&r.Reader), nil })
}

// Document returns a revision, or with 0 the current one.
func (l *Ledger) Document(space, name string, revision int64) (document.Document, error) {
	return read(l, space, func(r *reader) (document.Document, error) { return documents.Get(&r.Reader, name, revision) })
}

// Change returns one write of a document, whatever became of it.
func (l *Ledger) Change(space, typed string) (document.Document, error) {
	return read(l, space, func(r *reader) (document.Document, error) { return documents.Change(&r.Reader, typed) })
}

// Documents lists a space's documents and rules.
func (l *Ledger) Documents(space string) (document.Index, error) {
	return read(l, space, func(r *reader) (document.Index, error) { return documents.Index(&r.Reader), nil })
}

func (r *reader) change(e index.Entry) document.Change { return documents.Read(&r.Reader, e).Change }

// Changes lists the writes of one document, or with no name of all, from a position.
func (l *Ledger) Changes(space, name string, from, limit int64) (Listing[document.Change], error) {
	return listing(l, space, func(r *index.Reader) (derived.Key, error) { return documents.Log(r, name) }, from, limit, (*reader).change)
}

// OpenChanges lists the conflicts, and the changes that wait for an approver, from a position.
func (l *Ledger) OpenChanges(space string, from, limit int64) (Listing[document.Change], error) {
	return listing(l, space, documents.Open, from, limit, (*reader).change)
}

// Recall searches a space for a seat. It adds nothing to the log.
func (l *Ledger) Recall(space, seat string, q recall.Query, now time.Time) (recall.Result, error) {
	q, err := q.Settled()
	if err != nil {
		return recall.Result{}, err
	}
	if err := l.reach(); err != nil { // so that recalls do not queue up for a database that is gone
		return recall.Result{}, err
	}
	l.search.Lock()
	defer l.search.Unlock()
	return read(l, space, func(r *reader) (recall.Result, error) {
		if e, _ := r.ByID(q.Override); q.Override != none && (e.Note == nil || !e.Note.Override || e.Seat != seat || now.Sub(e.At).Abs() > overrideLife) {
			return recall.Result{}, refusal.NotAllowed.New("an override is an entry that the caller, an approver, made within the last minute")
		}
		return l.recaller.Recall(&r.Reader, q, now)
	})
}

// History lists the entries that bear on a memory, a claim or a decision, without their texts.
func (l *Ledger) History(space, typed string) ([]Item, error) {
	return read(l, space, func(r *reader) ([]Item, error) {
		entries, err := memories.History(&r.Reader, typed)
		items := r.items(entries)
		for i := range items {
			items[i].Text = ""
		}
		return items, err
	})
}
