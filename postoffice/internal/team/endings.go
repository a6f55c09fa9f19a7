package team

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
)

// MarkEndings sets JobEnded in the items that tell how a job ended. The job's row decides, so no other
// mail in its thread can pass for its result. It takes one read, and none if no item could be such mail.
func (r Rules) MarkEndings(ctx context.Context, items []postoffice.Item) error {
	referring := map[envelope.Hash][]*postoffice.Item{}
	var ids []envelope.Hash
	for i, item := range items {
		id, refers := envelope.ParseHash(string(item.Ref))
		if !refers || item.Kind != envelope.PersonalMessage && item.Kind != envelope.Warning {
			continue
		}
		if referring[id] == nil {
			ids = append(ids, id)
		}
		referring[id] = append(referring[id], &items[i])
	}
	if ids == nil {
		return nil
	}
	return r.view(ctx, func(rows *reader) error {
		for _, j := range rows.jobs(ids) {
			for _, item := range referring[j.ID] {
				if item.ID == j.Result || item.From == roster.OfficeSender && j.State.Ended() {
					item.JobEnded = j.State
				}
			}
		}
		return nil
	})
}
