package client

import (
	"context"

	"github.com/saipost/saipost/envelope/sailang"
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
		if _, opened, err := c.unseal(ctx, part.Hex(), peeking); err == nil {
			payloads = append(payloads, opened.Payload())
		} else if !spoilt(err) {
			return nil, err
		}
	}
	return promotion.Assemble(record.Fields().Evidence, payloads), nil
}
