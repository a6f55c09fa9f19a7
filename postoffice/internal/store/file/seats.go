package file

import (
	"context"
	"encoding/json"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func statementCount(v *derived.View) int64 { return numberAt(v, statementCountKey) }

func (s *fileStore) Statements(_ context.Context, count int64) (statements []roster.Statement, err error) {
	err = s.log.Read(func(v *view) error {
		statements = statementsAfter(v.View, count)
		return nil
	})
	return statements, err
}

func statementsAfter(v *derived.View, count int64) (statements []roster.Statement) {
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
		if statementCount(tx.View.View) != count {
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

func (s *fileStore) Settings(_ context.Context, seat string) (settings store.Settings, err error) {
	err = s.log.Read(func(v *view) error {
		settings, err = settingsOf(v.View, seat)
		return err
	})
	return settings, err
}

func (s *fileStore) ChangeSettings(_ context.Context, seat string, change postoffice.SettingsChange, now time.Time) error {
	return s.log.Update(func(tx *tx) error {
		settings, err := settingsOf(tx.View.View, seat)
		if err == nil {
			err = settings.With(change).Check()
		}
		if err != nil {
			return err
		}
		return tx.Emit(event{Settings: &settingsChanged{Seat: seat, At: now, SettingsChange: change}})
	})
}

func (s *fileStore) SpendOpen(_ context.Context, seat string, budget int64, now time.Time) (allowed bool, err error) {
	err = s.log.UpdateForReader(func(tx *tx) error {
		if allowed = meterAt(tx.View.View, spentTable.Name(seat)).At(now, when.Day).Count < budget; !allowed {
			return nil
		}
		return tx.Emit(event{Spent: &spent{Seat: seat, At: now}})
	})
	return allowed, err
}

func (s *fileStore) OpensSpent(_ context.Context, seat string) (opens store.Meter, err error) {
	err = s.log.Read(func(v *view) error {
		opens = meterAt(v.View, spentTable.Name(seat))
		return nil
	})
	return opens, err
}
