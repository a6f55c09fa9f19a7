package file

import (
	"encoding/json"
	"slices"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// teamRowAt returns the zero row for a key that none has.
func teamRowAt(v *derived.View, key string) (row store.TeamRow) {
	f, found := v.Fields(teamRowTable + derived.Key(key))
	if !found {
		return row
	}
	row = store.TeamRow{Key: key, Value: json.RawMessage(f.Text())}
	for len(f) > 0 {
		row.Names = append(row.Names, f.Text())
	}
	return row
}

// namesOf returns all that a row is filed under, which for a deleted one is nothing.
func namesOf(row store.TeamRow) []string {
	if row.Value == nil {
		return nil
	}
	return append([]string{row.Key}, row.Names...)
}

// foldTeamRow replaces the row that has the same key. It leaves alone the names that the row keeps,
// as each would have a page of the index's file written again.
func foldTeamRow(b *logstore.Batch, row *store.TeamRow) {
	old := teamRowAt(b.View, row.Key)
	before, after := namesOf(old), namesOf(*row)
	for _, name := range before {
		if !slices.Contains(after, name) {
			b.Delete(teamNameTable + derived.Key(name))
		}
	}
	for _, name := range after {
		if !slices.Contains(before, name) {
			b.Put(teamNameTable+derived.Key(name), []byte(row.Key))
		}
	}
	if row.Value == nil {
		b.Delete(teamRowTable + derived.Key(row.Key))
		return
	}
	record := derived.Record(nil).Text(string(row.Value))
	for _, name := range row.Names {
		record = record.Text(name)
	}
	b.Put(teamRowTable+derived.Key(row.Key), record)
}

func (r reader) Team(lookups ...store.Lookup) [][]store.Found {
	answers := make([][]store.Found, len(lookups))
	for i, lookup := range lookups {
		prefix := teamNameTable + derived.Key(lookup.Prefix)
		if lookup.Whole {
			if key, found := r.v.Get(prefix); found {
				answers[i] = []store.Found{{Name: lookup.Prefix, TeamRow: teamRowAt(r.v, string(key))}}
			}
			continue
		}
		after := teamNameTable + derived.Key(lookup.After)
		for name, key := range r.v.Range(prefix, max(prefix, after.After())) {
			row := teamRowAt(r.v, string(key))
			answers[i] = append(answers[i], store.Found{Name: string(name[len(teamNameTable):]), TeamRow: row})
			if len(answers[i]) == lookup.Limit {
				break
			}
		}
	}
	return answers
}

func (w *writer) PutTeam(row store.TeamRow) error {
	switch w.team {
	case store.TeamWork:
		return w.tx.Emit(event{Work: &row})
	case store.TeamBans:
		return w.tx.Emit(event{Team: &row})
	default:
		return refusal.Internal.New("a transaction has reached past its scope")
	}
}

func (w *writer) WakeWorkers() { w.woken = append(w.woken, roster.JobsInbox) }

func teamEvents(v *view, emit func(event)) {
	for key := range v.Range(teamRowTable, "") {
		row := teamRowAt(v.View, string(key[len(teamRowTable):]))
		emit(event{Team: &row})
	}
}
