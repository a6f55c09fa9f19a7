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
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion"
)

// Send seals one envelope for each recipient and delivers it. An error means
// that nothing was sent; otherwise each delivery says what became of its envelope.
// A member of a list that no mail can reach has one that is SKIPPED, and fails nothing.
// A payload that is a record goes in its canonical bytes, and only if its recipient could promote it.
func (c *Client) Send(ctx context.Context, letter Letter) ([]postoffice.Delivery, error) {
	return c.send(ctx, letter, func(session, []envelope.Parsed) error { return nil })
}

// beforeDelivery sees a letter's envelopes before any leaves, perhaps more than once. Its error stops them.
type beforeDelivery func(s session, sealed []envelope.Parsed) error

func (c *Client) send(ctx context.Context, letter Letter, before beforeDelivery) ([]postoffice.Delivery, error) {
	letter, err := c.complete(ctx, letter)
	if err != nil {
		return nil, err
	}
	letter.Payload = promotion.Canonical(letter.Payload)
	if err := promotion.CheckSendable(letter.Payload, letter.Evidence); err != nil {
		return nil, err
	}
	out := &sending{client: c, before: before, letter: letter, audience: audience{to: letter.To}}
	if out.key, err = c.sendKey(letter); err != nil {
		return nil, err
	}
	if letter.Queue && c.link.Remote() {
		err = out.queue(ctx)
	} else {
		err = c.use(ctx, func(s session) error { return out.deliver(ctx, s) })
	}
	if len(out.sealed)+len(out.done) == 0 {
		return nil, err
	}
	for _, env := range out.sealed {
		d := postoffice.Delivery{ID: env.ID(), To: env.Header().To, Status: postoffice.Refused}
		d.Error = *refusal.From(err)
		out.done = append(out.done, d)
	}
	typed := func(d postoffice.Delivery) int {
		return slices.IndexFunc(out.to, func(name string) bool { return strings.EqualFold(name, d.To) })
	}
	slices.SortFunc(out.done, func(a, b postoffice.Delivery) int { return typed(a) - typed(b) })
	letter.reading.tell(out.done)
	return out.withSkipped(out.done), nil
}

// sending is how far one letter has come. It is sealed once, as sealing again would make a second message.
type sending struct {
	client *Client
	letter Letter
	key    *store.SendKey
	before beforeDelivery
	audience

	prepared bool
	sealed   []envelope.Parsed // still to go
	seats    []roster.Seat     // their recipients
	named    []string          // on their covers
	parcel   *outbox.Parcel    // of the first of them
	batch    []batched         // all of them, if they share requests
	done     []postoffice.Delivery
}

// prepare asks what went under the key before, and seals the letter for everyone else.
func (out *sending) prepare(ctx context.Context, s session, earlier []postoffice.Delivery) (err error) {
	if out.key != nil {
		sent, err := ask(ctx, s, op.ListSends, *out.key)
		if err != nil {
			return err
		}
		wasSent := func(d postoffice.Delivery) bool { return reaches(sent.Deliveries, d.To) }
		earlier = slices.Concat(sent.Deliveries, slices.DeleteFunc(slices.Clone(earlier), wasSent))
	}
	s, audience, err := s.audienceOf(ctx, out.letter, len(earlier) > 0)
	if err != nil {
		return err
	}
	out.audience = audience
	if rest := out.unreached(earlier); len(rest) > 0 {
		s, err = s.withSeats(ctx, append(rest, s.client.seat)...)
		if err == nil {
			err = s.checkSender(ctx)
		}
		if err != nil {
			return err
		}
	}
	err = out.seal(earlier, func(name string) (roster.Seat, error) { return s.addressee(ctx, name) })
	out.client.noteSeats(out.seats...)
	return err
}

// checkSender keeps a retired seat's mail out of the quarantine, from where it could arrive later beside a second copy.
func (s session) checkSender(ctx context.Context) error {
	me, err := s.seat(ctx, s.client.seat)
	return cmp.Or(err, me.CheckActive())
}

func reaches(deliveries []postoffice.Delivery, name string) bool {
	return slices.ContainsFunc(deliveries, func(d postoffice.Delivery) bool { return strings.EqualFold(d.To, name) })
}

// unreached lists the recipients that have no delivery yet.
func (out *sending) unreached(earlier []postoffice.Delivery) []string {
	return slices.DeleteFunc(slices.Clone(out.to), func(name string) bool { return reaches(earlier, name) })
}

func (out *sending) seal(earlier []postoffice.Delivery, find func(name string) (roster.Seat, error)) (err error) {
	out.seats, err = recipients(out.unreached(earlier), find)
	if err == nil {
		out.sealed, err = out.client.seal(out.letter, out.seats...)
	}
	out.prepared = err == nil
	if out.prepared {
		out.done = earlier
		out.named = out.everyRecipient()
	}
	return err
}

// each hands over one parcel at a time, which bounds memory. After an error it goes on with the same one.
func (out *sending) each(hand func(outbox.Parcel) (postoffice.Delivery, error)) error {
	for ; len(out.sealed) > 0; out.sealed, out.seats, out.parcel = out.sealed[1:], out.seats[1:], nil {
		if out.parcel == nil {
			parcel, err := out.parcelOf(0)
			if err != nil {
				return err
			}
			out.parcel = &parcel
		}
		d, err := hand(*out.parcel)
		if err != nil {
			return err
		}
		out.done = append(out.done, d)
	}
	return nil
}

func (out *sending) deliver(ctx context.Context, s session) error {
	if !out.prepared {
		if err := out.prepare(ctx, s, nil); err != nil {
			return err
		}
	}
	if err := out.before(s, out.sealed); err != nil {
		return err
	}
	if out.key == nil && len(out.letter.Evidence)+len(out.letter.files) == 0 {
		return out.deliverTogether(ctx, s)
	}
	return out.each(func(p outbox.Parcel) (postoffice.Delivery, error) { return s.deliverParcel(ctx, p) })
}

// asFirst takes a duplicate of the envelope that was sealed here for our own earlier attempt, whose answer was lost.
func asFirst(d postoffice.Delivery, sealed envelope.Hash) postoffice.Delivery {
	if d.Status == postoffice.Duplicate && d.ID == sealed {
		d.Status = postoffice.Accepted
	}
	return d
}

func (s session) deliverParcel(ctx context.Context, p outbox.Parcel) (d postoffice.Delivery, err error) {
	d, err = s.deliverEnclosed(ctx, p)
	if err != nil || d.Status != "" {
		d.ID, d.Status = p.ID, postoffice.Refused
		return d, err
	}
	if p.Key == nil {
		d, err = s.deliver(ctx, p.Container)
	} else {
		d, err = orRepeat(ask(ctx, s, op.DeliverOnce, op.Send{SendKey: *p.Key, Container: p.Container}))
	}
	return asFirst(d, p.ID), err
}

// deliverParts returns the delivery of the first part that was refused, or else none.
func (s session) deliverParts(ctx context.Context, p outbox.Parcel) (refused postoffice.Delivery, err error) {
	for parts := p.Parts; len(parts) > 0; {
		done, err := s.deliverSome(ctx, parts)
		if err != nil {
			return refused, err
		}
		for _, d := range done {
			if d.Status == postoffice.Duplicate {
				d, err = s.checkUnswept(ctx, d, p.ID)
			}
			if err != nil || d.Err() != nil {
				return d, err
			}
		}
		parts = parts[len(done):]
	}
	return refused, nil
}

// checkUnswept refuses a part that was swept while its message waited, as that would arrive without it.
func (s session) checkUnswept(
	ctx context.Context, part postoffice.Delivery, whole envelope.Hash,
) (postoffice.Delivery, error) {
	trace := func(id envelope.Hash) (postoffice.Item, error) {
		return ask(ctx, s, op.TraceMail, op.Message{ID: op.ID(id.Hex())})
	}
	item, err := trace(part.ID)
	if err != nil || item.State != postoffice.Expired {
		return part, err
	}
	if _, err := trace(whole); !errors.Is(err, refusal.UnknownEnvelope) {
		return part, err
	}
	expired := refusal.AlreadyExpired.
		New("the evidence or files of %s expired at the office before the message could follow", whole.Short()).
		WithHint("Send the message again. If it is queued, give this copy up with `saipost outbox drop`.")
	return postoffice.Delivery{To: part.To, Status: postoffice.Refused, Error: *expired}, nil
}
