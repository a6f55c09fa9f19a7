package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
)

// asker names this conversation in a query, so that it is shown the answers that are kept for it.
func (s *server) asker() string {
	s.holder.mu.Lock()
	defer s.holder.mu.Unlock()
	return s.holder.server
}

// ask is send that also waits for the answers.
func (s *server) ask(ctx context.Context, letter client.Letter, timeout time.Duration) (text string, err error) {
	until := time.Now().Add(timeout)
	asking, err := s.client.Ask(ctx, s.conversation(), letter)
	if err != nil {
		return "", err
	}
	for _, d := range asking.Deliveries {
		if d.Status != postoffice.Accepted || d.Presence != "" { // the answers, or their lack, speak for the others
			text += line{string(d.Status), "to", d.To, string(d.Code), sainote.Absence(d)}.String() + "\n"
		}
		err = cmp.Or(err, d.Err())
	}
	return text + s.answers(ctx, asking, max(0, time.Until(until))), err
}

// resume is wait for the answers to mail that the seat has sent.
func (s *server) resume(ctx context.Context, in waitArgs, timeout time.Duration) (string, error) {
	if err := takesOnly("answers_to", in, "answers_to", "timeout_seconds"); err != nil {
		return "", err
	}
	asking, err := s.client.Resume(ctx, s.conversation(), listOf(in.AnswersTo)...)
	if err != nil {
		return "", err
	}
	return s.answers(ctx, asking, max(0, timeout)), nil
}

// answers waits, and says what came and how to go on. It closes asking once those that it shows are marked read.
// It gives no error, after which a model would ask again.
func (s *server) answers(ctx context.Context, asking *client.Asking, timeout time.Duration) string {
	found, err := asking.Wait(ctx, timeout)
	if len(found.Answers) > 0 {
		if err := s.wake(ctx); err != nil {
			asking.Close(ctx)
			return "It was sent and answered. " + s.describeRefusal(refusal.From(err))
		}
	}
	f := s.newFrame()
	text, shown := s.answered(f, found.Answers)
	if len(shown) == 0 {
		asking.Close(ctx)
	} else {
		s.out.once(f, func() {
			s.markRead(ctx, shown...)
			asking.Close(ctx)
		})
	}
	if err != nil {
		text += "The wait broke off: " + string(refusal.From(err).Code) + ".\n"
	}
	return text + unanswered(found.Missing)
}

// answered shows each answer whole that fits in one result, and returns the ids of those.
func (s *server) answered(f frame, answers []client.Opened) (text string, shown []envelope.Hash) {
	const perAnswer = 80 // what is set aside for the line that names one
	room := int(f.size) - perAnswer*len(answers)
	for _, answer := range answers {
		payload, source := answer.Payload, "written by "+answer.From
		if record, err := sailang.Parse(payload); err == nil {
			payload = []byte(wholeClaim(record.ID(), record.Fields(), answer.From))
		}
		if answer.KeyRevoked {
			source = "written by whoever has a revoked key of " + answer.From
		}
		start, used := f.size.fit(payload, 0)
		whole := s.header(answer.Item) + "\n" + f.around(source, start)
		if used < len(payload) || wireSize(whole) > room || len(answer.Files) > 0 {
			text += fmt.Sprintf("%s has answered: open %s\n", answer.From, answer.ID.Short())
			continue
		}
		text, room = text+whole, room-wireSize(whole)
		shown = append(shown, answer.ID)
	}
	return text, shown
}

func unanswered(missing []client.Missing) (text string) {
	var names, ids []string
	for _, m := range missing {
		if m.Error != nil {
			text += fmt.Sprintf("The answer of %s cannot be opened: %s.\n", m.To, m.Error.Code)
			continue
		}
		names = append(names, m.To+only(m.State == postoffice.Unread, " (unread)"))
		ids = append(ids, m.ID.Short())
	}
	if len(ids) == 0 {
		return text
	}
	const form = "No answer yet from %s. Do not send it again: to wait on, call wait with answers_to %s\n"
	return text + fmt.Sprintf(form, strings.Join(names, ", "), strings.Join(ids, ","))
}
