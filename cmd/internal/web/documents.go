package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
)

// diffLines is the most lines of a diff that a page shows.
const diffLines = 2000

// waiting is a change that someone must settle.
type waiting struct {
	document.Change
	Remedies  []remedy
	Successor *document.Change // of one that is resolved
}

type remedy struct{ Purpose, Command string }

func (v *visit) remedies(c document.Change) []remedy {
	id, seat := c.Entry.Short(), cmp.Or(v.Seat, c.Author)
	base := strconv.FormatInt(c.Revision, 10)
	switch c.State {
	case document.Conflict:
		if c.Erased {
			return []remedy{{"Its text was erased, so it can only be dropped", v.Command("doc resolve", id, "--as", seat, "--drop")}}
		}
		drop := remedy{"Or drop it", v.Command("doc resolve", id, "--as", seat, "--drop")}
		if c.Patch == nil || c.Patch.Op == document.Full {
			return []remedy{
				{"Take its text", v.Command("doc get", id) + " > merged.md"},
				{"Merge revision " + base + " into that file, and write it", v.Command("doc resolve", id, "--as", seat, "--base", base, "--file merged.md")},
				drop,
			}
		}
		return []remedy{{"Apply it to revision " + base, v.Command("doc resolve", id, "--as", seat, "--base", base)}, drop}
	case document.Pending:
		if c.Erased || c.KeyRevoked {
			return []remedy{{"It cannot be approved any more; an approver drops it", v.Command("doc resolve", id, "--as APPROVER --drop")}}
		}
		return []remedy{
			{"An approver independent of " + c.Author + " reads and signs it", v.Command("doc approve", id, "--as APPROVER")},
			{"Or refuses it", v.Command("doc resolve", id, "--as APPROVER --drop")},
		}
	}
	return nil
}

type documentsPage struct {
	paged[document.Change]
	Index document.Index
	Open  paged[waiting]
}

func (v *visit) documents(l client.Ledger) (p documentsPage, err error) {
	open, err := l.Documents().Open(v.ctx, v.number("from"), pageSize)
	if err != nil {
		return p, err
	}
	var changes []waiting
	for _, c := range open.Items {
		if c.State == document.Conflict && c.Patch == nil && !c.Erased { // its patch decides the remedy
			whole, err := l.Documents().Change(v.ctx, c.Entry.Hex())
			if err != nil {
				return p, err
			}
			c = whole.Change
		}
		changes = append(changes, waiting{Change: c, Remedies: v.remedies(c)})
	}
	p.Open = onward(v, changes, open.More, "from", strconv.FormatInt(open.Next, 10))
	p.Index, err = l.Documents().List(v.ctx)
	p.paged = pageOf(v, p.Index.Documents)

	return p, err
}

type documentPage struct {
	document.Document
	Writes paged[document.Change]
}

func (v *visit) document(l client.Ledger) (p documentPage, err error) {
	if p.Document, err = l.Documents().Get(v.ctx, v.Param("name"), v.number("revision")); err != nil {
		return p, err
	}
	writes, err := l.Documents().Log(v.ctx, p.Name, v.number("from"), pageSize)
	v.Title, p.Writes = p.Name, onward(v, writes.Items, writes.More, "from", strconv.FormatInt(writes.Next, 10))
	return p, err
}

type changePage struct {
	waiting
	Diff diff
	// Meanwhile is what others did to a conflict's base.
	Meanwhile diff
}

func (v *visit) change(l client.Ledger) (p changePage, err error) {
	documents := l.Documents()
	c, err := documents.Change(v.ctx, v.Param("id"))
	if err != nil {
		return p, err
	}
	v.Title, p.waiting = "Change to "+c.Name, waiting{Change: c.Change, Remedies: v.remedies(c.Change)}
	if c.State == document.Resolved {
		p.Successor, err = v.successor(l, c.Change)
	}
	if err != nil || c.Erased {
		return p, err
	}
	unified, err := documents.Diff(v.ctx, c)
	p.Diff = diffOf(unified)
	if err != nil || c.State != document.Conflict || c.Base >= c.Revision {
		return p, err
	}
	current, err := documents.Get(v.ctx, c.Name, 0)
	if err != nil || current.Erased {
		return p, err
	}
	current.Base = c.Base
	unified, err = documents.Diff(v.ctx, current)
	p.Meanwhile = diffOf(unified)
	return p, err
}

// successor finds the change that resolved another, which a client signs directly before its verdict.
// It is nil if the verdict came alone.
func (v *visit) successor(l client.Ledger, resolved document.Change) (*document.Change, error) {
	subject, err := l.Show(v.ctx, resolved.Entry.Hex())
	if err != nil {
		return nil, err
	}
	for _, verdict := range subject.Verdicts {
		if verdict.Verdict.Act != promotion.Resolve {
			continue
		}
		writes, err := l.Documents().Log(v.ctx, resolved.Name, verdict.Position-1, 1)
		if err != nil {
			return nil, err
		}
		for _, write := range writes.Items {
			if write.Position == verdict.Position-1 && write.Author == verdict.Seat && write.Entry != resolved.Entry {
				return &write, nil
			}
		}
	}
	return nil, nil
}

type diff struct {
	Lines   []diffLine
	Omitted int
}

type diffLine struct{ Class, Text string }

func diffOf(unified string) (d diff) {
	lines := slices.Collect(strings.Lines(unified))
	lines = lines[min(2, len(lines)):] // the two names
	d.Omitted = max(0, len(lines)-diffLines)
	for _, line := range lines[:len(lines)-d.Omitted] {
		d.Lines = append(d.Lines, diffLine{map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[line[0]], strings.TrimRight(line, "\r\n")})
	}
	return d
}
