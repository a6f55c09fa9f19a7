// Package documents is the view of a space as governed documents. Every write that
// its author was allowed to make is in the log; the log before it says what became of it.
package documents

import (
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/shape"
)

type space struct{ index.Space }

func (s space) changes(name string) derived.Key          { return s.List(strings.ToLower(name), "changes") }
func (s space) open() derived.Key                        { return s.List("", "open changes") }
func (s space) firsts(class promotion.Class) derived.Key { return s.List("", "first", string(class)) }
func (s space) fateKey(change envelope.Hash) derived.Key { return s.List(change.String(), "fate") }

// proposed lists the changes that were born pending, with the document and the base of one.
func (s space) proposed(r *promotion.Record) derived.Key {
	return s.List(strings.ToLower(r.Name), "proposed", strconv.FormatInt(r.Base, 10))
}

func (s space) lineage(r *promotion.Record) index.Lineage { return s.Lineage(r.Class, r.Name) }

// ruling returns the rule that governs a name, which is the zero one if none does.
func (s space) ruling(name string) document.Ruling {
	for _, pattern := range shape.Patterns(name) {
		if rules := s.Lineage(promotion.Rule, pattern); rules.Head() > 0 {
			r := rules.Current().Record
			return document.Ruling{Pattern: r.Name, Revision: rules.Head(), Rule: *r.Rule}
		}
	}
	return document.Ruling{}
}

// fate is what became of a change.
type fate struct {
	born, state  document.State
	revision     int64 // that it made, or else the current one
	settledBy    string
	collidedWith int64 // the current revision when it became a conflict
}

func (s space) fate(change index.Entry) fate {
	fields, _ := s.Fields(s.fateKey(change.ID))
	f := fate{document.State(fields.Text()), document.State(fields.Text()), fields.Int(), fields.Text(), fields.Int()}
	if f.state != document.Applied {
		f.revision = s.lineage(change.Record).Head()
	}
	if f.state == document.Pending && f.revision != change.Record.Base {
		f.state, f.collidedWith = document.Conflict, change.Record.Base+1
	}
	return f
}

func (f fate) isOpen() bool { return f.state == document.Pending || f.state == document.Conflict }

func (s space) settle(b *derived.Batch, change index.Entry, f fate) {
	if f.state == document.Applied {
		f.revision = s.advance(b, change)
	}
	b.Delete(s.open().Int(change.Position))
	if f.isOpen() {
		b.Put(s.open().Int(change.Position), nil)
	}
	states := derived.Record(nil).Text(string(f.born)).Text(string(f.state))
	b.Put(s.fateKey(change.ID), states.Int(f.revision).Text(f.settledBy).Int(f.collidedWith))
}

func (s space) advance(b *derived.Batch, e index.Entry) (revision int64) {
	lineage := s.lineage(e.Record)
	lineage.Advance(b, e)
	if lineage.Head() == 1 {
		b.Put(s.firsts(e.Record.Class).Int(e.Position), nil)
	}
	return lineage.Head()
}

var outcomes = map[promotion.Act]document.State{promotion.Ratify: document.Applied, promotion.Reject: document.Rejected, promotion.Resolve: document.Resolved}

// Fold applies a rule, a change, or a verdict on one.
func Fold(b *derived.Batch, e, target index.Entry) {
	switch s := (space{index.In(b.View, e.Space)}); {
	case e.Is(promotion.Rule):
		s.advance(b, e)
	case e.Is(promotion.Document):
		f := fate{state: document.Applied}
		if lineage := s.lineage(e.Record); lineage.CheckBase(e.Record.Base) != nil {
			f.state, f.collidedWith = document.Conflict, lineage.Head()
		} else if s.ruling(e.Record.Name).Protected {
			f.state = document.Pending
			b.Put(s.proposed(e.Record).Int(e.Position), nil)
		}
		f.born = f.state
		b.Put(s.changes(e.Record.Name).Int(e.Position), nil)
		b.Put(s.changes("").Int(e.Position), nil)
		s.settle(b, e, f)
	case target.Is(promotion.Document) && outcomes[e.Verdict.Act] != "":
		f := s.fate(target)
		f.state, f.settledBy = outcomes[e.Verdict.Act], e.Seat
		s.settle(b, target, f)
	}
}
