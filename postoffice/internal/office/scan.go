package office

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// scan is a checked Query: To is the inbox, and every value has its one spelling.
type scan struct {
	postoffice.Query
	raises raises
}

func (o *Office) parseQuery(ctx context.Context, c Caller, q postoffice.Query) (s scan, err error) {
	q.To = cmp.Or(q.To, c.seat)
	if q.To != store.Everyone || !c.operator {
		if q.To, err = o.ownSeat(ctx, c, q.To); err != nil {
			return s, err
		}
	}
	for field, value := range map[postoffice.Field]*string{postoffice.BySender: &q.From, postoffice.ByKind: (*string)(&q.Kind), postoffice.ByTopic: &q.Topic} {
		if *value != "" {
			match, err := o.parseMatch(ctx, postoffice.Match{Field: field, Value: *value})
			if err != nil {
				return s, err
			}
			*value = match.Value
		}
	}
	state := cmp.Or(postoffice.State(strings.ToUpper(string(q.State))), postoffice.Unread)
	if !slices.Contains([]postoffice.State{postoffice.Unread, postoffice.Read, postoffice.Expired, postoffice.AnyState}, state) {
		return s, refusal.BadState.New("%s is not a state", refusal.Quote(string(q.State)))
	}
	q.State, q.Limit, q.Budget = state, cmp.Or(q.Limit, postoffice.DefaultLimit), cmp.Or(q.Budget, postoffice.MaxRows)
	if min(q.Limit, q.Budget) < 1 || max(q.Limit, q.Budget) > postoffice.MaxRows {
		return s, refusal.BadBudget.New("a limit or a row budget is from 1 to %d", postoffice.MaxRows)
	}
	q.Cursor = strings.ToLower(strings.TrimSpace(q.Cursor))
	s.Query = q
	s.raises, err = parseRaises(q.Raise)
	return s, err
}

func (s scan) matches(m store.Message) bool {
	return (s.From == "" || s.From == m.From) && (s.Kind == "" || s.Kind == m.Kind) && (s.Topic == "" || s.Topic == m.Topic) && (s.Topic != "" || !m.IsPart()) &&
		!m.ReceivedAt.Before(s.Since) && (s.Until.IsZero() || m.ReceivedAt.Before(s.Until))
}

// cursor is a row's ordinal and a check on its inbox and id. It stops being
// good in another inbox, or if a restored backup has put other mail in that place.
func cursor(inbox string, at store.Mark) string {
	check := envelope.HashOf(append(at.ID[:], inbox...))
	return hex.EncodeToString(append(binary.AppendUvarint(nil, uint64(at.Ordinal)), check[:5]...))
}

// cursorOrdinal makes no check: the cursor is made again from the row that it names, and compared.
func cursorOrdinal(text string) int64 {
	b, _ := hex.DecodeString(text)
	ordinal, _ := binary.Uvarint(b)
	return int64(min(ordinal, math.MaxInt64))
}

// Scan reads headers only, and changes no message.
func (o *Office) Scan(ctx context.Context, c Caller, q postoffice.Query) (postoffice.Page, error) {
	return o.Wait(ctx, c, q, nil)
}

// Wait is Scan, but holds an empty last page back until mail arrives or giveUp is closed.
func (o *Office) Wait(ctx context.Context, c Caller, q postoffice.Query, giveUp <-chan struct{}) (postoffice.Page, error) {
	s, err := o.parseQuery(ctx, c, q)
	if err != nil {
		return postoffice.Page{}, err
	}
	if o.config.DaemonPID == 0 { // so that the author of a job hears that it has failed
		o.freeInPassing(ctx)
	}
	read := (*pager).forward
	if s.Backward {
		read, giveUp = (*pager).backward, nil
	}
	for {
		arrival := o.store.Arrival(s.To) // before the scan, or mail could slip between the two
		p := pager{scan: s, store: o.store, viewer: o.viewer(c), items: []postoffice.Item{}}
		err := read(&p, ctx)
		page := postoffice.Page{Items: p.items, Cursor: cursor(s.To, p.at), More: p.more}
		if err := cmp.Or(err, o.stillGood(ctx, c)); err != nil {
			return postoffice.Page{}, err
		}
		if !c.operator && !s.Peek {
			o.store.Note(ctx, store.Scanned(s.To), o.now())
		}
		if len(page.Items) > 0 || page.More || giveUp == nil {
			return page, nil
		}
		select {
		case <-arrival:
			s.Cursor = page.Cursor
		case <-giveUp:
			return page, nil
		}
	}
}

// pager fills one page.
type pager struct {
	scan
	store    store.Mail
	viewer   *viewer
	items    []postoffice.Item
	at       store.Mark // the last row that it has examined
	examined int
	more     bool // the limit or the budget has ended the page
}

// start refuses a cursor that is not that of the row which it names.
func (p *pager) start(at store.Mark) error {
	p.at = at
	if p.Cursor != "" && p.Cursor != cursor(p.To, at) {
		return refusal.BadCursor.New("%s is not a cursor of this inbox as it is now", refusal.Quote(p.Cursor))
	}
	return nil
}

// take examines rows until the page is full.
func (p *pager) take(ctx context.Context, rows []store.Row) error {
	for _, row := range rows {
		wanted := p.matches(row.Message)
		p.more = p.examined == p.Budget || wanted && len(p.items) == p.Limit
		if p.more {
			break
		}
		p.examined, p.at = p.examined+1, row.Mark()
		if wanted {
			item, err := p.viewer.item(ctx, row.Message)
			if err != nil {
				return err
			}
			p.raises.apply(&item)
			p.items = append(p.items, item)
		}
	}
	return nil
}

func (p *pager) forward(ctx context.Context) error {
	span := store.Span{Inbox: p.To, State: p.State, After: cursorOrdinal(p.Cursor), Since: p.Since}
	for span.Limit = min(p.Limit, p.Budget) + 1; ; span.Limit = min(4*span.Limit, p.Budget-p.examined+1) {
		rows, err := p.store.Inbox(ctx, span)
		if err == nil && p.examined == 0 {
			err = p.start(rows.From)
		}
		if err := cmp.Or(err, p.take(ctx, rows.Rows)); err != nil || p.more {
			return err
		}
		if len(rows.Rows) < span.Limit {
			p.at = rows.Last
			return nil
		}
		span.After = p.at.Ordinal
	}
}

// backward reads ever wider stretches of ordinals, each before the last.
func (p *pager) backward(ctx context.Context) error {
	ends, err := p.store.Inbox(ctx, store.Span{Inbox: p.To, State: p.State, After: cursorOrdinal(p.Cursor), Limit: 1})
	if err := cmp.Or(err, p.start(ends.From)); err != nil {
		return err
	}
	span := store.Span{Inbox: p.To, State: p.State, Before: ends.From.Ordinal, Since: p.Since, Limit: min(p.Limit, p.Budget) + 1}
	if p.Cursor == "" {
		span.Before = ends.Last.Ordinal + 1
	}
	for span.Before > 1 && !p.more {
		span.After = max(0, span.Before-1-int64(span.Limit))
		rows, err := p.store.Inbox(ctx, span)
		slices.Reverse(rows.Rows)
		if err := cmp.Or(err, p.take(ctx, rows.Rows)); err != nil {
			return err
		}
		span.Before, span.Limit = span.After+1, min(2*span.Limit, postoffice.MaxRows/4)
	}
	return nil
}
