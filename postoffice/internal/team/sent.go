package team

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
)

// SealedTo returns the key that a job, or the job of a part, is sealed to. Its author needs that to reread it,
// and no roster has it. For any other message it is zero.
func (r Rules) SealedTo(ctx context.Context, item postoffice.Item) (key envelope.SealingKey, err error) {
	if item.To != roster.JobsInbox {
		return key, nil
	}
	whole, _ := envelope.ParseHash(string(item.Ref))
	err = r.view(ctx, func(rows *reader) error {
		for _, j := range rows.jobs([]envelope.Hash{item.ID, whole}) {
			if j.SealedTo.ID() == item.ToKey {
				key = j.SealedTo
			}
		}
		return nil
	})
	return key, err
}
