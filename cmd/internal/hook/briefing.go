package hook

import (
	"context"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/postoffice"
)

// briefCounts gives nothing if the ledger is damaged or has not answered in time, as when it rebuilds its index.
// The notice of mail must still go out.
func (h Hook) briefCounts(ctx context.Context, deadline time.Time) []postoffice.BriefingCount {
	answer := make(chan []postoffice.BriefingCount, 1)
	go func() {
		var counts []postoffice.BriefingCount
		_ = crash.Guard(func() (err error) {
			counts, err = h.Client.Ledger("").BriefCounts(ctx)
			return err
		})
		answer <- counts
	}()
	select {
	case counts := <-answer:
		return counts
	case <-time.After(time.Until(deadline)):
		return nil
	}
}
