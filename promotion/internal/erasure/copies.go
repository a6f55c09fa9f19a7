package erasure

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// maxNamed is the most copies that a refusal names.
const maxNamed = 20

// finder says of each passage whether it is telling.
func (t Text) finder() *matcher[bool] {
	finder := newMatcher[bool](newKey(nil))
	for _, p := range t.sought {
		finder.seek(p, p.telling)
	}
	return finder
}

// holds finds a telling passage anywhere, and any other only as the whole of what an entry says.
func holds(finder *matcher[bool], s said) bool {
	for i, text := range append([]string{s.main}, s.beside...) {
		for m := range finder.in(text) {
			if m.about || i == 0 && m.extent == wholeText {
				return true
			}
		}
	}
	return false
}

// Copies returns those of the entries at some positions that would still hold the text once the targets are erased.
// Of several that name the same bytes it returns the first, as they go together.
func (t Text) Copies(r *index.Reader, positions iter.Seq[int64], targets []index.Entry) (copies []index.Entry) {
	if len(t.sought) == 0 {
		return nil
	}
	done := r.ErasureOfAll(targets)
	unseen := func(digest envelope.Hash) ([]byte, bool) {
		if done[digest] {
			return nil, false
		}
		return r.Content(digest)
	}
	finder := t.finder()
	for position := range positions {
		e := r.At(position)
		if len(e.Contents()) == 0 {
			continue
		}
		s := saidIn(e.Entry, unseen)
		reworded := func(x edits) bool { return x.related(e) && x.foundIn(s.main) }
		if holds(finder, s) || slices.ContainsFunc(t.edits, reworded) {
			copies = append(copies, e)
		}
		if !isProse(e.Entry) {
			done[Body(e.Entry)] = true
		}
	}
	return copies
}

// CheckNoneCurrent refuses copies among which is the current revision of a document, which would be lost whole.
func CheckNoneCurrent(r *index.Reader, target index.Entry, copies []index.Entry) error {
	for _, e := range copies {
		if e.Is(promotion.Document) && lineageOf(r.Space, e).Current().ID == e.ID {
			return stillCurrent(r, target, e)
		}
	}
	return nil
}

func stillCurrent(r *index.Reader, target, current index.Entry) error {
	refused := refusal.CopiesRemain.New("the text of %s still stands in %s, which is the current one; nothing was erased",
		target.ID.Short(), describe(r, current))
	write := fmt.Sprintf("Write a revision without the text first, with "+
		"`saipost doc put --space %s --base %d %s --file FILE`.",
		r.Name, current.Record.Base+1, refusal.Quote(current.Name()))
	if current.Is(promotion.Memory) {
		first := lineageOf(r.Space, current).Revision(1)
		write = fmt.Sprintf("Update the memory first, or erase all its versions by the id %s.", first.ID.Short())
	}
	return refused.WithHint("%s Then erase again. If you mean other words of it, give them with --only.", write)
}

// Refuse names the copies that keep a seat from erasing an entry.
func Refuse(r *index.Reader, seat string, target index.Entry, copies []index.Entry) error {
	err := CheckNoneCurrent(r, target, copies)
	if err != nil || len(copies) == 0 {
		return err
	}
	names := index.Map(copies[:min(len(copies), maxNamed)], func(e index.Entry) string { return describe(r, e) })
	if len(copies) > maxNamed {
		names = append(names, fmt.Sprint(len(copies)-maxNamed, " more"))
	}
	refused := refusal.CopiesRemain.New("the text of %s also stands in %s; nothing was erased",
		target.ID.Short(), strings.Join(names, ", "))
	command := fmt.Sprintf("saipost ledger erase %s --space %s --copies", target.ID.Short(), r.Name)
	const narrower = "To erase fewer words, give them with --only."
	if !r.Approver(seat) && slices.ContainsFunc(copies, func(e index.Entry) bool { return e.Seat != seat }) {
		return refused.WithHint("Not all are yours, so ask an approver to run `%s`. %s", command, narrower)
	}
	return refused.WithHint("Erase them too with `%s --as %s`. %s", command, seat, narrower)
}

func describe(r *index.Reader, e index.Entry) string {
	what := e.Type()
	switch {
	case Body(e.Entry) == e.Words:
		what = "the reason of a " + what
	case e.Is(promotion.Document) && lineageOf(r.Space, e).Revision(e.Record.Base+1).ID == e.ID:
		what = fmt.Sprintf("revision %d of %s", e.Record.Base+1, e.Record.Name)
	case e.Is(promotion.Document):
		what = "an unapplied change to " + e.Record.Name
	case e.Is(promotion.Memory) && e.Record.Base > 0:
		what = fmt.Sprintf("version %d of a memory", e.Record.Base+1)
	}
	if e.Seat != "" {
		what += ", by " + e.Seat
	}
	return fmt.Sprintf("%s (%s)", e.ID.Short(), what)
}
