package office

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// candidates is how many unread messages HoldNext reads at first.
const candidates = 16

// HoldNext gives one reader the first unread message that is neither held nor kept, in place of whatever it held.
// That is the oldest of the highest tier. The page has that message, or none.
func (o *Office) HoldNext(ctx context.Context, c Caller, in op.Next) (postoffice.Page, error) {
	if err := c.mayHoldAs(in.Reader); err != nil {
		return postoffice.Page{}, err
	}
	if o.config.DaemonPID == 0 { // so that the author of a job hears that it has failed
		o.freeInPassing(ctx)
	}
	o.store.Note(ctx, store.Scanned(c.seat), o.now())
	prefs, err := o.viewer(c).preferences(ctx, c.seat)
	if err != nil {
		return postoffice.Page{}, err
	}
	n := nextReader{office: o, caller: c, name: in.Reader, rules: prefs.rules, skipping: in.Cursor != ""}
	span := store.Span{Inbox: c.seat, State: postoffice.Unread}
	for span.Tier, span.After = parseNextCursor(in.Cursor); ; span.Tier, span.After = span.Tier-1, 0 {
		page, err := n.holdIn(ctx, span)
		if err != nil || len(page.Items) > 0 || span.Tier == postoffice.OrdinaryTier {
			return page, err
		}
	}
}

// nextCursor is good only for HoldNext, which goes on after it: in its tier, and then through those below.
func nextCursor(span store.Span, at store.Mark) string {
	return fmt.Sprintf("%s.%d", cursor(span.Inbox, at), span.Tier)
}

func parseNextCursor(text string) (tier postoffice.Tier, after int64) {
	row, digits, _ := strings.Cut(text, ".")
	number, err := strconv.Atoi(digits)
	if tier = postoffice.Tier(number); err != nil || tier < postoffice.OrdinaryTier || tier > postoffice.UrgentTier {
		return postoffice.UrgentTier, 0
	}
	return tier, cursorOrdinal(row)
}

// nextReader looks for one message.
type nextReader struct {
	office   *Office
	caller   Caller
	name     string
	rules    interests
	skipping bool // it has been given mail that it could not open
}

// wants reports whether a row has its turn in a tier. The last takes any that has arrived since its own was read.
func (n nextReader) wants(row store.Row, tier postoffice.Tier) bool {
	own := row.Tier()
	if n.rules.ignore(row.Message) {
		own = postoffice.OrdinaryTier
	}
	return own == tier || tier == postoffice.OrdinaryTier && !n.skipping
}

// holdIn looks through one tier. It leaves an upper one after MaxRows, which can only be ignored or held mail.
func (n nextReader) holdIn(ctx context.Context, span store.Span) (postoffice.Page, error) {
	span.Limit = candidates
	for passed := 0; ; {
		unread, err := n.office.store.Inbox(ctx, span)
		if err != nil {
			return postoffice.Page{}, err
		}
		row, err := n.holdFirst(ctx, span, unread.Rows)
		if err != nil {
			return postoffice.Page{}, err
		}
		if row != nil {
			// Another reader may have finished with it between the reading of the rows and the hold.
			item, err := n.office.Trace(ctx, n.caller, op.Message{ID: op.ID(row.ID.Hex())})
			if err != nil || item.State == postoffice.Unread {
				return postoffice.Page{Items: []postoffice.Item{item}, Cursor: nextCursor(span, row.Mark())}, err
			}
			continue
		}
		passed += len(unread.Rows)
		if len(unread.Rows) < span.Limit || span.Tier != postoffice.OrdinaryTier && passed >= postoffice.MaxRows {
			return postoffice.Page{Items: []postoffice.Item{}, Cursor: nextCursor(span, unread.Last)}, nil
		}
		span.After = unread.Rows[len(unread.Rows)-1].Ordinal
		span.Limit = min(4*span.Limit, postoffice.MaxRows/10)
	}
}

// holdFirst holds the first of a span's rows that is wanted and free, if any is.
func (n nextReader) holdFirst(ctx context.Context, span store.Span, unread []store.Row) (held *store.Row, err error) {
	wanted := func(row store.Row) bool { return n.wants(row, span.Tier) }
	if !slices.ContainsFunc(unread, wanted) {
		return nil, nil
	}
	arrivals := make([]arrived, len(unread))
	for i, row := range unread {
		arrivals[i] = arrived{row.Ref, row.ReceivedAt}
	}
	kept, err := n.office.keptAnswers(ctx, span.Inbox, arrivals)
	if err != nil {
		return nil, err
	}
	// Each tier has a range of its own for the ordinals of holds, as its rows say nothing of what is unread in another.
	base := int64(span.Tier) << 48
	upTo := unread[len(unread)-1].Ordinal
	err = n.office.changeHolds(ctx, span.Inbox, func(all mail.Holds) mail.Holds {
		held = nil
		all = all.Without(n.name).WithoutRead(unread, base+span.After, base+upTo)
		i := slices.IndexFunc(unread, func(row store.Row) bool {
			_, isKept := kept[row.ID]
			return wanted(row) && !isKept && !all.Keep(row.ID, row.Header)
		})
		if i < 0 {
			return all
		}
		held = &unread[i]
		until := n.office.instant().Add(op.HoldSpan)
		return append(all, store.MailHold{ID: held.ID, Ordinal: base + held.Ordinal, Reader: n.name, Until: until})
	})
	return held, err
}
