package file

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/internal/testrig"
)

func TestIDsThatStartAlikeKeepTheirOwnRowsAndKeys(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	var mail []delivered
	for i, created := range []time.Time{now, time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)} {
		mail = append(mail, delivered{
			ID: envelope.Hash{idKeyBytes: byte(i)}, Number: int64(i + 1), Ordinal: int64(i + 1), ReceivedAt: now.Add(-time.Duration(i) * time.Hour),
			Header: envelope.Header{From: "a", To: "a", FromKey: envelope.Hash{byte(i)}, ToKey: envelope.Hash{1}, Created: created},
		})
	}
	testrig.Must(t, derived.Scratch().Write(func(b *derived.Batch) error {
		for _, d := range mail {
			testrig.Must(t, d.fold(&logstore.Batch{Batch: b}))
		}
		for _, d := range mail {
			r, _ := rowByID(b.View, d.ID)
			testrig.Equal(t, "number", r.number, d.Number)
			testrig.Equal(t, "header", r.Header, d.Header)
			testrig.Equal(t, "high water", r.highWater, now)
		}
		_, found := rowByID(b.View, envelope.Hash{idKeyBytes: 9})
		testrig.Equal(t, "an id that only starts alike is found", found, false)
		return nil
	}))
}
