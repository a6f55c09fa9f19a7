package office

import (
	"context"
	"regexp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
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
	if err != nil || in.Asker == nil {
		return op.None{}, err
	}
	return op.None{}, o.noteAsker(ctx, c, in)
}
