package office

import (
	"context"
	"regexp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// maxHolds bounds the holds of one seat that SetHolds adds to.
const maxHolds = 4096

var readerForm = regexp.MustCompile(`^[A-Za-z0-9]{16,64}$`)

func (c Caller) mayHoldAs(reader string) error {
	switch {
	case c.operator:
		return refusal.SeatRequired.New("only a seat holds its mail")
	case !readerForm.MatchString(reader):
		return refusal.BadRequest.New("a reader is 16 to 64 letters and digits, drawn at random")
	}
	return nil
}

func (o *Office) changeHolds(ctx context.Context, seat string, change func(mail.Holds) mail.Holds) error {
	return o.store.ChangeMailHolds(ctx, seat, func(all []store.MailHold) []store.MailHold {
		return change(mail.HoldsAt(all, o.instant(), op.HoldSpan))
	})
}

// SetHolds replaces all that one reader of the caller's holds.
func (o *Office) SetHolds(ctx context.Context, c Caller, in op.Holds) (op.None, error) {
	if err := c.mayHoldAs(in.Reader); err != nil {
		return op.None{}, err
	}
	wanted := make([]store.MailHold, len(in.Holds))
	until := o.instant().Add(op.HoldSpan)
	for i, h := range in.Holds {
		if h.AnswerFrom != "" {
			if err := envelope.CheckSeat(h.AnswerFrom); err != nil {
				return op.None{}, err
			}
		}
		wanted[i] = store.MailHold{ID: h.ID, AnswerFrom: h.AnswerFrom, Reader: in.Reader, Until: until}
	}
	tooMany := false
	err := o.changeHolds(ctx, c.seat, func(all mail.Holds) mail.Holds {
		changed := slices.Clone(all).Replace(in.Reader, wanted)
		tooMany = len(changed) > max(maxHolds, len(all))
		if tooMany {
			return all
		}
		return changed
	})
	if err == nil && tooMany {
		err = refusal.RequestTooBig.New("%s can await at most %d answers at once", c.seat, maxHolds).
			WithHint("Let some of its asks end, or send the question with `saipost send --kind question`.")
	}
	return op.None{}, err
}

// candidates is how many unread messages HoldNext reads at once.
const candidates = 16

// HoldNext gives one reader the oldest unread message that no other holds, in place of whatever it held.
// The page has that message, or none.
func (o *Office) HoldNext(ctx context.Context, c Caller, in op.Next) (postoffice.Page, error) {
	if err := c.mayHoldAs(in.Reader); err != nil {
		return postoffice.Page{}, err
	}
	if o.config.DaemonPID == 0 { // so that the author of a job hears that it has failed
		o.freeInPassing(ctx)
	}
	o.store.Note(ctx, store.Scanned(c.seat), o.now())
	span := store.Span{Inbox: c.seat, State: postoffice.Unread, After: cursorOrdinal(in.Cursor), Limit: candidates}
	for {
		unread, err := o.store.Inbox(ctx, span)
		if err != nil {
			return postoffice.Page{}, err
		}
		row, err := o.holdFirst(ctx, in.Reader, span, unread)
		switch {
		case err != nil:
			return postoffice.Page{}, err
		case row == nil && len(unread.Rows) < span.Limit:
			return postoffice.Page{Items: []postoffice.Item{}, Cursor: cursor(c.seat, unread.Last)}, nil
		case row == nil:
			span.After = unread.Rows[len(unread.Rows)-1].Ordinal
			continue
		}
		// Another reader may have finished with it between the reading of the rows and the hold.
		item, err := o.Trace(ctx, c, op.Message{ID: op.ID(row.ID.Hex())})
		if err != nil || item.State == postoffice.Unread {
			return postoffice.Page{Items: []postoffice.Item{item}, Cursor: cursor(c.seat, row.Mark())}, err
		}
	}
}

// holdFirst holds the first of a span's rows that is free, if any is.
func (o *Office) holdFirst(
	ctx context.Context, reader string, span store.Span, unread store.Rows,
) (held *store.Row, err error) {
	if len(unread.Rows) == 0 {
		return nil, nil
	}
	upTo := unread.Rows[len(unread.Rows)-1].Ordinal
	err = o.changeHolds(ctx, span.Inbox, func(all mail.Holds) mail.Holds {
		held = nil
		all = all.Without(reader).WithoutRead(unread.Rows, span.After, upTo)
		i := slices.IndexFunc(unread.Rows, func(row store.Row) bool { return !all.Keep(row.ID, row.Header) })
		if i < 0 {
			return all
		}
		held = &unread.Rows[i]
		until := o.instant().Add(op.HoldSpan)
		return append(all, store.MailHold{ID: held.ID, Ordinal: held.Ordinal, Reader: reader, Until: until})
	})
	return held, err
}
