package pg

import (
	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// pastASCII sorts after every name that starts with what it is appended to.
const pastASCII = "\x7f"

// Team remembers nothing. The statements of PutTeam are queued before its own, so it sees them.
func (r *reader) Team(lookups ...store.Lookup) [][]store.Found {
	answers := make([][]store.Found, len(lookups))
	r.fetch(func(b *pgx.Batch) {
		for i, lookup := range lookups {
			var found store.Found
			var value []byte
			query := b.Queue(`SELECT n.name, r.key, r.names, r.value FROM (
					SELECT name, key FROM saipost_team_names WHERE name >= $1 AND name > $2 AND name < $3 ORDER BY name LIMIT $4
				) n, LATERAL (SELECT * FROM saipost_team_rows WHERE key = n.key LIMIT 1) r ORDER BY n.name`,
				lookup.Prefix, lookup.After, lookup.Prefix+pastASCII, lookup.Limit)
			each(query, func() {
				found.Value = value
				answers[i] = append(answers[i], found)
			}, &found.Name, &found.Key, &found.Names, &value)
		}
	})
	return answers
}

func (w *writer) PutTeam(row store.TeamRow) error {
	if w.team == store.NoTeam {
		return errOutOfScope
	}
	w.writes++
	var names []string
	if row.Value != nil {
		names = append([]string{row.Key}, row.Names...)
	}
	// Names that the row keeps are left alone, as each change leaves a dead entry in their index.
	w.tx.Queue(`DELETE FROM saipost_team_names WHERE name <> ALL (coalesce($2::text[], '{}'))
		AND name = ANY ((SELECT key || coalesce(names, '{}') FROM saipost_team_rows WHERE key = $1)::text[])`, row.Key, names)
	if row.Value == nil {
		w.tx.Queue("DELETE FROM saipost_team_rows WHERE key = $1", row.Key)
		return nil
	}
	w.tx.Queue(`INSERT INTO saipost_team_rows VALUES ($1, $2, $3)
		ON CONFLICT (key) DO UPDATE SET (names, value) = ($2, $3)`, row.Key, row.Names, []byte(row.Value))
	w.tx.Queue("INSERT INTO saipost_team_names SELECT unnest($2::text[]), $1 ON CONFLICT DO NOTHING", row.Key, names)
	return nil
}

func (w *writer) WakeWorkers() {
	one(w.tx.Queue("UPDATE saipost_counters SET count = count + 1 WHERE name = 'wakes' RETURNING count"), &w.wakes)
}
