package documents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
)

// describe returns a change without reading its text.
func describe(r *index.Reader, e index.Entry) document.Change {
	s := space{r.Space}
	f := s.fate(e)
	return document.Change{
		Entry: e.ID, Position: e.Position, At: e.At, Author: e.Seat, State: f.state, Base: e.Record.Base, Revision: f.revision, SettledBy: f.settledBy,
		CollidedWith: f.collidedWith,
		Name:         cmp.Or(s.lineage(e.Record).Revision(1).Record, e.Record).Name, // the first spelling stands
		Content:      e.Record.Content, Length: e.Record.Length, Reason: r.Words(e).Reason, Erased: r.Erased(e.Record.Content), KeyRevoked: r.Revoked(e),
	}
}

// Read returns a change with its patch, its run and its text.
func Read(r *index.Reader, e index.Entry) document.Document {
	prose, _ := r.Prose(e)
	d := document.Document{Change: describe(r, e), Text: prose.Text}
	d.Patch, d.Run = prose.Patch, prose.Run
	if rejection, found := r.First(r.Verdicts(promotion.Reject, e.ID)); found {
		d.Rejection = r.Words(rejection).Reason
	}
	if base := r.Lineage(promotion.Document, d.Name).Revision(d.Base); prose.Quote != nil && base.Record != nil {
		before, _ := r.Prose(base)
		d.Patch = new(d.Patch.Requote(before.Text, *prose.Quote))
	}
	return d
}

func unknown(r *index.Reader, name string) error {
	if r.Has(space{r.Space}.changes(name)) {
		return refusal.UnknownDocument.New("%s has no revision yet", name).WithHint("`saipost doc conflicts` lists the changes that wait.")
	}
	names := index.Map(r.All(space{r.Space}.firsts(promotion.Document)), index.Entry.Name)
	return refusal.UnknownDocument.New("the space %s has no document %s", r.Name, name).Suggesting(name, names)
}

// Get returns a revision of a document, or with 0 its current one. An erased one says so, and has no text.
func Get(r *index.Reader, typed string, revision int64) (document.Document, error) {
	name, err := document.ParseName(typed)
	lineage := r.Lineage(promotion.Document, name)
	switch {
	case err != nil:
		return document.Document{}, err
	case lineage.Head() == 0:
		return document.Document{}, unknown(r, name)
	case revision < 0 || revision > lineage.Head():
		return document.Document{}, refusal.UnknownEntry.New("%s has the revisions 1 to %d", name, lineage.Head()).WithHint("`saipost doc log` lists them.")
	}
	return Read(r, lineage.Revision(cmp.Or(revision, lineage.Head()))), nil
}

// Change returns the change that a typed id stands for.
func Change(r *index.Reader, typed string) (document.Document, error) {
	unknown := refusal.UnknownEntry.New("the space %s has no change %s", r.Name, refusal.Quote(typed)).
		WithHint("`saipost doc conflicts` and `saipost doc log` list them.")
	change, err := r.FindThat(typed, func(e index.Entry) bool { return e.Is(promotion.Document) }, unknown)
	if err != nil {
		return document.Document{}, err
	}
	return Read(r, change), nil
}

// Log returns the list of one document's changes, or with no name of every document's.
func Log(r *index.Reader, typed string) (list derived.Key, err error) {
	name := ""
	if typed != "" {
		name, err = document.ParseName(typed)
	}
	list = space{r.Space}.changes(name)
	if err == nil && name != "" && !r.Has(list) {
		err = unknown(r, name)
	}
	return list, err
}

// Open returns the list of the changes that wait for someone.
func Open(r *index.Reader) (derived.Key, error) { return space{r.Space}.open(), nil }

// Index lists the documents and the rules, by name.
func Index(r *index.Reader) document.Index {
	s, out := space{r.Space}, document.Index{Documents: []document.Change{}, Rules: []document.Ruling{}}
	for e := range r.Entries(s.firsts(promotion.Document)) {
		out.Documents = append(out.Documents, describe(r, s.lineage(e.Record).Current()))
	}
	for e := range r.Entries(s.firsts(promotion.Rule)) {
		out.Rules = append(out.Rules, s.ruling(e.Record.Name))
	}
	slices.SortFunc(out.Documents, func(a, b document.Change) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(out.Rules, func(a, b document.Ruling) int { return strings.Compare(a.Pattern, b.Pattern) })
	return out
}
