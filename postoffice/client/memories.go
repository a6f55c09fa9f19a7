package client

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// Recall searches the space's claims, decisions and memories. It adds nothing to the log.
// After [Client.UseEmbeddings] it searches by meaning too, or says in WordsOnly why it could not.
func (l Ledger) Recall(ctx context.Context, q recall.Query) (recall.Result, error) {
	return l.recallFused(ctx, q)
}

// Item describes one claim, decision or memory. If it is denied it has no text.
// It is for a step of other work, so the audit stream leaves it out.
func (l Ledger) Item(ctx context.Context, id string) (recall.Item, error) {
	return l.partOf(op.ForLookup).RecallOne(ctx, id)
}

// RecallOne is Item for a reader that wants the item itself. The audit stream has it as a recall.
func (l Ledger) RecallOne(ctx context.Context, id string) (recall.Item, error) {
	if strings.TrimSpace(id) == "" {
		return recall.Item{}, refusal.Usage.New("the id is empty")
	}
	return l.one(ctx, recall.Query{ID: id})
}

// one answers a query by id.
func (l Ledger) one(ctx context.Context, q recall.Query) (recall.Item, error) {
	result, err := l.Recall(ctx, q)
	if err != nil || len(result.Items) == 0 {
		return recall.Item{}, cmp.Or(err, error(refusal.OfficeUnreachable.New("the office's answer has no item")))
	}
	return result.Items[0], nil
}

// History lists the entries that bear on a claim, a decision or a memory, without their texts.
func (l Ledger) History(ctx context.Context, id string) ([]ledger.Item, error) {
	subject := op.Subject{InSpace: l.in(), ID: id}
	list, err := witnessed(ctx, l, op.ListHistory, op.History{Subject: subject, Purposed: l.purpose})
	return list.Items, err
}

// Override records that the seat, an approver, will read what recall denies. The result is a query's Override, for a minute.
func (l Ledger) Override(ctx context.Context, reason string) (envelope.Hash, error) {
	d, err := l.draft(ctx)
	if err == nil && strings.TrimSpace(reason) == "" {
		err = refusal.Usage.New("an override needs a reason")
	}
	if err != nil {
		return envelope.Hash{}, err
	}
	id := d.Note(promotion.Note{Override: true}, reason)
	_, err = l.submit(ctx, d)
	return id, err
}

// Recalled records that the seat used these items, which renews their freshness. Denied ones are left out.
func (l Ledger) Recalled(ctx context.Context, items []recall.Item) error {
	const perNote = 500
	var firsts []envelope.Hash
	for _, item := range items {
		if item.Denial == "" {
			firsts = append(firsts, item.First)
		}
	}
	d, err := l.draft(ctx)
	if err != nil || firsts == nil {
		return err
	}
	for some := range slices.Chunk(firsts, perNote) {
		d.Note(promotion.Note{Recalled: some}, "")
	}
	_, err = l.submit(ctx, d)
	return err
}

func (l Ledger) every(ctx context.Context, q recall.Query) (space string, items []recall.Item, err error) {
	for q.Limit, items = recall.MaxLimit, []recall.Item{}; ; {
		page, err := l.Recall(ctx, q)
		if err == nil && len(page.Damaged) > 0 {
			err = refusal.ContentDamaged.New("the content of entry %s is not what was stored", page.Damaged[0].Short())
		}
		items, q.Before = append(items, page.Items...), page.Next
		if err != nil || page.Next == 0 {
			return page.Space, items, err
		}
	}
}

// Memory is a memory, or its next version, before it is signed.
type Memory struct {
	Text     string
	Semantic bool // it says what is so, and not what happened
	Evidence []promotion.Exhibit
	Expires  time.Time
	Vector   []float32
	Reason   string

	Sources []string // the ids of episodic memories that it consolidates
	Merge   bool     // the sources are in conflict instead, and it takes their place once another seat approves
}

// Remember enters a memory. If the seat has entered it already, the answer is that one, marked as a Repeat.
// Unless it has sources, the answer lists as Similar the memories that say nearly the same.
func (l Ledger) Remember(ctx context.Context, m Memory) (recall.Item, error) {
	record := promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic, Merge: m.Merge}}
	if m.Semantic || m.Merge || len(m.Sources) > 0 {
		record.Memory.Class = recall.Semantic
	}
	var sources []recall.Item
	for _, id := range m.Sources {
		source, err := l.served(ctx, id)
		if err != nil {
			return recall.Item{}, err
		}
		sources = append(sources, source)
		record.Memory.Sources = append(record.Memory.Sources, source.Entry)
	}
	return l.remember(ctx, record, m, sources, "")
}

// Update enters the version of a memory that follows base. With 0 it follows the current one, unless that
// is another seat's update. Evidence, checks, attestations and a vector stay with the old version. Its expiry stays
// unless m has one.
func (l Ledger) Update(ctx context.Context, id string, base int64, m Memory) (recall.Item, error) {
	item, err := l.Item(ctx, id)
	if err == nil && item.Kind != recall.Memory {
		err = refusal.NotAllowed.New("%s is a %s, which is superseded and not updated", refusal.Quote(id), item.Kind)
	}
	if err != nil {
		return item, err
	}
	if m.Expires.IsZero() {
		m.Expires = item.ExpiresAt
	}
	var version ledger.Item
	if item.Denial != "" || base == 0 && item.Version > 1 {
		if version, err = l.current(ctx, item); err != nil {
			return item, err
		}
	}
	// A writer who names no version is taken to have read the current one if it wrote
	// that, and otherwise the first. So it never replaces another seat's update unseen.
	if base == 0 && strings.EqualFold(version.Seat, l.client.seat) {
		base = item.Version
	}
	record := promotion.Record{Class: promotion.Memory, Name: item.ID, Base: cmp.Or(base, 1)}
	record.Memory = &promotion.Remembered{Class: item.Class}
	return l.remember(ctx, record, m, nil, cmp.Or(item.Text, version.Text))
}

// current returns the entry of an item's current version, which has its text even if recall denies that.
func (l Ledger) current(ctx context.Context, item recall.Item) (ledger.Item, error) {
	subject, err := l.Show(ctx, item.Entry.Hex())
	for _, version := range subject.Entries {
		if version.ID == item.Entry {
			return version, nil
		}
	}
	return ledger.Item{}, err
}

// remember enters a version of a memory. before is the text of the one that it follows.
func (l Ledger) remember(
	ctx context.Context, record promotion.Record, m Memory, sources []recall.Item, before string,
) (recall.Item, error) {
	d, err := l.draft(ctx)
	if err != nil {
		return recall.Item{}, err
	}
	d.Revises(before)
	record.Memory.Expires = m.Expires.UTC().Truncate(time.Second)
	signed := d.Record(record, &promotion.Prose{Text: m.Text, Vector: m.Vector}, m.Reason)
	id := signed.String()
	for _, x := range m.Evidence {
		bearOn(d, x, standing.Supports, id)
	}
	for _, source := range sources {
		d.Link(promotion.Link{Relation: standing.DerivedFrom, Source: id, Target: source.ID, Scope: promotion.DefaultScope}, "")
	}
	written, err := l.enter(ctx, d, signed)
	if err != nil {
		return recall.Item{}, err
	}
	isNew := record.Base == 0 && len(sources) == 0
	item, err := l.partOf(op.ForLookup).one(ctx, recall.Query{ID: written.Entry.String(), Similar: isNew})
	item.Repeat = written.Entry != signed
	return item, err
}

func (l Ledger) afterward(ctx context.Context, d *promotion.Draft, id string) (recall.Item, error) {
	if _, err := l.submit(ctx, d); err != nil {
		return recall.Item{}, err
	}
	return l.Item(ctx, id)
}

// served refuses an id that recall denies.
func (l Ledger) served(ctx context.Context, id string) (recall.Item, error) {
	item, err := l.Item(ctx, id)
	return item, cmp.Or(err, item.Err())
}

// Connect links one item to another, both of which recall serves, and returns the second. With no source, Supports
// reinforces a memory on the seat's word alone. A zero weight means 1. A seat's first such link stands.
func (l Ledger) Connect(ctx context.Context, source string, relation standing.Relation, target string, weight float64, reason string) (recall.Item, error) {
	d, errDraft := l.draft(ctx)
	var from recall.Item
	var errFrom error
	if source != "" {
		from, errFrom = l.served(ctx, source)
	}
	to, err := l.served(ctx, target)
	if err := cmp.Or(errDraft, errFrom, err); err != nil {
		return recall.Item{}, err
	}
	record, err := l.end(ctx, to.First.Hex(), "")
	if err == nil && from.ID == to.ID {
		err = refusal.Usage.New("both ends are the same")
	}
	if err != nil {
		return recall.Item{}, err
	}
	link := promotion.Link{Relation: relation, Source: from.ID, Target: to.ID, Scope: record.Scope, Weight: weight}
	d.Link(link, reason)
	return l.afterward(ctx, d, to.First.Hex())
}

// Mark gives a verdict on an item: Attest at a level, Hold, Expire, Release, Ratify for a merge, or Reject, which forgets a memory for good.
func (l Ledger) Mark(ctx context.Context, id string, act promotion.Act, level recall.Level, reason string) (recall.Item, error) {
	d, errDraft := l.draft(ctx)
	item, err := l.Item(ctx, id)
	verdict := promotion.Judgment{Act: act, Target: item.First}
	switch {
	case cmp.Or(errDraft, err) != nil:
	case act == promotion.Attest: // nobody vouches for words that were kept from them
		verdict.Target = item.Entry
		verdict.Level, err = recall.ParseLevel(string(level))
		err = cmp.Or(err, item.Err())
	case (act == promotion.Reject || act == promotion.Ratify) && item.Kind != recall.Memory:
		err = refusal.NotAllowed.New("%s is a %s, not a memory", refusal.Quote(id), item.Kind).WithHint("A claim is withdrawn, and a decision rejected. Either can be held.")
	}
	if err := cmp.Or(errDraft, err); err != nil {
		return item, err
	}
	d.Verdict(verdict, reason)
	return l.afterward(ctx, d, item.First.Hex())
}
