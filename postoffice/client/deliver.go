package client

import (
	"context"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Deliver hands in containers that are sealed already, many to a request. It needs no seat and no
// key, and is safe to repeat. On an error it returns the deliveries so far.
func (c *Client) Deliver(ctx context.Context, containers ...[]byte) (deliveries []postoffice.Delivery, err error) {
	err = c.use(ctx, func(s session) error {
		for len(deliveries) < len(containers) {
			done, err := s.deliverSome(ctx, containers[len(deliveries):])
			deliveries = append(deliveries, done...)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return deliveries, err
}

// deliverSome is deliverBatch, cut short at the first delivery that is worth repeating, which is its error.
func (s session) deliverSome(ctx context.Context, containers [][]byte) ([]postoffice.Delivery, error) {
	done, err := s.deliverBatch(ctx, containers)
	if i := slices.IndexFunc(done, worthRepeating); i >= 0 {
		return done[:i], done[i].Err()
	}
	return done, err
}

// deliverBatch delivers the first container, and those that can share its request. Each stands or falls alone.
func (s session) deliverBatch(ctx context.Context, containers [][]byte) ([]postoffice.Delivery, error) {
	batch, count := op.JoinBatch(containers)
	if count <= 1 {
		d, err := s.deliver(ctx, containers[0])
		if err != nil {
			return nil, err
		}
		return []postoffice.Delivery{d}, nil
	}
	done, err := ask(ctx, s, op.DeliverBatch, batch)
	if err != nil {
		return nil, err
	} else if len(done.Deliveries) != count {
		return nil, refusal.OfficeUnreachable.New("what answered gave %d deliveries for %d containers",
			len(done.Deliveries), count)
	}
	return done.Deliveries, nil
}

// worthRepeating reports whether a moment later, or another daemon, may take what was refused.
func worthRepeating(d postoffice.Delivery) bool {
	return d.Code == refusal.OfficeBusy || d.Code == refusal.DatabaseUnavailable
}

func (s session) deliver(ctx context.Context, container []byte) (postoffice.Delivery, error) {
	return orRepeat(ask(ctx, s, op.Deliver, container))
}

// orRepeat makes an error of a delivery that is worth repeating, so that it is.
func orRepeat(d postoffice.Delivery, err error) (postoffice.Delivery, error) {
	if err == nil && worthRepeating(d) {
		err = d.Err()
	}
	return d, err
}
