package front

import (
	"cmp"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/sainote"
)

// ShowDeliveries prints every delivery, beside its file if it has one, and fails as the first that failed.
func (a *App) ShowDeliveries(deliveries []postoffice.Delivery, files []string) error {
	type entry struct {
		postoffice.Delivery
		File string `json:"file,omitempty"`
	}
	result := struct {
		Deliveries []entry `json:"deliveries"`
		Failure
	}{Deliveries: make([]entry, len(deliveries))}
	for i, d := range deliveries {
		result.Deliveries[i].Delivery = d
		if files != nil {
			result.Deliveries[i].File = files[i]
		}
		if d.Err() != nil {
			result.Error = cmp.Or(result.Error, &d.Error)
		}
	}
	return cmp.Or(Show(a, result, func(p *Page) {
		for _, d := range result.Deliveries {
			describeDelivery(p, d.Delivery, d.File)
		}
	}), result.Err())
}

func describeDelivery(p *Page, d postoffice.Delivery, file string) {
	id, detail := d.ID.Short(), "to "+d.To+" at "+when.Stamp(d.ReceivedAt)
	if d.ID == (envelope.Hash{}) {
		id = "-"
	}
	switch {
	case d.Status == postoffice.Refused && d.To != "" && file == "":
		detail = string(d.Code) + " for " + d.To
	case d.Err() != nil:
		detail = string(d.Code)
	case d.Status == postoffice.Queued:
		detail = "for " + d.To + ", in the outbox " + string(d.Code)
	case d.Status == postoffice.Skipped:
		detail = d.Message
	case !d.OpenedAt.IsZero():
		detail += ", opened at " + when.Stamp(d.OpenedAt)
	case d.Presence != "":
		detail += " " + sainote.Absence(d)
	}
	p.Row(string(d.Status), id, detail+compose.Reading(d), file)
}
