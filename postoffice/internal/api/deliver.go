package api

import (
	"net/http"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (a *api) deliveryRoutes() []route {
	o := a.office
	return []route{
		handle(op.Deliver, func(r *request, container op.Raw) (postoffice.Delivery, error) {
			return r.delivered(o.Deliver(r.ctx, container)), nil
		}),
		handle(op.DeliverBatch, a.deliverBatch),
		handle(op.DeliverOnce, func(r *request, in op.Send) (postoffice.Delivery, error) {
			d, err := o.DeliverOnce(r.ctx, r.caller, in.Container, in.SendKey)
			if err != nil {
				return d, err
			}
			return r.delivered(d), nil
		}),
		handle(op.ListSends, func(r *request, key store.SendKey) (out op.Deliveries, err error) {
			out.Deliveries, err = o.Sent(r.ctx, r.caller, key)
			return out, err
		}),
	}
}

// delivered has a delivery counted, and gives the answer its status.
func (r *request) delivered(d postoffice.Delivery) postoffice.Delivery {
	r.deliveries = []postoffice.Delivery{d}
	if d.Err() != nil {
		r.refused = &r.deliveries[0].Error
	}
	return d
}

// deliverBatch succeeds whatever became of the containers, so it logs the office's own fault itself.
func (a *api) deliverBatch(r *request, batch op.Raw) (op.Deliveries, error) {
	containers, err := op.SplitBatch(batch)
	if err != nil {
		return op.Deliveries{}, err
	}
	r.deliveries = a.office.DeliverEach(r.ctx, containers)
	for _, d := range r.deliveries {
		if d.Err() != nil && d.Code.Status() >= http.StatusInternalServerError {
			a.log.Error("could not store mail of a batch", "code", string(d.Code), "error", d.Message)
			break
		}
	}
	return op.Deliveries{Deliveries: r.deliveries}, nil
}
