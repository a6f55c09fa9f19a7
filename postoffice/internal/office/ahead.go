package office

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// ahead says which urgent mail and warnings were listed before their turn. A cursor has it as a tail,
// until its own row has caught up, so that the walk through the inbox does not list them again.
type ahead struct {
	upTo     [postoffice.UrgentTier + 1]int64 // by tier, the last ordinal that was examined
	furthest store.Mark                       // the row at the greatest of them
	// leftIgnored says that some of that mail was left for its turn, as the seat's rules ignore it.
	leftIgnored bool
}

// tailCheckSize is in bytes.
const tailCheckSize = 4

// tail is checked as a cursor is. If it rests on the seat's rules, the check covers those too.
func (a ahead) tail(rules []postoffice.Interest) string {
	b := binary.AppendUvarint(nil, uint64(a.upTo[postoffice.UrgentTier]))
	b = binary.AppendUvarint(b, uint64(a.upTo[postoffice.WarningTier]))
	if a.leftIgnored {
		b = append(b, 1)
	} else {
		b, rules = append(b, 0), nil
	}
	check := envelope.HashOf(fmt.Appendf(nil, "%x %s %q", b, a.furthest.ID, rules))
	return hex.EncodeToString(append(b, check[:tailCheckSize]...))
}

// cutTail splits a cursor. If it has no tail of the right form, all of it is the head.
// The result lacks the id of the furthest row.
func cutTail(text string) (head, tail string, a ahead) {
	b, err := hex.DecodeString(text)
	_, size := binary.Uvarint(b)
	size += cursorCheckSize
	if err != nil || size <= cursorCheckSize || size >= len(b) {
		return text, "", ahead{}
	}
	b = b[size:]
	for _, tier := range []postoffice.Tier{postoffice.UrgentTier, postoffice.WarningTier} {
		ordinal, used := binary.Uvarint(b)
		if used <= 0 || ordinal > math.MaxInt64 {
			return text, "", ahead{}
		}
		b = b[used:]
		a.upTo[tier] = int64(ordinal)
		a.furthest.Ordinal = max(a.furthest.Ordinal, int64(ordinal))
	}
	if len(b) != 1+tailCheckSize || b[0] > 1 {
		return text, "", ahead{}
	}
	a.leftIgnored = b[0] == 1
	return text[:2*size], text[2*size:], a
}

// resume takes the tail off the pager's cursor. If the rules that the tail rests on have changed,
// nothing says what was listed ahead. It is then listed again, which is better than never.
func (p *pager) resume(ctx context.Context) error {
	head, tail, a := cutTail(p.Cursor)
	if tail == "" {
		return nil
	}
	span := store.Span{Inbox: p.To, State: postoffice.Unread, After: a.furthest.Ordinal, Limit: 1}
	rows, err := p.store.Inbox(ctx, span)
	if err != nil {
		return err
	}
	if err := p.readRules(ctx); err != nil {
		return err
	}
	a.furthest = rows.From
	isGood := tail == a.tail(p.prefs.Interests)
	if !isGood && !a.leftIgnored {
		return p.badCursor()
	}
	p.Cursor = head
	if isGood && !p.Backward {
		p.ahead = a
	}
	return nil
}

// readRules leaves the inbox of everyone without rules, as it has no one receiver.
func (p *pager) readRules(ctx context.Context) (err error) {
	if p.To != store.Everyone {
		p.prefs, err = p.viewer.preferences(ctx, p.To)
	}
	return err
}

func (rules interests) ignore(m store.Message) bool {
	verdict, _ := rules.judge(m.Header)
	return verdict == postoffice.Ignore
}

// wentAhead reports whether a row was listed before its turn.
func (p *pager) wentAhead(row store.Row) bool {
	if row.Ordinal > p.ahead.furthest.Ordinal || row.Ordinal > p.ahead.upTo[row.Tier()] {
		return false
	}
	return !p.ahead.leftIgnored || !p.prefs.rules.ignore(row.Message)
}

// page returns what the pager has gathered.
func (p *pager) page() postoffice.Page {
	page := postoffice.Page{Items: p.items, Cursor: cursor(p.To, p.at), More: p.more}
	if p.ahead.furthest.Ordinal > p.at.Ordinal {
		page.Cursor += p.ahead.tail(p.prefs.Interests)
	}
	return page
}

// urgentFirst is forward, but lists the tiers from the highest. It asks the store for them only if one page
// does not hold all the mail.
func (p *pager) urgentFirst(ctx context.Context) error {
	defer func() { postoffice.SortByTier(p.items) }()
	inOrder := *p
	if err := inOrder.forward(ctx); err != nil || !inOrder.more {
		*p = inOrder
		return err
	}
	if err := p.readRules(ctx); err != nil {
		return err
	}
	p.at, p.newest = inOrder.from, inOrder.newest
	for _, tier := range []postoffice.Tier{postoffice.UrgentTier, postoffice.WarningTier} {
		if err := p.takeTier(ctx, tier); err != nil || p.more {
			return err
		}
	}
	if p.examined == 0 {
		*p = inOrder
		return nil
	}
	return p.forward(ctx)
}

// takeTier examines the unread mail of one tier, until the page is full.
func (p *pager) takeTier(ctx context.Context, tier postoffice.Tier) error {
	span := store.Span{Inbox: p.To, State: postoffice.Unread, Tier: tier, Since: p.Since}
	for span.Limit = min(p.Limit, p.Budget) + 1; ; span.Limit = min(4*span.Limit, p.Budget-p.examined+1) {
		span.After = max(p.at.Ordinal, p.ahead.upTo[tier])
		rows, err := p.store.Inbox(ctx, span)
		if err != nil {
			return err
		}
		for _, row := range rows.Rows {
			if err := p.takeAhead(ctx, row, tier); err != nil || p.more {
				return err
			}
		}
		if len(rows.Rows) < span.Limit {
			return nil
		}
	}
}

func (p *pager) takeAhead(ctx context.Context, row store.Row, tier postoffice.Tier) error {
	matches := row.Tier() == tier && p.matches(row.Message)
	ignored := matches && p.prefs.rules.ignore(row.Message)
	if err := p.examine(ctx, row, matches && !ignored); err != nil || p.more {
		return err
	}
	p.ahead.upTo[tier] = row.Ordinal
	p.ahead.leftIgnored = p.ahead.leftIgnored || ignored
	if row.Ordinal > p.ahead.furthest.Ordinal {
		p.ahead.furthest = row.Mark()
	}
	return nil
}

// maxUrgentCount is where a status stops counting.
const maxUrgentCount = 1000

// countUrgent counts an inbox's unread urgent mail.
func (o *Office) countUrgent(ctx context.Context, inbox string) (count int64, err error) {
	span := store.Span{Inbox: inbox, State: postoffice.Unread, Tier: postoffice.UrgentTier, Limit: maxUrgentCount}
	rows, err := o.store.Inbox(ctx, span)
	for _, row := range rows.Rows {
		if row.Tier() == postoffice.UrgentTier {
			count++
		}
	}
	return count, err
}
