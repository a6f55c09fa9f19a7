package office

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// shelfScan is a checked Query of a seat's shelves. Its To is only a filter.
type shelfScan struct {
	scan
	selection store.Selection
	liveOnly  bool
}

// parseShelfQuery reads a query of the caller's own mail. The operator names a seat as From, or else as To.
func (o *Office) parseShelfQuery(ctx context.Context, c Caller, q postoffice.Query) (s shelfScan, err error) {
	to := q.To
	q.To, q.State = "", cmp.Or(q.State, postoffice.AnyState)
	if s.scan, err = o.parseQuery(ctx, c, q); err != nil {
		return s, err
	}
	s.To = ""
	if to != "" {
		recipient, err := o.Seat(ctx, to)
		if err != nil {
			return s, err
		}
		s.To = recipient.Name
	}
	seat := cmp.Or(c.seat, s.From)
	if !q.Sent {
		seat = cmp.Or(seat, s.To)
	}
	if seat == "" {
		return s, refusal.SeatRequired.New("sent mail and open questions are listed for one seat").
			WithHint("Add --as SEAT. The operator can name the sender with --from SEAT.")
	}
	s.selection = store.Selection{Seat: seat, Backward: q.Backward}
	s.selection.Past, err = o.parseShelfCursor(ctx, c, s.Cursor)
	return s, err
}

// parseShelfCursor finds the message that a cursor names. Unlike a number, that tells nothing of others' mail.
func (o *Office) parseShelfCursor(ctx context.Context, c Caller, text string) (envelope.Hash, error) {
	if text == "" || text == postoffice.CursorAt(envelope.Hash{}) {
		return envelope.Hash{}, nil
	}
	bad := refusal.BadCursor.New("%s is not a cursor of this listing", refusal.Quote(text))
	if _, err := envelope.ParsePrefix(text); err != nil {
		return envelope.Hash{}, bad
	}
	m, err := o.visible(ctx, c, op.ID(text))
	if errors.Is(err, refusal.UnknownEnvelope) {
		return envelope.Hash{}, bad
	}
	return m.ID, err
}

func (s shelfScan) shelves() []store.Shelf {
	switch {
	case s.Owed && s.Sent:
		return []store.Shelf{store.SentUnanswered}
	case s.Owed:
		return []store.Shelf{store.SentUnanswered, store.ReceivedUnanswered}
	case !s.Sent:
		return []store.Shelf{store.SentLive, store.ReceivedLive}
	case s.liveOnly, s.State == postoffice.Unread, s.State == postoffice.Read:
		return []store.Shelf{store.SentLive}
	case s.State == postoffice.Expired:
		return []store.Shelf{store.SentExpired}
	default:
		return []store.Shelf{store.SentLive, store.SentExpired}
	}
}

func (s shelfScan) wants(m store.Message) bool {
	return s.matches(m) && (s.To == "" || s.To == m.To) && (s.State == postoffice.AnyState || s.State == m.State())
}

// readShelves fills one page. fits is asked about each message that is wanted, and may end the page before it.
func (o *Office) readShelves(
	ctx context.Context, c Caller, s shelfScan, fits func(store.Message) bool,
) (postoffice.Page, error) {
	page, viewer, selection := postoffice.Page{Items: []postoffice.Item{}}, o.viewer(c), s.selection
	selection.Shelves, selection.Limit = s.shelves(), min(s.Limit, s.Budget)+1
	page.Cursor = postoffice.CursorAt(selection.Past)
	var err error
	if selection.Past, err = o.startOf(ctx, s); err != nil {
		return postoffice.Page{}, err
	}
	for examined := 0; ; selection.Limit = min(4*selection.Limit, s.Budget-examined+1) {
		messages, err := o.store.Shelved(ctx, selection)
		if err != nil {
			return postoffice.Page{}, err
		}
		for _, m := range messages {
			wanted := s.wants(m)
			page.More = examined == s.Budget || wanted && (len(page.Items) == s.Limit || !fits(m))
			if page.More {
				break
			}
			examined, selection.Past = examined+1, m.ID
			page.Cursor = postoffice.CursorAt(m.ID)
			if !wanted {
				continue
			}
			item, err := viewer.item(ctx, m)
			if err != nil {
				return postoffice.Page{}, err
			}
			s.raises.apply(&item)
			page.Items = append(page.Items, item)
		}
		if page.More || len(messages) < selection.Limit {
			return page, nil
		}
	}
}

// startOf returns the message that a listing starts past. With Since, that spares it the older mail.
// It may then be anybody's, so it goes in no cursor.
func (o *Office) startOf(ctx context.Context, s shelfScan) (envelope.Hash, error) {
	if s.Since.IsZero() || s.selection.Backward || s.selection.Past != (envelope.Hash{}) {
		return s.selection.Past, nil
	}
	span := store.Span{Inbox: store.Everyone, State: postoffice.AnyState, Since: s.Since, Limit: 1}
	recent, err := o.store.Inbox(ctx, span)
	if err != nil || len(recent.Rows) == 0 {
		return recent.Last.ID, err
	}
	span.After, span.Since = recent.Rows[0].Ordinal-1, time.Time{}
	older, err := o.store.Inbox(ctx, span)
	return older.From.ID, err
}

// scanShelves lists what a seat sent, or the questions that lack an answer.
func (o *Office) scanShelves(ctx context.Context, c Caller, q postoffice.Query) (postoffice.Page, error) {
	s, err := o.parseShelfQuery(ctx, c, q)
	if err != nil {
		return postoffice.Page{}, err
	}
	return o.readShelves(ctx, c, s, func(store.Message) bool { return true })
}

// The bounds of one answer of FetchLive.
const (
	maxContainers     = 500
	maxContainerBytes = 4 << 20
)

// FetchLive hands a seat the live mail that it received or sent, newest first. It spends no open.
func (o *Office) FetchLive(ctx context.Context, c Caller, q postoffice.Query) (op.Containers, error) {
	if c.operator {
		return op.Containers{}, errOperatorOpens
	}
	s, err := o.parseShelfQuery(ctx, c, q)
	if err != nil {
		return op.Containers{}, err
	}
	s.liveOnly, s.selection.Backward, s.Limit = true, true, min(s.Limit, maxContainers)
	size := 0
	page, err := o.readShelves(ctx, c, s, func(m store.Message) bool {
		size += m.Size
		return size <= maxContainerBytes
	})
	if err != nil {
		return op.Containers{}, err
	}
	err = o.markKept(ctx, c, page.Items)
	if err != nil {
		return op.Containers{}, err
	}
	ids := make([]envelope.Hash, len(page.Items))
	for i, item := range page.Items {
		ids[i] = item.ID
	}
	bodies, err := o.store.Bodies(ctx, ids)
	if err != nil {
		return op.Containers{}, err
	}
	out := op.Containers{Items: make([]op.Fetched, len(ids)), Cursor: page.Cursor, More: page.More}
	for i, item := range page.Items {
		out.Items[i] = op.Fetched{Item: item, Container: append([]byte{}, bodies[i]...)}
		if out.Items[i].SealedTo, err = o.team.SealedTo(ctx, item); err != nil {
			return op.Containers{}, err
		}
	}
	return out, nil
}

var errOperatorOpens = refusal.SeatRequired.New("only its recipient or its sender opens a message")

// readable is visible, without the operator.
func (o *Office) readable(ctx context.Context, c Caller, typed op.ID) (store.Message, error) {
	if c.operator {
		return store.Message{}, errOperatorOpens
	}
	return o.visible(ctx, c, typed)
}

// FetchOwn is Fetch, and also hands a container back to its sender, which spends no open.
func (o *Office) FetchOwn(ctx context.Context, c Caller, in op.Fetch) (op.Fetched, error) {
	m, err := o.readable(ctx, c, in.ID)
	if err != nil {
		return op.Fetched{}, err
	}
	out, err := o.fetch(ctx, c, m, in.Peek || m.To != c.seat)
	if err != nil {
		return op.Fetched{}, err
	}
	out.SealedTo, err = o.team.SealedTo(ctx, out.Item)
	return out, err
}
