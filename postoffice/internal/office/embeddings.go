package office

import (
	"context"

	"github.com/saipost/saipost/promotion/recall"
)

// Unembedded lists or counts the texts of a space that lack a vector. The caller's own model makes those.
func (o *Office) Unembedded(ctx context.Context, s Space, q recall.Unembedded) (recall.Backlog, error) {
	if err := o.checkExists(ctx, s); err != nil {
		return recall.Backlog{}, err
	}
	return s.Ledger.Unembedded(s.Name, q, o.now())
}
