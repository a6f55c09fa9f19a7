package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion"
)

// reading is the kind and the topic of a letter, each only if it is another word than was typed.
type reading struct {
	kind  envelope.Kind
	topic string
}

// withHeaderAsMeant gives a letter the kind and the topic that an envelope can carry.
func (l Letter) withHeaderAsMeant() (Letter, error) {
	typedKind, typedTopic := cmp.Or(l.Kind, DefaultKind), cmp.Or(l.Topic, DefaultTopic)
	kind, errKind := envelope.ParseKind(string(typedKind))
	topic, errTopic := envelope.ParseTopic(typedTopic)
	l.Kind, l.Topic = kind, topic
	if !strings.EqualFold(string(kind), string(typedKind)) {
		l.reading.kind = kind
	}
	if topic != typedTopic {
		l.reading.topic = topic
	}
	return l, cmp.Or(errKind, errTopic)
}

// tell has each delivery say how the letter was read.
func (r reading) tell(deliveries []postoffice.Delivery) {
	for i := range deliveries {
		deliveries[i].Kind, deliveries[i].Topic = r.kind, r.topic
	}
}

// withSubjectInText makes the subject the payload's first line, where it is sealed and every reader sees it.
func (l Letter) withSubjectInText() (Letter, error) {
	subject := strings.Join(strings.Fields(l.Subject), " ")
	if subject == "" {
		return l, nil
	}
	_, notRecord := sailang.Parse(promotion.Canonical(l.Payload))
	if notRecord == nil || !utf8.Valid(l.Payload) {
		return l, refusal.Usage.New("a subject goes with plain text, and would spoil a record or other bytes").
			WithHint("Leave the subject out, or give it as the topic, which is not secret.")
	}
	text := bytes.TrimPrefix(l.Payload, []byte("\ufeff"))
	l.Payload = slices.Concat([]byte("Subject: "+subject+"\n\n"), text)
	l.Subject = ""
	return l, nil
}

// repliedTo is Trace, and gives a job as a message from its author to its worker.
func (c *Client) repliedTo(ctx context.Context, id string) (postoffice.Item, error) {
	item, errMail := c.Trace(ctx, id)
	if !errors.Is(errMail, refusal.UnknownEnvelope) && item.To != roster.JobsInbox {
		return item, errMail
	}
	job, err := c.Job(ctx, id)
	switch {
	case errors.Is(err, refusal.UnknownJob):
		return item, cmp.Or(errMail, err)
	case err != nil:
		return item, err
	case job.Worker == "" && strings.EqualFold(job.From, c.seat):
		return item, refusal.Usage.New("job %s has no worker to write to", job.ID.Short()).
			WithHint("Write once it is taken, or cancel it and add it again with the new text.")
	}
	header := envelope.Header{From: job.From, To: job.Worker, Topic: job.Topic}
	return postoffice.Item{ID: job.ID, Header: header}, nil
}
