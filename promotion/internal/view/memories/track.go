package memories

import (
	"iter"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// Two kinds of list let a briefing start at the likeliest items, however large the space is: the items of each kind by
// their support, and the items that may be unsettled. A fold knows neither roster nor content, so both only say
// where to look. Whoever reads them judges each item as recall does.

// What adds to an item's weight.
const (
	lastingWeight  = 1 // it is no episodic memory
	evidenceWeight = 2
	voucherWeight  = 4 // for each seat that has checked, ratified, attested or reinforced it
)

func (s space) bySupport(kind recall.Kind) derived.Key { return s.List("", "by support", string(kind)) }
func (s space) inUse(kind recall.Kind) derived.Key     { return s.List("", "in use", string(kind)) }
func (s space) unsettled() derived.Key                 { return s.List("", "unsettled") }
func (s space) placeKey(first index.Entry) derived.Key { return s.List(first.ID.String(), "place") }

func kindOf(first index.Entry) recall.Kind {
	if first.Is(promotion.Decision) {
		return recall.Kind(first.Record.Event.Type)
	}
	return recall.Kind(first.Record.Class)
}

// place is where an item stands in the lists.
type place struct {
	weight      int64
	retired     bool  // recall seems to deny it, so it comes last and is not counted
	unsettledAt int64 // the position of the last entry that may have left it unsettled, or 0
}

// firstPlace is not stored, as most items never leave it.
func firstPlace(first index.Entry) (p place) {
	if !first.Is(promotion.Memory) || first.Record.Memory.Class != recall.Episodic {
		p.weight += lastingWeight
	}
	if len(first.Record.Cites) > 0 {
		p.weight += evidenceWeight
	}
	return p
}

func (s space) placeOf(first index.Entry) place {
	f, moved := s.Fields(s.placeKey(first))
	if !moved {
		return firstPlace(first)
	}
	return place{weight: f.Int(), retired: f.Int() == 1, unsettledAt: f.Int()}
}

// keys returns the item's keys in the lists. Each ends in the position of first, negated like all that sorts it.
func (s space) keys(first index.Entry, p place) []derived.Key {
	if p.retired {
		return []derived.Key{s.bySupport(kindOf(first)).Int(1).Int(-first.Position)}
	}
	keys := []derived.Key{s.bySupport(kindOf(first)).Int(-p.weight).Int(-first.Position)}
	if p.unsettledAt > 0 {
		keys = append(keys, s.unsettled().Int(-p.unsettledAt).Int(-first.Position))
	}
	return keys
}

// listed yields the weight or the unsettledAt of each item of a list, which is negative if it is retired,
// with the position of its first entry.
func (s space) listed(list derived.Key) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		for key := range s.Range(list, "") {
			rest, position := key.CutInt()
			_, order := rest.CutInt()
			if !yield(-order, -position) {
				return
			}
		}
	}
}

// subject is named, and also takes the id of a later version of a memory.
func (s space) subject(name string) (index.Entry, bool) {
	if first, found := s.named(name); found {
		return first, true
	}
	id, isHash := envelope.ParseHash(name)
	if !isHash {
		return index.Entry{}, false
	}
	version, _ := s.ByID(id)
	if !version.Is(promotion.Memory) {
		return index.Entry{}, false
	}
	return s.firstOf(version), true
}

func opposes(l *promotion.Link) bool {
	return l != nil && (l.Relation == standing.Contradicts || l.Relation == standing.Supersedes)
}

// bearsOn returns the first entries of the items that an entry is, or directly acts on.
func (s space) bearsOn(e index.Entry) (firsts []index.Entry) {
	switch {
	case recallable(e):
		return []index.Entry{s.firstOf(e)}
	case e.Is(promotion.Decision): // an imported move
		if first, found := s.named(e.Record.Event.Target); found {
			firsts = append(firsts, first)
		}
	case e.Link != nil && (opposes(e.Link) || e.Link.Relation == standing.Supports):
		if first, found := s.subject(e.Link.Target); found {
			firsts = append(firsts, first)
		}
		if !opposes(e.Link) || e.Link.Source == e.Link.Target {
			break
		}
		if source, found := s.named(e.Link.Source); found && !source.Is(promotion.Claim) {
			firsts = append(firsts, source)
		}
	case e.Verdict != nil:
		target := s.TargetOf(e.Entry)
		firsts = s.bearsOn(target)
		if target.Is(promotion.Memory) && target.Record.Memory.Merge && !e.Does(promotion.Attest) {
			firsts = append(firsts, s.mergedFrom(target)...)
		}
	}
	return firsts
}

func (s space) mergedFrom(merge index.Entry) (firsts []index.Entry) {
	for _, id := range merge.Record.Memory.Sources {
		source, _ := s.ByID(id)
		firsts = append(firsts, s.firstOf(source))
	}
	return firsts
}

// Track moves the items that an entry bears on in the lists. It follows the folds of all views.
func Track(b *derived.Batch, e index.Entry) {
	s := space{index.In(b.View, e.Space)}
	for _, first := range s.bearsOn(e) {
		old, isNew := s.placeOf(first), first.ID == e.ID
		next := s.after(old, first, e)
		next.weight += s.gain(b, first, e)
		if isNew || next != old {
			s.move(b, first, old, next, isNew)
		}
	}
}

func (s space) move(b *derived.Batch, first index.Entry, old, next place, isNew bool) {
	count, retired := index.Number(b.View, s.inUse(kindOf(first))), int64(1)
	if !isNew {
		for _, key := range s.keys(first, old) {
			b.Delete(key)
		}
	}
	for _, key := range s.keys(first, next) {
		b.Put(key, nil)
	}
	if !isNew && !old.retired {
		count--
	}
	if !next.retired {
		count, retired = count+1, 0
	}
	b.Put(s.inUse(kindOf(first)), derived.Record(nil).Int(count))
	if next != old {
		b.Put(s.placeKey(first), derived.Record(nil).Int(next.weight).Int(retired).Int(next.unsettledAt))
	}
}

// gain is the weight that an entry adds to an item. Each seat adds it once, and so does all evidence together.
func (s space) gain(b *derived.Batch, first, e index.Entry) int64 {
	target := s.TargetOf(e.Entry)
	supports := func(l *promotion.Link) bool { return l != nil && l.Relation == standing.Supports }
	vouches := e.Does(promotion.Attest) || e.Does(promotion.Ratify) && target.Record != nil ||
		e.Does(promotion.Check) && supports(target.Link) || supports(e.Link) && e.Link.Source == ""
	voucher, weight := e.Seat, int64(voucherWeight)
	switch {
	case vouches && (e.Seat != first.Seat || e.Does(promotion.Ratify)):
	case supports(e.Link) && e.Link.Source != "" && len(first.Record.Cites) == 0:
		voucher, weight = "", evidenceWeight
	default:
		return 0
	}
	key := s.List(first.ID.String(), "voucher", voucher)
	if _, counted := s.Get(key); counted {
		return 0
	}
	b.Put(key, nil)
	return weight
}

// after returns an item's place after an entry, but for its weight. The entries that come by the hundred read no list.
func (s space) after(p place, first, e index.Entry) place {
	switch {
	case e.ID == first.ID && e.Import == nil && !Raises(e.Entry), e.Does(promotion.Attest):
	case e.Does(promotion.Check) && !first.Is(promotion.Decision):
	case e.Link != nil && e.Link.Relation == standing.Supports:
	case e.Link != nil && e.Link.Relation == standing.Contradicts, e.Is(promotion.Decision) && !recallable(e):
		p.unsettledAt = e.Position
	default:
		p.retired, p.unsettledAt = s.seemsDenied(first), 0
		if s.mayBeUnsettled(first) {
			p.unsettledAt = e.Position
		}
	}
	return p
}

// seemsDenied is what the log alone says. It misses what an approver has superseded, and what has expired by the clock.
func (s space) seemsDenied(first index.Entry) bool {
	inForce := func(e index.Entry) bool { return !s.Withdrawn(e) && !s.Rejected(e) }
	replaces := func(link index.Entry) bool {
		entitled := link.Seat == first.Seat || link.Seat == senderOf(first) || first.Is(promotion.Decision) ||
			s.judged(promotion.Ratify, link)
		return link.Link.Relation == standing.Supersedes && entitled && inForce(link) &&
			!s.AwaitsRelease(link, index.End)
	}
	stated := inForce(first) || first.Is(promotion.Claim) &&
		slices.ContainsFunc(s.All(s.Named(promotion.Claim, first.Name())), inForce)
	return !stated || s.unreleased(first) || len(s.holds(first)) > 0 || s.Erased(s.current(first).Record.Content) ||
		slices.ContainsFunc(s.All(s.MergedInto(first.Name())), inForce) ||
		slices.ContainsFunc(s.All(s.Into(first.Name())), replaces)
}

func (s space) mayBeUnsettled(first index.Entry) bool {
	if s.unapproved(first) || first.Is(promotion.Decision) && s.mayBeProposed(first) {
		return true
	}
	for link := range s.Entries(s.Into(first.Name())) {
		if opposes(link.Link) && !s.Withdrawn(link) {
			return true
		}
	}
	for link := range s.Entries(s.OutOf(first.Name())) {
		if first.Is(promotion.Memory) && link.Link.Relation == standing.Contradicts && !s.Withdrawn(link) {
			return true
		}
	}
	return s.judged(promotion.Dispute, first) || first.Import != nil && s.placeOf(first).unsettledAt > 0
}

// mayBeProposed reports whether a decision may await a check, or its parent's place.
func (s space) mayBeProposed(first index.Entry) bool {
	event := first.Record.Event
	if parent, revises := s.named(event.Target); revises && !s.seemsDenied(parent) {
		return true
	}
	checked := func(link index.Entry) bool { return s.judged(promotion.Check, link) }
	return event.Birth == decision.Pending && !s.judged(promotion.Ratify, first) &&
		!slices.ContainsFunc(s.All(s.Into(first.Name())), checked)
}
