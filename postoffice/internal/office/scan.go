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
	if q.To = cmp.Or(q.To, c.seat); q.To != store.Everyone || !c.operator {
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

func (s scan) badCursor() error {
	return refusal.BadCursor.New("%s is not a cursor of this inbox as it is now", refusal.Quote(s.Cursor))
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
	read := o.page
	if s.Backward {
		read, giveUp = o.pageBackward, nil
	}
	for {
		arrival := o.store.Arrival(s.To) // before the scan, or mail could slip between the two
		page, err := read(ctx, c, s)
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

func (o *Office) page(ctx context.Context, c Caller, s scan) (postoffice.Page, error) {
	page, viewer := postoffice.Page{Items: []postoffice.Item{}}, o.viewer(c)
	typed := strings.ToLower(strings.TrimSpace(s.Cursor))
	span := store.Span{Inbox: s.To, State: s.State, After: cursorOrdinal(typed), Since: s.Since, Limit: min(s.Limit, s.Budget) + 1}
	for examined := 0; ; span.Limit = min(4*span.Limit, s.Budget-examined+1) {
		rows, err := o.store.Inbox(ctx, span)
		if err != nil {
			return page, err
		}
		at := rows.From
		if examined == 0 && typed != "" && typed != cursor(s.To, at) {
			return page, s.badCursor()
		}
		for _, row := range rows.Rows {
			wanted := s.matches(row.Message)
			if examined == s.Budget || wanted && len(page.Items) == s.Limit {
				page.Cursor, page.More = cursor(s.To, at), true
				return page, nil
			}
			if examined, at = examined+1, row.Mark(); wanted {
				item, err := viewer.item(ctx, row.Message)
				if err != nil {
					return page, err
				}
				s.raises.apply(&item)
				page.Items = append(page.Items, item)
			}
		}
		if len(rows.Rows) < span.Limit {
			page.Cursor = cursor(s.To, rows.Last)
			return page, nil
		}
		span.After = at.Ordinal
	}
}

// pageBackward reads ever wider stretches of ordinals, each before the last.
func (o *Office) pageBackward(ctx context.Context, c Caller, s scan) (postoffice.Page, error) {
	page, viewer := postoffice.Page{Items: []postoffice.Item{}}, o.viewer(c)
	typed := strings.ToLower(strings.TrimSpace(s.Cursor))
	ends, err := o.store.Inbox(ctx, store.Span{Inbox: s.To, State: s.State, After: cursorOrdinal(typed), Limit: 1})
	if err != nil {
		return page, err
	}
	at, before := ends.From, ends.From.Ordinal
	if typed == "" {
		before = ends.Last.Ordinal + 1
	} else if typed != cursor(s.To, at) {
		return page, s.badCursor()
	}
	for examined, width := 0, min(s.Limit, s.Budget)+1; before > 1 && !page.More; width = min(2*width, postoffice.MaxRows/4) {
		span := store.Span{Inbox: s.To, State: s.State, After: max(0, before-1-int64(width)), Before: before, Since: s.Since, Limit: width}
		rows, err := o.store.Inbox(ctx, span)
		if err != nil {
			return page, err
		}
		for _, row := range slices.Backward(rows.Rows) {
			wanted := s.matches(row.Message)
			if page.More = examined == s.Budget || wanted && len(page.Items) == s.Limit; page.More {
				break
			}
			if examined, at = examined+1, row.Mark(); wanted {
				item, err := viewer.item(ctx, row.Message)
				if err != nil {
					return page, err
				}
				s.raises.apply(&item)
				page.Items = append(page.Items, item)
			}
		}
		before = span.After + 1
	}
	page.Cursor = cursor(s.To, at)
	return page, nil
}
