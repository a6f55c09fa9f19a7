package api

import (
	"encoding/json"
	"net/http"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

func (a *api) deliver(r request) (reply, error) {
	container, err := r.body(envelope.MaxContainer)
	if err != nil {
		return reply{}, err
	}
	return delivered(a.office.Deliver(r.ctx, container))
}

func (a *api) deliverOnce(r request) (reply, error) {
	in, err := read[wire.Send](r, 2*envelope.MaxContainer)
	if err != nil {
		return reply{}, err
	}
	d, err := a.office.DeliverOnce(r.ctx, r.caller, in.Container, in.SendKey)
	if err != nil {
		return reply{}, err
	}
	return delivered(d)
}

// delivered answers with a delivery whatever became of it.
func delivered(d postoffice.Delivery) (answer reply, err error) {
	if answer.deliveries = []postoffice.Delivery{d}; d.Err() != nil {
		answer.refused = &d.Error
	}
	answer.body, err = json.Marshal(d)
	return answer, err
}

// deliverBatch succeeds whatever became of the containers, so it logs the office's own fault itself.
func (a *api) deliverBatch(r request) (answer reply, err error) {
	body, err := r.body(wire.MaxBatchBytes)
	if err != nil {
		return reply{}, err
	}
	containers, err := wire.SplitBatch(body)
	if err != nil {
		return reply{}, err
	}
	answer.deliveries = a.office.DeliverEach(r.ctx, containers)
	for _, d := range answer.deliveries {
		if d.Err() != nil && d.Code.Status() >= http.StatusInternalServerError {
			a.log.Error("could not store mail of a batch", "code", string(d.Code), "error", d.Message)
			break
		}
	}
	answer.body, err = json.Marshal(wire.Deliveries{Deliveries: answer.deliveries})
	return answer, err
}
