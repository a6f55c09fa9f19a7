package client

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// Deliver hands in containers that are sealed already, many to a request. It needs no seat and no
// key, and is safe to repeat. On an error it returns the deliveries so far.
func (c *Client) Deliver(ctx context.Context, containers ...[]byte) (deliveries []postoffice.Delivery, err error) {
	err = c.use(ctx, func(s session) error {
		for len(deliveries) < len(containers) {
			done, err := s.deliverSome(ctx, containers[len(deliveries):])
			if deliveries = append(deliveries, done...); err != nil {
				return err
			}
		}
		return nil
	})
	return deliveries, err
}

// deliverSome delivers the first container, and those that can share its request. On an error it returns the deliveries before it.
func (s session) deliverSome(ctx context.Context, containers [][]byte) ([]postoffice.Delivery, error) {
	batch, count := wire.JoinBatch(containers)
	if count <= 1 {
		d, err := s.deliver(ctx, containers[0])
		if err != nil {
			return nil, err
		}
		return []postoffice.Delivery{d}, nil
	}
	status, answer, err := s.exchange(ctx, "POST /v1/batches", "", batch)
	if err != nil {
		return nil, err
	}
	done, err := read[wire.Deliveries](status, answer)
	if err != nil {
		return nil, err
	} else if len(done.Deliveries) != count {
		return nil, refusal.OfficeUnreachable.New("what answered gave %d deliveries for %d containers", len(done.Deliveries), count)
	}
	if i := slices.IndexFunc(done.Deliveries, worthRepeating); i >= 0 {
		return done.Deliveries[:i], done.Deliveries[i].Err()
	}
	return done.Deliveries, nil
}

// worthRepeating reports whether a moment later, or another daemon, may take what was refused.
func worthRepeating(d postoffice.Delivery) bool {
	return d.Code == refusal.OfficeBusy || d.Code == refusal.DatabaseUnavailable
}

func (s session) deliver(ctx context.Context, container []byte) (postoffice.Delivery, error) {
	return readDelivery(s.exchange(ctx, "POST /v1/envelopes", "", container[:min(len(container), envelope.MaxContainer+1)]))
}

func readDelivery(status int, answer []byte, err error) (d postoffice.Delivery, _ error) {
	if err != nil {
		return d, err
	}
	if json.Unmarshal(answer, &d) != nil || d.Status == "" {
		if status == http.StatusOK {
			answer = nil
		}
		return read[postoffice.Delivery](status, answer)
	}
	if worthRepeating(d) {
		return d, d.Err()
	}
	return d, nil
}
