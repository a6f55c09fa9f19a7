package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// audience is the seats that a letter's recipients stand for.
type audience struct {
	to      []string
	skipped []string // members of its lists that no mail can reach
}

func isList(name string) bool { return strings.HasPrefix(name, "@") }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(have string) bool { return strings.EqualFold(have, name) })
}

func withName(names []string, name string) []string {
	if hasName(names, name) {
		return names
	}
	return append(names, name)
}

// audienceOf looks a letter's lists up, and returns a session that has their members. A letter that has gone
// to some under its key is not refused for what has become of its lists since.
func (s session) audienceOf(ctx context.Context, l Letter, repeated bool) (_ session, a audience, err error) {
	if l.ReplyAll {
		return s.reachableOf(ctx, l.To, repeated)
	}
	for _, name := range l.To {
		if !isList(name) {
			a.to = withName(a.to, name)
			continue
		}
		members, err := s.addList(ctx, &a, name)
		gone := errors.Is(err, refusal.UnknownList) || errors.Is(err, refusal.NobodyToReach)
		if gone && repeated {
			continue
		}
		if err != nil {
			return s, a, err
		}
		s.seats = slices.Concat(s.seats, members)
	}
	if len(a.to) > maxRecipients {
		const text = "a message has at most %d recipients, and its lists make %d"
		return s, a, refusal.Usage.New(text, maxRecipients, len(a.to)).
			WithHint("Send it to one list at a time, or make smaller ones with `saipost list add NAME SEAT...`.")
	}
	return s, a, nil
}

// addList adds the members of a list, but for the sender.
func (s session) addList(ctx context.Context, a *audience, name string) ([]roster.Seat, error) {
	members, err := ask(ctx, s, op.GetList, op.ListName{Name: name})
	if errors.Is(err, refusal.UnknownList) {
		if seat, errSeat := s.seat(ctx, name[1:]); errSeat == nil {
			err = refusal.From(err).WithHint("For the seat, write %s without the @.", seat.Name)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, name := range members.Skipped {
		a.skipped = withName(a.skipped, name)
	}
	reached := false
	for _, seat := range members.Seats {
		if !strings.EqualFold(seat.Name, s.client.seat) {
			a.to, reached = withName(a.to, seat.Name), true
		}
	}
	if !reached {
		const text = "@%s has no member besides the sender that mail can reach; nothing was sent"
		return nil, refusal.NobodyToReach.New(text, members.Name)
	}
	return members.Seats, nil
}

// addressee is seat, and says so if the name is that of a list which lacks its @.
func (s session) addressee(ctx context.Context, name string) (roster.Seat, error) {
	seat, err := s.seat(ctx, name)
	if !errors.Is(err, refusal.UnknownSeat) {
		return seat, err
	}
	if list, errList := ask(ctx, s, op.GetList, op.ListName{Name: name}); errList == nil {
		err = refusal.From(err).WithHint("For the list, write @%s.", list.Name)
	}
	return seat, err
}

// reachableOf treats the seats of a conversation as the members of a list.
func (s session) reachableOf(ctx context.Context, names []string, repeated bool) (_ session, a audience, err error) {
	if s, err = s.withSeats(ctx, append(slices.Clone(names), s.client.seat)...); err != nil {
		return s, a, err
	}
	for _, name := range names {
		_, err := recipients([]string{name}, func(name string) (roster.Seat, error) { return s.seat(ctx, name) })
		switch {
		case err == nil:
			a.to = append(a.to, name)
		case errors.Is(err, refusal.SeatRetired), errors.Is(err, refusal.UnknownRecipientSeat):
			a.skipped = append(a.skipped, name)
		default:
			return s, a, err
		}
	}
	if len(a.to) == 0 && !repeated {
		return s, a, refusal.NobodyToReach.New("no mail can reach anybody else of that message; nothing was sent").
			WithHint("`saipost seat list` shows who can be written to.")
	}
	return s, a, nil
}

// withSkipped adds a delivery for each seat that was skipped, unless an earlier try has reached it.
func (a audience) withSkipped(done []postoffice.Delivery) []postoffice.Delivery {
	for _, name := range a.skipped {
		if reaches(done, name) {
			continue
		}
		why := refusal.SeatRetired.New("%s is retired, or has no key that mail can be sealed to", name).
			WithHint("To leave it out of a list, run `saipost list remove NAME SEAT`.")
		done = append(done, postoffice.Delivery{To: name, Status: postoffice.Skipped, Error: *why})
	}
	return done
}

// answeringAll addresses a reply to the sender of a message, and to all that it says it was sent to.
func (c *Client) answeringAll(ctx context.Context, l Letter, me string) (Letter, error) {
	if l.ReplyTo == "" || l.Ref != "" {
		return l, refusal.Usage.New("a reply to all takes the id of a message, and refers to that").
			WithHint("Give the id. To write to every seat of the project, send to @all.")
	}
	opened, err := c.Peek(ctx, l.ReplyTo)
	if errors.Is(err, refusal.UnknownEnvelope) || opened.To == roster.JobsInbox { // a job has only two seats
		l.ReplyAll = false
		return c.answering(ctx, l, me)
	}
	if err != nil {
		return l, err
	}
	if opened.CoverError != nil {
		return l, opened.CoverError.WithHint("Reply to its sender alone, or send a new message to the seats that you mean.")
	}
	parties := append([]string{opened.From, opened.To}, opened.AlsoTo...)
	if slices.ContainsFunc(l.To, func(name string) bool { return !hasName(parties, name) }) {
		return l, refusal.Usage.New("a reply to all goes only to the seats of %s", opened.ID.Short()).
			WithHint("Leave the recipients out, or send a new message.")
	}
	l.To = nil
	for _, name := range parties {
		if !strings.EqualFold(name, me) {
			l.To = withName(l.To, name)
		}
	}
	if len(l.To) == 0 { // a note to oneself
		l.To = []string{me}
	}
	l.Ref, l.Topic = envelope.Ref(opened.ID.String()), cmp.Or(l.Topic, opened.Topic)
	return l, nil
}
