package team

import (
	"cmp"
	"context"
	"encoding/json"
	"math"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// row is a value that knows what it is filed under.
type row interface {
	// filing returns its key, and then its other names.
	filing() []string
}

// reader reads team rows. One that cannot be decoded reads as zero, and fails the whole transaction.
type reader struct {
	store store.Reader
	err   error
}

// writer also writes them. A write that fails is the result of the whole transaction.
type writer struct {
	*reader
	tx store.Tx
}

func (r Rules) view(ctx context.Context, read func(*reader) error) error {
	return r.store.View(ctx, func(s store.Reader) error {
		rows := &reader{store: s}
		err := read(rows)
		return cmp.Or(rows.err, err)
	})
}

func (r Rules) update(ctx context.Context, scope store.Scope, change func(writer) error) error {
	return r.store.Update(ctx, scope, func(tx store.Tx) error {
		rows := writer{&reader{store: tx}, tx}
		err := change(rows)
		return cmp.Or(rows.err, err)
	})
}

func first(prefix string) store.Lookup { return store.Lookup{Prefix: prefix, Limit: 1} }

func named(name string) store.Lookup { return store.Lookup{Prefix: name, Limit: 1, Whole: true} }

func every(prefix string) store.Lookup { return store.Lookup{Prefix: prefix, Limit: math.MaxInt32} }

func (r *reader) find(lookup store.Lookup) []store.Found { return r.store.Team(lookup)[0] }

func decode[T row](r *reader, found store.Found) (value T) {
	if json.Unmarshal(found.Value, &value) != nil {
		r.err = cmp.Or(r.err, error(refusal.JournalDamaged.New("the row %s cannot be read", refusal.Quote(found.Key))))
	}
	return value
}

// get returns the row with exactly this name.
func get[T row](r *reader, name string) (value T, found bool) {
	rows := r.find(named(name))
	if len(rows) == 0 || rows[0].Name != name {
		return value, false
	}
	return decode[T](r, rows[0]), true
}

func all[T row](r *reader, lookup store.Lookup) (values []T) {
	for _, found := range r.find(lookup) {
		values = append(values, decode[T](r, found))
	}
	return values
}

func (w writer) put(value row) {
	names := value.filing()
	encoded, err := json.Marshal(value)
	w.err = cmp.Or(w.err, err, w.tx.PutTeam(store.TeamRow{Key: names[0], Names: names[1:], Value: encoded}))
}

func (w writer) delete(value row) {
	w.err = cmp.Or(w.err, w.tx.PutTeam(store.TeamRow{Key: value.filing()[0]}))
}

// counter numbers things of one sort, and never gives a number twice.
type counter struct {
	Of   string `json:"of"`
	Last int64  `json:"last"`
}

func (c counter) filing() []string { return []string{"count/" + c.Of} }

func (w writer) next(of string) int64 {
	c, _ := get[counter](w.reader, counter{Of: of}.filing()[0])
	w.put(counter{Of: of, Last: c.Last + 1})
	return c.Last + 1
}

// rowsPerTurn bounds what Rows reads at once.
const rowsPerTurn = 1024

// Rows hands all team rows to use, some at a time, by their keys. Nothing else may write meanwhile.
func (r Rules) Rows(ctx context.Context, use func([]store.TeamRow) error) error {
	for lookup := (store.Lookup{Limit: rowsPerTurn}); ; {
		var page []store.Found
		err := r.view(ctx, func(rows *reader) error {
			page = rows.find(lookup)
			return nil
		})
		if err != nil || len(page) == 0 {
			return err
		}
		var rows []store.TeamRow
		for _, found := range page {
			if found.Name == found.Key {
				rows = append(rows, found.TeamRow)
			}
			lookup.After = found.Name
		}
		if err := use(rows); err != nil {
			return err
		}
	}
}

// Load stores rows of another store as they are.
func (r Rules) Load(ctx context.Context, rows []store.TeamRow) error {
	return r.store.Update(ctx, store.Scope{Team: store.TeamBans}, func(tx store.Tx) error {
		for _, row := range rows {
			if err := tx.PutTeam(row); err != nil {
				return err
			}
		}
		return nil
	})
}
