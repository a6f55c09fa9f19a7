package office

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// ListMail is Wait, for every Query: also for sent mail, for open questions, and for mail that no other reader holds.
func (o *Office) ListMail(
	ctx context.Context, c Caller, q postoffice.Query, giveUp <-chan struct{},
) (postoffice.Page, error) {
	page, err := o.listMail(ctx, c, q, giveUp)
	page.Items = o.withEndings(ctx, page.Items...)
	return page, err
}

func (o *Office) listMail(
	ctx context.Context, c Caller, q postoffice.Query, giveUp <-chan struct{},
) (postoffice.Page, error) {
	if q.Sent || q.Owed {
		if giveUp != nil {
			return postoffice.Page{}, refusal.BadRequest.New("only a scan of an inbox can wait")
		}
		return o.scanShelves(ctx, c, q)
	}
	cursor := strings.Split(q.Cursor, passedMark)
	q.Cursor = cursor[0]
	if q.Backward {
		return o.Wait(ctx, c, q, giveUp)
	}
	if len(cursor) > 1+maxPassed {
		return postoffice.Page{}, refusal.BadCursor.New("the cursor is longer than any that this office gives")
	}
	onlyUnread := q.State == "" || strings.EqualFold(string(q.State), string(postoffice.Unread))
	q.SkipHeld = !c.operator && onlyUnread && (q.SkipHeld || giveUp != nil)
	l := listing{office: o, caller: c, query: q, passed: cursor[1:]}
	return l.wait(ctx, giveUp)
}

const (
	// passedMark comes before each id in a cursor. Those are of mail that the cursor is past, but that was held then.
	// So whoever follows cursors is still shown what a reader has left unread.
	passedMark = "_"
	// maxPassed bounds those ids. Further held mail is listed, and further answers of others' are forgotten.
	maxPassed = 256
	// lookAtHolds is how often a wait looks whether mail that it has passed is still held.
	lookAtHolds = 500 * time.Millisecond
)

// listing reads an inbox, and leaves out what other readers hold, and the answers that are kept for others.
type listing struct {
	office *Office
	caller Caller
	query  postoffice.Query
	passed []string
	notice *postoffice.Conversation // whom it is for, if it is news
}

func (l *listing) wait(ctx context.Context, giveUp <-chan struct{}) (postoffice.Page, error) {
	for {
		page, err := l.next(ctx, giveUp)
		if err != nil {
			return postoffice.Page{}, err
		}
		if len(page.Items) > 0 || page.More || giveUp == nil || isClosed(giveUp) {
			page.Cursor = strings.Join(append([]string{page.Cursor}, l.passed...), passedMark)
			page.Held = len(l.passed)
			return page, nil
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// next returns the passed mail that is free, and then what follows the cursor.
func (l *listing) next(ctx context.Context, giveUp <-chan struct{}) (postoffice.Page, error) {
	q := l.query
	freed, err := l.revisit(ctx)
	if err != nil {
		return postoffice.Page{}, err
	}
	switch room := cmp.Or(q.Limit, postoffice.DefaultLimit) - len(freed); {
	case len(freed) > 0 && room == 0:
		return postoffice.Page{Items: freed, Cursor: q.Cursor, More: true}, nil
	case len(freed) > 0:
		q.Limit, giveUp = room, nil
	case len(l.passed) > 0 && giveUp != nil: // the end of a hold wakes nobody
		soon, stop := context.WithTimeout(ctx, lookAtHolds)
		defer stop()
		giveUp = soon.Done()
	}
	page, err := l.office.Wait(ctx, l.caller, q, giveUp)
	if err != nil {
		return page, err
	}
	l.query.Cursor = page.Cursor
	free, err := l.pass(ctx, page.Items)
	if err == nil && giveUp != nil {
		free, err = l.withoutTaken(ctx, free)
	}
	freed = append(freed, free...) // and so never nil
	page.Items = freed
	if q.UrgentFirst && q.SkipHeld {
		postoffice.SortByTier(page.Items)
	}
	return page, err
}

// revisit returns, up to the limit, the passed mail that is unread and no longer held. It forgets what was read.
func (l *listing) revisit(ctx context.Context) ([]postoffice.Item, error) {
	unread := []postoffice.Item{}
	if len(l.passed) == 0 {
		return unread, nil
	}
	s, err := l.office.parseQuery(ctx, l.caller, l.query)
	if err != nil {
		return nil, err
	}
	viewer := l.office.viewer(l.caller)
	for _, id := range l.passed {
		m, err := l.office.received(ctx, l.caller, op.ID(id))
		if _, notAnID := envelope.ParsePrefix(id); notAnID != nil || errors.Is(err, refusal.UnknownEnvelope) {
			return nil, refusal.BadCursor.New("the cursor is not one of this inbox as it is now")
		}
		if err != nil {
			return nil, err
		}
		if m.State() != postoffice.Unread || !s.matches(m) {
			continue
		}
		item, err := viewer.item(ctx, m)
		if err != nil {
			return nil, err
		}
		s.raises.apply(&item)
		unread = append(unread, item)
	}
	l.passed = nil
	free, err := l.pass(ctx, unread)
	shown := min(len(free), s.Limit)
	for _, item := range free[shown:] {
		l.passed = append(l.passed, item.ID.Short())
	}
	return free[:shown], err
}

// pass returns the items that are neither held nor kept for another conversation, and remembers the others.
func (l *listing) pass(ctx context.Context, items []postoffice.Item) ([]postoffice.Item, error) {
	if len(items) == 0 || !l.query.SkipHeld {
		return items, nil
	}
	stored, err := l.office.store.MailHolds(ctx, l.caller.seat)
	if err != nil {
		return nil, err
	}
	holds := mail.HoldsAt(stored, l.office.instant(), op.HoldSpan)
	arrivals := make([]arrived, len(items))
	for i, item := range items {
		arrivals[i] = arrived{item.Ref, item.ReceivedAt}
	}
	kept, err := l.office.keptAnswers(ctx, l.caller.seat, arrivals)
	if err != nil {
		return nil, err
	}
	free := items[:0]
	for _, item := range items {
		asker, isKept := kept[item.ID]
		isAnothers := isKept && !l.isShown(asker)
		switch {
		case len(l.passed) < maxPassed && (isAnothers || holds.Keep(item.ID, item.Header)):
			l.passed = append(l.passed, item.ID.Short())
		case !isAnothers:
			item.ForAsker = isKept
			free = append(free, item)
		}
	}
	return free, nil
}

// isShown reports whether it lists the answers that are kept for a conversation. A notice hands nothing out,
// and must reach the asker, so it leaves out only those that are known to be another's.
func (l *listing) isShown(asker postoffice.Conversation) bool {
	if l.notice != nil {
		return l.notice.Session == "" || asker.Session == "" || l.notice.Session == asker.Session
	}
	return asker.Server != "" && asker.Server == l.query.Asker
}

// withoutTaken drops the answers that were read a moment ago. An answer wakes its asker and every waiter together,
// and the asker may have read it and let go before the holds were looked at.
func (l *listing) withoutTaken(ctx context.Context, items []postoffice.Item) (kept []postoffice.Item, err error) {
	const moment = 2 * time.Second
	recent := l.office.now().Add(-moment)
	for _, item := range items {
		if l.query.SkipHeld && item.Ref != "" && !item.ReceivedAt.Before(recent) {
			m, err := l.office.received(ctx, l.caller, op.ID(item.ID.Hex()))
			if err != nil {
				return nil, err
			}
			if m.State() != postoffice.Unread {
				continue
			}
		}
		kept = append(kept, item)
	}
	return kept, nil
}
