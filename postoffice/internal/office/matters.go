package office

import (
	"context"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
)

// What waits for a seat is derived from the ledger each time, so nothing has to end it. A commit only notes, beside
// the mail, for whom it has raised something. Whoever asks for what is new reads that note, and seldom the ledger.

// Matters lists what waits for the caller, or for the operator what waits for anybody.
func (o *Office) Matters(ctx context.Context, c Caller, in op.MatterQuery) (out postoffice.Matters, err error) {
	if in.After == nil {
		out.Matters, err = o.matters(c, c.seat, 0)
		return out, err
	}
	if c.seat == "" {
		return out, refusal.SeatRequired.New("only a seat is told of what is new")
	}
	return o.newMatters(ctx, c, c.seat, *in.After)
}

func (o *Office) matters(c Caller, seat string, after int64) (recall.Matters, error) {
	if err := closedToSeats(c, o.config.Ledger.UnknownLoss()); err != nil {
		return recall.Matters{}, err
	}
	return o.config.Ledger.Matters(seat, after, o.now())
}

// newMatters lists what was raised for a seat since a cursor. If nothing was, it leaves the ledger closed.
func (o *Office) newMatters(ctx context.Context, c Caller, seat string, after int64) (postoffice.Matters, error) {
	none := postoffice.Matters{Matters: recall.Matters{Items: []recall.Matter{}}, Cursor: after}
	upTo, err := o.team.Raised(ctx, seat)
	if err != nil || upTo == after {
		return none, err
	}
	if upTo < after { // the office was restored
		after = 0
	}
	found, err := o.matters(c, seat, after)
	if err != nil {
		return none, err
	}
	// Any later one is about to be noted, and is told then.
	found.Items = slices.DeleteFunc(found.Items, func(m recall.Matter) bool { return m.Position > upTo })
	return postoffice.Matters{Matters: found, Cursor: upTo}, nil
}

// addNewMatters never fails, as mail does not suffer the ledger's faults. The next news tries again.
func (o *Office) addNewMatters(ctx context.Context, c Caller, seat string, t *told, news *postoffice.News) {
	found, err := o.newMatters(ctx, c, seat, t.matters)
	if err != nil {
		o.config.Log.Debug("could not look for what waits in the ledger", "error", err)
	}
	news.Matters, t.matters = found.Items, found.Cursor
}

// noteMatters follows a commit, which stands even if this fails. The seats then learn from their status or briefing.
func (o *Office) noteMatters(ctx context.Context, screened promotion.Screened) {
	matters, err := o.config.Ledger.MattersAround(screened, o.now())
	latest := map[string]int64{}
	for _, m := range matters {
		for _, seat := range m.For {
			latest[seat] = max(latest[seat], m.Position)
		}
	}
	if err == nil {
		err = o.team.Raise(context.WithoutCancel(ctx), latest)
	}
	if err != nil {
		o.config.Log.Warn("could not note for whom a commit raised a matter", "error", err)
	}
}
