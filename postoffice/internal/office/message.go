package office

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const maxKeep = 365 * when.Day

func theOne[T any](prefix envelope.Prefix, found []T, none error) (one T, err error) {
	switch len(found) {
	case 0:
		return one, none
	case 1:
		return found[0], nil
	}
	return one, refusal.AmbiguousID.New("%d ids start with %s", len(found), prefix)
}

// visible finds a message that the caller sent or received. Any other is unknown to it.
func (o *Office) visible(ctx context.Context, c Caller, typed op.ID) (store.Message, error) {
	prefix, err := envelope.ParsePrefix(string(typed))
	if err != nil {
		return store.Message{}, err
	}
	found, err := o.store.Find(ctx, prefix)
	if err != nil {
		return store.Message{}, err
	}
	found = slices.DeleteFunc(found, func(m store.Message) bool { return !c.owns(m.To) && !c.owns(m.From) })
	none := refusal.UnknownEnvelope.New("%s has sent or received no message %s", c.seat, prefix)
	if c.operator {
		none = refusal.UnknownEnvelope.New("this office has accepted no message %s", prefix)
	}
	return theOne(prefix, found, none)
}

// received is visible, without what the caller only sent.
func (o *Office) received(ctx context.Context, c Caller, typed op.ID) (store.Message, error) {
	m, err := o.visible(ctx, c, typed)
	if err == nil && !c.owns(m.To) {
		err = refusal.UnknownEnvelope.New("%s is in the inbox of %s, not of %s", m.ID.Short(), m.To, c.seat).
			WithHint("A sender can follow its mail with `saipost trace`, and reread it with `saipost open`, but does no more with it.")
	}
	return m, err
}

// sealedTo is received, for what not even the operator may do.
func (o *Office) sealedTo(ctx context.Context, c Caller, typed op.ID) (store.Message, error) {
	if c.operator {
		return store.Message{}, refusal.SeatRequired.New("only its recipient opens a message")
	}
	return o.received(ctx, c, typed)
}

// Trace shows a message to its sender, its recipient or the operator.
func (o *Office) Trace(ctx context.Context, c Caller, in op.Message) (postoffice.Item, error) {
	m, err := o.visible(ctx, c, in.ID)
	if err != nil {
		return postoffice.Item{}, err
	}
	return o.viewer(c).item(ctx, m)
}

// Fetch hands a container to its recipient. Unless it only peeks, it spends one open if the seat has a budget.
// The mail stays unread.
func (o *Office) Fetch(ctx context.Context, c Caller, in op.Fetch) (out op.Fetched, err error) {
	m, err := o.sealedTo(ctx, c, in.ID)
	if err != nil {
		return out, err
	}
	return o.fetch(ctx, c, m, in.Peek)
}

func (o *Office) fetch(ctx context.Context, c Caller, m store.Message, peek bool) (out op.Fetched, err error) {
	viewer := o.viewer(c)
	if out.Item, err = viewer.item(ctx, m); err != nil {
		return out, err
	}
	if out.Cover, err = o.coverOf(ctx, m); err != nil {
		return out, err
	}
	out.Item = o.withEndings(ctx, out.Item)[0]
	out.Container, err = o.store.Body(ctx, m.ID)
	budget := viewer.seats[m.To].OpenBudget
	if err != nil || budget == nil || m.IsPart() || peek || o.store.Damage() != nil { // which could count nothing
		return out, err
	}
	if err := o.spend(c, eventCost); err != nil {
		return op.Fetched{}, err
	}
	allowed, err := o.mail.SpendOpen(ctx, m.To, *budget, o.now())
	if err != nil || !allowed {
		spent := refusal.OpenBudgetExhausted.New("%s has spent its open budget of %d a day", m.To, *budget)
		return op.Fetched{}, cmp.Or[error](err, spent)
	}
	return out, nil
}

// Thread lists, oldest first, the messages of a thread that the caller sent or received.
func (o *Office) Thread(ctx context.Context, c Caller, in op.Thread) (postoffice.Page, error) {
	pageSize := cmp.Or(in.Limit, postoffice.DefaultLimit)
	if pageSize < 1 || pageSize > postoffice.MaxRows {
		return postoffice.Page{}, refusal.BadBudget.New("a limit is from 1 to %d", postoffice.MaxRows)
	}
	page, viewer := postoffice.Page{Items: []postoffice.Item{}, Cursor: cmp.Or(in.Cursor, "0")}, o.viewer(c)
	after, err := strconv.ParseInt(page.Cursor, 10, 64)
	if err != nil || after < 0 {
		return page, refusal.BadCursor.New("%s is not a cursor of a thread", refusal.Quote(in.Cursor))
	}
	m, err := o.visible(ctx, c, in.ID)
	if err != nil {
		return page, err
	}
	rows, err := o.store.Thread(ctx, m.ID, after, pageSize+1)
	page.More = len(rows) > pageSize
	for _, row := range rows[:min(len(rows), pageSize)] {
		page.Cursor = strconv.FormatInt(row.Ordinal, 10)
		if c.owns(row.To) || c.owns(row.From) {
			item, err := viewer.item(ctx, row.Message)
			if err != nil {
				return page, err
			}
			page.Items = append(page.Items, item)
		}
	}
	if err != nil {
		return page, err
	}
	page.Items = o.withEndings(ctx, page.Items...)
	return page, o.markKept(ctx, c, page.Items)
}

// MarkRead records that the recipient has the payload.
func (o *Office) MarkRead(ctx context.Context, c Caller, in op.Message) (postoffice.Item, error) {
	m, err := o.sealedTo(ctx, c, in.ID)
	if err == nil {
		m, err = o.mail.MarkOpened(ctx, m.ID, o.now())
	}
	if err != nil {
		return postoffice.Item{}, err
	}
	return o.viewer(c).item(ctx, m)
}

// Keep holds a message at least until then. A zero time means one more TTL than it has left.
func (o *Office) Keep(ctx context.Context, c Caller, in op.Keep) (item postoffice.Item, err error) {
	m, err := o.received(ctx, c, in.ID)
	if err != nil {
		return item, err
	}
	viewer, now, until := o.viewer(c), o.now(), in.Until
	prefs, err := viewer.preferences(ctx, m.To)
	if err != nil {
		return item, err
	}
	if until.IsZero() {
		until = now.Add(min(max(mail.Expiry(m, prefs.ttl).Sub(now), 0)+prefs.ttl, maxKeep))
	}
	until = until.UTC().Truncate(time.Second)
	if !until.After(now) || until.Sub(now) > maxKeep {
		return item, refusal.BadTime.New("%s is not within the next %s", when.Stamp(until), when.Rough(maxKeep)).
			WithHint("Give a time in that range. A message can be kept again later.")
	}
	parts, err := o.mail.Parts(ctx, m.ID)
	if err != nil {
		return item, err
	}
	if err := o.spend(c, eventCost*(1+len(parts))); err != nil {
		return item, err
	}
	if m, err = o.mail.Keep(ctx, m.ID, until, now); err != nil {
		return item, err
	}
	return viewer.item(ctx, m)
}

const maxAuditReason = 1000

// Audit hands over a container without marking it read, once it has recorded that for the recipient to see.
func (o *Office) Audit(ctx context.Context, c Caller, in op.Audit) (out op.Fetched, err error) {
	m, err := o.received(ctx, c, in.ID)
	if err != nil {
		return out, err
	}
	if strings.TrimSpace(in.Reason) == "" || len(in.Reason) > maxAuditReason {
		return out, refusal.BadAuditReason.New("an audit needs a reason, of at most %d bytes", maxAuditReason)
	}
	if found := secrets.Scan([]byte(in.Reason)); len(found) > 0 {
		return out, refusal.BadAuditReason.New("the reason, which is kept for good, has %s", secrets.Describe(found))
	}
	if err := o.spend(c, eventCost+len(in.Reason)); err != nil {
		return out, err
	}
	container, err := o.store.Body(ctx, m.ID)
	if err == nil {
		m, err = o.mail.MarkAudited(ctx, m.ID, in.Reason, o.now())
	}
	if err != nil {
		return out, err
	}
	cover, errCover := o.coverOf(ctx, m)
	item, err := o.viewer(c).item(ctx, m)
	return op.Fetched{Item: item, Container: container, Cover: cover}, cmp.Or(errCover, err)
}

// Audits lists the latest audits of the caller's mail, or for the operator of everyone's, and says how many there ever were.
func (o *Office) Audits(ctx context.Context, c Caller) (out op.Audits, err error) {
	if !c.owns(c.seat) {
		return out, c.mustBeOperator("list audits without a seat")
	}
	out.Items, out.Total, err = o.store.Audits(ctx, c.seat, postoffice.MaxRows)
	return out, err
}
