package storetest

import (
	"sync"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func holds(r *rig) {
	t, ctx := r.t, r.t.Context()
	const readers = 40
	var racing sync.WaitGroup
	for range readers {
		racing.Go(func() {
			testrig.Must(t, r.ChangeMailHolds(ctx, "bob", func(all []store.MailHold) []store.MailHold {
				return append(all, store.MailHold{Ordinal: int64(len(all)), Until: start})
			}))
		})
	}
	racing.Wait()
	for _, count := range []int{readers, 3, 2, 0} {
		r.reopen()
		testrig.Must(t, r.ChangeMailHolds(ctx, "bob", func(all []store.MailHold) []store.MailHold { return all[:count] }))
		r.reopen()
		held := sure(r.MailHolds(ctx, "bob"))
		testrig.Equal(t, "holds", len(held), count)
		for i, h := range held {
			testrig.Equal(t, "what its change saw", h.Ordinal, int64(i))
		}
	}
	testrig.Equal(t, "another seat's", len(sure(r.MailHolds(ctx, "alice"))), 0)
}
