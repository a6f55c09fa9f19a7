package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion"
)

// What a Letter has unless it says otherwise.
const (
	DefaultKind  = envelope.PersonalMessage
	DefaultTopic = "general"
)

const maxRecipients = 256

// Letter is mail before it is sealed.
type Letter struct {
	To      []string
	Kind    envelope.Kind // in any letter case
	Topic   string
	TTL     envelope.TTL
	Ref     envelope.Ref
	Payload []byte
	// Evidence is for a payload that is a record which cites it. Send sends its bytes too, in parts.
	Evidence []promotion.Exhibit
}

// Seal makes one envelope for each recipient, and delivers none.
func (c *Client) Seal(ctx context.Context, letter Letter) (sealed []envelope.Parsed, err error) {
	err = c.use(ctx, func(s session) error {
		sealed, err = s.seal(ctx, letter)
		return err
	})
	return sealed, err
}

func (s session) seal(ctx context.Context, letter Letter) (sealed []envelope.Parsed, err error) {
	id, err := s.client.identity("send mail")
	if err != nil {
		return nil, err
	}
	key, err := id.Signing()
	if err != nil {
		return nil, err
	}
	header := envelope.Header{From: id.Seat(), Topic: cmp.Or(letter.Topic, DefaultTopic), Created: time.Now(), TTL: letter.TTL, Ref: letter.Ref}
	if header.Kind, err = envelope.ParseKind(string(cmp.Or(letter.Kind, DefaultKind))); err != nil {
		return nil, err
	}
	if err := promotion.CheckSendable(letter.Payload, letter.Evidence); err != nil {
		return nil, err
	}
	recipients, err := s.recipients(ctx, letter.To)
	if err != nil {
		return nil, err
	}
	for _, seat := range recipients {
		header.To = seat.Name
		env, err := envelope.Seal(header, letter.Payload, key, seat.Sealing[len(seat.Sealing)-1])
		if err != nil {
			return nil, err
		}
		sealed = append(sealed, env)
	}
	return sealed, nil
}

// recipients resolves typed names to seats that can be sealed to, each once.
func (s session) recipients(ctx context.Context, names []string) (seats []roster.Seat, err error) {
	if len(names) == 0 || len(names) > maxRecipients {
		return nil, refusal.Usage.New("a message has 1 to %d recipients, not %d", maxRecipients, len(names))
	}
	for _, name := range names {
		seat, err := s.seat(ctx, name)
		switch {
		case errors.Is(err, refusal.UnknownSeat):
			unknown := refusal.From(err)
			return nil, refusal.UnknownRecipientSeat.New("%s; nothing was sent", unknown.Message).WithHint("%s", unknown.Hint)
		case err != nil:
			return nil, err
		case len(seat.Sealing) == 0:
			return nil, refusal.UnknownRecipientSeat.New("%s has no key that mail can be sealed to; nothing was sent", seat.Name).
				WithHint("Enrol its x25519_public with `saipost seat import`.")
		case !slices.ContainsFunc(seats, func(have roster.Seat) bool { return have.Name == seat.Name }):
			seats = append(seats, seat)
		}
	}
	return seats, nil
}

// Send seals one envelope for each recipient and delivers it. An error means
// that nothing was sent; otherwise each delivery says what became of its envelope.
func (c *Client) Send(ctx context.Context, letter Letter) ([]postoffice.Delivery, error) {
	var sealed []envelope.Parsed
	var deliveries []postoffice.Delivery
	err := c.use(ctx, func(s session) (err error) {
		if sealed == nil { // sealing again would make a second message
			if sealed, err = s.seal(ctx, letter); err != nil {
				return err
			}
		}
		for _, env := range sealed[len(deliveries):] {
			d, err := s.deliverWithParts(ctx, env, letter.Evidence)
			if err != nil {
				return err
			}
			if d.Status == postoffice.Duplicate { // of our own attempt, whose answer was lost
				d.Status = postoffice.Accepted
			}
			deliveries = append(deliveries, d)
		}
		return nil
	})
	if sealed == nil {
		return nil, err
	}
	for _, env := range sealed[len(deliveries):] {
		deliveries = append(deliveries, postoffice.Delivery{ID: env.ID(), To: env.Header().To, Status: postoffice.Refused, Error: *refusal.From(err)})
	}
	return deliveries, nil
}

// Deliver hands in containers that are sealed already. It needs no seat and no
// key, and is safe to repeat. On an error it returns the deliveries so far.
func (c *Client) Deliver(ctx context.Context, containers ...[]byte) (deliveries []postoffice.Delivery, err error) {
	err = c.use(ctx, func(s session) error {
		for _, container := range containers[len(deliveries):] {
			d, err := s.deliver(ctx, container)
			if err != nil {
				return err
			}
			deliveries = append(deliveries, d)
		}
		return nil
	})
	return deliveries, err
}

func (s session) deliver(ctx context.Context, container []byte) (d postoffice.Delivery, err error) {
	status, answer, err := s.exchange(ctx, "POST /v1/envelopes", "", container[:min(len(container), envelope.MaxContainer+1)])
	if err != nil {
		return d, err
	}
	if json.Unmarshal(answer, &d) != nil || d.Status == "" {
		if status == http.StatusOK {
			answer = nil
		}
		return read[postoffice.Delivery](status, answer)
	}
	if d.Code == refusal.OfficeBusy {
		return d, d.Err()
	}
	return d, nil
}
