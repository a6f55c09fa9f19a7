package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client/internal/outbox"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion"
)

// What a Letter has unless it says otherwise.
const (
	DefaultKind  = envelope.PersonalMessage
	DefaultTopic = "general"
)

const (
	maxRecipients = 256
	maxKey        = 256
)

// Letter is mail before it is sealed.
type Letter struct {
	To      []string      // seats, and lists as @NAME: a list stands for its members besides the sender
	Kind    envelope.Kind // as envelope.ParseKind reads it
	Topic   string        // as envelope.ParseTopic reads it
	Subject string        // goes as the first line of a Payload of plain text
	Urgent  bool          // asks to be read before other mail
	TTL     envelope.TTL
	Ref     envelope.Ref
	Payload []byte // nil for a message that is only its header
	// AllowEmpty lets a Payload through that is not nil and has nothing but white space,
	// which is nearly always the output of something that failed.
	AllowEmpty bool
	// Evidence is for a payload that is a record which cites it. Send sends its bytes too, in parts.
	Evidence []promotion.Exhibit
	// Attachments go with any payload, and do not make it a claim.
	Attachments []Attachment

	// ReplyTo is the id of a message that the seat received or sent. It gives the letter
	// its Ref, the other seat of that message as To, and unless it has one its Topic.
	// A job counts as a message from its author to its worker.
	ReplyTo string
	// ReplyAll has the reply go also to the other seats that the message was sent to.
	ReplyAll bool
	// Key makes Send safe to repeat, also after a crash: the same key and content
	// give the first delivery again, and other content is refused.
	Key string
	// AutoDated says that Payload is a record which the caller dated by the clock. A retry
	// builds it again with a later date, so Key then does not count the date as content.
	AutoDated bool
	// Queue keeps in the outbox what an Options.Office cannot take now. The seat's next call sends it.
	Queue bool

	files   []attached // of a complete letter
	reading reading    // of the same
}

// complete checks a letter, and gives each of its fields its one spelling.
func (c *Client) complete(ctx context.Context, l Letter) (_ Letter, err error) {
	me, err := c.identity("send mail")
	if err == nil && l.ReplyAll {
		l, err = c.answeringAll(ctx, l, me.Seat())
	} else if err == nil && l.ReplyTo != "" {
		l, err = c.answering(ctx, l, me.Seat())
	}
	if err == nil {
		l, err = l.withHeaderAsMeant()
	}
	typed, marked := envelope.Header{Topic: l.Topic}.Unmarked()
	l.Topic, l.Urgent = typed.Topic, l.Urgent || marked
	switch {
	case err != nil:
		return l, err
	case len(l.To) == 0 || len(l.To) > maxRecipients:
		return l, refusal.Usage.New("a message has 1 to %d recipients, not %d", maxRecipients, len(l.To))
	case l.Payload != nil && !l.AllowEmpty && len(l.Attachments) == 0 &&
		len(bytes.Trim(l.Payload, " \t\r\n\v\f\u00a0\ufeff")) == 0:
		return l, refusal.EmptyInput.New("the message is empty; nothing was sent").
			WithHint("Check the pipe, file or variable that gave its text. To mean it, add --allow-empty.")
	case postoffice.IsPartTopic(l.Topic):
		return l, refusal.BadTopic.New("%s is for the parts of a message, which no inbox lists", l.Topic).
			WithHint("Choose another topic.")
	case len(l.Key) > maxKey || l.Key != "" && strings.TrimSpace(l.Key) == "":
		return l, refusal.BadIdempotencyKey.New("the key is blank, or over %d bytes", maxKey)
	}
	l.files, err = measure(l.Attachments)
	if err != nil {
		return l, err
	}
	return l.withSubjectInText()
}

func (c *Client) answering(ctx context.Context, l Letter, me string) (Letter, error) {
	item, err := c.repliedTo(ctx, l.ReplyTo)
	if err != nil {
		return l, err
	}
	other := item.From
	if other == me {
		other = item.To
	}
	if l.Ref != "" || slices.ContainsFunc(l.To, func(name string) bool { return !strings.EqualFold(name, other) }) {
		return l, refusal.Usage.New("a reply to %s refers to that, and goes only to %s", item.ID.Short(), other).
			WithHint("Leave the recipient out, or send a new message.")
	}
	l.To, l.Ref, l.Topic = []string{other}, envelope.Ref(item.ID.String()), cmp.Or(l.Topic, item.Topic)
	return l, nil
}

// sendKey blinds a complete letter's key and content, so that the office can compare both and read neither.
func (c *Client) sendKey(l Letter) (*store.SendKey, error) {
	me, err := c.identity("send mail")
	if err != nil || l.Key == "" {
		return nil, err
	}
	if record, err := sailang.Parse(l.Payload); err == nil && l.AutoDated {
		fields := record.Fields()
		fields.Created = time.Unix(0, 0).UTC()
		if undated, err := sailang.Build(fields); err == nil {
			l.Payload = undated.Bytes()
		}
	}
	to := slices.Compact(slices.Sorted(strings.SplitSeq(strings.ToLower(strings.Join(l.To, ",")), ",")))
	content := fmt.Appendf(nil, "%q %q %q %q %q %q %s",
		l.Key, to, l.Kind, l.Topic, l.TTL, l.Ref, envelope.HashOf(l.Payload))
	if l.Urgent {
		content = append(content, " urgent"...)
	}
	for _, file := range l.files {
		content = fmt.Appendf(content, " file %q %s", file.Name, file.Hash)
	}
	return &store.SendKey{
		Key:     me.Tag("SAIPOST-SEND-KEY-1", []byte(l.Key)),
		Content: me.Tag("SAIPOST-SEND-CONTENT-1", content),
	}, nil
}

// Seal makes one envelope for each recipient, and delivers none.
func (c *Client) Seal(ctx context.Context, letter Letter) (sealed []envelope.Parsed, err error) {
	if len(letter.Attachments) > 0 || slices.ContainsFunc(letter.To, isList) {
		return nil, refusal.Usage.New("an envelope that is only sealed is for a seat, and has no files").
			WithHint("`saipost send` takes lists and files.")
	}
	if letter, err = c.complete(ctx, letter); err != nil {
		return nil, err
	}
	seats, err := within(ctx, c, func(s session) ([]roster.Seat, error) {
		s, err := s.withSeats(ctx, letter.To...)
		if err != nil {
			return nil, err
		}
		return recipients(letter.To, func(name string) (roster.Seat, error) { return s.seat(ctx, name) })
	})
	if err != nil {
		return nil, err
	}
	return c.seal(letter, seats...)
}

// seal takes a complete letter, and seats that can be sealed to.
func (c *Client) seal(l Letter, seats ...roster.Seat) (sealed []envelope.Parsed, err error) {
	me, key, err := c.signer()
	if err != nil {
		return nil, err
	}
	if l.Urgent {
		if l.Topic, err = envelope.UrgentTopic(l.Topic); err != nil {
			return nil, err
		}
	}
	for _, seat := range seats {
		header := envelope.Header{
			From: me, To: seat.Name, Kind: l.Kind, Topic: l.Topic, Created: time.Now(), TTL: l.TTL, Ref: l.Ref,
		}
		sealing := seat.Current().Sealing
		env, err := envelope.SealRereadable(header, l.Payload, key, sealing[len(sealing)-1])
		if err != nil {
			return nil, err
		}
		sealed = append(sealed, env)
	}
	return sealed, nil
}

// parcel puts the evidence first, so that a message that can be seen has it all.
func (c *Client) parcel(
	whole envelope.Parsed, to roster.Seat, evidence []promotion.Exhibit, key *store.SendKey,
) (outbox.Parcel, error) {
	h := whole.Header()
	p := outbox.Parcel{ID: whole.ID(), To: h.To, Key: key, Container: whole.Bytes()}
	part := Letter{Kind: h.Kind, Topic: postoffice.EvidenceTopic, TTL: h.TTL, Ref: envelope.Ref(p.ID.String())}
	for _, x := range evidence {
		for _, part.Payload = range x.Parts() {
			sealed, err := c.seal(part, to)
			if err != nil {
				return p, err
			}
			p.Parts = append(p.Parts, sealed[0].Bytes())
		}
	}
	return p, nil
}

// recipients resolves typed names to seats that can be sealed to, each once.
func recipients(names []string, find func(name string) (roster.Seat, error)) (seats []roster.Seat, err error) {
	for _, name := range names {
		seat, err := find(name)
		switch {
		case errors.Is(err, refusal.UnknownSeat):
			unknown := refusal.From(err)
			return nil, refusal.UnknownRecipientSeat.New("%s; nothing was sent", unknown.Message).
				WithHint("%s", unknown.Hint)
		case cmp.Or(err, seat.CheckActive()) != nil:
			return nil, cmp.Or(err, seat.CheckActive())
		case len(seat.Current().Sealing) == 0:
			return nil, refusal.UnknownRecipientSeat.
				New("%s has no key that mail can be sealed to; nothing was sent", seat.Name).
				WithHint("The operator gives it one with `saipost seat import` or `saipost seat rotate`.")
		case !slices.ContainsFunc(seats, func(have roster.Seat) bool { return have.Name == seat.Name }):
			seats = append(seats, seat)
		}
	}
	return seats, nil
}
