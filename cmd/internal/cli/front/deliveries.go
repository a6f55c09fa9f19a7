package front

import (
	"cmp"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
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
	var rows [][]string
	for i, d := range deliveries {
		result.Deliveries[i].Delivery = d
		if files != nil {
			result.Deliveries[i].File = files[i]
		}
		id, detail := d.ID.Short(), "to "+d.To+" at "+when.Stamp(d.ReceivedAt)
		if d.ID == (envelope.Hash{}) {
			id = "-"
		}
		switch {
		case d.Err() != nil:
			detail, result.Error = string(d.Code), cmp.Or(result.Error, &d.Error)
		case d.Status == postoffice.Queued:
			detail = "for " + d.To + ", in the outbox " + string(d.Code)
		case !d.OpenedAt.IsZero():
			detail += ", opened at " + when.Stamp(d.OpenedAt)
		}
		rows = append(rows, []string{string(d.Status), id, detail, result.Deliveries[i].File})
	}
	return cmp.Or(Show(a, result, func(p *Page) { p.Table(rows) }), result.Err())
}
