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
	return (s.From == "" || s.From == m.From) && (s.Kind == "" || s.Kind == m.Kind) && (s.Topic == "" || slices.Contains(topicsOf(m.Header), s.Topic)) && (s.Topic != "" || !m.IsPart()) &&
		!m.ReceivedAt.Before(s.Since) && (s.Until.IsZero() || m.ReceivedAt.Before(s.Until))
}

// cursorCheckSize is in bytes.
const cursorCheckSize = 5

// cursor is a row's ordinal and a check on its inbox and id. It stops being
// good in another inbox, or if a restored backup has put other mail in that place.
func cursor(inbox string, at store.Mark) string {
	check := envelope.HashOf(append(at.ID[:], inbox...))
	return hex.EncodeToString(append(binary.AppendUvarint(nil, uint64(at.Ordinal)), check[:cursorCheckSize]...))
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
	if s.Backward {
		giveUp = nil
	}
	for {
		arrival := o.store.Arrival(s.To) // before the scan, or mail could slip between the two
		p, err := o.fillPage(ctx, c, s)
		page := p.page()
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
	from     store.Mark // the cursor's row
	at       store.Mark // the last row that it has examined in its turn
	newest   store.Mark // the inbox's last row, when it began
	ahead    ahead
	prefs    preferences // set by readRules
	examined int
	more     bool // the limit or the budget has ended the page
}

func (o *Office) fillPage(ctx context.Context, c Caller, s scan) (*pager, error) {
	p := &pager{scan: s, store: o.store, viewer: o.viewer(c), items: []postoffice.Item{}}
	err := p.resume(ctx)
	switch {
	case err != nil:
		return p, err
	case s.Backward:
		return p, p.backward(ctx)
	case s.UrgentFirst && s.State == postoffice.Unread:
		return p, p.urgentFirst(ctx)
	}
	return p, p.forward(ctx)
}

// start refuses a cursor that is not that of the row which it names.
func (p *pager) start(at store.Mark) error {
	p.from, p.at = at, at
	if p.Cursor != "" && p.Cursor != cursor(p.To, at) {
		return p.badCursor()
	}
	return nil
}

func (p *pager) badCursor() error {
	return refusal.BadCursor.New("%s is not a cursor of this inbox as it is now", refusal.Quote(p.Cursor))
}

// take examines rows until the page is full.
func (p *pager) take(ctx context.Context, rows []store.Row) error {
	for _, row := range rows {
		wanted := p.matches(row.Message) && !p.wentAhead(row)
		if err := p.examine(ctx, row, wanted); err != nil || p.more {
			return err
		}
		p.at = row.Mark()
	}
	return nil
}

// examine counts a row, and lists it if it is wanted. If the page has no room for that, it only sets more.
func (p *pager) examine(ctx context.Context, row store.Row, wanted bool) error {
	p.more = p.examined == p.Budget || wanted && len(p.items) == p.Limit
	if p.more {
		return nil
	}
	p.examined++
	if !wanted {
		return nil
	}
	item, err := p.viewer.item(ctx, row.Message)
	p.raises.apply(&item)
	p.items = append(p.items, item)
	return err
}

func (p *pager) forward(ctx context.Context) error {
	span := store.Span{Inbox: p.To, State: p.State, After: cursorOrdinal(p.Cursor), Since: p.Since}
	for span.Limit = min(p.Limit, p.Budget) + 1; ; span.Limit = min(4*span.Limit, p.Budget-p.examined+1) {
		rows, err := p.store.Inbox(ctx, span)
		if err == nil && p.examined == 0 {
			p.newest = rows.Last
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
