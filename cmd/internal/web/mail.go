package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/sainote"
)

type mailPage struct {
	postoffice.Item
	Header   string
	Prose    []string
	InThread bool
}

func (v *visit) mail() (p mailPage, err error) {
	if p.Item, err = v.Client.Trace(v.ctx, v.Param("id")); err != nil {
		return p, err
	}
	header, prose, _ := strings.Cut(sainote.Note(p.Item, sainote.Options{WithTTL: true, Now: v.Now}), "\n\n")
	v.Title, p.Header, p.Prose = "Envelope "+p.ID.Short(), header, slices.Collect(strings.Lines(prose))
	thread, err := v.Client.Thread(v.ctx, p.ID.Hex(), "", 2)
	p.InThread = len(thread.Items) > 1 || thread.More
	return p, err
}

func (v *visit) thread() (paged[postoffice.Item], error) {
	page, err := v.Client.Thread(v.ctx, v.Param("id"), v.Param("cursor"), pageSize)
	v.Title = "Thread"
	return onward(v, page.Items, page.More, "cursor", page.Cursor), err
}

type seatsPage struct {
	paged[postoffice.SeatStatus]
	Status     postoffice.Status
	MostUnread int64
	Overdue    int64
}

func (v *visit) seats() (p seatsPage, err error) {
	if p.Status, err = v.Client.Status(v.ctx); err != nil {
		return p, err
	}
	slices.SortStableFunc(p.Status.Seats, func(a, b postoffice.SeatStatus) int { return cmp.Compare(b.Unread, a.Unread) })
	for _, seat := range p.Status.Seats {
		p.MostUnread, p.Overdue = max(p.MostUnread, seat.Unread, 1), p.Overdue+seat.Overdue
	}
	p.paged = pageOf(v, p.Status.Seats)
	return p, err
}

type quarantinePage struct {
	paged[postoffice.QuarantineEntry]
	Held postoffice.Held
}

// quarantine lists reasons, and never asks for the bytes.
func (v *visit) quarantine() (p quarantinePage, err error) {
	held, err := v.Client.Quarantine(v.ctx)
	slices.Reverse(held.Items)
	p.Held = held.Held
	p.paged = pageOf(v, held.Items)
	return p, err
}

// parentOf is the short id of the message that ref names, if it names one.
func parentOf(ref envelope.Ref) string {
	if id, ok := envelope.ParseHash(string(ref)); ok {
		return id.Short()
	}
	return ""
}
