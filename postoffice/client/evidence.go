package client

import (
	"context"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/wire"
	"github.com/saipost/saipost/promotion"
)

// Evidence returns what a message's record cites: with its bytes where the sender sent them all, and otherwise only cited.
func (c *Client) Evidence(ctx context.Context, id string, record sailang.Record) ([]promotion.Exhibit, error) {
	r, err := about("GET /v1/messages", id, "/parts")
	if err != nil {
		return nil, err
	}
	listed, err := once[wire.Parts](ctx, c, r, wire.None{})
	if err != nil {
		return nil, err
	}
	var payloads [][]byte
	for _, part := range listed.Parts {
		if _, opened, err := c.unseal(ctx, part.Hex()); err == nil {
			payloads = append(payloads, opened.Payload())
		} else if !spoilt(err) {
			return nil, err
		}
	}
	return promotion.Assemble(record.Fields().Evidence, payloads), nil
}

// deliverWithParts delivers the evidence first, so that a message that can be seen has it all.
func (s session) deliverWithParts(ctx context.Context, whole envelope.Parsed, evidence []promotion.Exhibit) (d postoffice.Delivery, err error) {
	h := whole.Header()
	part := Letter{To: []string{h.To}, Kind: h.Kind, Topic: postoffice.EvidenceTopic, TTL: h.TTL, Ref: envelope.Ref(whole.ID().String())}
	for _, x := range evidence {
		for _, part.Payload = range x.Parts() {
			sealed, err := s.seal(ctx, part)
			if err != nil {
				return d, err
			}
			if d, err = s.deliver(ctx, sealed[0].Bytes()); err != nil || d.Err() != nil {
				d.ID, d.Status = whole.ID(), postoffice.Refused
				return d, err
			}
		}
	}
	return s.deliver(ctx, whole.Bytes())
}
