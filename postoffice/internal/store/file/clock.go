package file

import (
	"context"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) TrustClock(_ context.Context, reading store.Reading) error {
	return s.log.Update(func(tx *tx) error { return tx.Emit(event{Clock: &reading}) })
}

func (s *fileStore) TrustedClock(context.Context) (reading store.Reading, err error) {
	err = s.log.Read(func(v *view) error {
		reading = readingOf(v.View)
		return nil
	})
	return reading, err
}

func readingOf(v *derived.View) store.Reading {
	f, _ := v.Fields(clockKey)
	return store.Reading{At: f.Time(), Mail: f.Int()}
}
