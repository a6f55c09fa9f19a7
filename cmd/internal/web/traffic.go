package web

import (
	"cmp"
	"io"
	"net/http"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// liveWait is how long a browser waits for mail before it looks again anyway, since opening and expiry wake nobody.
const liveWait = 10 * time.Second

// listing is a page of headers, newest first.
type listing struct {
	paged[postoffice.Item]
	Filtered bool
	Refused  *refusal.Error // a filter was mistyped, and the form stays to correct it
}

func (v *visit) listing(state postoffice.State) (l listing, err error) {
	q := postoffice.Query{
		To: v.Param("to"), From: v.Param("from"), Kind: envelope.Kind(v.Param("kind")), Topic: v.Param("topic"),
		State: state, Backward: true, Peek: true, Cursor: v.Param("cursor"), Limit: pageSize,
	}
	l.Filtered = q.To+q.From+string(q.Kind)+q.Topic+v.Param("state")+v.Param("since") != ""
	if since := v.Param("since"); since != "" {
		q.Since, err = when.Time(since, v.Now, when.Ago)
	}
	var page postoffice.Page
	if err == nil {
		page, err = v.Client.Scan(v.ctx, q)
	}
	l.paged = onward(v, page.Items, page.More, "cursor", page.Cursor)
	if err != nil && refusal.From(err).Code.Status() < http.StatusInternalServerError {
		l.Refused, err = refusal.From(err), nil
	}
	return l, err
}

type trafficPage struct {
	listing
	Status   postoffice.Status
	Totals   postoffice.SeatStatus
	Messages int64
	Newest   string // the cursor to wait from; empty on a page of older mail, which stays still
	Pictured int
	Flow     flow
	Volume   volume
}

func (v *visit) traffic() (p trafficPage, err error) {
	if v.Param("cursor") == "" { // before the rest is read, or mail could slip between the two
		q := postoffice.Query{State: postoffice.AnyState, Backward: true, Peek: true, Budget: 1}
		newest, err := v.Client.Scan(v.ctx, q)
		if err != nil {
			return p, err
		}
		sightings, err := v.recent.read(v.ctx, v.Client)
		if err != nil {
			return p, err
		}
		p.Newest, p.Pictured, p.Flow, p.Volume = newest.Cursor, len(sightings), flowOf(sightings), volumeOf(sightings, v.Now)
	}
	if p.Status, err = v.Client.Status(v.ctx); err != nil {
		return p, err
	}
	for _, seat := range p.Status.Seats {
		p.Totals.Unread += seat.Unread
		p.Totals.Read += seat.Read
		p.Totals.Expired += seat.Expired
	}
	p.Messages = p.Totals.Unread + p.Totals.Read + p.Totals.Expired
	p.listing, err = v.listing(cmp.Or(postoffice.State(v.Param("state")), postoffice.AnyState))
	return p, err
}

func (v *visit) tombstones() (listing, error) { return v.listing(postoffice.Expired) }

// arrival answers once there is mail past a cursor, or after liveWait.
func (r *room) arrival(w http.ResponseWriter, request *http.Request) {
	q := postoffice.Query{State: postoffice.AnyState, Cursor: request.URL.Query().Get("cursor"), Limit: 1, Peek: true}
	if _, err := r.Client.Wait(request.Context(), q, liveWait); err != nil {
		http.Error(w, err.Error(), refusal.From(err).Code.Status())
		return
	}
	_, _ = io.WriteString(w, "look again\n") // it fails only if the reader has left
}
