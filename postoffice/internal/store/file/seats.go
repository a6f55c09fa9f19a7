package file

import (
	"context"
	"encoding/json"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Statements(_ context.Context, count int64) ([]roster.Statement, error) {
	return query(s, func(v *derived.View) []roster.Statement { return statementsAfter(v, count) })
}

func statementsAfter(v *derived.View, count int64) (statements []roster.Statement) {
	if numberAt(v, statementCountKey) == count { // as with almost every request
		return nil
	}
	for _, value := range v.Range(statementTable, statementTable.Int(count+1)) {
		f := derived.Fields(value)
		statements = append(statements, roster.Statement{Text: []byte(f.Text()), Signature: []byte(f.Text())})
	}
	return statements
}

func (s *fileStore) AppendStatement(_ context.Context, count int64, statement roster.Statement) error {
	defer s.AnnounceAll() // a waiter's key may have been revoked
	// A full disk must not keep a key from being revoked.
	return s.log.UpdateForReader(func(tx *tx) error {
		if numberAt(tx.View.View, statementCountKey) != count {
			return store.ErrStale
		}
		return tx.Emit(event{Statement: &statement})
	})
}

func settingsOf(v *derived.View, seat string) (settings store.Settings, err error) {
	if encoded, found := v.Get(settingsTable.Name(seat)); found {
		err = json.Unmarshal(encoded, &settings)
	}
	return settings, err
}
