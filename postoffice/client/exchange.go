package client

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// partOf returns a Ledger whose reads the audit stream takes for steps of a larger operation.
func (l Ledger) partOf(purpose op.Purpose) Ledger {
	l.purpose = op.Purposed{For: purpose}
	return l
}

// Snapshot returns all that recall would serve now, with any vectors. It takes pages, so writes meanwhile may be missed.
func (l Ledger) Snapshot(ctx context.Context) (recall.Snapshot, error) {
	snapshot := recall.Snapshot{Schema: recall.Schema, At: time.Now().UTC().Truncate(time.Second)}
	var err error
	snapshot.Space, snapshot.Items, err = l.partOf(op.ForExport).every(ctx, recall.Query{Vectors: true})
	return snapshot, err
}

// RecordedRecalls lists who recalled an item on the record, newest first, before a position or with 0 at all.
// A zero limit means 100.
func (l Ledger) RecordedRecalls(ctx context.Context, id string, before, limit int64) (ledger.Recalls, error) {
	subject := op.Subject{InSpace: l.in(), ID: id}
	return witnessed(ctx, l, op.ListRecalls, op.Recorded{Subject: subject, Before: before, Limit: limit})
}

// Provenance returns the entries from one position to another, both included, without their texts.
// They are those that bear on an item, its recorded recalls among them, or with no id all of the space.
func (l Ledger) Provenance(ctx context.Context, id string, from, to int64) (entries []ledger.Item, err error) {
	if id == "" {
		entries, err = l.partOf(op.ForExport).logBetween(ctx, from, to)
	} else {
		entries, err = l.partOf(op.ForExport).historyBetween(ctx, id, from, to)
	}
	outside := func(e ledger.Item) bool { return e.Position < from || e.Position > to }
	return append([]ledger.Item{}, slices.DeleteFunc(entries, outside)...), err
}

func (l Ledger) logBetween(ctx context.Context, from, to int64) (entries []ledger.Item, _ error) {
	for more := true; more && from <= to; l = l.partOf(op.ForLookup) {
		page, err := l.Log(ctx, from, recall.MaxLimit)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			item.Text = ""
			entries = append(entries, item)
		}
		from, more = page.Next, page.More
	}
	return entries, nil
}

func (l Ledger) historyBetween(ctx context.Context, id string, from, to int64) ([]ledger.Item, error) {
	entries, err := l.History(ctx, id)
	if err != nil {
		return nil, err
	}
	for before := min(to, math.MaxInt64-1) + 1; before > max(from, 0); {
		page, err := l.RecordedRecalls(ctx, id, before, recall.MaxLimit)
		if err != nil {
			return nil, err
		}
		entries, before = append(entries, page.Items...), page.Next
	}
	slices.SortFunc(entries, func(a, b ledger.Item) int { return cmp.Compare(a.Position, b.Position) })
	return entries, nil
}

// Members lists the seats that can write to the space.
func (l Ledger) Members(ctx context.Context) ([]roster.Seat, error) {
	space, err := l.Space(ctx)
	if err != nil {
		return nil, err
	}
	seats, err := l.client.Seats(ctx)
	return slices.DeleteFunc(seats, func(s roster.Seat) bool {
		return s.CheckActive() != nil || space != roster.MainSpace && !slices.Contains(s.Spaces, space)
	}), err
}

// Intake is an import of memories.
type Intake struct {
	Memories []recall.Foreign
	// Files names the Markdown files that were read whole, as their memories' origins do.
	Files []string
	// Release lets recall serve these memories at once. It needs a seat, and lifts no hold.
	Release bool
}

// TakenIn is what became of an Intake.
type TakenIn struct {
	Added      int `json:"added"`
	Released   int `json:"released"`
	Unreleased int `json:"unreleased"` // of the import's memories, new or not
	// Denied counts those that were there already, and that recall denies for another reason.
	Denied     int `json:"denied"`
	Links      int `json:"links"`
	StrayLinks int `json:"stray_links"` // left out, as their other end is no one imported memory
	// SharedIDs stand for no memory, as several were imported with each.
	SharedIDs []string `json:"shared_ids"`
	// Gone is what earlier imports brought from the Files, and these no longer have. It is left as it is.
	Gone []recall.Imported `json:"gone"`
}

// ImportMemories enters memories, whole or not at all, and returns how many were new. Only the operator or an approver may.
func (l Ledger) ImportMemories(ctx context.Context, memories []recall.Foreign) (added int, err error) {
	taken, err := l.TakeIn(ctx, Intake{Memories: memories})
	return taken.Added, err
}

// TakeIn is ImportMemories with a full report. What any earlier import brought is not added again.
func (l Ledger) TakeIn(ctx context.Context, in Intake) (TakenIn, error) {
	taken := TakenIn{SharedIDs: []string{}}
	if in.Release && l.client.seat == "" {
		return taken, refusal.SeatRequired.New("only a seat releases memories, so nothing was imported").
			WithHint("Import as an approver with --as SEAT, or leave --release out and let any member release them.")
	}
	d, err := l.draftAsAnyone(ctx)
	if err != nil {
		return taken, err
	}
	earlier, err := l.imported(ctx)
	if err != nil {
		return taken, err
	}
	made := d.ImportBeside(in.Memories, earlier)
	waiting := taken.compare(made.Firsts, earlier, in.Files)
	taken.SharedIDs, taken.StrayLinks = append(taken.SharedIDs, made.SharedIDs...), made.StrayLinks
	if len(made.New)+made.Links > 0 {
		written, err := l.submit(ctx, d)
		if err != nil {
			return taken, made.Name(err)
		}
		waiting = append(waiting, taken.count(written, len(made.New))...)
	}
	taken.Unreleased = len(waiting)
	if in.Release && len(waiting) > 0 {
		taken.Released, err = l.release(ctx, waiting, "")
		taken.Unreleased -= taken.Released
		return taken, err
	}
	_, err = l.client.Checkpoint(ctx)
	return taken, err
}

// compare notes what is denied and what is gone of earlier imports, and returns what waits to be released.
func (t *TakenIn) compare(firsts []envelope.Hash, earlier []recall.Imported, files []string) (waiting []envelope.Hash) {
	brought := map[envelope.Hash]bool{}
	for _, first := range firsts {
		brought[first] = true
	}
	t.Gone = []recall.Imported{}
	for _, m := range earlier {
		live := m.Denial == "" || m.Denial == recall.Unreleased
		switch {
		case brought[m.First] && m.Denial == recall.Unreleased:
			waiting = append(waiting, m.First)
		case brought[m.First] && !live:
			t.Denied++
		case !brought[m.First] && live && m.Origin.Line > 0 && slices.Contains(files, m.Origin.File):
			t.Gone = append(t.Gone, m)
		}
	}
	return waiting
}

// count takes the answers for some memories and then for their links, and returns the memories that were added.
func (t *TakenIn) count(written []ledger.Written, memories int) (added []envelope.Hash) {
	for i, w := range written {
		if w.Added && i < memories {
			added = append(added, w.Entry)
		} else if w.Added {
			t.Links++
		}
	}
	t.Added = len(added)
	return added
}

func (l Ledger) imported(ctx context.Context) (all []recall.Imported, _ error) {
	const perPage = 10_000
	for from, more := int64(0), true; more; {
		page, err := call(ctx, l.client, op.ListImported, op.Range{InSpace: l.in(), From: from, Limit: perPage})
		if err != nil {
			return nil, err
		}
		all, from, more = append(all, page.Items...), page.Next, page.More
	}
	return all, nil
}

// ReleaseImports releases all that is denied only for having been imported, and returns how many.
func (l Ledger) ReleaseImports(ctx context.Context, reason string) (released int, err error) {
	_, items, err := l.partOf(op.ForLookup).every(ctx, recall.Query{Denial: recall.Unreleased})
	if err != nil {
		return 0, err
	}
	var firsts []envelope.Hash
	for _, item := range items {
		firsts = append(firsts, item.First)
	}
	return l.release(ctx, firsts, reason)
}

func (l Ledger) release(ctx context.Context, firsts []envelope.Hash, reason string) (released int, err error) {
	d, err := l.draft(ctx)
	if err != nil || len(firsts) == 0 {
		return 0, err
	}
	for _, first := range firsts {
		d.Verdict(promotion.Judgment{Act: promotion.Release, Target: first}, reason)
	}
	return l.submitImport(ctx, d)
}
