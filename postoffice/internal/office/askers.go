package office

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// noteAsker records who asked the questions whose answers a reader holds, so that those outlast the holds.
func (o *Office) noteAsker(ctx context.Context, c Caller, in op.Holds) error {
	var questions []envelope.Hash
	for _, h := range in.Holds {
		if h.AnswerFrom != "" {
			questions = append(questions, h.ID)
		}
	}
	if err := o.spend(c, eventCost*len(questions)); err != nil {
		return err
	}
	return o.team.Ask(ctx, c.seat, *in.Asker, questions)
}

// arrived is what keptAnswers needs of a message in an inbox.
type arrived struct {
	ref envelope.Ref
	at  time.Time
}

// markKept sets ForAsker in a listing that leaves no answer out.
func (o *Office) markKept(ctx context.Context, c Caller, items []postoffice.Item) error {
	var unread []arrived
	for _, item := range items {
		if item.State == postoffice.Unread && item.To == c.seat && item.Ref != "" {
			unread = append(unread, arrived{item.Ref, item.ReceivedAt})
		}
	}
	if unread == nil {
		return nil
	}
	kept, err := o.keptAnswers(ctx, c.seat, unread)
	for i, item := range items {
		_, isKept := kept[item.ID]
		items[i].ForAsker = isKept && item.State == postoffice.Unread
	}
	return err
}

// keptAnswers gives, by its id, the asker of each of a seat's messages that is kept for one.
// Only a first answer is kept, as a resumed ask returns no other.
func (o *Office) keptAnswers(
	ctx context.Context, seat string, mail []arrived,
) (map[envelope.Hash]postoffice.Conversation, error) {
	oldest := o.now().Add(-postoffice.AnswerKept)
	var referents []envelope.Hash
	for _, m := range mail {
		id, refers := envelope.ParseHash(string(m.ref))
		if refers && m.at.After(oldest) {
			referents = append(referents, id)
		}
	}
	askers, err := o.team.Askers(ctx, seat, referents)
	if err != nil {
		return nil, err
	}
	var questions []store.Message
	for id := range askers {
		sent, err := o.store.Find(ctx, id.Prefix())
		if err != nil {
			return nil, err
		}
		questions = append(questions, sent...)
	}
	found := answersTo(questions)
	if err := o.readThreads(ctx, questions, found); err != nil {
		return nil, err
	}
	kept := map[envelope.Hash]postoffice.Conversation{}
	for question, answer := range found.to {
		if answer.ReceivedAt.After(oldest) {
			kept[answer.ID] = askers[question]
		}
	}
	return kept, nil
}
