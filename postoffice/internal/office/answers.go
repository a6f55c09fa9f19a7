package office

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// rowsPerLook bounds what is read at once of a thread, or of the mail that has arrived.
const rowsPerLook = 256

// Answers finds the first answer to each of some messages that the caller sent, whether or not it was read.
// Unless giveUp is nil, it waits until each has one, or that is closed.
func (o *Office) Answers(
	ctx context.Context, c Caller, ids []string, giveUp <-chan struct{},
) ([]op.Answered, error) {
	questions, err := o.questions(ctx, c, ids)
	if err != nil {
		return nil, err
	}
	// What arrives from here on is read from the inbox, and what came before from the threads.
	arrival := o.store.Arrival(c.seat)
	span := store.Span{Inbox: c.seat, State: postoffice.AnyState, Limit: 1}
	inbox, err := o.store.Inbox(ctx, span)
	if err != nil {
		return nil, err
	}
	span.After, span.Limit = inbox.Last.Ordinal, rowsPerLook
	found := answersTo(questions)
	if err := o.readThreads(ctx, questions, found); err != nil {
		return nil, err
	}
	for len(found.lacking) > 0 && arrives(arrival, giveUp) {
		arrival = o.store.Arrival(c.seat)
		span.After, err = o.readArrivals(ctx, span, found)
		if err := cmp.Or(err, o.stillGood(ctx, c)); err != nil {
			return nil, err
		}
	}
	return o.viewer(c).answered(ctx, questions, found)
}

// arrives waits for either channel, and reports whether it was the arrival. With no giveUp it does not wait.
func arrives(arrival, giveUp <-chan struct{}) bool {
	if giveUp == nil {
		return false
	}
	select {
	case <-arrival:
		return true
	case <-giveUp:
		return false
	}
}

// questions finds messages that the caller sent.
func (o *Office) questions(ctx context.Context, c Caller, ids []string) (questions []store.Message, err error) {
	switch {
	case c.operator:
		return nil, refusal.SeatRequired.New("only a seat awaits answers")
	case len(ids) > op.MaxQuestions:
		return nil, refusal.RequestTooBig.New("one request awaits at most %d answers", op.MaxQuestions)
	}
	for _, id := range ids {
		m, err := o.visible(ctx, c, op.ID(id))
		switch {
		case err != nil:
			return nil, err
		case m.From != c.seat:
			return nil, refusal.UnknownEnvelope.New("%s was sent by %s, not by %s", m.ID.Short(), m.From, c.seat).
				WithHint("`saipost scan --sent --owed` lists the questions that you asked, and that lack an answer.")
		case m.IsJob():
			return nil, refusal.Usage.New("%s is a job, which has a result and no answer", m.ID.Short()).
				WithHint("`saipost job show %s` says how it stands.", m.ID.Short())
		}
		questions = append(questions, m)
	}
	return questions, nil
}

// answers is how far a search for answers has come. Both maps are by the question's id.
type answers struct {
	lacking, to map[envelope.Hash]store.Message
}

func answersTo(questions []store.Message) answers {
	a := answers{lacking: map[envelope.Hash]store.Message{}, to: map[envelope.Hash]store.Message{}}
	for _, question := range questions {
		a.lacking[question.ID] = question
	}
	return a
}

func (a answers) offer(rows []store.Row) {
	for _, row := range rows {
		id, _ := row.Referent()
		question, lacks := a.lacking[id]
		if lacks && row.Answers(question) {
			a.to[id] = row.Message
			delete(a.lacking, id)
		}
	}
}

// readThreads offers the thread of each question, and only once where several share it.
func (o *Office) readThreads(ctx context.Context, questions []store.Message, found answers) error {
	seen := map[envelope.Hash]bool{}
	for _, question := range questions {
		for after, more := int64(0), !seen[question.ID]; more && len(found.lacking) > 0; {
			rows, err := o.store.Thread(ctx, question.ID, after, rowsPerLook)
			if err != nil {
				return err
			}
			found.offer(rows)
			for _, row := range rows {
				seen[row.ID], after = true, row.Ordinal
			}
			more = len(rows) == rowsPerLook
		}
	}
	return nil
}

// readArrivals offers the rest of an inbox, and returns its last ordinal.
func (o *Office) readArrivals(ctx context.Context, span store.Span, found answers) (last int64, err error) {
	for {
		inbox, err := o.store.Inbox(ctx, span)
		found.offer(inbox.Rows)
		if err != nil || len(inbox.Rows) < span.Limit {
			return inbox.Last.Ordinal, err
		}
		span.After = inbox.Rows[len(inbox.Rows)-1].Ordinal
	}
}

func (v *viewer) answered(ctx context.Context, questions []store.Message, found answers) ([]op.Answered, error) {
	out := make([]op.Answered, len(questions))
	for i, question := range questions {
		var err error
		if out[i].Question, err = v.item(ctx, question); err != nil {
			return nil, err
		}
		if answer, has := found.to[question.ID]; has {
			item, err := v.item(ctx, answer)
			if err != nil {
				return nil, err
			}
			out[i].Answer = &item
		}
	}
	return out, nil
}
