// Package repeats says when a seat enters a claim, a decision, a memory or an open change that it has entered
// already. That is the office's rule for new entries, and no auditor's: a log may hold repeats.
//
// Content is salted or dated, so records are compared by the gist of their meaning. A file that any erasure
// deletes says where each gist is, and so a write costs the same in a ledger of any size.
package repeats

import (
	"maps"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/documents"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/recall"
)

// Submission is the records of one write that could be repeats.
type Submission struct {
	seat    string
	entries []promotion.Verified
	records []record
	naming  map[string][]int  // the entries that refer to each name, by index
	leads   map[string]*leads // by space
}

// record is a new one, with the entries that stand or fall with it.
type record struct {
	promotion.Entry
	id      envelope.Hash
	name    string
	gist    gist
	content []byte
	at      int   // its index in the submission
	with    []int // those of the entries that name it, or that settle the change whose place it takes
}

// In finds the records of a submission. An office takes those of only one seat at a time.
func In(screened promotion.Screened) *Submission {
	s := &Submission{entries: screened.Entries(), naming: map[string][]int{}, leads: map[string]*leads{}}
	naming := s.naming
	for i, verified := range s.entries {
		for _, name := range namesIn(verified.Entry()) {
			naming[name] = append(naming[name], i)
		}
	}
	for i, verified := range s.entries {
		e := verified.Entry()
		isUpdate := e.Is(promotion.Memory) && e.Record.Base > 0 // which its base keeps from being made twice
		if !authored(e) || isUpdate || s.records != nil && e.Seat != s.seat {
			continue
		}
		r := record{Entry: e, id: verified.ID(), name: verified.ID().String(), at: i}
		r.content, _ = screened.Contents().Get(e.Record.Content)
		r.gist, _ = gistOf(e, r.content) // it was screened
		r.with = slices.Clone(naming[r.name])
		if e.Is(promotion.Claim) {
			r.name = e.Record.Name
			r.with = append(r.with, naming[r.name]...)
		}
		if e.Is(promotion.Document) {
			r.with = append(r.with, naming[anyChange]...)
		}
		s.seat, s.records = e.Seat, append(s.records, r)
		s.leads[e.Space] = &leads{positions: map[gist][]int64{}}
	}
	return s
}

// anyChange is what a resolution names, as it does not say which change takes its target's place.
const anyChange = "a change"

// namesIn lists the records that an entry refers to.
func namesIn(e promotion.Entry) (names []string) {
	var ids []envelope.Hash
	switch {
	case e.Link != nil:
		names = []string{e.Link.Source, e.Link.Target}
	case e.Does(promotion.Resolve):
		names = []string{anyChange, e.Verdict.Target.String()}
	case e.Verdict != nil:
		names = []string{e.Verdict.Target.String()}
	case e.Note != nil:
		ids = e.Note.Recalled
	case e.Is(promotion.Decision):
		names = []string{e.Record.Event.Target}
	case e.Is(promotion.Memory):
		names, ids = []string{e.Record.Name}, e.Record.Memory.Sources
	}
	return append(names, index.Map(ids, envelope.Hash.String)...)
}

// Spaces lists those that Consult must be called for.
func (s *Submission) Spaces() []string { return slices.Collect(maps.Keys(s.leads)) }

// Clock is what decides whether a memory has expired or decayed.
type Clock struct {
	Now          time.Time
	MemoryMaxAge time.Duration // zero means that none decays
}

// Repeat is a record that its seat has entered already.
type Repeat struct {
	At int // the record's index in the submission
	// Earlier has the entry that stands for the record, and for each that goes with it, by index.
	Earlier map[int]index.Entry
}

// Finder is for one try at a commit, during which no other writer can add to the log.
type Finder struct {
	*Submission
	clock    Clock
	starting map[int][]record // by the index of the first entry that goes with each
	known    map[string]*leads
}

// Finder starts from what Consult has noted.
func (s *Submission) Finder(clock Clock) *Finder {
	f := &Finder{s, clock, map[int][]record{}, map[string]*leads{}}
	for space, l := range s.leads {
		f.known[space] = &leads{maps.Clone(l.positions), l.next}
	}
	for _, r := range s.records {
		first := slices.Min(append([]int{r.at}, r.with...))
		f.starting[first] = append(f.starting[first], r)
	}
	return f
}

// From returns the repeats that start with the entry at an index. log is that entry's space, with all before it.
func (f *Finder) From(at int, log *index.Reader) (found []Repeat) {
	for _, r := range f.starting[at] {
		if r.Space != log.Name {
			continue
		}
		j := judge{log, f.clock, r}
		for _, earlier := range f.known[r.Space].matches(log, author{r.Space, r.Seat}, r.gist) {
			standIns, same := f.compare(j, earlier)
			if same {
				found = append(found, Repeat{r.at, standIns})
				break
			}
		}
	}
	return found
}

func (f *Finder) compare(j judge, earlier index.Entry) (standIns map[int]index.Entry, same bool) {
	if !j.repeats(earlier) {
		return nil, false
	}
	if earlier.Is(promotion.Document) && documents.StillStale(j.log.Space, earlier) != nil {
		return map[int]index.Entry{j.new.at: earlier}, true // nothing is stored with a conflict
	}
	later := func(i int) bool { return i > j.new.at && !slices.Contains(j.new.with, i) }
	if slices.ContainsFunc(f.naming[earlier.Name()], later) || slices.ContainsFunc(f.naming[earlier.ID.String()], later) {
		return nil, false // this very write may end it
	}
	return j.standIns(earlier, f.entries)
}

// judge compares a new record with earlier ones that have its gist.
type judge struct {
	log   *index.Reader
	clock Clock
	new   record
}

// repeats reports whether the earlier record still stands, and does all that the new one would.
func (j judge) repeats(earlier index.Entry) bool {
	switch {
	case !j.log.Stands(earlier):
		return false
	case earlier.Is(promotion.Document):
		return documents.Waits(j.log.Space, earlier)
	case earlier.Is(promotion.Claim) && j.isKnown(j.new.name):
		return false // others mean that very record
	}
	item := memories.Describe(j.log, earlier)
	held := item.Denial == recall.Held || item.Denial == recall.Unapproved // saying it again lifts neither
	if held {
		item.Denial = ""
	}
	denial := recall.Query{MemoryMaxAge: j.clock.MemoryMaxAge}.Deny(item, j.clock.Now)
	switch {
	case denial != "" || len(item.SupersededBy) > 0:
		return false
	case earlier.Is(promotion.Decision):
		return !decision.Status(item.Status).Overturned()
	case earlier.Is(promotion.Memory):
		prose, _ := exactjson.Unmarshal[promotion.Prose](j.new.content) // it was screened
		sameVector := prose.Vector == nil || slices.Equal(prose.Vector, item.Vector)
		return item.Entry == earlier.ID && sameVector && j.expiresAlike(earlier)
	}
	return true
}

func (j judge) isKnown(claim string) bool {
	return j.log.Has(j.log.Named(promotion.Claim, claim)) || j.log.Has(j.log.Into(claim)) || j.log.Has(j.log.OutOf(claim))
}

// expiresAlike also takes the same span, asked for again within its first tenth, for the same expiry.
func (j judge) expiresAlike(earlier index.Entry) bool {
	const slack = time.Minute // between a client's clock and the commit
	before, asked := earlier.Record.Memory.Expires, j.new.Record.Memory.Expires
	if before.IsZero() || asked.IsZero() || !asked.After(before) {
		return asked.Equal(before)
	}
	moved, passed := asked.Sub(before), j.clock.Now.Sub(earlier.At)
	return (moved-passed).Abs() <= slack && moved <= before.Sub(earlier.At)/10
}

// standIns reports false if an entry that goes with the new record would add something to the earlier one.
func (j judge) standIns(earlier index.Entry, entries []promotion.Verified) (map[int]index.Entry, bool) {
	found := map[int]index.Entry{j.new.at: earlier}
	for _, i := range j.new.with {
		e := entries[i].Entry()
		if e.Seat != j.new.Seat || e.Space != j.new.Space {
			return nil, false
		}
		standIn, had := j.standIn(e, earlier)
		switch {
		case had:
			found[i] = standIn
		case e.Does(promotion.Resolve) && e.Verdict.Target != earlier.ID: // the earlier change takes its target's place
		default:
			return nil, false
		}
	}
	return found, true
}

// standIn finds the link or verdict that says of the earlier record what e says of the new one.
func (j judge) standIn(e promotion.Entry, earlier index.Entry) (index.Entry, bool) {
	var alike []index.Entry
	switch {
	case e.Link != nil:
		link, name := *e.Link, earlier.Name()
		if link.Source == j.new.name {
			link.Source = name
		}
		if link.Target == j.new.name && earlier.Is(promotion.Memory) {
			link.Target = earlier.ID.String() // evidence bears on one version
		} else if link.Target == j.new.name {
			link.Target = name
		}
		alike = j.log.All(j.log.Alike(e.Seat, link))
	case e.Does(promotion.Ratify) && e.Verdict.Target == j.new.id:
		alike = j.own(e, earlier.ID)
	case e.Does(promotion.Resolve):
		alike = j.own(e, e.Verdict.Target)
	}
	for _, had := range alike {
		if j.log.Stands(had) && !j.log.Rejected(had) {
			return had, true
		}
	}
	return index.Entry{}, false
}

// own lists the verdicts with e's act that its seat has given on a target.
func (j judge) own(e promotion.Entry, target envelope.Hash) []index.Entry {
	all := j.log.All(j.log.Verdicts(e.Verdict.Act, target))
	return slices.DeleteFunc(all, func(given index.Entry) bool { return given.Seat != e.Seat })
}
