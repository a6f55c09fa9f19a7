package office

import (
	"cmp"
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// A page of an export ends at either of these.
const (
	exportRows  = 1024
	exportBytes = 8 << 20
)

// Import files another office's mail under its own times, then legacy entries and quarantine. A repeat adds nothing.
func (o *Office) Import(ctx context.Context, c Caller, in mail.Transfer) (added postoffice.Transferred, err error) {
	seats, errSeats := o.seats(ctx)
	policy, err := o.config.Policy()
	if err := cmp.Or(c.mustBeOperator("import mail"), errSeats, err); err != nil {
		return added, err
	}
	messages := make([]mail.Imported, len(in.Messages))
	for i, m := range in.Messages {
		if messages[i], err = m.Verify(seats, o.now()); err != nil {
			return added, err
		}
	}
	o.PutOffSweep(ctx) // some of it may be due already
	if added.Messages, err = o.mail.Import(ctx, messages); err != nil {
		return added, err
	}
	for _, l := range in.Legacies {
		repeat, err := o.importLegacy(ctx, l)
		if err != nil {
			return added, err
		} else if !repeat {
			added.Legacies++
		}
	}
	for _, held := range in.Held {
		entry := postoffice.QuarantineEntry{ID: envelope.HashOf(held.Bytes), At: o.now(), Size: len(held.Bytes), Error: *held.Code.New("another office quarantined it for this reason")}
		if _, _, err := o.store.Entry(ctx, entry.ID); errors.Is(err, refusal.UnknownEnvelope) {
			added.Quarantined++
		}
		if err = held.Check(); err == nil {
			err = o.store.Hold(ctx, entry, held.Bytes, policy.QuarantineBytes)
		}
		if err != nil {
			return added, err
		}
	}
	return added, nil
}

func (o *Office) importLegacy(ctx context.Context, l mail.MovedLegacy) (repeat bool, err error) {
	source, err := o.visible(ctx, Operator(), op.ID(l.Source.Hex()))
	if err == nil && (source.To != l.Seat || len(l.Sealed) == 0 || len(l.Sealed) > 2*legacy.MaxPacket) {
		err = refusal.BadRequest.New("an entry is sealed to the seat that received its mail")
	}
	if err != nil {
		return false, err
	}
	l.ReceivedAt = source.ReceivedAt
	return o.mail.Adopt(ctx, l.Legacy, l.Sealed, false)
}

// ExportMail returns the sealed mail past a place in the office's order. Its last page has the quarantine and the legacy entries too.
func (o *Office) ExportMail(ctx context.Context, c Caller, in op.Export) (out mail.Transfer, err error) {
	if err := c.mustBeOperator("export mail"); err != nil {
		return out, err
	}
	rows, err := o.store.Inbox(ctx, store.Span{Inbox: store.Everyone, State: postoffice.AnyState, After: in.After, Limit: exportRows})
	if err != nil {
		return out, err
	} else if len(rows.Rows) == 0 {
		return o.exportRest(ctx)
	}
	size := 0
	for _, row := range rows.Rows {
		out.Next = row.Ordinal
		exported, err := o.isExported(ctx, row.Message)
		if err != nil {
			return out, err
		}
		if !exported {
			continue
		}
		container, err := o.store.Body(ctx, row.ID)
		if errors.Is(err, refusal.AlreadyExpired) { // perhaps since the row was read
			row.Message, err = o.visible(ctx, c, op.ID(row.ID.Hex()))
		}
		if err != nil {
			return out, err
		}
		out.Messages = append(out.Messages, mail.Moved{
			ID: row.ID, Header: row.Header, ReceivedAt: row.ReceivedAt, Read: row.State() == postoffice.Read, ExpiredAt: row.ExpiredAt, Life: row.Life, Container: container,
		})
		size += len(container)
		if size > exportBytes {
			break
		}
	}
	return out, nil
}

func (o *Office) exportRest(ctx context.Context) (out mail.Transfer, err error) {
	errHeld := store.EachHeld(ctx, o.store, func(entry postoffice.QuarantineEntry, raw []byte, err error) error {
		out.Held = append(out.Held, mail.MovedHeld{Code: entry.Code, Bytes: raw})
		return err
	})
	seats, errSeats := o.Seats(ctx)
	err = store.EachAccount(ctx, o.store, seats, func(entry store.Legacy, sealed []byte, err error) error {
		out.Legacies = append(out.Legacies, mail.MovedLegacy{Legacy: entry, Sealed: sealed})
		return err
	})
	return out, cmp.Or(errHeld, errSeats, err)
}
