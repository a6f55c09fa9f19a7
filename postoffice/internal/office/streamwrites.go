package office

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
)

// role is how well an entry says what its submission is for. The others of the submission only go with it.
type role int

const (
	aside      role = iota // evidence, and the like
	linking                // a link
	judging                // a verdict or a note
	stating                // a claim, a decision, a memory or a change
	correcting             // a link that supersedes or contradicts
	importing
)

// part is one entry of a submission, as the audit stream sees it.
type part struct {
	role  role
	name  string
	about []envelope.Hash
}

// describeWrite makes one event of a submission, however many entries that has. written is empty for a refusal,
// whose entries may be anything, so no word of theirs is taken over.
func (o *Office) describeWrite(e *event, submission promotion.Submission, written []ledger.Written) {
	main, added := part{name: "write"}, 0
	for i, signed := range submission.Entries {
		entry, _ := exactjson.Unmarshal[promotion.Entry](signed.Text)
		var id envelope.Hash
		if i < len(written) {
			id = written[i].Entry
		}
		if i < len(written) && written[i].Added {
			added++
		}
		if i == 0 {
			e.Space, _ = roster.ParseSpace(entry.Space)
		}
		p := o.partOf(entry, id)
		if p.name == main.name {
			main.about = append(main.about, p.about...)
		} else if p.name != "" && p.role >= main.role {
			main = p
		}
	}
	e.Type, e.Added = main.name, &added
	seen := map[envelope.Hash]bool{{}: true}
	for _, id := range main.about {
		if !seen[id] {
			seen[id] = true
			e.IDs = append(e.IDs, id)
		}
	}
}

// idOf returns the id by which a record is known, or that of its entry if it has none of ours.
func idOf(r *promotion.Record, entry envelope.Hash) envelope.Hash {
	name, _ := envelope.ParseHash(r.Name)
	return cmp.Or(name, r.Digest, entry)
}

func (o *Office) partOf(e promotion.Entry, id envelope.Hash) part {
	switch {
	case e.Import != nil && e.Record != nil:
		return part{importing, "import", []envelope.Hash{id}}
	case e.Import != nil:
		return part{importing, "import", nil}
	case e.Record != nil:
		p := partOfRecord(*e.Record)
		if id != (envelope.Hash{}) || e.Is(promotion.Memory) { // the digest of a refused text could confirm a guess at it
			p.about = []envelope.Hash{idOf(e.Record, id)}
		}
		return p
	case e.Link != nil:
		return partOfLink(*e.Link)
	case e.Verdict != nil:
		return part{judging, o.nameOfVerdict(e), []envelope.Hash{e.Verdict.Target}}
	case e.Note != nil && e.Note.Override:
		return part{judging, "override", []envelope.Hash{id}}
	case e.Note != nil && len(e.Note.Recalled) > 0:
		return part{judging, "recorded_recall", e.Note.Recalled}
	case e.Note != nil && e.Note.Anchor != nil:
		return part{judging, "anchor", nil}
	}
	return part{}
}

func partOfRecord(r promotion.Record) part {
	switch m := r.Memory; {
	case m != nil && r.Base > 0:
		return part{role: stating, name: "update"}
	case m != nil && m.Merge:
		return part{role: stating, name: "merge"}
	case m != nil && len(m.Sources) > 0:
		return part{role: stating, name: "consolidate"}
	case m != nil:
		return part{role: stating, name: "remember"}
	case r.Promotion != nil:
		return part{role: stating, name: "promote"}
	}
	switch r.Class {
	case promotion.Claim, promotion.Decision, promotion.Document, promotion.Rule:
		return part{role: stating, name: string(r.Class)}
	case promotion.Evidence, promotion.Authorship, promotion.Embedding:
		return part{role: aside, name: string(r.Class)}
	}
	return part{}
}

var namesOfLinks = map[standing.Relation]string{
	standing.Supports: "support", standing.Contradicts: "dispute", standing.Supersedes: "replace",
	standing.Relates: "relate", standing.DerivedFrom: "relate", standing.Invalidates: "invalidate",
}

func partOfLink(l promotion.Link) part {
	target, _ := envelope.ParseHash(l.Target)
	source, _ := envelope.ParseHash(l.Source)
	p := part{linking, namesOfLinks[l.Relation], []envelope.Hash{target, source}}
	if l.Relation == standing.Supersedes || l.Relation == standing.Contradicts {
		p.role = correcting
	}
	return p
}

func (o *Office) nameOfVerdict(e promotion.Entry) string {
	act := e.Verdict.Act
	if !slices.Contains(promotion.Acts(), act) {
		return ""
	}
	ofMemory := map[promotion.Act]string{
		promotion.Reject: "forget", promotion.Withdraw: "forget", promotion.Ratify: "approve",
	}[act]
	if ofMemory == "" {
		return string(act)
	}
	target, _ := o.config.Ledger.TypeOf(e.Space, e.Verdict.Target) // without it, the act's own name will do
	if target == string(promotion.Memory) {
		return ofMemory
	}
	return string(act)
}
